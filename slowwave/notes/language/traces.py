"""Finds and redacts a text wherever it recurs, however it was wrapped, capitalised, punctuated or cut short."""

from collections.abc import Collection, Iterable
from itertools import pairwise
from typing import Any
from unicodedata import normalize

import regex

from slowwave.text import UNSPACED, WORD

REDACTED = "[forgotten]"

_SHORTEST_CUT = 40
_ASCII_WORD = regex.compile(r"[A-Za-z0-9]+")
_SPACED_LETTER = rf"[[\p{{L}}\p{{N}}]--[{UNSPACED}]]"
_BETWEEN_WORDS = r"[^\p{L}\p{N}\p{M}]"
_WITHIN_LINE = r"[^\p{L}\p{N}\p{M}\r\n]"


class Traces:
    def __init__(self, texts: Iterable[str], stand_in: str = REDACTED) -> None:
        self._stand_in = stand_in
        self.texts = sorted(set(texts), key=lambda text: (-len(text), text))
        forms = dict.fromkeys(normalize(form, text) for text in self.texts for form in ("NFC", "NFD"))
        bodies = {tuple(WORD.findall(text.casefold())) for text in forms}
        patterns = (_pattern(text, bodies) for text in dict.fromkeys([*self.texts, *forms]))
        self._whole = regex.compile("|".join(patterns) or "(?!)", regex.V1 | regex.IGNORECASE)

    @property
    def clues(self) -> list[str]:
        """Return ILIKE patterns that narrow a database search for the texts. Being ASCII, they suit any locale."""
        return [f"%{max(_ASCII_WORD.findall(text), key=len, default='')}%" for text in self.texts]

    def are_in(self, value: object) -> bool:
        return bool(self.redact(value) != value)

    def are_cut_to(self, excerpt: str) -> bool:
        """Return whether an excerpt contains the first 40 characters of a longer text, as a truncated copy would."""
        return any(text[:_SHORTEST_CUT].casefold() in excerpt.casefold() for text in self.texts if text[_SHORTEST_CUT:])

    def lines_in(self, text: str) -> list[int]:
        return sorted({text.count("\n", 0, found.start()) + 1 for found in self._whole.finditer(text)})

    def blank(self, text: str) -> str:
        """Remove every occurrence of the texts, keeping line breaks so that line numbers stay the same."""
        return self._whole.sub(lambda found: "\n" * found[0].count("\n"), text)

    def redact(self, value: Any) -> Any:
        """Replace every occurrence of the texts with the placeholder, in a string or in any JSON value."""
        if isinstance(value, str):
            return self._whole.sub(self._stand_in, value)
        if isinstance(value, list):
            return [self.redact(item) for item in value]
        if isinstance(value, dict):
            return {key: self.redact(item) for key, item in value.items()}
        return value


def _pattern(text: str, bodies: Collection[tuple[str, ...]]) -> str:
    """Return a regex for a text, however punctuated. Its subject must be on the body's line, so headings are spared."""
    words = list(WORD.finditer(text))
    if not words:
        return regex.escape(text)
    parts = [regex.escape(words[0][0])]
    for earlier, word in pairwise(words):
        gap = text[earlier.end() : word.start()]
        ends_subject = ":" in gap and tuple(WORD.findall(text[word.start() :].casefold())) in bodies
        parts += [_WITHIN_LINE if ends_subject else _BETWEEN_WORDS, "+" if gap else "*", regex.escape(word[0])]
    before = f"(?<!{_SPACED_LETTER})" if regex.match(_SPACED_LETTER, words[0][0], regex.V1) else ""
    after = f"(?!{_SPACED_LETTER})" if regex.match(_SPACED_LETTER, words[-1][0], regex.V1) else ""
    return before + "".join(parts) + after
