"""The verbs that explain, report and replay."""

from pathlib import Path
from typing import TYPE_CHECKING

from slowwave.api.front import Front

if TYPE_CHECKING:
    from slowwave.insight.explanation import Explanation, Matches
    from slowwave.insight.outcome import Replay
    from slowwave.insight.report import ReportResult


class Explaining(Front):
    """None of them changes a memory or needs Prefect."""

    def explain(self, id_or_text: str) -> "Explanation | Matches":
        """Why a memory is in MEMORY.md or not, or why a line was refused. `.lines()` says it in plain words.

        Takes an id or its first characters, a text or a fragment of one, or a place such as `memory/car.md:7`.
        """
        from slowwave.insight.explain import explain

        with self._session() as session:
            return explain(session, id_or_text, lambda: self._session(scratch=True))

    def report(self, out: str | Path | None = None) -> "ReportResult":
        """Write one self-contained HTML page about the workspace: by default report.html, beside the dream reports."""
        from slowwave.insight.report import write_report

        with self._session() as session:
            return write_report(session, None if out is None else Path(out).expanduser())

    def replay(self, policy: str | Path | None = None, *, nights: int = 365) -> "Replay":
        """Dream the latest `nights` of the workspace's history again on scratch state, and measure the outcome.

        `policy` names a file to use in place of slowwave.toml. The result's `.frame()` has a row for each night.
        """
        from slowwave.insight.replay import replay

        with self._session() as session:
            return replay(session, None if policy is None else Path(policy).expanduser(), nights)
