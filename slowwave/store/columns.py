"""The base class of all tables, and helpers that declare their columns."""

from typing import Any

from sqlalchemy import DateTime, MetaData, Text
from sqlalchemy.dialects.postgresql import ARRAY, JSONB
from sqlalchemy.orm import registry
from sqlmodel import Field, SQLModel


class Table(SQLModel, registry=registry(metadata=MetaData())):
    """The base class of slowwave's tables. Its own registry keeps them apart from a user's SQLModel tables."""


def key_column(**options: Any) -> Any:
    """Declare a text column that is compared bytewise, which is fast and sorts as Python does."""
    return Field(sa_type=Text(collation="C"), **options)


def text_column() -> Any:
    return Field(sa_type=Text)


def time_column() -> Any:
    return Field(sa_type=DateTime(timezone=True))


def json_column() -> Any:
    return Field(sa_type=JSONB)


def texts_column() -> Any:
    return Field(sa_type=ARRAY(Text))
