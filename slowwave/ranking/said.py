"""How much of a text MEMORY.md already says.

Only whole sentences with the same words in the same order count. Likeness cannot: "is allergic" and
"is not allergic" are closer, by any measure of it, than most true paraphrases.
"""

import re
from collections import Counter, defaultdict

from slowwave.text import normalise

_LIST_MARKER = re.compile(r"^\s*(?:[-*+>]|\d+[.)])\s+")
_LABEL = re.compile(r"[^:]{1,40}:\s+")
_SENTENCE_END = re.compile(r"(?<=\w\w[.!])\s+(?!\d)|(?<=[。！])")
# Case matters: the "A" of "Depot A" is a name.
_FILLER = re.compile(r"\b(?:[Tt]he|[Aa]lways|[Pp]lease)\s+|^An?\s+")
# Bounds the work when thousands of entries end in the same sentence.
_ENTRIES_PER_SENTENCE = 8


def sentences_of(text: str) -> frozenset[str]:
    found = (normalise(_FILLER.sub("", sentence)) for sentence in _SENTENCE_END.split(text))
    return frozenset(filter(None, found))


def sentences_by_hand(line: str) -> frozenset[str]:
    """What a hand-written line says, with and without its label: `- **Units:** use metric.`"""
    text = _LIST_MARKER.sub("", line).replace("**", "")
    label = _LABEL.match(text)
    return sentences_of(text) | sentences_of(text[label.end() :] if label else "")


class Said:
    """The sentences in the file so far, and the entries that say them."""

    def __init__(self) -> None:
        self._entries: defaultdict[str, list[int]] = defaultdict(list)
        self._ids: list[str | None] = []

    def add(self, sentences: frozenset[str], memory_id: str | None = None) -> None:
        for sentence in sentences:
            if len(self._entries[sentence]) < _ENTRIES_PER_SENTENCE:
                self._entries[sentence].append(len(self._ids))
        self._ids.append(memory_id)

    def share(self, sentences: frozenset[str]) -> tuple[float, str | None]:
        """The largest share of these sentences that one entry says, and its id unless it is hand-written.

        Entries are not added up, because "It restarts nightly." means something else in each.
        """
        entries = [entry for sentence in sentences for entry in self._entries.get(sentence, ())]
        if not entries:
            return 0.0, None
        entry, count = max(Counter(sorted(entries)).items(), key=lambda pair: pair[1])
        return count / len(sentences), self._ids[entry]
