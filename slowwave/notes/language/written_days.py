"""Parses dates as people write them. An ambiguous form yields each of its readings, instead of a guess."""

from datetime import date, timedelta
from functools import cache
from typing import Any, NamedTuple

import regex

from slowwave.text import fold

_LANGUAGES = ("en", "es", "pt", "fr", "de", "it", "nl", "pl", "tr", "id", "ru", "uk", "zh", "ja", "ko")
_MONTHS = "january february march april may june july august september october november december"


class Day(NamedTuple):
    """A possibly partial date, in which zero stands for a part that was not written."""

    year: int
    month: int
    day: int

    def within(self, other: "Day") -> bool:
        """Return whether every part that this date has is the same in the other."""
        return all(mine in (0, theirs) for mine, theirs in zip(self, other, strict=True))


@cache
def day_pattern(*, english: bool = False) -> regex.Pattern[str]:
    """Return the pattern of a date. With `english`, it knows only English months, and is quick to build."""
    month = rf"(?P<name>{'|'.join(_month_numbers(english))})\b"
    day = r"(?P<day>\d\d?)(?:st|nd|rd|th|er|º)?(?![\d\p{Latin}]|[:.]\d)"
    year = r"(?P<year>(?:19|20)\d\d)(?!\d)(?: года| г\.)?"
    forms = (
        r"(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)(?!\d)",
        r"(?:(?P<year>\d{4}) ?[年년] ?)?(?P<month>\d\d?) ?[月월](?: ?(?P<day>\d\d?) ?[日号일])?",
        r"(?P<either>\d\d?)(?:/(?P<or>\d\d?)(?:/(?P<year>\d{4}))?|\.(?P<or>\d\d?)\.(?P<year>\d{4}))(?![\d/])",
        rf"{day}\.? (?:de |of )?{month}(?:,? (?:de )?{year})?",
        rf"{month}\.? (?:{day}(?:,? {year})?|(?:de )?{year})",
    )
    return regex.compile(rf"(?i)(?<![\d\p{{Latin}}\p{{Cyrillic}}/:]|\w[.-])(?:{'|'.join(forms)})(?!\.[a-z])")


def readings(written: str, *, english: bool = False) -> list[Day]:
    if not (found := day_pattern(english=english).fullmatch(written)):
        return []
    year = int(found["year"] or 0)
    if found["either"]:
        one, other = int(found["either"]), int(found["or"])
        return [Day(year, one, other), Day(year, other, one)]
    month = _month_numbers(english).get(found["name"].lower(), 0) if found["name"] else int(found["month"])
    return [Day(year, month, int(found["day"] or 0))]


def in_year_of(day: Day, note: date) -> Day:
    """Give a date that has no year the one that puts it nearest to its note's date."""
    return day if day.year else day._replace(year=note.year - round((day.month - note.month) / 13))


def implied_days(text: str, note: date) -> list[date]:
    """Return the note's date, and any dates that the text calls "tomorrow" or "yesterday"."""
    return [note, *(note + timedelta(days) for days, words in _relative().items() if words.search(fold(text)))]


@cache
def _locales() -> list[dict[str, Any]]:
    from dateparser.languages.loader import default_loader  # It is slow to load, and seldom needed.

    return [default_loader.get_locale(language).info for language in _LANGUAGES]


@cache
def _month_numbers(english: bool) -> dict[str, int]:
    if english:
        return {name: number for number, month in enumerate(_MONTHS.split(), 1) for name in (month, month[:3])}
    # Most abbreviations from other languages are left out, as some are English words: "set", "out", "ago".
    return {
        name: number
        for locale in _locales()
        for number, month in enumerate(_MONTHS.split(), 1)
        for name in locale[month]
        if name.isalpha() and (len(name) > 3 or locale["name"] == "en" or name in ("mai", "mei", "мая", "май"))
    }


@cache
def _relative() -> dict[int, regex.Pattern[str]]:
    patterns = {}
    for days, phrase in ((1, "in 1 day"), (-1, "1 day ago")):
        words = "|".join(regex.escape(word) for locale in _locales() for word in locale["relative-type"][phrase])
        patterns[days] = regex.compile(rf"(?<![\p{{Latin}}\p{{Cyrillic}}])(?:{words})(?![\p{{Latin}}\p{{Cyrillic}}])")
    return patterns
