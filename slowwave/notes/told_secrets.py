"""Finds the secrets that only the previous turn reveals, and tells which sentences near a secret are safe to keep."""

from collections.abc import Sequence

import regex

from slowwave.notes.language import grammar
from slowwave.notes.language.punctuation import COLON, QUESTION, STOP, ends_with
from slowwave.notes.language.secret_words import labels_in
from slowwave.notes.secrets import holds_secret, may_hold_secret
from slowwave.notes.sentences import sentences
from slowwave.text import one_line, size

_BARE_ANSWER_WORDS = 3
_ANSWER_WORDS = 30
_QUESTION_CHARS = 200
_FEWEST_SAFE_WORDS = 4
_VALUE = regex.compile(r"(?<![!-~])[`\"'(*]*+(?=[!-~]*[\d@#$%^&_+=])([!-~]{4,}?)[`\"')*.,;:!?]*(?![!-~])")
"""Matches a word with a digit or a symbol, without the punctuation around it."""


def is_bare_secret(question: str, answer: str) -> bool:
    """Return whether an answer of a few words is the secret that was just asked for, even if it is a plain word."""
    if not ends_with(question, QUESTION + COLON) or size(answer) > _BARE_ANSWER_WORDS:
        return False
    return holds_secret(f"{question[-_QUESTION_CHARS:-1]}: {one_line(answer)}")


def asked_for(previous: str, answer: str) -> set[str]:
    """Return the words of a short answer that look like a secret which the end of the previous turn spoke of."""
    if size(answer) > _ANSWER_WORDS or not (values := set(_VALUE.findall(answer))):
        return set()
    ending = (sentence.text.rstrip(STOP + QUESTION + COLON) for sentence in sentences([previous[-_QUESTION_CHARS:]]))
    requests = [text for text in ending if any(labels_in(text)) and not holds_secret(text)]
    return {value for value in values if any(holds_secret(f"{request}: {value}") for request in requests)}


def values_in(line: str) -> set[str]:
    """Return the words that make this line hold a secret, so that a reply which repeats one can be recognised."""
    values = set(_VALUE.findall(line[: 10 * _QUESTION_CHARS]))
    return {value for value in values if len(values) == 1 or not holds_secret(line.replace(value, "x"))}


def safe_sentences(texts: Sequence[str], values: set[str]) -> list[int]:
    """Return the indexes of the sentences that may be kept from a line with a secret, which may be one of `values`.

    Those are the ones before the secret, and the later ones that are plain and stand alone. If no single sentence
    holds the secret, none is safe.
    """
    told = [holds_secret(text) or any(value in text for value in values) for text in texts]
    if not any(told) or may_hold_secret(" ".join(texts[: (first := told.index(True))])):
        return []
    return [*range(first), *(at for at in range(first, len(texts)) if not told[at] and _is_plain(texts[at]))]


def _is_plain(text: str) -> bool:
    leans = grammar.POINTS_BACK.search(text) or grammar.THING.match(text) or grammar.CONNECTIVE.match(text)
    is_suspect = _VALUE.search(text) or any(labels_in(text)) or may_hold_secret(text)
    return size(text) >= _FEWEST_SAFE_WORDS and not (leans or is_suspect)
