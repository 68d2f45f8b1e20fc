"""Recognising a draft that says again what the owner has turned down."""

import re
from collections.abc import Iterator
from datetime import date
from functools import cached_property

from slowwave.editor.desk import Desk
from slowwave.editor.round import Draft
from slowwave.editor.values import missing_values
from slowwave.notes.language.grammar import is_usual_title
from slowwave.notes.language.lexicon import tokenise
from slowwave.store import entries
from slowwave.store.entries import Rejection
from slowwave.text import fold, terms

_SAME_WORDS_FROM = 0.8


class Rejections:
    def __init__(self, desk: Desk) -> None:
        self._desk = desk

    @cached_property
    def _with_terms(self) -> list[tuple[Rejection, set[str], set[str]]]:
        return [(it, terms(it.text), terms(it.full_text)) for it in self._desk.rejections]

    def repeated_by(self, draft: Draft) -> Iterator[Rejection]:
        """Yield the rejections that the draft repeats. A name may have moved between the section and the text."""
        own, own_in_full = terms(draft.text), terms(f"{draft.section} {draft.text}")
        for rejection, theirs, theirs_in_full in self._with_terms:
            if (
                (_are_alike(own, theirs) or _are_alike(own, theirs_in_full) or _are_alike(own_in_full, theirs))
                and not _corrects(draft, rejection, self._desk.session.today)
                and not self._has_another_subject(draft, rejection)
            ):
                yield rejection

    def _has_another_subject(self, draft: Draft, rejection: Rejection) -> bool:
        """Return whether the draft's lines show that its section is someone or something else, not a new name.

        They must name its section. A heading is not enough if they also name the rejected section or are the rejected
        entry's own lines, or if that section had a title such as "People", which is no subject.
        """
        own = _words(draft.section) - _words(rejection.full_text)
        theirs = _words(rejection.section) - _words(f"{draft.section} {draft.text}")
        stating = [line for line in draft.lines if not line.is_heading]
        said = _words(" ".join(line.text for line in stating))
        around = said | _words(" ".join(text for line in stating for text in line.context))
        if not theirs or not own & around:
            return False
        earlier = {line.place for line in entries.citations(self._desk.store, [rejection.id])[rejection.id]}
        is_shared = theirs & around or any(line.place in earlier for line in stating)
        return bool(own & said) or not (is_shared or is_usual_title(rejection.section))


def _words(text: str) -> set[str]:
    """Return a text's terms and its whole words, since terms alone do not tell Daniel from Daniela."""
    return {word.removesuffix("s") for word in (*terms(text), *re.findall(r"\w+", fold(text)))}


def _are_alike(one: set[str], other: set[str]) -> bool:
    return len(one & other) >= _SAME_WORDS_FROM * len(one | other)


def _corrects(draft: Draft, rejection: Rejection, today: date) -> bool:
    """Return whether a draft that resembles a rejected text says something else.

    It does if it has another value or the opposite sense, or if its lines have its own word in place of the other's.
    """
    is_opposite = _is_negated(draft.text) != _is_negated(rejection.text)
    if is_opposite or missing_values(draft.text, [(rejection.full_text, today)]):
        return True
    own, theirs = terms(draft.text), terms(rejection.text)
    cited = terms(" ".join(line.text for line in draft.lines))
    return bool((own - terms(rejection.full_text)) & cited and theirs - own - cited)


def _is_negated(text: str) -> bool:
    return any(token.kind == "not" for token in tokenise(text)[1])
