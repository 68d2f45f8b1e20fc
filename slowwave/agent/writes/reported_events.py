"""Records searches and feedback from clients. An entry that the feedback retires leaves the memory file at once."""

from datetime import datetime

from slowwave.jsonl import Records
from slowwave.pipeline.ingest.evidence import intake
from slowwave.pipeline.ingest.evidence.events import Feedback
from slowwave.pipeline.memory_file.file import MemoryFile
from slowwave.policy import Policy
from slowwave.results import ChangeResult, InputResult
from slowwave.store import catalogue


def record(policy: Policy, file: MemoryFile, events: Records) -> InputResult:
    result = intake.record(file.session, policy, events)
    _withdraw_demoted(file, maybe_resent=bool(result.counts["duplicate"]))
    return result.model_copy(update={"warnings": file.session.warnings})


def give_feedback(
    policy: Policy, file: MemoryFile, prefix: str, kind: Feedback, event_id: str | None, at: datetime | None
) -> ChangeResult:
    policy.require_enabled()
    session, id = file.session, catalogue.resolve_id(file.store, prefix)
    intake.give_feedback(session, policy, id, kind, event_id, at or session.now)
    _withdraw_demoted(file, maybe_resent=kind == "invalid")
    return ChangeResult(memory=catalogue.describe(file.store, [id])[0], warnings=session.warnings)


def _withdraw_demoted(file: MemoryFile, *, maybe_resent: bool) -> None:
    """Update the memory file after a demotion, or after a repeated event whose first delivery may have crashed."""
    if file.session.counts["demoted"] or maybe_resent:
        file.withdraw()
