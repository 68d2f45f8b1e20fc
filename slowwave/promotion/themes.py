"""What recurs across a workspace's notes."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from slowwave.text import words


@dataclass(frozen=True)
class Theme:
    name: str
    memories: int
    paths: tuple[str, ...]


def themes(memories: Iterable[tuple[str, Sequence[str]]], limit: int = 8) -> list[Theme]:
    counts: Counter[str] = Counter()
    notes: defaultdict[str, set[str]] = defaultdict(set)
    for text, paths in memories:
        for word in sorted({word for word in words(text) if len(word) > 5}):
            counts[word] += 1
            notes[word].update(paths)
    found = [Theme(w, n, tuple(sorted(notes[w]))) for w, n in counts.most_common() if len(notes[w]) > 1]
    return found[:limit]
