"""The task for one page. A page is a bounded piece of a link's work, done in one transaction."""

from contextlib import suppress
from typing import Any, cast

from prefect import State, Task, get_run_logger, task
from prefect.cache_policies import NO_CACHE
from prefect.client.schemas import TaskRun
from prefect.states import Failed
from prefect.transactions import Transaction
from prefect.utilities.annotations import quote

from slowwave.chain import ChainRun
from slowwave.errors import PageError, SlowwaveError
from slowwave.scheduling.prefect.privacy import WithheldError, disclosed, where_to_read, withheld
from slowwave.store.runs.retries import DELAYS, is_worth_retrying
from slowwave.store.runs.run import Work


def _should_retry(task: Task[..., Any], task_run: TaskRun, state: State[Any]) -> bool:
    """Ask the retry rule about the page's real error, for which Prefect holds a stand-in that quotes no memory."""
    return isinstance(state.data, WithheldError) and is_worth_retrying(state.data.original)


# Never cached: the page rows in PostgreSQL decide what is left to do.
@task(
    name="page",
    task_run_name="{work}",
    cache_policy=NO_CACHE,
    persist_result=False,
    retries=len(DELAYS),
    retry_delay_seconds=list(DELAYS),
    retry_jitter_factor=0.5,
    retry_condition_fn=_should_retry,
)
def commit_page(run: ChainRun, work: Work) -> State[Any] | None:
    """Do the page and log its counts. If it fails it is rolled back, and `retry` can redo it alone."""
    try:
        counted = run.commit(work)
    except SlowwaveError as error:
        cause = f"{error.gist} {where_to_read(run.dream.settings)}" if isinstance(error, PageError) else str(error)
        message = f"The page was rolled back: {cause}"
        return Failed(message=message, data=withheld(error, message))
    changes = ", ".join(f"{name.replace('_', ' ')} {count:,}" for name, count in counted.items())
    get_run_logger().info(f"{work.stage.name} page {work.number}: {changes or 'nothing changed'}")
    return None


def attempt_page(run: ChainRun, work: Work, *, try_without_task: bool) -> None:
    """Run the page's task, and raise the page's own error if the task fails."""
    if try_without_task:
        with suppress(PageError):  # The task meets that fault again, shows it and retries.
            run.commit(work)
            return
    # Prefect ties nested tasks into one transaction, and would show every page as rolled back if one failed.
    # So the link's transaction is hidden from the page's task.
    outer = Transaction.__var__.set(cast(Transaction, None))
    try:
        with disclosed():
            # Quoted, or Prefect would look through every id for futures.
            commit_page(run, quote(work), return_state=True).result()
    finally:
        Transaction.__var__.reset(outer)
