"""What can be seen in a text without a model: its words, the kinds of marker among them, and its shape."""

import re
import tomllib
from functools import cache, lru_cache
from importlib.resources import files
from itertools import pairwise

import regex

from slowwave.text import fold

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}"
_TOKEN = regex.compile(rf"(?V1)([{_UNSPACED}ー]+)|(\d+)|([[\p{{L}}\p{{M}}]--[{_UNSPACED}]]+(?:'[a-z]+)?)")
_CODE_SPAN = re.compile(r"`[^`]*`|\b[a-z]+://\S+")
# "Reports are sent" states a habit, where "sent the report" tells of an event.
_PRESENT_PASSIVE = re.compile(r"\b(is|are|be|gets?) (?:\w+ed|sent|kept|left|made|paid|built|put|read) (?!and )")
_NUMBER = re.compile(r"\d+(?:[.,:/-]\d+)*")
_LABEL = re.compile(r"[^:]{1,40}:(?:\s|(?=[^\x00-\x7f]))")
_NOT_LATIN = regex.compile(r"(?V1)[\p{L}--\p{Latin}]")
_FULL_STOPS = (".", "。", "।")
_LONGEST_MARKER = 4
_FEW_BYTES = 15
_MANY_BYTES = 75
# Enough to judge by, and it bounds the time that one text can take.
_CHARS_READ = 600

_SHAPES = {
    name: re.compile(pattern)
    for name, pattern in {
        "question": r"\?\W*$",
        "lead_in": r"(?::|\.\.\.)$",
        "exclamation": r"!",
        "percent": r"\d ?%",
        "ratio": r"(?<![\d./])\d+ ?(?:/|of|из|de|von) ?\d+(?![\d/])",
        "decimal": r"(?<![\d.])\d+\.\d+(?!\.?\d)",
        "timestamp": r"^\W*(?:\d\d?:\d\d|\d{4}-\d\d-\d\d)|\d\d:\d\d:\d\d|\d{4}-\d\d-\d\d[ t]\d\d:",
        "odd_minute": r"\d:\d[1-46-9]\b",
        "serial": r"#\d+|\b(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{7,40}\b",
        "change": r"[(\s][+-]\$?\d",
        "tick": r"[✅✓✔❌✗⏳🔄🟢🟡🔴🎉🚀]",
        "data": r"[{}]|\w=\S|\"\s*:",
    }.items()
}

_SIGNS_OF_PASSING = frozenset(
    [f"kind:{kind}" for kind in ("this_moment", "just_past", "unfinished", "finished", "nothing_new")]
    + [f"kind:{kind}" for kind in ("doubt", "chatter", "narrator", "past")]
    + [f"shape:{shape}" for shape in ("question", "lead_in", "timestamp", "tick", "data", "short")]
    + ["ending_at_0:ed", "ending_at_0:ing", "ending_at_1:ed", "ending_at_2:ed", "before_ending:is_ing"]
)


@lru_cache(maxsize=64)
def features(text: str) -> frozenset[str]:
    """The names of all that holds for the text."""
    written = text[:_CHARS_READ].replace("**", "").strip()
    plain = _plain(written)
    tokens, grams = _tokens(plain)
    found = {f"shape:{name}" for name, shape in _SHAPES.items() if shape.search(plain)}
    kinds = _kinds(grams)
    found.update(f"kind:{kind}" for kind in kinds)
    found.update(f"word:{gram}" for gram in grams)
    if numbers := len(_NUMBER.findall(plain)):
        found.add(f"numbers:{min(numbers, 4)}")
    if len(plain.encode()) < _FEW_BYTES:
        found.add("shape:short")
    elif len(plain.encode()) > _MANY_BYTES:
        found.add("shape:long")
    if label := _LABEL.match(plain):
        found.add("shape:label")
        found.update(f"label:{token}" for token in _tokens(label[0])[0])
        tokens = _tokens(plain[label.end() :])[0] or tokens
    if written[:1].islower():
        found.add("shape:lower_case")
    if tokens:
        found.update(_opening(tokens), (f"last:{tokens[-1]}",))
        found.update(f"ending:{ending}" for token in tokens[1:] if (ending := _ending(token)))
    return frozenset(found)


def is_plain_sentence(text: str) -> bool:
    """Whether it is a whole sentence with no sign of passing, such as a past tense or a word like "today"."""
    return text.endswith(_FULL_STOPS) and features(text).isdisjoint(_SIGNS_OF_PASSING)


def is_latin(text: str) -> bool:
    """Whether the default embedding model can read it. A quoted foreign word does not count against it."""
    return text.isascii() or len(_NOT_LATIN.findall(text)) * 20 < len(text)


def _plain(text: str) -> str:
    # What stands in a command or an address says nothing about the sentence around it.
    return _PRESENT_PASSIVE.sub(r"\1 participle ", _CODE_SPAN.sub("code", fold(text).replace("’", "'")))


def _tokens(plain: str) -> tuple[list[str], set[str]]:
    """The words in order, and the words with their pairs. Unspaced scripts go by character."""
    tokens: list[str] = []
    grams: set[str] = set()
    previous = ""
    for run, number, word in _TOKEN.findall(plain):
        if run:
            tokens.extend(run)
            grams.update(run[i : i + n] for n in range(1, _LONGEST_MARKER + 1) for i in range(len(run)))
            previous = ""
            continue
        token = "0" if number else word
        tokens.append(token)
        grams.add(token)
        if previous:
            grams.add(f"{previous}_{token}")
        previous = token
    return tokens, grams


def _opening(tokens: list[str]) -> set[str]:
    """How it starts: "Fixed the..." tells of an event, "Deliveries come..." of a state."""
    found = {f"first:{tokens[0]}"}
    found.update(f"ending_at_{place}:{_ending(token)}" for place, token in enumerate(tokens[:3]) if _ending(token))
    found.update(f"first_kind:{kind}" for kind in _kinds({tokens[0]}))
    found.update(
        f"before_ending:{before}_{ending}" for before, token in pairwise(tokens[:6]) if (ending := _ending(token))
    )
    return found


_ENDING = re.compile(r"..(ed|ing|ly|[^su']s|ndo|[ai]do|[éóí]|ou|ei|[аиея]л[аио]?|[еиюя]т(?:ся)?|ть|[ае]н[аоы]?)$")


@lru_cache(maxsize=20_000)
def _ending(token: str) -> str:
    """The part of a word that shows its tense."""
    match = _ENDING.search(token[-6:])
    if not match:
        return ""
    return "s" if match[1].endswith("s") else match[1]


def _kinds(grams: set[str]) -> set[str]:
    whole, stems = _markers()
    kinds = {kind for gram in grams & whole.keys() for kind in whole[gram]}
    for gram in grams:
        for stem, kind in stems.get(gram[:4], ()):
            if gram.startswith(stem):
                kinds.add(kind)
    return kinds


@cache
def _markers() -> tuple[dict[str, list[str]], dict[str, list[tuple[str, str]]]]:
    """The kinds of each whole marker, and the stems with their kinds by their first four letters."""
    whole: dict[str, list[str]] = {}
    stems: dict[str, list[tuple[str, str]]] = {}
    listed = tomllib.loads(files(__package__).joinpath("markers.toml").read_text(encoding="utf-8"))
    for kind, markers in listed.items():
        for marker in fold(markers).split():
            if marker.endswith("*"):
                stems.setdefault(marker[:4], []).append((marker[:-1], kind))
            else:
                whole.setdefault(marker, []).append(kind)
    return whole, stems
