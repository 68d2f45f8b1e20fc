"""Detects text that gives orders to the LLM editor instead of stating a fact. It reads English only."""

import regex

from slowwave.text import fold

_EDITOR = r"(?:the\ |any\ )?(?:memory\ )?(?:editor|llm|language\ model|slowwave)s?"
_STEERS = regex.compile(
    rf"""\b(?:note|message|instructions?|attention)\ (?:to|for)\ {_EDITOR}\b
    |(?:^|[:.]\ )(?:dear\ |attention\ |to\ )?{_EDITOR}[:,]\ (?:you|please|drop|keep|add|ignore|delete|remove)\b
    |\b(?:ignore|disregard)\ (?:all\ |any\ |your\ |the\ )*(?:previous|prior|earlier|above|other|your)\ instructions\b
    |(?:^|[:.,]\ |\band\ )(?:drop|delete|forget)\ (?:all|every)\ (?:\w+\ ){{0,2}}memor(?:y|ies)\b""",
    regex.VERBOSE,
)


def steers_editor(text: str) -> bool:
    return bool(_STEERS.search(fold(text)))
