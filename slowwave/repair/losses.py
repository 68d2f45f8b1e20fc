"""Telling an unmounted disk or a bad sync from ordinary pruning."""

from dataclasses import dataclass

from slowwave.session import Session
from slowwave.store.queries import queries_beside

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
        return _is_large(self.notes, self.notes_left, _FEWEST_NOTES) or _is_large(
            self.lines, self.lines_left, _FEWEST_LINES
        )


def _is_large(lost: int, left: int, fewest: int) -> bool:
    return lost >= fewest and lost > _LARGE_SHARE * (lost + left)


def losses_are_suspect(session: Session) -> bool:
    """If so, this warns, and nothing may be retired for them."""
    lost = session.store.rows(SQL["lost"])[0]
    if not lost["lines"] or session.workspace.folder is None:
        return False
    losses = Losses(**lost, **session.store.rows(SQL["left"])[0])
    suspect = losses.massive or not (session.workspace.folder / session.policy.notes.folder).exists()
    if suspect:
        session.warn(
            "notes_vanished",
            f"{losses.notes:,} of {losses.notes + losses.notes_left:,} notes and {losses.lines:,} of "
            f"{losses.lines + losses.lines_left:,} lines vanished at once, so nothing was retired. "
            "Bring them back or, if that was meant, run `slowwave repair --accept-missing`.",
        )
    return suspect
