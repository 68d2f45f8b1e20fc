"""Finds secrets in metadata, by the same rules as in text."""

from collections.abc import Mapping

from slowwave.model.metadata import Value
from slowwave.notes.secrets import holds_secret


def secret_keys(metadata: Mapping[str, Value]) -> list[str]:
    """Return the keys whose pair seems to hold a secret. A pair is read as the line `key: value`."""
    return [key for key, value in metadata.items() if holds_secret(f"{key}: {value}")]
