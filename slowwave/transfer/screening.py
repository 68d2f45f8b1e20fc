"""What an imported row must meet, beyond the types and keys that PostgreSQL checks. Faults are ValueErrors."""

from collections.abc import Collection
from functools import lru_cache
from pathlib import PurePosixPath
from typing import Any

from pydantic import TypeAdapter, ValidationError

from slowwave.notes.secrets import holds_secret
from slowwave.promotion.published import PENDING, PUBLISHED, Published
from slowwave.results import Notice, Verdict
from slowwave.store.withheld import STAND_IN
from slowwave.text import one_line, printable

_WORDED = {"memories": "text", "sources": "body", "refusals": "excerpt", "decisions": "reason"}
_REMARKS = ("refusals", "decisions")
_SHAPES: dict[tuple[str, str], TypeAdapter[Any]] = {
    ("memories", "cues"): TypeAdapter(list[str]),
    ("sources", "grounds"): TypeAdapter(dict[str, float] | None, config={"strict": True}),
    ("sources", "headings"): TypeAdapter(list[str] | None),
    ("runs", "counts"): TypeAdapter(dict[str, int]),
    ("runs", "warnings"): TypeAdapter(list[Notice]),
    ("pages", "ids"): TypeAdapter(list[str]),
    ("verdicts", "verdict"): TypeAdapter(Verdict),
    ("decisions", "before"): TypeAdapter(dict[str, Any] | None),
}
_BLOCK = TypeAdapter(Published)

_holds_secret = lru_cache(maxsize=4096)(holds_secret)  # a million decisions share a few reasons


def screen(table: str, row: dict[str, Any], columns: Collection[str]) -> None:
    """Also takes a secret out of the row's remark. One in a memory is withheld once all rows are in."""
    if unknown := row.keys() - columns:
        raise ValueError(f"the table {table} has no column '{one_line(min(unknown))}'")
    for column, value in row.items():
        if shape := _SHAPES.get((table, column)):
            _check_shape(shape, column, value)
    if table == "marks" and row.get("name") in (PUBLISHED, PENDING):
        _check_shape(_BLOCK, "value", row.get("value"))
    if "path" in row:
        _check_path(row["path"])
    if table == "pages" and row.get("stage") == "ingest":
        for path in row.get("ids", ()):
            _check_path(path)
    if worded := _WORDED.get(table):
        if not isinstance(row.get(worded), str):
            raise ValueError(f"'{worded}' must be a string")
        if table in _REMARKS and _holds_secret(row[worded]):
            row[worded] = STAND_IN
    if table == "memories" and ("\n" in row["text"] or printable(row["text"]) != row["text"] or not row["text"]):
        raise ValueError("'text' must be one line, without control characters")


def _check_shape(shape: TypeAdapter[Any], column: str, value: object) -> None:
    try:
        shape.validate_python(value)
    except ValidationError as error:
        raise ValueError(f"'{column}': {error.errors()[0]['msg']}") from None


def _check_path(path: object) -> None:
    if not isinstance(path, str) or path.startswith("/") or ".." in PurePosixPath(path).parts:
        raise ValueError(f"the path {path!r} leaves the workspace")
