"""What marks the kind of a statement: the words of `markers.toml`, and rough signs of tense.

An event is told in the past or as under way; a fact stands in the plain present.
The judge's weights are fitted to all of this, so a change here needs a new fit.
"""

import re
import tomllib
from functools import cache, lru_cache
from importlib.resources import files

from slowwave.notes.language.lexicon import listed
from slowwave.text import fold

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

_WEEKDAY = "|".join(
    [day.removesuffix("_feira") for day in listed("weekday", "en", "es", "de", "fr", "pt")]
    + ["понедельника|вторника|среды|четверга|пятницы"]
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
        rf"\b(?:until|till|by|this|next|before|hasta el|antes del|bis|jusqu'à|d'ici|até|до) (?:{_WEEKDAY})\b"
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


def kinds_of(gram: str) -> list[str]:
    """The lists that hold a folded word, or two words joined by `_`."""
    whole, stems = _markers()
    kinds = whole.get(gram, [])
    if gram[:4] in stems and "_" not in gram:
        return kinds + [kind for stem, kind in stems[gram[:4]] if gram.startswith(stem)]
    return kinds


@cache
def _markers() -> tuple[dict[str, list[str]], dict[str, list[tuple[str, str]]]]:
    """The kinds of each whole marker, and the stems with their kinds by their first four letters."""
    whole: dict[str, list[str]] = {}
    stems: dict[str, list[tuple[str, str]]] = {}
    lists = tomllib.loads(files(__package__).joinpath("markers.toml").read_text(encoding="utf-8"))
    days = listed("weekday", "en", "de")
    names = {*listed("weekday", "es", "fr"), *listed("month", "en", "es", "de", "fr", "pt")} - {"may", "mai"}
    lists["habit"] += " ".join(f"{day}s" for day in days)
    lists["calendar"] += " ".join([*names, *(f"{day}*" for day in days)])
    for kind, markers in lists.items():
        for marker in fold(markers).split():
            if marker.endswith("*"):
                stems.setdefault(marker[:4], []).append((marker[:-1], kind))
            else:
                whole.setdefault(marker, []).append(kind)
    return whole, stems
