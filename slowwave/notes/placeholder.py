"""The one test for text that has the form of a note and no content."""

import regex

_COMMENT = regex.compile(r"<!--(?:(?!<!--).)*?-->", regex.DOTALL)
_MARKERS = regex.compile(r"(?:[\s>*+•◦▪‣●○·–—-]++|\d{1,3}[.)、](?!\S)|\[[ xX]?\])*+")
_HEADING = regex.compile(r"#{1,6}(?!\S)")
_INLINE_ITEM = regex.compile(r"\s(?:[-*+•]|\d{1,3}[.)](?=\s))\s")
_UNDERLINE = regex.compile(r"\s*+(?:={2,}+|-{3,}+)\s*+")
_CONTENT = regex.compile(r"[\p{L}\p{N}]")
_SENTENCE_ENDS = (".", "!", "。", "!")


def is_placeholder(text: str) -> bool:
    """Whether the text is only list markers, empty check boxes, rules, comments and lone headings."""
    if text[:1].isalpha() and "\n" not in text:
        return False
    lines = _COMMENT.sub("", text).splitlines()
    return not any(
        _has_content(line) and not is_underlined_title(line, below)
        for line, below in zip(lines, [*lines[1:], ""], strict=False)
    )


def is_underlined_title(line: str, below: str) -> bool:
    """A sentence or a list item that happens to stand above a rule is no title."""
    return bool(
        _UNDERLINE.fullmatch(below)
        and _without_markers(line) == line.lstrip().lstrip("*")
        and not line.rstrip().endswith(_SENTENCE_ENDS)
    )


def heading_item(heading: str) -> tuple[str, str]:
    """Split `Notes - real content` into the title and the item that it carries, if any."""
    title, *item = _INLINE_ITEM.split(heading, maxsplit=1)
    return title.strip(), "".join(item).strip()


def _has_content(line: str) -> bool:
    rest = _without_markers(line)
    # A range that was squashed into one line can hold several headings.
    while _HEADING.match(rest):
        rest = _without_markers(heading_item(rest)[1])
    return bool(_CONTENT.search(rest))


def _without_markers(line: str) -> str:
    return _MARKERS.sub("", line, count=1)
