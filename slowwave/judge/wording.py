"""What can be seen in a text without a model: its words, the kinds of marker among them, and its shape."""

import math
import re
import tomllib
from collections.abc import Iterator
from functools import cache, lru_cache
from importlib.resources import files
from itertools import groupby, pairwise

import regex

from slowwave.language.tense import PHRASES, PRESENT_PASSIVE, ending
from slowwave.text import fold

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}"
_TOKEN = regex.compile(rf"(?V1)([{_UNSPACED}ー]+)|(\d+)|([[\p{{L}}\p{{M}}]--[{_UNSPACED}]]+(?:'[a-z]{{1,2}}\b)?)")
_CODE_SPAN = re.compile(r"`[^`]*`|\bhttps?://\S+")
_NUMBER = re.compile(r"\d+(?:[.,:/-]\d+)*")
_LABEL = re.compile(r"[^:]{1,40}:(?:\s|(?=[^\x00-\x7f]))")
_NOT_LATIN = regex.compile(r"(?V1)[\p{L}--\p{Latin}]")
_FRAGMENT_LETTERS = 4
_LONGEST_UNSPACED_MARKER = 4
_FEW_BYTES = 15
_MANY_BYTES = 75
# Enough to judge by, and it bounds the time that one text can take.
_CHARS_READ = 600

_SHAPES = PHRASES | {
    name: re.compile(pattern)
    for name, pattern in {
        "question": r"\?\W{0,3}$",
        "lead_in": r"(?::|\.\.\.)$",
        "exclamation": r"!",
        "tick": r"[✅✓✔❌✗⏳🔄🟢🟡🔴🎉🚀]",
        "data": r"[{}]|\w=\S|\"\s*:",
    }.items()
}
_NUMBER_SHAPES = {
    name: re.compile(pattern)
    for name, pattern in {
        "percent": r"\d ?%",
        "ratio": r"(?<![\d./])\d+ ?(?:/|of|из|de|von) ?\d+(?![\d/])",
        "decimal": r"(?<![\d.])\d+\.\d+(?!\.?\d)",
        "timestamp": r"^\W*(?:\d\d?:\d\d|\d{4}-\d\d-\d\d)|\d\d:\d\d:\d\d|\d{4}-\d\d-\d\d[ t]\d\d:",
        "odd_minute": r"\d:\d[1-46-9]\b",
        "serial": r"#\d+|\b(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{7,40}\b",
        "change": r"[(\s][+-]\$?\d",
    }.items()
}


@lru_cache(maxsize=64)
def features(text: str) -> frozenset[str]:
    """The names of all that holds for the text."""
    written = text[:_CHARS_READ].replace("**", "").strip()
    # What stands in a command or an address says nothing about the sentence around it.
    plain = _CODE_SPAN.sub("code", fold(written).replace("’", "'"))
    plain = PRESENT_PASSIVE.sub(r"\1 participle ", plain)
    tokens, grams = _tokens(plain)
    found = {f"word:{gram}" for gram in grams}
    found.update(f"kind:{kind}" for gram in grams for kind in _kinds(gram) if kind != "errand")
    found.update(_shape(plain))
    if written[:1].islower():
        found.add("shape:lower_case")
    if label := _LABEL.match(plain):
        found.add("shape:label")
        found.update(f"label:{token}" for token in _tokens(label[0])[0])
        tokens = _tokens(plain[label.end() :])[0] or tokens
    if tokens:
        found.update(_order(tokens))
    return frozenset(found)


def fragments(text: str) -> set[str]:
    """Runs of letters within its words, which carry over between forms of a word and between related languages."""
    words = (f" {word} " for _, _, word in _TOKEN.findall(fold(text[:_CHARS_READ])) if len(word) > _FRAGMENT_LETTERS)
    return {f"part:{w[i : i + _FRAGMENT_LETTERS]}" for w in words for i in range(len(w) - _FRAGMENT_LETTERS + 1)}


def size_class(text: str) -> int:
    """Each class is half as long again as the last. In bytes, so that it means about the same in every script."""
    return round(math.log(max(len(text.encode(errors="replace")), 8), 1.5))


def pattern_of(text: str) -> str:
    """How it starts, without the words: `**Why:** it pays` gives `*A:*`."""
    classes = ("A" if c.isupper() else "a" if c.isalpha() else "0" if c.isdigit() else c for c in text[:60] if c != " ")
    return "".join(kind for kind, _ in groupby(re.sub("A[Aa]*", "A", "".join(classes))))[:4]


def is_latin(text: str) -> bool:
    """Whether the default embedding model can read it. A quoted foreign word does not count against it."""
    return text.isascii() or len(_NOT_LATIN.findall(text)) * 20 < len(text)


def _tokens(plain: str) -> tuple[list[str], set[str]]:
    """The words in order, and the words with their pairs. Unspaced scripts go by character."""
    tokens: list[str] = []
    grams: set[str] = set()
    previous = ""
    for run, number, word in _TOKEN.findall(plain):
        if run:
            tokens.extend(run)
            lengths = range(1, _LONGEST_UNSPACED_MARKER + 1)
            grams.update(run[start : start + length] for length in lengths for start in range(len(run)))
            previous = ""
            continue
        token = "0" if number else word
        tokens.append(token)
        grams.add(token)
        if previous:
            grams.add(f"{previous}_{token}")
        previous = token
    return tokens, grams


def _shape(plain: str) -> Iterator[str]:
    yield from (f"shape:{name}" for name, shape in _SHAPES.items() if shape.search(plain))
    if numbers := len(_NUMBER.findall(plain)):
        yield f"numbers:{min(numbers, 4)}"
        yield from (f"shape:{name}" for name, shape in _NUMBER_SHAPES.items() if shape.search(plain))
    size = len(plain.encode(errors="replace"))
    if not _FEW_BYTES <= size <= _MANY_BYTES:
        yield "shape:short" if size < _FEW_BYTES else "shape:long"


def _order(tokens: list[str]) -> Iterator[str]:
    """How it starts and ends: "Fixed the..." tells of an event, "Deliveries come..." of a state."""
    yield f"first:{tokens[0]}"
    yield f"last:{tokens[-1]}"
    yield from (f"first_kind:{kind}" for kind in _kinds(tokens[0]))
    yield from (f"last_kind:{kind}" for kind in _kinds(tokens[-1]))
    endings = [ending(token) for token in tokens]
    yield from (f"ending:{shown}" for shown in set(endings[1:]) if shown)
    yield from (f"ending_at_{place}:{shown}" for place, shown in enumerate(endings[:3]) if shown)
    yield from (f"before_ending:{before}_{ending(token)}" for before, token in pairwise(tokens[:6]) if ending(token))
    if endings[-1]:
        yield f"last_ending:{endings[-1]}"


def _kinds(gram: str) -> list[str]:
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
    listed = tomllib.loads(files(__package__).joinpath("markers.toml").read_text(encoding="utf-8"))
    for kind, markers in listed.items():
        for marker in fold(markers).split():
            if marker.endswith("*"):
                stems.setdefault(marker[:4], []).append((marker[:-1], kind))
            else:
                whole.setdefault(marker, []).append(kind)
    return whole, stems
