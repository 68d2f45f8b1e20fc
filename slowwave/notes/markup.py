"""Inline Markdown: what is dropped from an author's words, and the small shapes that rules look for."""

import regex

from slowwave.text import one_line

CLOCK = regex.compile(r"(?<![\d:.])(?:[01]?\d|2[0-3])(?:[::][0-5]\d(?!\d)|h[0-5]\d\b|\s?[apAP][mM]\b)")
TIMESTAMP = regex.compile(rf"[\[(*~]*(?:\d{{4}}[-/.]\d\d?[-/.]\d\d?[ T]|\w{{3}} +\d\d? )?{CLOCK.pattern}")
BOLD_LABEL = regex.compile(r"\s*(?:\*\*|__)[^*_]{1,60}(?:[::](?:\*\*|__)|(?:\*\*|__) ?[::])")
LABEL = regex.compile(r"[^\s::,,.。`][^::,,。`]{0,30}(?::\s|:|(?<=\p{Han}):)\s*(?=\S)")
COLONS = (":", ":")

_CODE_SPAN = r"(?<!`)(?P<ticks>`{1,3})(?!`).+?(?<!`)(?P=ticks)(?!`)"
CODE_SPAN = regex.compile(_CODE_SPAN)
_DECORATION = regex.compile(
    rf"(?P<code>{_CODE_SPAN})"
    r"|<!--(?:(?!<!--).)*?-->"
    r"|(?<![A-Za-z0-9/])\*\*++(?=[^\s/])|(?<=[^\s/])\*\*++(?![A-Za-z0-9/])|(?<=[::])\*\*"
    r"|(?<!\w)__(?=[^_]{0,200}[\s:][^_]{0,200}__|\p{Lu}[^_]{0,60}__)(?P<bold>[^_]+)__"
    r"|(?P<gap><br ?/?>)|</?(?:details|summary|div|p|b|i|em|strong|span|kbd|sub|sup)>"
)
_COMMENT_OPENING = regex.compile(r"<!--(?=\s*slowwave)", regex.IGNORECASE)


def plain(markdown: str) -> str:
    """One printable line without bold, comments and layout tags. Code spans and links stay."""
    text = _DECORATION.sub(_undecorated, one_line(markdown))
    # A marker that an author merely mentions must not act as one when it is written to MEMORY.md.
    return _COMMENT_OPENING.sub("<! --", one_line(text))


def _undecorated(found: regex.Match[str]) -> str:
    return found["code"] or found["bold"] or (" " if found["gap"] else "")
