"""The context for work on one workspace: its store, a fixed current time, the run, and counts and warnings so far."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, date, datetime
from pathlib import Path

from slowwave.model.decay import Rule
from slowwave.policy import Policy
from slowwave.results import Notice
from slowwave.store.store import Store
from slowwave.store.workspaces import Registration
from slowwave.text import printable

MAX_WARNINGS_PER_CODE = 20


class Session:
    def __init__(self, store: Store, workspace: Registration, rule: Rule, now: datetime) -> None:
        self.store = store
        store.zone = rule.zone.key
        self.workspace = workspace
        self.rule = rule
        """The retention settings used to compute new due times, including the workspace's time zone."""
        self.now = self.in_zone(now)
        self.run_id: str | None = None
        self.counts: Counter[str] = Counter()
        self.warnings: list[Notice] = []
        self.report: Path | None = None
        self.should_stop: Callable[[], bool] = lambda: False
        """Tells a page that waits for another program whether its run has been cancelled or stopped."""
        self.left_for_later = False
        """Whether a stage postponed some input, so that the next dream must run even if nothing changes."""

    @property
    def today(self) -> date:
        return self.local_day(self.now)

    def in_zone(self, time: datetime) -> datetime:
        """Convert a time to UTC. A time without an offset is taken to be in the workspace's zone."""
        return (time if time.tzinfo else time.replace(tzinfo=self.rule.zone)).astimezone(UTC)

    def local_day(self, time: datetime) -> date:
        return time.astimezone(self.rule.zone).date()

    def warn(self, code: str, message: str) -> None:
        notice = Notice(code=code, message=printable(message))
        alike = sum(warning.code == code for warning in self.warnings)
        if alike == MAX_WARNINGS_PER_CODE:
            self.warnings.append(Notice(code=code, message="More warnings of this kind are not shown."))
        elif alike < MAX_WARNINGS_PER_CODE and notice not in self.warnings:
            self.warnings.append(notice)

    @contextmanager
    def transaction(self, *, frequent: bool = False) -> Iterator[None]:
        """Open a transaction. If it rolls back, so do the counts and warnings that were added inside it."""
        counts, warnings = self.counts.copy(), self.warnings.copy()
        try:
            with self.store.transaction(frequent=frequent):
                yield
        except BaseException:
            self.counts, self.warnings = counts, warnings
            raise

    @contextmanager
    def as_owner(self) -> Iterator[None]:
        """Record the enclosed decisions as the owner's and not the run's, so that plans and undo leave them out."""
        run_id, counts, self.run_id = self.run_id, self.counts.copy(), None
        try:
            yield
        finally:
            self.run_id, self.counts = run_id, counts


def session_of(store: Store, workspace: Registration, policy: Policy, now: datetime | None) -> Session:
    return Session(store, workspace, Rule.of(policy), now or datetime.now(UTC))
