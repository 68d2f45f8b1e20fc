"""Finds the words and phrases that recur across a workspace's notes."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, islice

from slowwave.notes.language.lexicon import Token, tokenise

_CONTENT = frozenset({"word", "code", "slot", "noun"})
_LONGEST_PHRASE = {"word": 3, "character": 6}
_SHORTEST_WORD = 3
# A phrase replaces one of its words as the theme if it occurs in this share of that word's memories.
_PHRASE_SHARE = 0.7


@dataclass(frozen=True)
class Theme:
    name: str
    memories: int
    paths: tuple[str, ...]


def themes(
    memories: Iterable[tuple[str, Sequence[str]]], limit: int = 8, may_quote: Callable[[str], bool] = bool
) -> list[Theme]:
    """Return the most widespread themes in (text, note paths) pairs. Each is in at least two notes.

    A theme is named with its memories' words, so two of them must pass `may_quote`. That may be slow, and is asked
    only about the themes that come into question.
    """
    texts: defaultdict[str, list[str]] = defaultdict(list)
    notes: defaultdict[str, set[str]] = defaultdict(set)
    names: dict[str, str] = {}
    for text, paths in memories:
        for key, written in dict(_phrases(text)).items():
            texts[key].append(text)
            notes[key].update(paths)
            # Lower case sorts last, so a capital survives only in a word that always has it.
            names[key] = max(names.get(key, ""), written)

    def can_be_named(key: str) -> bool:
        return len(list(islice(filter(may_quote, texts[key]), 2))) == 2

    counts = {key: len(own) for key, own in texts.items()}
    recurring = [key for key, count in counts.items() if count > 1 and len(notes[key]) > 1]
    recurring.sort(key=lambda key: (-min(len(notes[key]), counts[key]), -counts[key], key))
    chosen: list[str] = []
    for key in recurring:
        if len(chosen) >= limit:
            break
        if not any(_overlap(key, other) for other in chosen) and can_be_named(key):
            phrases = (other for other in recurring if key in other and counts[other] >= _PHRASE_SHARE * counts[key])
            chosen.append(max(filter(can_be_named, phrases), key=len))
    return [Theme(names[key], counts[key], tuple(sorted(notes[key]))) for key in chosen]


def _overlap(one: str, other: str) -> bool:
    return not set(one.split()).isdisjoint(other.split())


def _phrases(text: str) -> Iterator[tuple[str, str]]:
    """Yield each short run of content words, both as a normalised key and as it is written."""
    for kind, group in groupby(tokenise(text)[1], _kind):
        if not kind:
            continue
        run = [token.written for token in group]
        shortest, gap = (2, "") if kind == "character" else (1, " ")
        for length in range(shortest, min(_LONGEST_PHRASE[kind], len(run)) + 1):
            for start in range(len(run) - length + 1):
                phrase = run[start : start + length]
                yield f" {' '.join(word.lower().removesuffix('s') for word in phrase)} ", gap.join(phrase)


def _kind(token: Token) -> str:
    if token.kind == "character":
        return "" if "ぁ" <= token.written <= "ん" else "character"  # Hiragana is mostly grammar.
    long_enough = len(token.written) >= _SHORTEST_WORD or (len(token.written) == 2 and token.written >= "가")
    return "word" if token.kind in _CONTENT and long_enough else ""
