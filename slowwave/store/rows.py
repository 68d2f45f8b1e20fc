"""Builds simple SQL reads and writes from the table definitions. More complex queries are in `.sql` files."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import psycopg
from sqlalchemy import ColumnElement, Table, Text, any_, func, literal, select
from sqlalchemy.dialects.postgresql.base import PGDialect

from slowwave.store.connections import Row
from slowwave.store.tables import METADATA

_DIALECT = PGDialect(paramstyle="pyformat")  # type: ignore[no-untyped-call]


@dataclass(frozen=True, slots=True)
class Rows:
    """A filtered view of one workspace's rows in one table. Wrap JSON values in `as_json`, as none is converted."""

    execute: Callable[..., psycopg.Cursor[Row]]
    table: Table
    conditions: tuple[ColumnElement[bool], ...]

    @classmethod
    def of_workspace(cls, execute: Callable[..., psycopg.Cursor[Row]], name: str, workspace_id: int) -> Self:
        owner = {"workspaces": "id", "jobs": "scope_id"}.get(name, "workspace_id")
        return cls(execute, METADATA.tables[name], ()).where(**{owner: workspace_id})

    def __getitem__(self, column: str) -> ColumnElement[Any]:
        return self.table.c[column]

    @property
    def columns(self) -> list[str]:
        """Return the names of the table's columns, except `workspace_id`."""
        return [column.name for column in self.table.c if column.name != "workspace_id"]

    @property
    def key(self) -> list[str]:
        return [name for name in self.columns if self[name].primary_key]

    def where(self, *conditions: ColumnElement[bool], **equal: Any) -> Self:
        """Narrow the view to rows that meet these conditions. A keyword with a list matches any of its values."""
        same = (self[name] == (any_(literal(it)) if isinstance(it, list) else it) for name, it in equal.items())
        return replace(self, conditions=(*self.conditions, *conditions, *same))

    def like(self, column: str, patterns: list[str]) -> Self:
        """Narrow the view to rows whose column, cast to text, matches any of these LIKE patterns, ignoring case."""
        return self.where(self[column].cast(Text).ilike(any_(literal(patterns))))

    def read(self, *columns: str, order: str | ColumnElement[Any] | None = None, limit: int | None = None) -> list[Row]:
        return self._run(select(*self.table.c[columns]).order_by(order).limit(limit)).fetchall()

    def values(self, column: str, limit: int | None = None) -> list[Any]:
        """Return the column's distinct values, sorted."""
        rows = self._run(select(self[column]).distinct().order_by(column).limit(limit))
        return [row[column] for row in rows]

    def count(self) -> int:
        return int(self._run(select(func.count().label("count"))).fetchall()[0]["count"])

    def exist(self) -> bool:
        return bool(self._run(self.table.select().limit(1)).rowcount)

    def update(self, **values: object) -> None:
        self._run(self.table.update().values(values))

    def delete(self) -> int:
        return self._run(self.table.delete()).rowcount

    def _run(self, statement: Any) -> psycopg.Cursor[Row]:
        compiled = statement.where(*self.conditions).compile(dialect=_DIALECT)
        return self.execute(str(compiled), **compiled.params)
