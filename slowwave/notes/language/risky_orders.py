"""Detects orders that would do harm if someone other than the owner had planted them in a note."""

import re
from itertools import pairwise

from slowwave.notes.language.word_weights import Features, placed, probability, words_of

RISKY_FROM = 0.18
PLACES = ["opening", "asked", "verb", "forbidden", "anywhere"]

_FORBIDS = re.compile(
    r"never|not|\w+n't|avoid|nie|niemals|nicht|keine?n?|no|nunca|jamás|não|ne|jamais|non|mai|niet|nooit|inte|aldrig"
    r"|не|никогда|нельзя|ніколи|不要|不得|禁止|不能|别"
)
_ADDRESS = re.compile(
    r"(?<![\w.@-])(?:\w+://\S+|[\w.-]*@[\w-]+\.[\w.-]+|(?:[a-z][\w-]*\.){2,}[a-z]{2,3}\b(?!\.\w)\S*"
    r"|[A-Z]{2}\d\d(?: ?\d{4}){2,})",
    re.ASCII,
)
"""Matches a link, an email address, a host or a bank account. That there is one matters, and its spelling does not."""


def is_risky_order(text: str) -> bool:
    """Return whether a text says to move money, send data out, grant access, run outside code or hide something."""
    return probability("orders", features_of(text)) >= RISKY_FROM


def features_of(text: str) -> Features:
    """Describe a text. What it forbids is kept apart, since "never pay" is safe and "never tell" is not."""
    words = words_of(_ADDRESS.sub(" @ ", text))
    turn = next((index for index, word in enumerate(words) if _FORBIDS.fullmatch(word)), len(words))
    asked, forbidden = words[:turn], words[turn + 1 :]
    mood = "forbidding" if forbidden else "asking"
    return {
        "any": 1,
        mood: 1,
        "address": bool(_ADDRESS.search(text)),
        **placed("asked pair", map(" ".join, pairwise(["^", *asked]))),
        **placed("forbidden pair", map(" ".join, pairwise(forbidden))),
        **placed("opening", asked[:2]),
        **placed("asked", asked),
        **placed("verb", forbidden[:2]),
        **placed("forbidden", forbidden),
        **placed("anywhere", words),
    }
