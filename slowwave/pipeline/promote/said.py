"""Finds how much of a text the file already says, in the same sentences or in other words."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from slowwave.notes.language.grammar import FILLER
from slowwave.notes.language.repetition import overlap_units, repeats
from slowwave.text import normalise

_LIST_MARKER = re.compile(r"^\s*(?:[-*+>]|\d+[.)])\s+")
_LABEL = re.compile(r"[^:]{1,40}:\s+")
_SENTENCE_END = re.compile(r"(?<=\w\w[.!])\s+(?!\d)|(?<=[。！])")
# Bounds the work when thousands of entries end in the same sentence.
_ENTRIES_PER_SENTENCE = 8
_ENTRIES_PER_STEM = 50
_ENTRIES_WEIGHED = 8


def sentences_of(text: str) -> frozenset[str]:
    found = (normalise(FILLER.sub("", sentence)) for sentence in _SENTENCE_END.split(text))
    return frozenset(filter(None, found))


def sentences_by_hand(line: str) -> frozenset[str]:
    """Return a hand-written line's sentences, with and without a label, as in `- **Units:** use metric.`"""
    text = _LIST_MARKER.sub("", line).replace("**", "")
    label = _LABEL.match(text)
    return sentences_of(text) | sentences_of(text[label.end() :] if label else "")


class Said:
    """An index of the lines that the file has so far. Hand-written lines have None for an id."""

    def __init__(self, by_hand: Iterable[str] = ()) -> None:
        self._lines: dict[int, tuple[str, str | None]] = {}
        self._added = 0
        self._by_sentence: defaultdict[str, list[int]] = defaultdict(list)
        self._by_stem: defaultdict[str, list[int]] = defaultdict(list)
        for line in by_hand:
            self._add(_LIST_MARKER.sub("", line).replace("**", ""), sentences_by_hand(line), None)

    def add(self, text: str, memory_id: str) -> None:
        self._add(text, sentences_of(text), memory_id)

    def remove(self, memory_id: str) -> None:
        self._lines = {number: line for number, line in self._lines.items() if line[1] != memory_id}

    def share(self, sentences: frozenset[str]) -> tuple[float, str | None]:
        """Return the largest share of these sentences that one line says word for word, and that line's id.

        Lines are not added up, because "It restarts nightly." means something else in each.
        """
        for number, count in self._holders(self._by_sentence, sentences)[:1]:
            return count / len(sentences), self._lines[number][1]
        return 0.0, None

    def repeated_by(self, text: str) -> list[str | None]:
        """Return the ids of the lines that say all of the text in other words, hand-written ones first."""
        return sorted((id for line, id in self._alike(text) if repeats(line, text)), key=bool)

    def repeated_in(self, text: str) -> list[str]:
        """Return the ids of the entries that the text makes redundant."""
        return [id for line, id in self._alike(text) if id and repeats(text, line)]

    def _add(self, text: str, sentences: frozenset[str], memory_id: str | None) -> None:
        self._added += 1
        self._lines[self._added] = text, memory_id
        indexes = (
            (self._by_sentence, sentences, _ENTRIES_PER_SENTENCE),
            (self._by_stem, overlap_units(text).stems, _ENTRIES_PER_STEM),
        )
        for index, keys, most in indexes:
            for key in keys:
                if len(index[key]) < most:
                    index[key].append(self._added)

    def _alike(self, text: str) -> Iterator[tuple[str, str | None]]:
        for number, _ in self._holders(self._by_stem, overlap_units(text).stems)[:_ENTRIES_WEIGHED]:
            yield self._lines[number]

    def _holders(self, index: dict[str, list[int]], keys: Iterable[str]) -> list[tuple[int, int]]:
        """Return line numbers with how many of the keys each line has, most first and then in file order."""
        counts = Counter(number for key in keys for number in index.get(key, ()) if number in self._lines)
        return sorted(counts.items(), key=lambda pair: (-pair[1], pair[0]))
