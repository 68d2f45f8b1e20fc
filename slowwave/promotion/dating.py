"""A relative date means nothing without the day on which it was written."""

from datetime import date

import regex

from slowwave.text import fold

_PERIOD = "week|weekend|month|quarter|year|spring|summer|autumn|fall|winter|sprint|(?:mon|tues|wednes|thurs|fri|satur|sun)day"
_SPACED = (
    rf"today|tonight|tomorrow|yesterday|last night|this (?:morning|afternoon|evening)|(?:days?|weeks?|months?|years?) ago"
    rf"|(?<!\b(?:the|every|each|its|their|his|her) )(?:next|last|this)(?: coming)? (?:{_PERIOD})(?! of\b)"
    r"|(?<!\b(?:expires?|done|arrives?|ready) )in (?:\d+|a|two|three|four|six|a few) (?:days?|weeks?|months?)(?=['’]? time|[.,;]|$)"
    r"|(?:days?|weeks?|months?) from now",
    # Spanish and Portuguese
    r"hoy|ayer|anoche|anteayer|(?<!\b(?:la|cada|una|media) )mañana|hoje|ontem|amanhã"
    r"|(?:esta|este) (?:semana|mes|mês|año|ano|tarde|noche|noite)|hace \w+ (?:días|semanas|meses|años)"
    r"|próxim[oa] (?:semana|mes|mês|año|ano|lunes|martes|miércoles|jueves|viernes|s[áa]bado|domingo|segunda|terça|quarta|quinta|sexta)"
    r"|(?:semana|mes|mês|año|ano|lunes|martes|miércoles|jueves|viernes|sábado|domingo) (?:que viene|que vem|pass?ad[oa])",
    # French and Italian
    r"aujourd['’]hui|demain|(?<=^|\w )hier(?= soir| matin)|avant-hier|ce (?:soir|matin|mois-ci)|cette (?:semaine|année)"
    r"|(?:semaine|mois|année|an|lundi|mardi|mercredi|jeudi|vendredi|samedi|dimanche) (?:prochaine?|derni(?:er|ère))"
    r"|il y a \w+ (?:jours|semaines|mois|ans)|oggi|domani|dopodomani|ieri|stasera|questa settimana"
    r"|(?:prossim|scors)[oa] (?:settimana|mese|anno)|(?:settimana|mese|anno|\w+dì) (?:prossim|scors)[oa]",
    # German and Dutch
    r"heute|(?:vor)?gestern|übermorgen|(?<!\b(?:am|jeden|guten|den|frühen) )morgen|vandaag|gisteren|volgende week"
    r"|(?<!\b(?:am|der|im|jeden) )(?:nächste|letzte|diese|kommende)[nmsr]? (?:woche|monat|jahr|\w+tag|mittwoch)",
    # Russian, Ukrainian and Polish
    r"сегодня|(?:после)?завтра|(?:поза)?вчера|сьогодні|вчора|dzisiaj|dziś|jutro|wczoraj|(?:дня|дней|недел\w|месяц\w*|года?|лет) назад"
    r"|(?:следующ|прошл|эт)(?:ой|ем|ом|ий|ый|ую|от|у|ее|ое|о) (?:недел|месяц|год|понедельник|вторник|сред[уе]|четверг|пятниц|суббот|воскресень)\w*",
    # Turkish, Indonesian, Vietnamese, Arabic, Hebrew and Hindi
    r"bugün|yarın|dün|hari ini|besok|kemarin|hôm nay|ngày mai|hôm qua|اليوم|غدا|غدًا|أمس|מחר|אתמול|आज|कल",
)
_UNSPACED = (
    r"[今明昨][天日晚早夜]|今朝|(?<![之以然最提目])[后後前]天|[今明去来昨]年|[今来先][週月]|本日|あした|きのう"
    r"|(?<![以之线晚早马一])[上下本这這][个個]?(?:[周週]|星期|礼拜|月(?!台))"
    r"|오늘|내일|어제|모레|(?:다음|지난|이번) ?(?:주|달)|วันนี้|พรุ่งนี้|เมื่อวาน"
)
_RELATIVE_DATE = regex.compile(rf"(?<![\w/`-])(?:{'|'.join(_SPACED)})(?![\w/`]|\.\w)|{_UNSPACED}")
_DATED = regex.compile(r"\(as of \d{4}-\d\d-\d\d\)$")


def dated(text: str, day: date) -> str:
    """The text, followed by its note's day if it holds a relative date such as "tomorrow"."""
    if _RELATIVE_DATE.search(fold(text)) and not _DATED.search(text):
        return f"{text} (as of {day.isoformat()})"
    return text
