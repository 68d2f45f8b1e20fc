"""Finds dates in a text: relative ones such as "tomorrow", and future ones after which the text is out of date."""

from datetime import date, datetime, time, timedelta
from functools import lru_cache

import regex

from slowwave.notes.language.lexicon import listed
from slowwave.text import fold

_WEEKDAY = "|".join(listed("weekday", "en"))
_PERIOD = "week|weekend|month|quarter|year|spring|summer|autumn|fall|winter|[a-z]{3,6}day"
_PERIODO = "|".join(["semana|m[eê]s|a[ñn]o|segunda|terça|sexta", *listed("weekday", "es")])
_END = "[.,;]|$| (?:and|but|so) "
# One pattern a line. Look-behinds keep out what is habitual ("por la mañana") or relative to something
# other than the day of writing ("the next week").
_SPACED = rf"""
today|tonight|tomorrow|yesterday|last night|this (?:morning|afternoon|evening)
(?:day|week|month|year)s? (?:ago|from now)
currently|for now|so far|at the moment|temporarily|not yet|actualmente|por ahora|derzeit|vorerst|actuellement|пока что
(?<!\bfrom \w+ )(?:until|till|(?:booked|planned|scheduled) for) (?:{_WEEKDAY})
(?<!\b(?:the|every|each|its|their) )(?:next|last|this|this coming) (?:{_PERIOD})(?! of\b)
(?<!\b(?:expires?|done|arrives?|ready) )in (?:\d+|a|two|three|four|six|a few) (?:day|week|month)s?(?={_END})
hoy|ayer|anoche|anteayer|(?<!\b(?:la|cada|una|media) )mañana|hoje|ontem|amanhã
est[ae] (?:semana|m[eê]s|a[ñn]o|tarde|noche|noite)|hace \w+ (?:días|semanas|meses|años)
próxim[oa] (?:{_PERIODO})|(?:{_PERIODO}) (?:que viene|que vem|pass?ad[oa])
aujourd['’]hui|demain|hier (?:soir|matin)|avant-hier|ce (?:soir|matin|mois-ci)|cette (?:semaine|année)
(?:semaine|mois|année|an|\w+di|dimanche) (?:prochaine?|derni(?:er|ère))|il y a \w+ (?:jours|semaines|mois|ans)
oggi|domani|dopodomani|ieri|stasera|questa settimana
(?:prossim|scors)[oa] (?:settimana|mese|anno)|(?:settimana|mese|anno|\w+dì) (?:prossim|scors)[oa]
heute|(?:vor)?gestern|übermorgen|(?<!\b(?:am|jeden|guten|den|frühen) )morgen|vandaag|gisteren|volgende week
(?<!\b(?:am|der|im|jeden) )(?:nächste|letzte|diese|kommende)[nmsr]? (?:woche|monat|jahr|\w+tag|mittwoch)
сегодня|(?:после)?завтра|(?:поза)?вчера|сьогодні|вчора|(?:дня|дней|недел\w|месяц\w*|года?|лет) назад
(?:следующ|прошл|эт)\w\w? (?:недел|месяц|год|понедельник|вторник|сред[уе]|четверг|пятниц|суббот|воскрес)\w*
dzisiaj|dziś|jutro|wczoraj|bugün|yarın|dün|hari ini|besok|kemarin|hôm nay|ngày mai|hôm qua
اليوم|غدا|غدًا|أمس|מחר|אתמול|आज|कल
""".strip().replace("\n", "|")
_UNSPACED = r"""
[今明昨][天日晚早夜]|今朝|(?<![之以然最提目])[后後前]天|[今明去来昨]年|[今来先][週月]|本日|あした|きのう
(?<![以之线晚早马一])[上下本这這][个個]?(?:[周週]|星期|礼拜|月(?!台))
目前|暂时|暫時|오늘|내일|어제|모레|(?:다음|지난|이번) ?(?:주|달)|วันนี้|พรุ่งนี้|เมื่อวาน
""".strip().replace("\n", "|")
_LANGUAGES = ["en", "es", "de", "fr", "pt", "it", "nl", "ru", "ja"]  # "ja" reads Chinese dates too, and needs no year
_MONTH = (
    r"(?:jan|[fv][eé][bv]|m[aä][ryiag]|a[pbv]r|ju[nli]|a[uo][gû]|ago|se[pt]|o[ckut]t|nov|d[eéi][cz]|ene|gen|giu|lug|mei"
    r"|янв|фев|ма[ряй]|апр|ию[нл]|авг|сен|окт|ноя|дек)\p{L}{0,7}\.?"
)
_DAY = r"\d\d?(?:st|nd|rd|th|er|\.)?"
_YEAR = r"(?:,? (?:de )?(?P<year>20\d\d))?"
# Matches a date, except inside a path or a name. 03/04/2026 is left out, since it could be March or April.
_DATE = regex.compile(
    rf"(?<![\w/.-])(?:(?P<year>20\d\d)-\d\d-\d\d|{_MONTH} {_DAY}{_YEAR}|{_DAY} (?:de |of )?{_MONTH}{_YEAR})"
    r"(?![\w/]|[-.:]\w)|(?:(?P<year>20\d\d)年)?\d\d?月\d\d?日"
)
# Words which show that a date starts something or recurs, so the fact outlasts it.
_LASTS = regex.compile(
    r"\b(?:from|since|as of|after|start\w*|begin\w*|effective|every|each|annual\w*|yearly|birthday|born|anniversary"
    r"|desde|a partir|cada|cumpleaños|anivers\w+|ab|seit|jede[nrs]?|geburtstag|à partir|dès|chaque|annivers\w+"
    r"|compleanno|vanaf|начиная|кажд\w+|рождения)\b|日起|开始|每|毎|から|生日"
)
# A date with no year counts as future only within this reach, or a day just past would be read as next year's.
_YEARLESS_REACH = timedelta(days=150)
# A word inside a path, a file name or code is no date.
_RELATIVE_DATE = regex.compile(rf"(?<![\w/`-])(?:{_SPACED})(?![\w/`]|\.\w)|{_UNSPACED}")
_DATED = regex.compile(r"\(as of \d{4}-\d\d-\d\d\)$")


def dated(text: str, day: date, *, always: bool = False) -> str:
    """Append "(as of DAY)" to a text if it contains a relative date such as "tomorrow", or `always`."""
    if (always or _RELATIVE_DATE.search(fold(text))) and not _DATED.search(text):
        return f"{text} (as of {day.isoformat()})"
    return text


@lru_cache(maxsize=4096)
def last_day(text: str, written: date) -> date | None:
    """Return the last date in a text that was still to come when it was written, or None if there is none."""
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
