"""Signals of what kind of statement a text is: the words in `markers.toml`, and rough signs of tense.

An event is told in the past or as under way, and a fact in the plain present. The judge's weights are fitted to these
signals, so a change here needs a new fit.
"""

import re
import tomllib
from functools import cache, lru_cache
from importlib.resources import files

from slowwave.notes.language.lexicon import listed
from slowwave.text import fold

# The verb forms that a word's ending suggests. A final `s` is the English third person, or a plural subject.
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
# Phrases of several words that show a tense or a deadline.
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
    """Return the verb form (such as `past`) that a lower-case word's ending suggests, or an empty string."""
    match = _ENDING.fullmatch(word[-_LONGEST_WORD:])
    return (match and match.lastgroup) or ""


def kinds_of(gram: str) -> list[str]:
    """Return the names of the lists in `markers.toml` that contain a lower-case word, or two joined by `_`."""
    whole, stems = _markers()
    kinds = whole.get(gram, [])
    if gram[:4] in stems and "_" not in gram:
        return kinds + [kind for stem, kind in stems[gram[:4]] if gram.startswith(stem)]
    return kinds


@cache
def _markers() -> tuple[dict[str, list[str]], dict[str, list[tuple[str, str]]]]:
    """Load `markers.toml` as two indexes: list names by whole word, and (stem, list name) by first four letters."""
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
