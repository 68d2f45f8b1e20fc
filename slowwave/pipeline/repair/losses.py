"""Detects a mass loss of notes, as from an unmounted disk or a bad sync, so that it is not taken for deletion."""

from dataclasses import dataclass

from slowwave.pipeline.ingest.notes import Notebook
from slowwave.store import documents
from slowwave.store.queries import queries_beside
from slowwave.store.session import Session

SQL = queries_beside(__file__)

_LARGE_SHARE = 0.5
_FEWEST_NOTES = 3
_FEWEST_LINES = 10


@dataclass(frozen=True, slots=True)
class Losses:
    """Counts of the notes and lines that vanished (not just moved) since the last repair, and of those left."""

    notes: int
    lines: int
    notes_left: int
    lines_left: int

    @property
    def massive(self) -> bool:
        kinds = (self.notes, self.notes_left, _FEWEST_NOTES), (self.lines, self.lines_left, _FEWEST_LINES)
        return any(lost >= fewest and lost > _LARGE_SHARE * (lost + left) for lost, left, fewest in kinds)


def losses_are_suspect(session: Session, notebook: Notebook) -> bool:
    """Return whether the loss of notes looks like an accident, and warn if so. Nothing may then be retired for it."""
    if notebook.folder is None and notebook.sources.keys() <= {documents.SOURCE}:
        return False  # Notes in the store vanish only when a client deletes them.
    lost = session.store.rows(SQL["lost"])[0]
    if not lost["lines"]:
        return False
    losses = Losses(**lost, **session.store.rows(SQL["left"])[0])
    suspect = losses.massive or bool((folder := notebook.notes_folder) and not folder.exists())
    if suspect:
        session.warn(
            "notes_vanished",
            f"{losses.notes:,} of {losses.notes + losses.notes_left:,} notes and {losses.lines:,} of "
            f"{losses.lines + losses.lines_left:,} lines vanished at once, so nothing was retired. "
            "Bring them back or, if that was meant, run `slowwave repair --accept-missing`.",
        )
    return suspect
