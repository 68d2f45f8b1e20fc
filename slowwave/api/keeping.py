"""The verbs that read and change memories directly. None of them needs Prefect."""

import builtins
import uuid
from collections.abc import Callable
from datetime import datetime

from slowwave.api.front import Front
from slowwave.errors import FileError, InputError
from slowwave.evidence.events import Feedback
from slowwave.jsonl import Records
from slowwave.results import AuditResult, ChangeResult, InputResult, Memory, RankedMemory
from slowwave.session import Session
from slowwave.store import catalogue


class Keeping(Front):
    """Wherever a memory's id is asked for, its first characters will do."""

    def list(self, *, status: str | None = None) -> builtins.list[Memory]:
        """Every memory, or those with this status."""
        with self._session() as session:
            return builtins.list(catalogue.all_memories(session.store, status))

    def rank(self) -> builtins.list[RankedMemory]:
        """The active memories as a dream would rank them now, best first. Changes nothing."""
        from slowwave.insight.ranks import ranked_memories
        from slowwave.runs import verbs
        from slowwave.runs.rehearsal import run_stages

        with self._session(scratch=True) as session:
            for page in run_stages(session, "rank", stages=verbs.RANKING).failed_pages:
                raise FileError(page.error)
            return ranked_memories(session)

    def audit(self) -> AuditResult:
        """What `repair` would find. Changes nothing."""
        from slowwave.repair.audit import audit

        with self._session(for_run=True) as session:
            return audit(session)

    def record(self, events: Records) -> InputResult:
        """Count searches and feedback. An event that is refused is in `failures`; the others are counted."""
        from slowwave.evidence.intake import record

        with self._session(changes=True) as session:
            return record(session, events)

    def write(self, actions: Records) -> InputResult:
        """Create, update, merge and archive. An action that fails is in `failures`; the others are done."""
        from slowwave.writes.batches import write

        with self._session(changes=True) as session:
            return write(session, actions)

    def feedback(
        self, id: str, kind: Feedback, *, event_id: str | None = None, time: datetime | None = None
    ) -> ChangeResult:
        """Mark a memory helpful, unhelpful or invalid. With an `event_id`, a second delivery is harmless."""
        from slowwave.evidence.intake import record

        with self._session() as session:
            session.require_enabled()
            id = catalogue.resolve_id(session.store, id)
            at = session.in_zone(time or session.now)
            event = {"id": event_id or uuid.uuid4().hex, "time": at, "feedback": kind, "ids": [id]}
            for failure in record(session, [event], read_notes=False).failures:
                raise InputError(f"The feedback was refused: {failure.message.partition(': ')[2]}")
            return ChangeResult(memory=catalogue.describe(session.store, [id])[0], warnings=session.warnings)

    def pin(self, id: str) -> ChangeResult:
        """Keep a memory from ever falling due, and give it room in MEMORY.md first."""
        return self._decide(id, "pin")

    def unpin(self, id: str) -> ChangeResult:
        """Let a memory age again, from now."""
        return self._decide(id, "unpin")

    def archive(self, id: str) -> ChangeResult:
        """Retire a memory until it is restored."""
        return self._decide(id, "archive")

    def restore(self, id: str) -> ChangeResult:
        """Make a memory active again, for a new period."""
        return self._decide(id, "restore")

    def _decide(self, id: str, verb: str) -> ChangeResult:
        from slowwave.review import by_hand

        decision: Callable[[Session, str], None] = getattr(by_hand, verb)
        with self._session() as session:
            return by_hand.decide(session, id, decision)
