"""A batch: one process that takes turns from the queue, and dreams for each."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import takewhile

from slowwave.dream import Dream, open_dream
from slowwave.errors import BusyError, NotFoundError, PageError, ServiceError, SlowwaveError
from slowwave.owner.health.checks import failed_result
from slowwave.owner.health.schedule import excuse, overrides_in_force
from slowwave.results import RunResult
from slowwave.scheduling import turns
from slowwave.scheduling.rest import whole_dream
from slowwave.scheduling.turns import Turn
from slowwave.settings import Settings
from slowwave.store.access import open_database
from slowwave.store.runs.run import RETRY_SECONDS, Run, Work
from slowwave.store.session import Session
from slowwave.store.store import Store

SIZE = 1000

_LONGEST_SECONDS = 600
"""Then it frees its place on the worker, for which a roll call or a person's run may be waiting."""
_FIRST_TRY_SECONDS = 30
_MOST_TRIES = 4


@dataclass(slots=True)
class Batch:
    settings: Settings
    size: int = SIZE
    id: str = ""
    """Its flow run's."""
    stop_requested: bool = False
    """Set from a signal handler. The current page finishes, and its turn stays in the queue."""
    is_full: bool = False
    _passed: set[int] = field(default_factory=set)

    def turns(self) -> Iterator[Turn]:
        """Each is this batch's alone until the next is asked for."""
        end = time.monotonic() + _LONGEST_SECONDS
        for _ in takewhile(lambda _: time.monotonic() < end, range(self.size)):
            with turns.take_next(self.settings, self._passed) as turn:
                if turn is None:
                    return
                yield turn
            if self.stop_requested:
                return
        self.is_full = True

    def serve(self, turn: Turn, tell: Callable[[Dream, RunResult], object] | None = None) -> RunResult | None:
        """None if no dream was needed, or it has not ended. `tell` hears of one that has, while it is still open."""
        session, result = None, None
        try:
            if turn.tries > _MOST_TRIES:
                raise SlowwaveError(
                    f"Its dream broke off {_MOST_TRIES} times, so it waits for its next time. It may need more memory "
                    "than the worker has; `slowwave dream` shows how far it gets."
                )
            with open_dream(turn.workspace.name, changes=True, for_run=True) as dream:
                session = dream.session
                if _is_wanted(dream, turn):
                    result = whole_dream(dream, _RunInBatch(session, self, turn))
                    if tell and result.status != "stopped":
                        tell(dream, result)
        except (BusyError, NotFoundError):  # Another run holds it, or it has just been removed or renamed.
            self._put_back(turn)
            return None
        except Exception as error:
            if isinstance(error, ServiceError) and turn.tries < _MOST_TRIES:
                return None
            result = failed_result(turn.workspace.name, "dream", error, session)
        if result and result.status == "stopped":
            if self.stop_requested:
                self._put_back(turn)
            return None
        with open_database(self.settings) as connection:
            turns.end(connection, turn, failed_in=self.id if result and result.status == "failed" else None)
        return result

    def call_off(self, turn: Turn) -> None:
        """A person has cancelled its dream, which is then neither made up for nor overdue."""
        with open_database(self.settings) as connection, connection.transaction():
            excuse(Store(connection, turn.workspace.id))
            turns.end(connection, turn)

    def _put_back(self, turn: Turn) -> None:
        """For a later batch."""
        self._passed.add(turn.workspace.id)
        with open_database(self.settings) as connection:
            turns.put_back(connection, turn)


def _is_wanted(dream: Dream, turn: Turn) -> bool:
    store = dream.store
    return dream.policy.enabled and not overrides_in_force(store).switched_off and not turns.is_served(store, turn)


class _RunInBatch(Run):
    """Its pages are no tasks of Prefect's, which would cost more than a small dream does."""

    def __init__(self, session: Session, batch: Batch, turn: Turn) -> None:
        super().__init__(session, "dream")
        self._batch = batch
        self._gives_way_at = time.monotonic() + _FIRST_TRY_SECONDS if turn.tries == 1 else None

    def attempt(self, work: Work) -> None:
        for seconds in (*RETRY_SECONDS, None):
            try:
                self.commit(work)
                break
            except PageError as error:
                if seconds is None or not error.transient:
                    raise
                time.sleep(seconds)

    def reason_to_stop(self) -> str | None:
        if self._batch.stop_requested:
            return "on request"
        is_long = self._gives_way_at is not None and time.monotonic() > self._gives_way_at
        if is_long and turns.count_waiting(self.session.store.connection, most=1, untried=True):
            return "to let other workspaces go first"
        return None
