"""Guesses whether a value is a secret from how random it looks, and from what its sentence says that it is or does."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from slowwave.notes.language.lexicon import listed
from slowwave.notes.language.secret_shapes import STAND_IN, Look, look_of
from slowwave.notes.language.secret_words import NAMES_IDENTIFIER, REMARK, Sign, labels_in
from slowwave.notes.language.word_weights import Features, placed, probability, vocabulary, words_of

SUSPECTED_FROM = 0.3
CODE_SUSPECTED_FROM = 0.15
"""A code looks like any other number, so the classifier is seldom sure of one, and less must be enough."""
PLACES = ["near", "before", "after", "around", "by digits", "by word", "value"]

_CONTEXT_CHARS = 90
_CODES = (Look.DIGITS.name, "spelt")
_VALUE = re.compile(r"(?<![\w.,:-])\d{1,4}(?: \d{1,4}){1,5}(?![.,:-]\d|\w)|(?:(?![\"'`(),;:=|<>\[\]])[!-~À-ɏ])+")
_ADDRESS = re.compile(r"\w{1,20}://[^\s/]+(\S*)")
_AMOUNT = re.compile(r"(?<![\w,.-])[1-9]\d{0,2}(?:,\d{3})+(?![\w-]|,\d)")
"""Matches a number with commas between its thousands, whose groups are no codes."""
_MONTHS = "|".join(listed("month", "en")).title()
_DATE = re.compile(rf"\b(?:\d\d? (?:{_MONTHS})|(?:{_MONTHS}) \d\d?,) (?:19|20)\d\d\b")
"""Matches a whole date in words, whose year is no code."""
_PORT = re.compile(r"(?i)(?:\b(?:puerto|порт)|端口|ポート|포트)\W{0,4}\d{2,5}(?: ?(?:→|->) ?\d{2,5})?(?![\w-])")
"""Matches the numbers of network ports. `port` and `porta` are missing, since they also mean a door."""
_ADDRESS_PART = re.compile(r"[\w-]{8,}")
_ENDS_CLAUSE = re.compile(r"[\"'`*]*(?:[.,;)]|\s*$)")
_QUOTED_WORDS = re.compile(r"(?<=[\"“`'])[A-Za-z]+(?:,? [A-Za-z]+){1,7}(?=[\"”`'])")
_GROUPS = re.compile(
    r"\b(?=.{0,9}[A-Z])(?=.{0,9}\d)(?:[A-Z\d]{4,5}(?:[ -][A-Z\d]{4,5}){3,}|[\dA-F]{2}(?::[\dA-F]{2}){7,})\b"
)
_SPELT_OUT = re.compile(
    r"(?i)(?:\b(?:zero|oh|one|two|three|four|five|six|seven|eight|nine|[a-z])\b(?:, |[ -]|(?=\W|$))){4,}"
    r"|(?<![\w.:/-])\d\d?(?:,? (?:[^\W\d]+ ){0,3}\d\d?(?![\w:/%-]|\.\d)){2,}"
)
"""Matches a value that is read out piece by piece, in letters, in number words, or as the turns of a dial."""
_LAST_WORDS = re.compile(r"(?<= )(?=([a-z]{3,}(?: [a-z]{3,}){2,4})(?:[.,;)]|$))")


class Value(NamedTuple):
    start: int
    end: int
    kind: str
    """`word`, `words`, `phrase` (quoted or joined words), `link` (a part of an address), or the name of a `Look`."""


def suspects_secret(line: str) -> bool:
    return any(
        probability("secrets", features) >= (CODE_SUSPECTED_FROM if value.kind in _CODES else SUSPECTED_FROM)
        for value, features in readings_of(line)
    )


def readings_of(line: str) -> Iterator[tuple[Value, Features]]:
    """Yield each value in a line that could be a secret, with the features of its form and its context."""
    labels = list(labels_in(line))
    for value in _values_in(line):
        near = (it for it in labels if value.start - _CONTEXT_CHARS < it.start < value.end + _CONTEXT_CHARS)
        yield value, _features(line, value, {it.sign for it in near if not value.start <= it.start < value.end})


def _values_in(line: str) -> Iterator[Value]:
    """Yield what could be a secret in a line: anything but a plain word, and words that are long or end a clause."""
    for address in _ADDRESS.finditer(line):
        for part in _ADDRESS_PART.finditer(line, *address.span(1)):
            if look_of(part[0]) in (Look.RANDOM, Look.HEX, Look.MADE_UP) or _is_jumbled(part[0]):
                yield Value(*part.span(), "link")
    for harmless in (_ADDRESS, _AMOUNT, _DATE, _PORT):
        line = harmless.sub(lambda found: " " * len(found[0]), line)
    yield from (Value(*found.span(), "phrase") for found in _QUOTED_WORDS.finditer(line))
    yield from (Value(*found.span(), Look.RANDOM.name) for found in _GROUPS.finditer(line))
    yield from (Value(*found.span(), "spelt") for found in _SPELT_OUT.finditer(line))
    for found in _LAST_WORDS.finditer(line):
        if not any(map(REMARK.fullmatch, found[1].split())):
            yield Value(*found.span(1), "words")
    for found in _VALUE.finditer(line):
        text = found[0].rstrip(".?").strip("*_")
        end = found.start() + len(found[0].rstrip(".?"))
        if len(text) >= 3 and (kind := _kind(text, ends_clause=bool(_ENDS_CLAUSE.match(line, end)))):
            yield Value(found.start(), end, kind)


def _features(line: str, value: Value, signs: set[Sign]) -> Features:
    text, kind = line[value.start : value.end], value.kind
    left, right = line[max(value.start - _CONTEXT_CHARS, 0) : value.start], line[value.end : value.end + _CONTEXT_CHARS]
    before, after = words_of(left), words_of(right)
    around = [*before[-12:], *after[:8]]
    nearest = [word for word in before if word.isalpha() and not REMARK.fullmatch(word)][-2:]
    is_worded = kind in ("word", "words", "phrase")
    tags = [
        "any",
        f"size {min(len(text), 32) // 4}",
        f"follows {' '.join(before[-1:])}",
        f"precedes {' '.join(after[:1])}",
        f"classes {sum(any(map(test, text)) for test in (str.islower, str.isupper, str.isdecimal))}",
        *(f"label {sign.name}" for sign in signs),
        *(["identifier"] if any(map(NAMES_IDENTIFIER.fullmatch, nearest)) else []),
        *(["unknown"] if text.lower() not in vocabulary() else []),
        *(["terse or foreign"] if not any(REMARK.fullmatch(word) and word.isascii() for word in around) else []),
        *(["ends"] if _ENDS_CLAUSE.match(right) else []),
        *(["capital"] if text.istitle() else []),
        *(["jumbled"] if _is_jumbled(text) else []),
    ]
    return {
        **dict.fromkeys([*tags, *(f"{kind} {tag}" for tag in tags)], 1),
        **dict.fromkeys((f"pair {first} {second}" for first, second in pairwise([*before[-3:], "_", *after[:2]])), 1),
        **placed("near", nearest),
        **placed("before", before[-4:]),
        **placed("after", after[:3]),
        **placed("around", around),
        **placed("by digits", around if kind in _CODES else []),
        **placed("by word", around if is_worded else []),
        **placed("value", words_of(text) if is_worded or kind == Look.ODD.name else []),
    }


def _kind(text: str, *, ends_clause: bool) -> str | None:
    look = look_of(text.replace(" ", "-"))
    if _is_jumbled(text) and look in (Look.PLAIN, Look.ODD):
        return Look.MADE_UP.name
    if look is not Look.PLAIN:
        return None if look is Look.HARMLESS or STAND_IN.fullmatch(text) else look.name
    if len(re.findall("[-_.]", text)) >= 2 or len(text) >= 15:
        return "phrase"
    return "word" if len(text) >= (5 if ends_clause else 7) else None


def _is_jumbled(text: str) -> bool:
    """Return whether a text switches between letters and digits, or runs consonants together, as no name does."""
    return len(text) >= 8 and (len(re.findall(r"[A-Za-z]\d+(?=[A-Za-z])", text)) >= 2 or _has_no_syllables(text))


def _has_no_syllables(text: str) -> bool:
    return text.isalnum() and bool(re.search(r"(?i)[b-df-hj-np-tv-xz]{6}", text))
