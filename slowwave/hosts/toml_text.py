"""Changing one value in a TOML text, so that its comments and layout stay."""

import tomllib
from functools import reduce
from operator import getitem
from typing import Any

import tomlkit

from slowwave.hosts.json_text import Keys

_KEY = "\ufeff"


def loads(text: str) -> Any:
    return tomllib.loads(text.removeprefix(_KEY))


def put(text: str, keys: Keys, value: object) -> str:
    document, parent = _open(text, keys)
    parent[keys[-1]] = value
    return _dumps(document, text)


def drop(text: str, keys: Keys) -> str:
    document, parent = _open(text, keys)
    del parent[keys[-1]]
    return _dumps(document, text)


def has_comment(text: str, keys: Keys) -> bool:
    """Inside an empty table, which reaches down to the next one."""
    return "#" in _open(text, keys)[1][keys[-1]].as_string()


def _open(text: str, keys: Keys) -> tuple[Any, Any]:
    document: Any = tomlkit.parse(text.removeprefix(_KEY))
    return document, reduce(getitem, keys[:-1], document)


def _dumps(document: Any, earlier: str) -> str:
    return _KEY * earlier.startswith(_KEY) + tomlkit.dumps(document)
