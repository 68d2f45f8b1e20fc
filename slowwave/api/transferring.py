"""The verbs that export, import and forget."""

from collections.abc import Callable
from pathlib import Path
from typing import IO, TYPE_CHECKING

from slowwave.api.front import Front
from slowwave.deployments.connection import orchestrated
from slowwave.results import ForgetResult, Memory, TransferResult
from slowwave.retention.history import recorded_flow_runs
from slowwave.runs import history
from slowwave.session import Session
from slowwave.store import catalogue
from slowwave.transfer import tables

if TYPE_CHECKING:
    from pandas import DataFrame


class Transferring(Front):
    def would_forget(self, id: str) -> list[Memory]:
        """What `forget` would remove: the memory first, then all that say the same. Changes nothing."""
        from slowwave.transfer.forget import doomed_ids

        with self._session() as session:
            return catalogue.describe(session.store, doomed_ids(session, id))

    def forget(self, id: str) -> ForgetResult:
        """Remove a memory's text from all that slowwave controls, for good. Notes are listed, not edited."""
        from slowwave.transfer.forget import forget

        self.would_forget(id)  # so that a mistyped id leaves no trace
        with self._session(changes=True, for_run=True) as session:
            return forget(session, id, lambda chosen: _delete_quotations(session, chosen))

    def export(self, to: str | Path | IO[bytes]) -> TransferResult:
        """Write all that is stored for the workspace, as JSON Lines, to a file or a binary stream."""
        from slowwave.transfer.exports import export_to_file, export_to_stream

        with self._session() as session:
            return export_to_file(session, Path(to)) if isinstance(to, str | Path) else export_to_stream(session, to)

    def import_(self, file: str | Path) -> TransferResult:
        """Fill an empty workspace from an export, wholly or not at all. `-` is stdin."""
        from slowwave.transfer.imports import import_file

        with self._session() as session:
            return import_file(session, file)

    def list_frame(self, *, status: str | None = None) -> "DataFrame":
        """`list` as a pandas frame, indexed by id."""
        with self._session() as session:
            return tables.to_frame(tables.memory_table(catalogue.all_memories(session.store, status)))

    def runs_frame(self, *, limit: int = 20) -> "DataFrame":
        """`runs` as a pandas frame, indexed by id."""
        with self._session() as session:
            return tables.to_frame(tables.run_table(history.recent_runs(session, limit)))


def _delete_quotations(session: Session, chosen: Callable[[object], bool]) -> None:
    with orchestrated():
        from slowwave.tasks.history import delete_quotations

        delete_quotations(session.workspace, recorded_flow_runs(session.store), chosen)
