"""The result of a run that ended with an error, and so has none of its own."""

from slowwave.errors import SlowwaveError
from slowwave.results import Notice, RunResult
from slowwave.runs.run import ALWAYS_COUNTED
from slowwave.session import Session
from slowwave.text import printable


def failed_result(workspace: str, verb: str, error: Exception, session: Session | None = None) -> RunResult:
    """With the `session` that it had come to open, it tells what had committed."""
    cause = Notice(
        code="run_failed", message=printable(str(error) if isinstance(error, SlowwaveError) else repr(error))
    )
    return RunResult(
        run_id=session.run_id if session else None,
        verb=verb,
        workspace=session.workspace.name if session else workspace,
        status="failed",
        counts=dict.fromkeys(ALWAYS_COUNTED, 0) | dict(session.counts if session else {}),
        warnings=[cause, *(session.warnings if session else [])],
    )
