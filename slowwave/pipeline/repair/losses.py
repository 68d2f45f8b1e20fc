"""Telling an unmounted disk or a bad sync from ordinary pruning."""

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
    """What has vanished since the last repair, and what is left. Lines that only moved are not lost."""

    notes: int
    lines: int
    notes_left: int
    lines_left: int

    @property
    def massive(self) -> bool:
        kinds = (self.notes, self.notes_left, _FEWEST_NOTES), (self.lines, self.lines_left, _FEWEST_LINES)
        return any(lost >= fewest and lost > _LARGE_SHARE * (lost + left) for lost, left, fewest in kinds)


def losses_are_suspect(session: Session, notebook: Notebook) -> bool:
    """If so, this warns, and nothing may be retired for them."""
    if notebook.folder is None and notebook.sources.keys() <= {documents.SOURCE}:
        return False  # A stored note goes only when it is told to.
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
