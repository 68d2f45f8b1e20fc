"""One Prefect task for each page, until a stage has grown long."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from prefect import State, Task, get_run_logger, task
from prefect.cache_policies import NO_CACHE
from prefect.client.schemas import TaskRun
from prefect.states import Failed
from prefect.utilities.annotations import quote

from slowwave.errors import PageError
from slowwave.scheduling.prefect.artifacts import showing_progress
from slowwave.scheduling.prefect.privacy import WithheldError, disclosed, discreet, where_to_read, withheld
from slowwave.scheduling.prefect.switches import heed_cancellation
from slowwave.settings import Settings
from slowwave.store.runs.run import RETRY_SECONDS, Run, Work
from slowwave.store.runs.stage import Stage
from slowwave.store.session import Session

# A task takes as long as sweeping a page. After this many ids of a stage, only a page that fails becomes one.
IDS_IN_TASKS = 50_000
_PAGES_BETWEEN_QUESTIONS = 20


def _is_transient(task: Task[..., Any], task_run: TaskRun, state: State[Any]) -> bool:
    error = state.data.original if isinstance(state.data, WithheldError) else state.data
    return isinstance(error, PageError) and error.transient


# Never cached: the page rows in PostgreSQL decide what is left to do.
@task(
    name="page",
    task_run_name="{work}",
    cache_policy=NO_CACHE,
    persist_result=False,
    retries=len(RETRY_SECONDS),
    retry_delay_seconds=list(RETRY_SECONDS),
    retry_jitter_factor=0.5,
    retry_condition_fn=_is_transient,
)
def commit_page(run: "PrefectRun", work: Work) -> State[Any] | None:
    with discreet(run.settings):
        try:
            counted = run.commit(work)
        except PageError as error:
            message = f"The page was rolled back: {error.gist} {where_to_read(run.settings)}"
            return Failed(message=message, data=withheld(error, message))
    changes = ", ".join(f"{name.replace('_', ' ')} {count:,}" for name, count in counted.items())
    get_run_logger().info(changes or "Nothing changed.")
    return None


class PrefectRun(Run):
    """A run within a Prefect flow."""

    def __init__(self, session: Session, verb: str, flow_run_id: str | None, settings: Settings) -> None:
        super().__init__(session, verb, flow_run_id)
        self.settings = settings
        self._ids_done = 0

    def watched(self, pages: Iterator[Work], stage: Stage) -> Iterator[Work]:
        self._ids_done = 0
        for work in showing_progress(super().watched(pages, stage), stage.size() if stage.size else 0):
            yield work
            self._ids_done += len(work.page.ids)
            if self._ids_done < IDS_IN_TASKS or work.number % _PAGES_BETWEEN_QUESTIONS == 0:
                heed_cancellation(self)

    def attempt(self, work: Work) -> None:
        if self._ids_done >= IDS_IN_TASKS:
            with suppress(PageError):  # The task meets that fault again, shows it and retries.
                self.commit(work)
                return
        with disclosed():
            # Quoted, or Prefect would look through every id for futures.
            commit_page(self, quote(work), return_state=True).result()
