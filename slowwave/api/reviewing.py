"""The verbs that plan, approve and undo. None of them needs Prefect."""

from collections.abc import Collection
from pathlib import Path

from slowwave.api.front import Front
from slowwave.results import Lesson, RunResult
from slowwave.runs.changes import Change, with_texts
from slowwave.store import lessons


class Reviewing(Front):
    def plan(self, out: str | Path) -> RunResult:
        """A dry run of the dream, whose changes are saved for `apply`."""
        from slowwave.review.planning import save_plan

        with self._session(scratch=True) as session:
            return save_plan(session, Path(out))

    def apply(self, plan: str | Path) -> RunResult:
        """Make the changes of a saved plan, and no others. One whose memory has changed since is skipped."""
        from slowwave.review.application import apply_plan, require_own
        from slowwave.review.plan import read_plan

        saved = read_plan(Path(plan))
        with self._session() as session:
            session.require_enabled()
            require_own(session, saved)
        with self._session(changes=True, for_run=True) as session:
            return apply_plan(session, saved)

    def proposals(self) -> list[Change]:
        """What the latest dream proposed, and nobody has approved or rejected yet."""
        from slowwave.runs.proposals import waiting

        with self._session() as session:
            return with_texts(session.store, waiting(session))

    def suggestions(self, *, limit: int | None = None) -> list[Change]:
        """What the latest dream was unsure of, best first. `review` decides on these too."""
        from slowwave.review.verdicts import suggested

        with self._session() as session:
            return suggested(session.store, limit)

    def lessons(self) -> list[Lesson]:
        """What the judge has learnt from this workspace's owner, newest first."""
        with self._session() as session:
            return lessons.in_force(session.store)

    def withdraw_lessons(self, ids: Collection[str] | None = None) -> list[Lesson]:
        """Those of these memories, or all. The memories themselves stay rejected, pinned or approved."""
        with self._session() as session:
            return lessons.withdraw(session, ids)

    def review(
        self, *, approve: Collection[str] = (), reject: Collection[str] = (), approve_all: bool = False
    ) -> RunResult:
        """Decide on proposals and suggestions by their memories' ids. `approve_all` approves the other proposals."""
        from slowwave.review.verdicts import review

        with self._session(changes=True, for_run=True) as session:
            session.require_enabled()
            return review(session, approve, reject, approve_rest=approve_all)

    def undo(self, run_id: str) -> RunResult:
        """Reverse a run's promotions, demotions, merges and archivals. This is a run too, and can be undone."""
        from slowwave.review.undo import find_run, undo

        with self._session() as session:
            find_run(session, run_id)  # a mistyped id makes no folder known
        with self._session(changes=True, for_run=True) as session:
            return undo(session, run_id)
