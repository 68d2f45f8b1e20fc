"""Splits prose into the shortest runs of sentences that can be understood alone."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate

import regex

from slowwave.notes.language import grammar
from slowwave.notes.language.punctuation import (
    CLOSER,
    COLON,
    COMMA,
    QUESTION,
    SEMICOLON,
    STOP,
    WIDE_STOP,
    ends_with,
    is_sentence,
)
from slowwave.notes.markup import CODE_SPAN, EXPIRY, defused, plain
from slowwave.text import one_line, words

SHORT_PARAGRAPH_CHARS = 400

_ENCLOSED = (
    rf"{CODE_SPAN.pattern}|\([^()]{{0,200}}[^().!?]\)|\"[^\"]{{0,200}}[^\".!?]\""
    r"|“[^“”]{0,200}”(?!\s)|「[^「」]{0,200}」"
)
_BOUNDARY = regex.compile(
    rf"{_ENCLOSED}|(?P<wrap>\n)|(?:"
    rf"(?<![{STOP}…])(?P<stop>[{STOP}…]++[{CLOSER}*_]*+)(?=\s)"
    rf"|(?P<wide>(?:[{WIDE_STOP}]|(?<=\p{{Han}})[!?])++[{CLOSER}]*+)"
    r")(?: ?\((?i:expires)[^()]{0,40}\))?"
)
_WRAPPED_LINE_CHARS = 60
_FEWEST_WORDS_ALONE = 4


@dataclass(frozen=True, slots=True)
class Passage:
    text: str
    first: int
    """The offset of the passage's first line within its block."""
    last: int


def sentences(lines: list[str]) -> list[Passage]:
    cleaned = [plain(line) for line in lines]
    text = "\n".join(cleaned)
    line_starts = [0, *accumulate(len(line) + 1 for line in cleaned)]
    found = []
    start = 0
    for end in [*_boundaries(text), len(text)]:
        piece = text[start:end]
        if piece.strip():
            first = bisect_right(line_starts, end - len(piece.lstrip())) - 1
            last = bisect_right(line_starts, start + len(piece.rstrip()) - 1) - 1
            found.append(Passage(defused(one_line(piece)), first, last))
        start = end
    return found


def passages(parts: list[Passage]) -> list[Passage]:
    """Join each sentence that depends on the one before it to that one, as long as the result stays short."""
    joined: list[Passage] = []
    for part in parts:
        if joined and _belong_together(joined[-1], part):
            joined[-1] = join([joined[-1], part])
        else:
            joined.append(part)
    return joined


def join(parts: list[Passage]) -> Passage:
    text = "".join(part.text + ("" if ends_with(part.text, WIDE_STOP) else " ") for part in parts)
    return Passage(defused(text.rstrip()), parts[0].first, parts[-1].last)


def _boundaries(text: str) -> Iterator[int]:
    # Without a closing full stop, a paragraph is more likely a fact on each line than wrapped prose.
    by_line = not is_sentence(text)
    for found in _BOUNDARY.finditer(text):
        line = text[max(found.start() - _WRAPPED_LINE_CHARS, 0) : found.start()].rpartition("\n")[2]
        after = text[found.end() : found.end() + 2]
        if (
            found["wide"]
            or (found["stop"] and _ends_sentence(line, found["stop"], after))
            or (found["wrap"] and (EXPIRY.search(line) or (by_line and _ends_line(line, after))))
        ):
            yield found.end()


def _ends_sentence(before: str, stop: str, after: str) -> bool:
    word, following = before.rpartition(" ")[2], after.strip()[:1]
    if stop != ".":
        return after.startswith("\n") or not following.islower()
    if after.startswith("\n"):
        return len(word) == 1 or not grammar.ABBREVIATION.search(word)
    if grammar.ABBREVIATION.search(word) or (len(word) <= 3 and following.isdigit()):
        return False
    if word.isdecimal() and len(word) <= 2 and grammar.BEFORE_ORDINAL.search(before):
        return False
    return not following.islower() or (len(word) > 4 and word.isalpha())


def _ends_line(line: str, after: str) -> bool:
    """Return whether the author ended this line on purpose, as opposed to a text editor wrapping it."""
    if ends_with(line, COMMA + SEMICOLON + COLON) or grammar.UNFINISHED.search(line):
        return False
    return len(line) < _WRAPPED_LINE_CHARS or after[:1].isupper()


def _belong_together(before: Passage, sentence: Passage) -> bool:
    text = sentence.text
    if len(before.text) + len(text) > SHORT_PARAGRAPH_CHARS or EXPIRY.search(before.text):
        return False
    return bool(
        grammar.PERSON.match(text)
        or grammar.THING.match(text)
        or grammar.CONNECTIVE.match(text)
        or grammar.POINTS_BACK.search(" ".join(text.split()[:5]))
        or ends_with(before.text, QUESTION)
        or (text[0].islower() and before.last == sentence.first and not before.text[0].islower())
        or (len(words(text)) < _FEWEST_WORDS_ALONE and before.last == sentence.first)
    )
