"""Tells the name of a person or a client, such as "Ines", from a common word that heads a note, such as "Pay"."""

import regex

from slowwave.notes.language.grammar import is_usual_title
from slowwave.notes.language.word_weights import Features, probability, vocabulary

PLACES = ["word"]

_CAPITALISED = regex.compile(r"[A-Z]\p{Ll}{2,}(?: [A-Z]\p{Ll}+)?")
_SUBJECT = regex.compile(r"(\p{L}+)(?:['’]s)? \p{Ll}")
_COMMON_ENDING = regex.compile(
    r"(?:ing|[ts]ions?|ments?|ure|ity|[ae]nce|ness|ship|ology|ive|ical|able|ed|[^aeiou]s|ies|ups?|flow|work|list"
    r"|shop|room|house|board)$"
)


def may_be_name(title: str) -> bool:
    """Return whether a title is one or two capitalised words that could name a person or a client."""
    words = title.lower().split()
    return bool(_CAPITALISED.fullmatch(title)) and all(map(_is_name, words))


def opens_with_name(text: str) -> bool:
    """Return whether a sentence starts with a known name. An unknown word in that place is more often a product."""
    subject = _SUBJECT.match(text)
    return subject is not None and subject[1].lower() in vocabulary() and may_be_name(subject[1])


def features_of(word: str) -> Features:
    return {"any": 1, f"word:{word}": 1}


def _is_name(word: str) -> bool:
    """Judge a known word by its meaning. An unknown one is a name, unless it ends as common words do."""
    if is_usual_title(word):
        return False
    return probability("names", features_of(word)) >= 0.5 if word in vocabulary() else not _COMMON_ENDING.search(word)
