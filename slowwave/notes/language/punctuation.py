"""Punctuation in its narrow and full-width forms, as strings that fit a character class."""

import re

COLON = ":\N{FULLWIDTH COLON}"
COMMA = ",、\N{FULLWIDTH COMMA}"
SEMICOLON = ";\N{FULLWIDTH SEMICOLON}"
QUESTION = "?؟\N{FULLWIDTH QUESTION MARK}"
WIDE_STOP = "。\N{FULLWIDTH EXCLAMATION MARK}\N{FULLWIDTH QUESTION MARK}"
STOP = f".!?।؟{WIDE_STOP}"
CLOSER = "\"'”’»」』)\N{FULLWIDTH RIGHT PARENTHESIS}"

_SENTENCE_END = re.compile(rf"[{STOP}][{CLOSER}*_]*$")


def is_sentence(text: str) -> bool:
    return bool(_SENTENCE_END.search(text.rstrip()[-8:]))


def ends_with(text: str, marks: str) -> bool:
    return text.endswith(tuple(marks))
