"""How a link becomes a Prefect task, and how a run in a flow calls those tasks in order.

A link is one step of a chain. It consists of stages, such as "embed" or "hand edits", and each stage does its work in
pages. A link's function only lists its stages; the task that `@link` makes of it does their pages.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import wraps
from typing import Any, cast

from prefect import State, Task, allow_failure, get_run_logger, task
from prefect.cache_policies import NO_CACHE
from prefect.context import TaskRunContext
from prefect.states import Completed, Failed

from slowwave.chain import ChainRun, Link
from slowwave.errors import SlowwaveError
from slowwave.scheduling.prefect.artifacts import showing_progress
from slowwave.scheduling.prefect.privacy import disclosed, discreet
from slowwave.scheduling.prefect.switches import halted_state
from slowwave.store.runs.run import Work
from slowwave.store.runs.stage import Stage
from slowwave.tasks.pages import attempt_page
from slowwave.text import counted

Stages = Callable[[ChainRun], list[Stage]]

_COUNTS_IN_A_NAME = 3
_SIZES = {"file_chars", "budget_chars"}
_PAGES_BETWEEN_CHECKS = 20
IDS_IN_TASKS = 50_000
"""After this many ids of one stage, a page is a task only if it fails. Tasks would double a long sweep's time."""


def link(then: Callable[[ChainRun], None] | None = None) -> Callable[[Stages], Task[[ChainRun], State[Any]]]:
    """Make a task of a function that lists stages. The task does their pages, and `then` publishes its artifacts."""

    def as_task(stages_of: Stages) -> Task[[ChainRun], State[Any]]:
        name = stages_of.__name__

        # Never cached: the page rows in PostgreSQL decide what is left to do.
        @task(name=name, task_run_name=name, cache_policy=NO_CACHE, persist_result=False)
        @wraps(stages_of)
        def do_stages(run: ChainRun) -> State[Any]:
            counts, failures = run.session.counts.copy(), len(run.failed_pages)
            try:
                with discreet(run.dream.settings):
                    run.perform(stages_of(run))
            except Exception as error:  # It ends the run, and the flow reports it.
                return Failed(message=str(error), data=error)
            if then:
                _publish(then, run)
            return _link_state(name, run.session.counts - counts, len(run.failed_pages) - failures)

        return do_stages

    return as_task


class PrefectRun(ChainRun):
    """A run within a flow. Each link is a task that waits for the one before, and each page is a task under it."""

    halted: State[Any] | None = None
    """The flow run's state, once a person has paused or cancelled it."""
    _previous: State[Any] | None = None
    _ids_done = 0

    def do_link(self, link: Link) -> None:
        after = [allow_failure(self._previous)] if self._previous else []
        self._previous = cast(Task[[ChainRun], Any], link)(self, wait_for=after, return_state=True)
        with suppress(_PagesFailedError), disclosed():  # Failed pages do not stop the chain. Any other error does.
            self._previous.result()

    def watched(self, pages: Iterator[Work], stage: Stage, size: int | None) -> Iterator[Work]:
        self._ids_done = 0
        for work in showing_progress(super().watched(pages, stage, size), size or 0):
            yield work
            self._ids_done += len(work.page.ids)
            if self._ids_done < IDS_IN_TASKS or work.number % _PAGES_BETWEEN_CHECKS == 0:
                self.heed_prefect()

    def heed_prefect(self) -> None:
        """Stop the run if a person has paused or cancelled its flow run."""
        self.halted = self.halted or halted_state(self.flow_run_id)
        if self.halted:
            self.stop_requested = True

    def attempt(self, work: Work) -> None:
        attempt_page(self, work, try_without_task=self._ids_done >= IDS_IN_TASKS)


class _PagesFailedError(SlowwaveError):
    """Marks a link as failed in Prefect, while the chain goes on."""


def _publish(show: Callable[[ChainRun], None], run: ChainRun) -> None:
    """The pages have committed, so an error here does not fail the run."""
    try:
        with discreet(run.dream.settings):
            show(run)
    except Exception as error:
        get_run_logger().warning(f"Not published: {error}")
        run.session.warn("artifacts_failed", "Prefect does not show all that this run did; the run's log says why.")


def _link_state(name: str, counts: Counter[str], failed_pages: int) -> State[Any]:
    """Put the counts in the task run's name, which is what the UI's graph shows, and all of them in its state."""
    told = [f"{counted(failed_pages, 'page')} failed"] if failed_pages else []
    told += [f"{count:,} {what.replace('_', ' ')}" for what, count in counts.items() if what not in _SIZES]
    if (context := TaskRunContext.get()) and told:
        context.task_run.name = f"{name}: {', '.join(told[:_COUNTS_IN_A_NAME])}"
    message = f"{', '.join(told) or 'No memory changed'}."
    return Failed(message=message, data=_PagesFailedError(message)) if failed_pages else Completed(message=message)
