"""Tells which of the owner's sentences may be worth an entry, when there is no editor to read them."""

from enum import StrEnum

import regex

from slowwave.model.protocols import Judge
from slowwave.model.statement import Cue
from slowwave.notes.judge.fitted import judge_text
from slowwave.notes.judge.odds import probability
from slowwave.notes.language import grammar
from slowwave.notes.language.orders import is_order
from slowwave.notes.language.punctuation import COLON, QUESTION, ends_with
from slowwave.notes.language.topics import is_about_person, is_standing_rule
from slowwave.text import size

CONVERSATIONS_NEEDED = 3
"""A doubtful sentence is suggested once the owner has said it in this many conversations."""

_DOUBTFUL_FROM, _LIKELY_FROM, _SURE_FROM = 0.35, 0.5, 0.8
_FEWEST_WORDS, _MOST_WORDS = 3, 50
_FILLER = regex.compile(
    r"(?:(?:hi|hey|hello|ok(?:ay)?|oh|no|yes|also|and|but|so|again|btw|by the way|fyi|please"
    r"|(?:just )?(?:remember|note)(?: that)?)[\s,:!-]+)*",
    regex.IGNORECASE,
)
_SMALL_TALK = regex.compile(
    r"(?:\W*(?:hi|hey|hello|there|good (?:morning|afternoon|evening|night)|how are you|bye|thanks?(?: you| a lot)?"
    r"|ok(?:ay)?|yes|yep|no|sure|please|great|good|nice|cool|perfect|go (?:on|ahead)|continue)\b)*+\W*",
    regex.IGNORECASE,
)
_REQUEST = regex.compile(
    r"(?:(?:can|could|would|will) you|i (?:need|want|think)|i['’]d like|let['’]s|thanks?|what|how|why|when|where|who"
    r"|write|draft|make|create|add|fix|find|search|look|send|book|buy|order|show|tell|give|check|run|help|explain"
    r"|summari[sz]e|translate|rename|remove|delete|update|open|remind|plan|suggest|list)\b|帮我|请问",
    regex.IGNORECASE,
)
_PERSONAL = regex.compile(r"(?:i|my|we|our|from now on|mi|meine?|mon|ma|я|мо[йя])\b|我", regex.IGNORECASE)
_ABOUT_THE_MOMENT = regex.compile(
    r"\b(?:today|tonight|yesterday|tomorrow|right now|for now|yet|this time)\b|\b(?:this|that|these|those)\W*$",
    regex.IGNORECASE,
)


class Worth(StrEnum):
    LASTING = "said:lasting"
    DOUBTFUL = "said:doubtful"


def without_filler(sentence: str) -> str:
    """Return a sentence without an opening such as "Oh, by the way", so that a repetition is recognised."""
    return _FILLER.sub("", sentence, count=1)


def is_small_talk(message: str) -> bool:
    """Return whether a message only greets, thanks or agrees, and so is about nothing."""
    return bool(_SMALL_TALK.fullmatch(message))


def worth_of(sentence: str, judge: Judge) -> Worth | None:
    """Return whether a sentence seems to last, or None for a greeting, a question or a passing remark."""
    leans = any(opening.match(sentence) for opening in (grammar.PERSON, grammar.THING, grammar.CONNECTIVE))
    if (
        not _FEWEST_WORDS - is_about_person(sentence) <= size(sentence) <= _MOST_WORDS
        or ends_with(sentence, QUESTION + COLON)
        or leans
        or _REQUEST.match(sentence)
        or _ABOUT_THE_MOMENT.search(sentence)
    ):
        return None
    chance = probability(judge_text(judge, sentence, (Cue.PROSE,)))
    signs = bool(_PERSONAL.match(sentence)), is_about_person(sentence) or is_standing_rule(sentence)
    needed = _LIKELY_FROM if all(signs) or is_order(sentence) else _SURE_FROM
    if any(signs) and chance >= needed and not grammar.POINTS_BACK.search(sentence):
        return Worth.LASTING
    return Worth.DOUBTFUL if chance >= _DOUBTFUL_FROM else None
