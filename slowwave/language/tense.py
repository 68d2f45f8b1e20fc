"""Rough signs of tense. An event is told in the past or as under way; a fact stands in the plain present."""

import re
from functools import lru_cache

# What one word's ending shows. `s` is the English third person, or a plural subject.
_ENDINGS = {
    "past": r"..[^e]ed|...(?:[^f]é|ó|aron|ieron|aram|ou|ei)"
    r"|..[аиеяыу]л(?:[аио]|ся|[аио]сь)?|..(?:łem|łam|śmy|[ai]ł)|..(?:[dt][ıiuü]m|[dt][ıü]k?)|.*[했었았됐왔].*",
    "ongoing": r"...(?:ing|[aei]ndo)",
    "participle": r"...(?:[ai]d[oa]|[aiu]t[oa]|ée)|(?:ab|an|auf|aus|ein|um)?ge...+t|...[аеё]н[аоы]?",
    "infinitive": r"...(?:[aei]r|[aei]re|ть)",
    "present": r"..[^su']s|..[еёиюяу]т(?:ся)?",
}
_ENDING = re.compile("|".join(f"(?P<{name}>.*(?:{pattern}))" for name, pattern in _ENDINGS.items()))
_LONGEST_WORD = 24

_WEEKDAY = (
    r"(?:(?:mon|tues|wednes|thurs|fri|satur|sun)day|lunes|martes|miércoles|jueves|viernes|sábado|domingo"
    r"|(?:mon|diens|donners|frei|sams|sonn)tag|mittwoch|(?:lun|mar|mercre|jeu|vendre|same)di|dimanche"
    r"|segunda|terça|quarta|quinta|sexta|понедельника|вторника|среды|четверга|пятницы)\b"
)
# What a few words together show.
PHRASES = {
    "perfect": re.compile(
        r"\b(?:(?:he|ha|hemos|han|ho|hanno|abbiamo|è|sono) \w+(?:[ai]do|[aiu]t[oaie])"
        r"|(?:ai|avons|ont|a) \w+é|(?:habe|haben|hat|heb|heeft|hebben) .{0,60}\b\w{0,5}ge\w{3,}(?:t|d|en))\b"
        r"|た[。.]?$"
    ),
    "under_way": re.compile(r"(?:\b(?:is|are|am)|'[sm]|'re) \w{2,}ing\b|\best[áoa]\w* \w+ndo\b|中[。.]?$"),
    "deadline": re.compile(
        rf"\b(?:until|till|by|this|next|before|hasta el|antes del|bis|jusqu'à|d'ici|até|до) {_WEEKDAY}"
        r"|\b(?:nächste woche|semaine prochaine|semana que v|próxima semana|следующей недел)|下周|来週|明早"
    ),
}
# "Reports are sent" states a habit, where "sent the report" tells of an event.
PRESENT_PASSIVE = re.compile(r"\b(is|are|be|gets?) (?:\w+ed|sent|kept|left|made|paid|built|put|read) (?!and )")


@lru_cache(maxsize=50_000)
def ending(word: str) -> str:
    """The name of what a folded word's ending shows, or nothing."""
    match = _ENDING.fullmatch(word[-_LONGEST_WORD:])
    return (match and match.lastgroup) or ""
