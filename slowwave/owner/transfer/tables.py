"""Memories and runs as flat rows, for CSV and for pandas."""

import csv
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from typing import IO, TYPE_CHECKING

from slowwave.results import Memory, RunRecord
from slowwave.store.runs.run import ALWAYS_COUNTED
from slowwave.text import printable

if TYPE_CHECKING:
    from pandas import DataFrame

_RUN_FIELDS = ("id", "verb", "status", "started_at", "finished_at")

# This finds a formula at the start of a cell. Some spreadsheets also start a cell after a semicolon or a tab.
_FORMULA = re.compile(r"(^|[;\t\n])(?=[\s\"]*[-=+@－＝＋＠])")


@dataclass(frozen=True, slots=True)
class Table:
    columns: Sequence[str]
    rows: Iterator[dict[str, object]]


def memory_table(memories: Iterable[Memory]) -> Table:
    rows = (
        dict(memory) | {"sources": "; ".join(f"{s.path}:{s.start_line}-{s.end_line}" for s in memory.sources)}
        for memory in memories
    )
    return Table(list(Memory.model_fields), rows)


def run_table(runs: Iterable[RunRecord]) -> Table:
    rows = (
        dict(run)
        | {name: run.counts.get(name, 0) for name in ALWAYS_COUNTED}
        | {"failed_pages": len(run.failed_pages), "warnings": " ".join(sorted({w.code for w in run.warnings}))}
        for run in runs
    )
    return Table([*_RUN_FIELDS, *ALWAYS_COUNTED, "failed_pages", "warnings", "error"], rows)


def write_csv(table: Table, stream: IO[str]) -> None:
    writer = csv.writer(stream)
    writer.writerow(table.columns)
    writer.writerows([_cell(row[column]) for column in table.columns] for row in table.rows)


def to_frame(table: Table) -> "DataFrame":
    """Make a pandas frame of the table. Text is not escaped, and times are in UTC."""
    import pandas as pd

    frame = pd.DataFrame(table.rows, columns=list(table.columns))
    times = [column for column in table.columns if column.endswith("_at") or column == "time"]
    return frame.astype(dict.fromkeys(times, "datetime64[us, UTC]")).set_index("id")


def _cell(value: object) -> object:
    if isinstance(value, dict):
        value = json.dumps(value, ensure_ascii=False)
    if isinstance(value, str):
        return _FORMULA.sub(r"\1'", printable(value))
    return value.isoformat() if isinstance(value, date) else value
