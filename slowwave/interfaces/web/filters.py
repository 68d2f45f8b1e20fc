"""Reads the filters of a search or a list from a request's query string."""

from typing import Annotated, Any

from fastapi import Depends, Query, Request

from slowwave.errors import InputError

_PREFIX = "metadata."
_ANY_KEY = f"{_PREFIX}KEY"


def documented_name(parameter: str) -> str:
    """Return the name under which /openapi.json describes a query parameter."""
    return _ANY_KEY if parameter.startswith(_PREFIX) else parameter


def _filters(
    request: Request,
    since: Annotated[str | None, Query(description="Only what was stated at or after this ISO time or day.")] = None,
    until: Annotated[str | None, Query(description="Only what was stated at or before this ISO time or day.")] = None,
    _: Annotated[str | None, Query(alias=_ANY_KEY, description="Only what has this value under your KEY.")] = None,
) -> dict[str, Any]:
    """Return the filters as keyword arguments for `Workspace`, which checks their values."""
    given = [(name, value) for name, value in request.query_params.multi_items() if name.startswith(_PREFIX)]
    metadata = {name.removeprefix(_PREFIX): value for name, value in given}
    if len(metadata) < len(given):
        raise InputError("A filter names the same key of the metadata twice. Give each key one value.")
    return {"since": since, "until": until, "metadata": metadata}


Filters = Annotated[dict[str, Any], Depends(_filters)]
