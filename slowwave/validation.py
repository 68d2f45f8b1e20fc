"""Turns Pydantic's validation errors into messages for the person who wrote the file."""

from difflib import get_close_matches
from typing import get_args

from pydantic import BaseModel, ValidationError

from slowwave.text import one_line


def explain_faults(error: ValidationError, model: type[BaseModel] | None = None) -> list[tuple[str, str]]:
    """Return the key and a message for each validation error. Values are left out, since they may be secret."""
    faults = []
    for fault in error.errors(include_input=False):
        key = one_line(".".join(map(str, fault["loc"])))
        if model and fault["type"] == "extra_forbidden":
            sentence = f"unknown key '{key}'; the nearest known key is '{_nearest(key, model)}'"
        else:
            message = fault["msg"].removeprefix("Value error, ")
            sentence = f"'{key}': {message}" if key else message
        faults.append((key, sentence))
    return faults


def _nearest(key: str, model: type[BaseModel]) -> str:
    known = _keys(model)
    misplaced = [other for other in known if other.rpartition(".")[2] == key.rpartition(".")[2]]
    return get_close_matches(key, misplaced or known, n=1, cutoff=0)[0]


def _keys(model: type[BaseModel]) -> list[str]:
    keys = []
    for name, field in model.model_fields.items():
        keys.append(name)
        for inner in (field.annotation, *get_args(field.annotation)):
            if isinstance(inner, type) and issubclass(inner, BaseModel):
                keys += [f"{name}.{key}" for key in _keys(inner)]
    return keys
