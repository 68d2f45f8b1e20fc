"""Works out which memories a search hit contains, and what share of the credit each gets."""

import math
from collections import Counter
from collections.abc import Mapping

import regex

from slowwave.text import WORD, fold, terms

_SMALLEST_SHARE = 1 / 3
_SHORTEST_CUT = 40

# Matches what separates two statements: closing punctuation, or a list marker where line breaks were removed.
_BREAK = regex.compile(r"[\n.!?。;:|\]>#]|\s[-*+•]\s|\((?=expires)|\s\($")
_LIST_NUMBER = regex.compile(r"\d+[.)]\s")

Words = tuple[str, ...]


class HitText:
    """The text of a search hit, indexed by word. It may be one line or a long passage, with or without line breaks."""

    def __init__(self, text: str) -> None:
        self._text = fold(text)
        self._spans = [found.span() for found in WORD.finditer(self._text)]
        self._words = tuple(self._text[start:end] for start, end in self._spans)
        self._vocabulary = set(self._words)
        self._places: dict[str, list[int]] = {}
        for place, word in enumerate(self._words):
            self._places.setdefault(word, []).append(place)
        # When line breaks are removed, nothing separates a heading from the prose below it.
        self._hides_breaks = "\n" not in self._text.strip() and "# " in self._text

    def holds(self, body: Words) -> bool:
        """Return whether the hit contains these words as a whole statement, and not as part of a longer one."""
        return (
            bool(body)
            and self._vocabulary.issuperset(body)
            and any(self._stands_at(place, body) for place in self._places[body[0]])
        )

    def is_cut_from(self, body: Words) -> bool:
        """Return whether the hit is the start of this statement, truncated by the search engine."""
        whole = self._words[:-1]
        return (
            len(self._text) >= _SHORTEST_CUT
            and 2 * len(whole) >= len(body) > len(whole)
            and body[: len(whole)] == whole
        )

    def _stands_at(self, start: int, body: Words) -> bool:
        end = start + len(body)
        return (
            self._words[start:end] == body
            and (self._hides_breaks or self._breaks_before(start))
            and self._breaks_before(end)
        )

    def _breaks_before(self, place: int) -> bool:
        if place in (0, len(self._words)):
            return True
        start, end = self._spans[place - 1][1], self._spans[place][0]
        numbered = _LIST_NUMBER.match(self._text, end) or _LIST_NUMBER.match(self._text, self._spans[place - 1][0])
        return bool(numbered or _BREAK.search(self._text[start:end]))


def share_credit(query: str, texts: Mapping[str, str]) -> dict[str, float]:
    """Split a hit's credit (1 in total) among its memories by overlap with the query. Unrelated ones get none."""
    if len(texts) == 1:
        return dict.fromkeys(texts, 1.0)
    asked = terms(query)
    shared = {id: terms(text) & asked for id, text in texts.items()}
    holders = Counter(term for overlap in shared.values() for term in overlap)
    # A term weighs more the longer it is, and the fewer of the hit's memories contain it.
    overlap = {id: math.fsum(len(term.encode()) / holders[term] for term in found) for id, found in shared.items()}
    best = max(overlap.values(), default=0)
    weights = {id: weight or 1 for id, weight in overlap.items() if weight >= _SMALLEST_SHARE * best}
    return {id: weight / math.fsum(weights.values()) for id, weight in weights.items()}
