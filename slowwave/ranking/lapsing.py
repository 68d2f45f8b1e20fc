"""A deadline or an appointment is worth an entry only until its day."""

from datetime import date, datetime, time, timedelta
from functools import lru_cache

import regex

from slowwave.text import fold

_LANGUAGES = ["en", "es", "de", "fr", "pt", "it", "nl", "ru", "ja"]  # "ja" reads Chinese dates too, and needs no year
_MONTH = (
    r"(?:jan|[fv][eé][bv]|m[aä][ryiag]|a[pbv]r|ju[nli]|a[uo][gû]|ago|se[pt]|o[ckut]t|nov|d[eéi][cz]|ene|gen|giu|lug|mei"
    r"|янв|фев|ма[ряй]|апр|ию[нл]|авг|сен|окт|ноя|дек)\p{L}{0,7}\.?"
)
_DAY = r"\d\d?(?:st|nd|rd|th|er|\.)?"
_YEAR = r"(?:,? (?:de )?(?P<year>20\d\d))?"
# A day inside a path or a name is no date, and 03/04/2026 could be March or April.
_DATE = regex.compile(
    rf"(?<![\w/.-])(?:(?P<year>20\d\d)-\d\d-\d\d|{_MONTH} {_DAY}{_YEAR}|{_DAY} (?:de |of )?{_MONTH}{_YEAR})"
    r"(?![\w/]|[-.:]\w)|(?:(?P<year>20\d\d)年)?\d\d?月\d\d?日"
)
# The day starts something, or comes round again.
_LASTS = regex.compile(
    r"\b(?:from|since|as of|after|start\w*|begin\w*|effective|every|each|annual\w*|yearly|birthday|born|anniversary"
    r"|desde|a partir|cada|cumpleaños|anivers\w+|ab|seit|jede[nrs]?|geburtstag|à partir|dès|chaque|annivers\w+"
    r"|compleanno|vanaf|начиная|кажд\w+|рождения)\b|日起|开始|每|毎|から|生日"
)
# Without a year, a day just gone by would otherwise pass for next year's.
_YEARLESS_REACH = timedelta(days=150)


@lru_cache(maxsize=4096)
def last_day(text: str, written: date) -> date | None:
    """The last day that the text looks forward to, if it names one that was still to come when it was written."""
    folded = fold(text)
    if not (found := list(_DATE.finditer(folded))) or _LASTS.search(folded):
        return None
    days = [(_parse(match[0], written), match["year"]) for match in found]
    coming = [day for day, year in days if day and day > written and (year or day - written <= _YEARLESS_REACH)]
    return max(coming, default=None)


def _parse(words: str, written: date) -> date | None:
    import dateparser  # slow to load, and most nights no entry names a day

    eve = datetime.combine(written, time()) - timedelta(seconds=1)
    settings = {"RELATIVE_BASE": eve, "PREFER_DATES_FROM": "future", "PARSERS": ["absolute-time"]}
    found = dateparser.parse(words, languages=_LANGUAGES, settings=settings)
    return found.date() if found else None
