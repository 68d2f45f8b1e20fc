"""Loads named SQL queries from the `.sql` file beside a module."""

import re
from pathlib import Path


def _parse(path: Path) -> dict[str, str]:
    _, *parts = re.split(r"(?m)^-- name: (\w+)\n", path.read_text(encoding="utf-8"))
    return {name: body.strip().removesuffix(";") for name, body in zip(parts[::2], parts[1::2], strict=True)}


_FRAGMENTS = _parse(Path(__file__).with_name("fragments.sql"))


def queries_beside(module_file: str) -> dict[str, str]:
    """Return a module's queries by name, with every `{{fragment}}` from `fragments.sql` filled in."""
    return {name: _filled(query) for name, query in _parse(Path(module_file).with_suffix(".sql")).items()}


def _filled(query: str) -> str:
    return re.sub(r"\{\{(\w+)\}\}", lambda found: _filled(_FRAGMENTS[found[1]]), query)
