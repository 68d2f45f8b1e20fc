"""Tells from a text how it ages: whether it could change, and whether it lasts without being used."""

from functools import lru_cache

import regex

from slowwave.notes.language.claim import CALENDAR, read_claim
from slowwave.notes.language.names import opens_with_name
from slowwave.notes.language.orders import is_order
from slowwave.notes.language.topics import is_about_person, is_standing_rule
from slowwave.text import fold

_REPLACEABLE = frozenset({"name", "address", "number", "money", "measure"})
_STATE = regex.compile(
    r"\b(?:currently|current (?:state|status|focus|phase)|for now|so far|at the moment|temporarily|not yet|in progress"
    r"|actualmente|por ahora|derzeit|vorerst|actuellement|пока что)\b|\bstatus:|目前|当前|暂时|暫時"
)
_CONDITION = regex.compile(
    r"(?i)\b(?:requires?|(?:needs?|takes?)\b[^.;]{0,40}\b(?:approval|permission|consent|notice))\b"
)
"""Matches a rule that is worded as a fact, by saying what something needs before it can be done."""


def describes_state(text: str) -> bool:
    """Return whether a text says how things stand for the moment, as in "Current state: ..."."""
    folded = fold(text)
    return folded.startswith("until ") or (bool(_STATE.search(folded)) and not is_order(text))


def lasts(text: str) -> bool:
    """Return whether a text is a rule or is about a person, and so holds however long it goes unused."""
    signs = is_order, is_standing_rule, is_about_person, opens_with_name, _CONDITION.search
    return any(sign(text) for sign in signs) and not describes_state(text)


@lru_cache(maxsize=4096)
def could_change(text: str) -> bool:
    """Return whether a later note could well replace this text, so that a reader needs to know its day.

    That is so if it tells of a change, or gives a present name, address or amount. Orders, people and texts with a date
    of their own are left out.
    """
    if describes_state(text):
        return True
    claim = read_claim(text)
    if is_order(text) or is_about_person(text) or any(value.kind in CALENDAR for value in claim.values):
        return False
    has_value = not _REPLACEABLE.isdisjoint(
        [word.kind for word in claim.words] + [value.kind for value in claim.values]
    )
    return bool(claim.marks & {"changed", "ceased", "now"}) or (has_value and "past" not in claim.marks)
