"""Finds the answer in what a model wrote, which may also hold thinking, prose, code fences and arrays."""

import json
import re
from collections.abc import Iterator
from typing import Any

_TAG = "(?:think|thinking|thought|reasoning)"
_LANDMARK = re.compile(
    rf"(?P<opens_thinking><{_TAG}>|\[THINK\])|(?P<closes_thinking></{_TAG}>|\[/THINK\])"
    r"""|^\{|\{(?=\s*(?:["']|\w+\s*:))""",
    re.IGNORECASE | re.MULTILINE,
)
# These may stand before and after an object that is no part of a sentence: list markers, fences and brackets.
_LINE_START = re.compile(r"(?:[\s\ufeff\[\],`>*-]|\d+[.)]|json[l5]?)*+")
_LINE_END = re.compile(r"(?:[^\S\n]|[\],`])*+(?:$|\n|\{|</)")
# Python takes the first three for line breaks, and UTF-8 cannot hold half of a surrogate pair.
_NEEDS_ESCAPE = re.compile("[\x85\u2028\u2029\ud800-\udfff]")
# Each failure to decode costs a pass over the text.
_MOST_FAILURES = 1000
_BROKEN_CHARS = 200


def as_json_lines(text: str) -> str:
    """Return the answer's JSON objects, one on each line, without thinking or prose.

    An object that is broken is never mended, since that would be a guess. Its start is kept as a line, so that the
    reader refuses it and does not take the rest for the whole answer.
    """
    lines: list[str] = []
    is_thinking = False
    for kind, line in _pieces(text):
        if kind == "line" and not is_thinking:
            lines.append(line)
        elif kind == "closes_thinking" and not is_thinking:
            lines.clear()  # Some chat templates open the thinking in the prompt, so all until here was a draft.
        elif kind != "line":
            is_thinking = kind == "opens_thinking"
    return "".join(f"{_escaped(line)}\n" for line in lines)


def _pieces(text: str) -> Iterator[tuple[str, str]]:
    """Yield the kind and text of each tag of thinking, and of each object that is not merely mentioned in a sentence.

    A tag inside an object's string is text, since a note may well be about such tags.
    """
    position = failures = 0
    starts_line = True
    while found := _LANDMARK.search(text, position):
        _, newline, before = text[position : found.start()].rpartition("\n")
        starts_line = (starts_line or bool(newline)) and bool(_LINE_START.fullmatch(before))
        position = found.end()
        if found.lastgroup:
            starts_line = True
            yield found.lastgroup, found[0]
            continue
        try:
            value, position = json.JSONDecoder().raw_decode(text, found.start())
            starts_line = starts_line or bool(_LINE_END.match(text, position))
            if starts_line:
                yield from (("line", json.dumps(each, ensure_ascii=False)) for each in _unwrapped(value))
        except (ValueError, RecursionError):
            failures += 1
            if starts_line or before.rstrip(" `[").endswith(":") or failures == _MOST_FAILURES:
                yield "line", text[found.start() : found.start() + _BROKEN_CHARS].splitlines()[0].strip()
            if failures == _MOST_FAILURES:
                return
            starts_line = False


def _unwrapped(value: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Yield the items of a wrapper such as `{"actions": [...]}`, or else the object itself."""
    items = next(iter(value.values())) if len(value) == 1 else None
    if isinstance(items, list) and all(isinstance(item, dict) for item in items):
        yield from items
    else:
        yield value


def _escaped(line: str) -> str:
    return _NEEDS_ESCAPE.sub(lambda found: f"\\u{ord(found[0]):04x}", line)
