"""Detects placeholders: text that has the form of a note but no content."""

import regex

from slowwave.notes.language.punctuation import is_sentence

_COMMENT = regex.compile(r"<!--(?:(?!<!--).)*?-->", regex.DOTALL)
_MARKERS = regex.compile(r"(?:[\s>*+•◦▪‣●○·–—-]++|\d{1,3}[.)、](?!\S)|\[[ xX]?\])*+")
_HEADING = regex.compile(r"(?<!\S)#{1,6}(?!\S)")
_INLINE_ITEM = regex.compile(r"\s(?:[-*+•]|\d{1,3}[.)](?=\s))\s")
_UNDERLINE = regex.compile(r"\s*+(?:={2,}+|-{3,}+)\s*+")
_CONTENT = regex.compile(r"[\p{L}\p{N}]")


def is_placeholder(text: str) -> bool:
    """Return whether a text has only list markers, empty check boxes, rules, comments and lone headings."""
    if text[:1].isalpha() and "\n" not in text:
        return False
    lines = _COMMENT.sub("", text).splitlines()
    return not any(
        _has_content(line) and not is_underlined_title(line, below)
        for line, below in zip(lines, [*lines[1:], ""], strict=False)
    )


def is_underlined_title(line: str, below: str) -> bool:
    """Return whether a line is a title underlined by the next. A sentence or a list item above a rule is not."""
    return bool(
        _UNDERLINE.fullmatch(below) and _without_markers(line) == line.lstrip().lstrip("*") and not is_sentence(line)
    )


def heading_item(heading: str) -> tuple[str, str]:
    """Split a heading such as `Notes - real content` into its title and the list item inside it, if any."""
    title, *item = _INLINE_ITEM.split(heading, maxsplit=1)
    return title.strip(), "".join(item).strip()


def _has_content(line: str) -> bool:
    rest = _without_markers(line)
    if not _HEADING.match(rest):
        return bool(_CONTENT.search(rest))
    # A range that was squashed into one line can hold several headings.
    items = (heading_item(heading)[1] for heading in _HEADING.split(rest))
    return any(_CONTENT.search(_without_markers(item)) for item in items)


def _without_markers(line: str) -> str:
    return _MARKERS.sub("", line, count=1)
