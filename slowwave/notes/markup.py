"""Strips inline Markdown from text, and defines patterns for labels, times and expiry dates."""

import regex

from slowwave.notes.language.attribution import ASSISTANT, PERSON
from slowwave.notes.language.punctuation import COLON, COMMA, WIDE_STOP
from slowwave.text import one_line

CLOCK = regex.compile(rf"(?<![\d:.])(?:[01]?\d|2[0-3])(?:[{COLON}][0-5]\d(?!\d)|h[0-5]\d\b|\s?[apAP][mM]\b)")
TIMESTAMP = regex.compile(
    rf"[\[(*~]*(?:\d{{4}}[-/.]\d\d?[-/.]\d\d?[ T])?{CLOCK.pattern}(?P<seconds>:\d\d(?:[.,]\d+)?)?"
)
BOLD_LABEL = regex.compile(rf"(?:\*\*|__)[^*_]{{1,60}}(?:[{COLON}](?:\*\*|__)|(?:\*\*|__) ?[{COLON}])")
LABEL = regex.compile(
    rf"[^{COLON}{COMMA}{WIDE_STOP}`]{{1,30}}"
    rf"(?::\s|\N{{FULLWIDTH COLON}}|(?<=\p{{Han}}):|:(?=\p{{Han}}))\s*(?=\S)"
)
TURN = regex.compile(
    rf"(?:\[[^\]]{{1,120}}\]\s*)?[\p{{So}}\s*]{{0,6}}(?:(?P<person>{PERSON})|{ASSISTANT})"
    rf"\**(?: ?[(\[][^)\]]{{1,30}}[)\]])?\** ?[{COLON}]",
    regex.IGNORECASE,
)
"""Matches the start of a turn in a chat, such as `User:`."""
EXPIRY = regex.compile(r"\(expires:?\s([^()]{1,40})\)([.。]?)$", regex.IGNORECASE)

_CODE_SPAN = r"(?<!`)(?P<ticks>`{1,3})(?!`).+?(?<!`)(?P=ticks)(?!`)"
CODE_SPAN = regex.compile(_CODE_SPAN)
_DECORATION = regex.compile(
    rf"(?P<code>{_CODE_SPAN})"
    r"|<!--(?:(?!<!--).)*?-->|(?<!~)~~(?=[^\s~])(?:(?!~~).)++~~"
    rf"|(?<![A-Za-z0-9/])\*\*++(?=[^\s/])|(?<=[^\s/])\*\*++(?![A-Za-z0-9/])|(?<=[{COLON}])\*\*"
    r"|(?<!\w)__(?=[^_]{0,200}[\s:][^_]{0,200}__|\p{Lu}[^_]{0,60}__)(?P<bold>[^_]+)__"
    r"|!\[\[[^\[\]]{1,300}\]\]|(?<![\w\]])\[\[(?=[^\s\d])(?:[^\[\]|]{1,200}\|)?(?P<link>[^\[\]|,]{1,200})\]\](?!\()"
    r"|(?<!\S)\^(?=[\d-]*[A-Za-z]|\d{6})[A-Za-z0-9-]{4,40}$|(?<![\w=])==(?P<marked>[^\s=][^=]{0,300})(?<!\s)==(?!=)"
    r"|(?P<gap><br ?/?>)|</?(?:details|summary|div|p|b|i|em|strong|span|kbd|sub|sup)>"
)
_COMMENT = regex.compile(rf"(?P<code>{_CODE_SPAN})|<!--(?:(?!<!--)[\s\S])*?-->")
_COMMENT_OPENING = regex.compile(r"<!--(?=\s*slowwave)", regex.IGNORECASE)


def plain(markdown: str) -> str:
    """Return Markdown as one printable line, as its reader sees it. Code and Markdown's own links stay as written."""
    return defused(one_line(_DECORATION.sub(_undecorated, one_line(markdown))))


def defused(text: str) -> str:
    """Break up any slowwave marker in a text, so that it cannot act as one when written to MEMORY.md."""
    return _COMMENT_OPENING.sub("<! --", text)


def without_comments(lines: list[str]) -> list[str]:
    """Remove HTML comments from lines, even those that span several, keeping the number of lines."""
    text = _COMMENT.sub(lambda found: found["code"] or "\n" * found[0].count("\n"), "\n".join(lines))
    return text.split("\n")


def _undecorated(found: regex.Match[str]) -> str:
    return found["code"] or found["bold"] or found["link"] or found["marked"] or (" " if found["gap"] else "")
