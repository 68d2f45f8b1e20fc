"""Reads a note's date from its path, and warns if that date is doubtful."""

import re
from dataclasses import dataclass
from datetime import date

# A date must use one separator throughout, or a folder's slash, so that `5 Nov 2026 10.30` is not 30 October.
_SPELLINGS = re.compile(
    r"(?<!\d)((?:19|2\d)\d\d)(?:"
    r"(?=/|.\d\d?/|-\d\d?-|_\d\d?_|\.\d\d?\.| \d\d? )[-_./ ](\d\d?)[-_./ ](\d\d?)(?!\d)"
    r"|[年년] ?(\d\d?)[月월] ?(\d\d?)(?!\d)"
    r")|(?<![0-9A-Za-z])(20\d\d)([01]\d)([0-3]\d)(?:\d{4}|\d{6})?(?![0-9A-SU-Za-z])"
)
# 03-04-2026 could be March or April. The lookbehind keeps `2026-03-01-2030`, a day and a time, out of it.
_YEAR_LAST = re.compile(r"(?<!\d)(?<!(?:19|20)\d\d[-_. ])\d\d?([-_. ])\d\d?\1(?:19|20)\d\d(?!\d)")
_DOUBTFUL_AGE_DAYS = 360


@dataclass(frozen=True, slots=True)
class NoteDay:
    day: date | None
    doubt: str | None = None


def note_day(path: str, today: date) -> NoteDay:
    """Return the date in a note's file name, or else in its folders' names, with any doubt about it."""
    ambiguous = _YEAR_LAST.search(path)
    path = _YEAR_LAST.sub("?", path).replace("\\", "/")
    name = path.rpartition("/")[2]
    found = _SPELLINGS.search(name) or next(reversed(list(_SPELLINGS.finditer(path))), None)
    if not found and ambiguous:
        remedy = "Put the year first, as in 2026-03-31."
        return NoteDay(
            None, f"Its name holds {ambiguous[0]}, which ends in the year, so it counts as undated. {remedy}"
        )
    if not found:
        return NoteDay(None)
    try:
        day = date(*(int(part) for part in found.groups() if part))
    except ValueError:
        return NoteDay(None, f"Its name holds {found[0]}, which is not a date, so it counts as undated.")
    if day > today:
        return NoteDay(None, f"Its name holds {day}, which is in the future, so it counts as undated.")
    if (today - day).days >= _DOUBTFUL_AGE_DAYS:
        return NoteDay(day, f"Its name holds {day}, about a year or more ago. Check the year if it is new.")
    return NoteDay(day)
