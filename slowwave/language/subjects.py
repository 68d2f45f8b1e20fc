"""Whether two statements can be about the same thing, going by the subjects that they open with."""

from functools import lru_cache
from typing import NamedTuple

from slowwave.language.grammar import is_generic
from slowwave.language.lexicon import tokenise

_LONGEST_LABEL = 60
_NAMELESS = frozenset({"function", "stop", "pause", "colon", "question", "symbol"})


class Parts(NamedTuple):
    text: str
    subject: str
    body: str

    @property
    def names(self) -> frozenset[str]:
        return _names(self.subject)

    def names_more_than(self, other: "Parts") -> bool:
        """Whether its subject has a word that the other statement lacks altogether."""
        return bool(self.subject) and not self.names <= other.names | _names(other.text)


def split(text: str, subject: str) -> Parts:
    """A text that was reworded, and no longer opens with its subject, has none."""
    if subject and text.startswith(f"{subject}: "):
        return Parts(text, subject, text.removeprefix(f"{subject}: "))
    return Parts(text, "", text)


def split_at_label(text: str) -> Parts:
    """For a text whose subject is not known: a label is taken for it, unless that is only "Lesson" or the like."""
    label = text.partition(": ")[0]
    return split(text, "" if is_nameless(label) else label)


def is_nameless(title: str) -> bool:
    return len(title) > _LONGEST_LABEL or is_generic(title)


def without_common_label(one: str, other: str) -> tuple[str, str]:
    """Lines of one section are not alike for having its title."""
    (label, _, body), (other_label, _, other_body) = one.partition(": "), other.partition(": ")
    return (body, other_body) if label == other_label and body and other_body else (one, other)


def name_different_things(one: Parts, other: Parts) -> bool:
    """ "Staging server" and "Production server" do. "Server" and "Staging server" may be one."""
    return one.names_more_than(other) and other.names_more_than(one)


@lru_cache(maxsize=4096)
def _names(text: str) -> frozenset[str]:
    # Words are not stemmed, as Daniel is not Daniela. The "A" of "Depot A" is no article.
    return frozenset(
        token.written.casefold().removesuffix("s") or "s"
        for token in tokenise(text)[1]
        if token.kind not in _NAMELESS or (token.written.isupper() and not text.startswith(token.written))
    )
