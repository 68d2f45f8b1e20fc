"""Nightly upkeep of an AI agent's long-term memory."""

from typing import TYPE_CHECKING

from slowwave.errors import InputError, SlowwaveError

if TYPE_CHECKING:
    from slowwave.api.workspace import Workspace

__all__ = ["InputError", "SlowwaveError", "Workspace"]


def __getattr__(name: str) -> object:
    """Import the database driver only for those who use it."""
    if name != "Workspace":
        raise AttributeError(f"module 'slowwave' has no attribute {name!r}")
    from slowwave.api.workspace import Workspace

    return Workspace
