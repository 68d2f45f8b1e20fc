"""Prints results. Users' text is never read as markup, and never carries control codes to the terminal."""

import sys
from collections.abc import Callable, Iterable, Sequence
from textwrap import indent
from typing import TypeVar

from pydantic_core import to_json

from slowwave.errors import InputError, SlowwaveError
from slowwave.results import Notice
from slowwave.text import printable

Value = TypeVar("Value")


def say(text: str = "") -> None:
    print(printable(text))


def remark(text: str) -> None:
    print(printable(text), file=sys.stderr)


def complain(text: str) -> None:
    remark(f"error: {text}")


def warn(warnings: Iterable[Notice]) -> None:
    for warning in warnings:
        remark(f"warning [{warning.code}]: {warning.message}")


def show(value: Value, as_json: bool, in_words: Callable[[Value], Iterable[str]]) -> None:
    """Print a result on stdout, as JSON or as text, and its warnings on stderr."""
    if as_json:
        print(to_json(value, ensure_ascii=True).decode())
    else:
        for line in in_words(value):
            say(line)
    sys.stdout.flush()
    warn(getattr(value, "warnings", ()))


def show_error(error: SlowwaveError) -> None:
    """Print an error on stdout as JSON, in place of the result."""
    show({"error": {"code": error.code, "message": printable(str(error))}}, True, lambda _: ())


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> list[str]:
    """Format rows as aligned columns. The last column is never padded or cut, so that `grep` works."""
    cells = [list(header), *([str(cell) for cell in row] for row in rows)]
    widths = [max(len(row[column]) for row in cells) for column in range(len(header) - 1)]
    return ["  ".join([*map(str.ljust, row, widths), row[-1]]).rstrip() for row in cells]


def bullets(items: Iterable[str]) -> list[str]:
    return [f"- {indent(item, '  ').lstrip()}" for item in items]


def confirm(question: str, yes: bool) -> None:
    """Ask the user to confirm, unless `yes` is set, and raise InputError if they decline."""
    if yes:
        return
    print(printable(f"{question} [y/N] "), end="", file=sys.stderr, flush=True)
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        raise InputError("Not confirmed, so nothing was changed. Answer y, or give --yes.")
