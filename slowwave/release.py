"""Identifies the installed code, so that nothing cached outlives the rules that made it, and an upgrade is noticed."""

import hashlib
import sys
from functools import cache
from importlib.util import find_spec
from pathlib import Path

_PACKAGE = Path(__file__).parent
_RULES = {".py", ".sql", ".toml", ".json", ".md", ".js"}
_APART = ("deployments", "flows", "tasks")
"""In an editable install, these packages lie outside the main one's folder."""


@cache
def code_digest() -> str:
    """Hash the package's code and rule files. The version number would not do, as they can change while it stays."""
    specs = filter(None, (find_spec(f"{__package__}.{name}") for name in _APART))
    folders = [_PACKAGE, *(Path(folder) for spec in specs for folder in spec.submodule_search_locations or ())]
    paths = sorted({path for folder in folders for path in folder.rglob("*") if path.suffix in _RULES})
    return hashlib.sha256(b"".join(map(Path.read_bytes, paths))).hexdigest()


def identity() -> str:
    """Return a text that differs between installations. Its first word is the store's schema, such as `v0011`."""
    schema = max(path.stem for path in _PACKAGE.glob("store/migrations/versions/v*.py"))
    return f"{schema} {code_digest()} {sys.prefix}"
