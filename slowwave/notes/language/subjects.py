"""Decides whether two statements can be about the same thing, going by their subjects."""

from functools import lru_cache

from slowwave.model.fact import Fact
from slowwave.notes.language.grammar import is_generic
from slowwave.notes.language.lexicon import tokenise

_LONGEST_LABEL = 60
_NAMELESS = frozenset({"function", "stop", "pause", "colon", "question", "symbol"})


def split_at_label(text: str) -> Fact:
    """Split `Label: body` into a subject and a body, unless the label is too long or generic, like "Lesson"."""
    label, _, body = text.partition(": ")
    return Fact(body, label) if body and not is_nameless(label) else Fact(text)


def is_nameless(title: str) -> bool:
    return len(title) > _LONGEST_LABEL or is_generic(title)


def without_common_label(one: str, other: str) -> tuple[str, str]:
    """Remove a label that both texts start with, so that sharing a section's title does not make them similar."""
    (label, _, body), (other_label, _, other_body) = one.partition(": "), other.partition(": ")
    return (body, other_body) if label == other_label and body and other_body else (one, other)


def same_subject(one: Fact, other: Fact) -> bool:
    return _names(one.subject) == _names(other.subject)


def names_more(one: Fact, other: Fact) -> bool:
    """Return whether the first fact's subject has a word that appears nowhere in the other fact."""
    return bool(one.subject) and not _names(one.subject) <= _names(other.subject) | _names(other.text)


def name_different_things(one: Fact, other: Fact) -> bool:
    """Return whether the subjects conflict, like "Staging server" and "Production server", but not "Server"."""
    return names_more(one, other) and names_more(other, one)


@lru_cache(maxsize=4096)
def _names(text: str) -> frozenset[str]:
    # Words are not stemmed, as Daniel is not Daniela. The "A" of "Depot A" is no article.
    return frozenset(
        token.written.casefold().removesuffix("s") or "s"
        for token in tokenise(text)[1]
        if token.kind not in _NAMELESS or (token.written.isupper() and not text.startswith(token.written))
    )
