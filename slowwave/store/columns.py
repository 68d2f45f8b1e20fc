"""The base of every table, and the kinds of column."""

from typing import Any

from sqlalchemy import DateTime, MetaData, Text
from sqlalchemy.dialects.postgresql import ARRAY, JSONB
from sqlalchemy.orm import registry
from sqlmodel import Field, SQLModel


class Table(SQLModel, registry=registry(metadata=MetaData())):
    """Has its own registry, so that a user's SQLModel tables and ours never meet."""


def key_column(**options: Any) -> Any:
    """Compared bytewise: fast, and ordered as Python orders it."""
    return Field(sa_type=Text(collation="C"), **options)


def text_column() -> Any:
    return Field(sa_type=Text)


def time_column() -> Any:
    return Field(sa_type=DateTime(timezone=True))


def json_column() -> Any:
    return Field(sa_type=JSONB)


def texts_column() -> Any:
    return Field(sa_type=ARRAY(Text))
