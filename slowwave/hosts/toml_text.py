"""Change one value in a TOML text, and keep its comments and layout."""

import tomllib
from functools import reduce
from operator import getitem
from typing import Any

import tomlkit

from slowwave.hosts.json_text import Keys

_BOM = "\ufeff"


def loads(text: str) -> Any:
    return tomllib.loads(text.removeprefix(_BOM))


def put(text: str, keys: Keys, value: object) -> str:
    document, parent = _open(text, keys)
    parent[keys[-1]] = value
    return _dumps(document, text)


def drop(text: str, keys: Keys) -> str:
    document, parent = _open(text, keys)
    del parent[keys[-1]]
    return _dumps(document, text)


def has_comment(text: str, keys: Keys) -> bool:
    """Return whether an empty table has a comment. A table extends to the header of the next one."""
    return "#" in _open(text, keys)[1][keys[-1]].as_string()


def _open(text: str, keys: Keys) -> tuple[Any, Any]:
    document: Any = tomlkit.parse(text.removeprefix(_BOM))
    return document, reduce(getitem, keys[:-1], document)


def _dumps(document: Any, earlier: str) -> str:
    return _BOM * earlier.startswith(_BOM) + tomlkit.dumps(document)
