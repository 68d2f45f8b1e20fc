"""Makes index keys that find likely duplicates and corrections without comparing all pairs of memories."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from zlib import crc32

from slowwave.notes.language.claim import Word, read_claim

MAX_KEYS = 18
_MAX_VALUE_KEYS = 5
_MAX_KEY_LENGTH = 32


def pair_keys(text: str) -> list[str]:
    """Return a text's index keys, the most distinctive first.

    In a large workspace every single word is common, so the first keys stand for combinations: all its words, its
    opening words, and a word with the kind of value that it is given.
    """
    claim = read_claim(text)
    if not claim.words:
        return []
    frame = sorted({word.stem for word in claim.words if word.kind != "optional"})
    keys = [_combined("=", frame)]
    if claim.values:
        keys.append(_combined("+", frame + sorted(value.amount for value in claim.values)))
    if len(claim.words) > 2:
        keys.append(_combined("^", [word.stem for word in claim.words[:-1][:3]]))
    valued: list[str] = []
    telling: list[str] = []
    for clause in claim.clauses:
        if clause.values or "ceased" in clause.marks:
            terms = terms_of(clause.words)
            telling += terms
            if clause.values:
                last = clause.values[-1]
                before = terms_of([word for word in clause.words if word.at < last.at]) or terms
                valued += [f"{term}@{last.kind}" for term in before[:-4:-1]]
    keys += [*valued[:_MAX_VALUE_KEYS], *telling, *terms_of(claim.words)]
    keys += sorted(old for old in claim.replaced if old.isalpha())
    return list(dict.fromkeys([key[:_MAX_KEY_LENGTH] for key in keys]))[:MAX_KEYS]


def terms_of(words: Sequence[Word]) -> list[str]:
    """Return the stems of the content words, or pairs of characters in scripts without spaces."""
    terms = []
    for word, following in pairwise([*words, None]):
        if word is None or word.kind in ("pronoun", "qualifier"):
            continue
        if word.kind != "character":
            terms.append(word.stem)
        elif following and following.kind == "character" and following.at == word.at + 1:
            terms.append(word.stem + following.stem)
    return terms


def _combined(sign: str, parts: Iterable[str]) -> str:
    return f"{sign}{crc32(' '.join(parts).encode(errors='replace')):08x}"
