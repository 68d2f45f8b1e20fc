"""Cut prose into the smallest runs of sentences that still read correctly alone."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate

import regex

from slowwave.notes import wording
from slowwave.notes.markup import CODE_SPAN, COLONS, plain
from slowwave.text import words

SHORT_PARAGRAPH_CHARS = 400

_BOUNDARY = regex.compile(
    rf"{CODE_SPAN.pattern}|\([^()]{{0,200}}[^().!?]\)|\"[^\"]{{0,200}}[^\".!?]\"|“[^“”]{{0,200}}”(?![ \n])"
    r"|「[^「」]{0,200}」"
    r"|(?P<stop>[.!?…]++[\"'”’»)*_]*+(?=\s)|[。!?।؟]++[”’」』)]*+)(?: \((?i:expires)[^()]{0,40}\))?"
    r"|(?P<wrap>\n)"
)
_STARTS_ANEW = regex.compile(r"[\p{Lu}\p{Lo}\p{So}]")
_WRAPPED_LINE_CHARS = 60
_FEWEST_WORDS_ALONE = 4


@dataclass(frozen=True, slots=True)
class Passage:
    text: str
    first: int
    """The offset of its first line within the block."""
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
            found.append(Passage(plain(piece), first, last))
        start = end
    return found


def passages(parts: list[Passage]) -> list[Passage]:
    """Join each sentence that leans on the one before it to that one, while the result stays short."""
    joined: list[Passage] = []
    for part in parts:
        if joined and _belong_together(joined[-1], part):
            joined[-1] = join([joined[-1], part])
        else:
            joined.append(part)
    return joined


def join(parts: list[Passage]) -> Passage:
    text = "".join(part.text + ("" if part.text[-1] in "。!?" else " ") for part in parts)
    return Passage(text.rstrip(), parts[0].first, parts[-1].last)


def _boundaries(text: str) -> Iterator[int]:
    for found in _BOUNDARY.finditer(text):
        before = text[max(found.start() - _WRAPPED_LINE_CHARS - 1, 0) : found.start()]
        after = text[found.end() : found.end() + 4].lstrip()
        if found["stop"] and _ends_sentence(before, found["stop"], after, text.startswith("\n", found.end())):
            yield found.end()
        elif found["wrap"] and _ends_line(before, after):
            yield found.end()


def _ends_sentence(before: str, stop: str, after: str, ends_line: bool) -> bool:
    if stop == "." and wording.ABBREVIATION.search(before[-12:]):
        return False
    if stop == "." and after[:1].isdigit() and len(before.rpartition(" ")[2]) <= 3:
        return ends_line
    return (
        ends_line or not after[:1].islower() or stop[0] in "。!?" or (stop == "." and before[-5:].isalpha())
    )


def _ends_line(before: str, after: str) -> bool:
    """A short line before a fresh start was ended by its author, and not by an editor's wrapping."""
    line = before.rpartition("\n")[2]
    if line.endswith(")") and "(expires" in line.lower():
        return True
    if line.endswith((",", ",", "、", ";", *COLONS)) or wording.UNFINISHED.search(line):
        return False
    return len(line) < _WRAPPED_LINE_CHARS and bool(_STARTS_ANEW.match(after))


def _belong_together(before: Passage, sentence: Passage) -> bool:
    text = sentence.text
    if len(before.text) + len(text) > SHORT_PARAGRAPH_CHARS or "(expires" in (before.text + text).lower():
        return False
    return bool(
        wording.PERSON.match(text)
        or wording.THING.match(text)
        or wording.CONNECTIVE.match(text)
        or wording.POINTS_BACK.search(" ".join(text.split()[:5]))
        or before.text.endswith(("?", "?"))
        or (len(words(text)) < _FEWEST_WORDS_ALONE and before.last == sentence.first)
    )
