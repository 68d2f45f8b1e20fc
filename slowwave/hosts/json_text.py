"""Change one value in a JSON or JSON5 text and keep every other byte. The libraries can only write whole texts."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import json5

Keys = Sequence[str | int]

_TOKEN = re.compile(
    r"""(?P<gap>[\s\ufeff]+|//[^\r\n]*|/\*.*?\*/)|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|[][{}:,]|[^][{}:,\s/]+""", re.S
)


@dataclass(slots=True)
class _Node:
    key_start: int
    start: int
    end: int
    comma: int | None = None
    """The position of the comma after this value."""
    children: dict[str | int, "_Node"] = field(default_factory=dict)


def loads(text: str) -> Any:
    text = text.removeprefix("\ufeff")
    try:
        return json.loads(text)  # This is hundreds of times faster than json5.
    except ValueError:
        return json5.loads(text)


def value_at(values: object, keys: Keys) -> Any:
    for key in keys:
        values = values.get(key) if isinstance(values, dict) else None
    return values


def put(text: str, keys: Keys, value: object) -> str:
    """Set a value whose parent exists. A new member goes first in its parent, so that no other line needs a comma."""
    parent = _find(text, keys[:-1])
    written = json.dumps(value, ensure_ascii=False)
    if node := parent.children.get(keys[-1]):
        return text[: node.start] + written + text[node.end :]
    if isinstance(keys[-1], str):
        written = f"{json.dumps(keys[-1], ensure_ascii=False)}: {written}"
    at = parent.start + 1
    if parent.children:
        gap = text[at : min(child.key_start for child in parent.children.values())]
        line_start = re.search(r"\r?\n[ \t]*\Z", gap)
        written = f"{line_start[0] if line_start else ''}{written},"
    return text[:at] + written + text[at:]


def drop(text: str, keys: Keys) -> str:
    parent = _find(text, keys[:-1])
    node = parent.children[keys[-1]]
    before = text[: node.key_start]
    if not re.search(r"//[^\n]*\n\s*\Z", before):  # A comment must keep its line break.
        before = before.rstrip()
    if node.comma is not None:
        return before + text[node.end : node.comma] + text[node.comma + 1 :]
    if commas := [child.comma for child in parent.children.values() if child.comma is not None]:
        before = before[: max(commas)] + before[max(commas) + 1 :]
    return before + text[node.end :]


def has_comment(text: str, keys: Keys) -> bool:
    """Return whether there is a comment inside the value."""
    node = _find(text, keys)
    return any("/" in (token["gap"] or "") for token in _TOKEN.finditer(text, node.start, node.end))


def _find(text: str, keys: Keys) -> _Node:
    tokens = (token for token in _TOKEN.finditer(text) if not token["gap"])
    node = _parse(next(tokens), tokens)
    for key in keys:
        node = node.children[key]
    return node


def _parse(first: re.Match[str], tokens: Iterator[re.Match[str]]) -> _Node:
    """Find the positions of a value and its children. The text must be one that `loads` accepts."""
    node = _Node(first.start(), first.start(), first.end())
    if first[0] not in ("{", "["):
        return node
    child = node
    while (token := next(tokens))[0] not in ("}", "]"):
        if token[0] == ",":
            child.comma = token.start()
        elif first[0] == "[":
            child = node.children[len(node.children)] = _parse(token, tokens)
        else:
            next(tokens)  # Skip the colon.
            (key,) = loads(f"{{{token[0]}: 0}}")
            child = node.children[key] = _parse(next(tokens), tokens)
            child.key_start = token.start()
    node.end = token.end()
    return node
