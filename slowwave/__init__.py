"""Nightly upkeep of an AI agent's long-term memory."""

import os
from importlib import import_module
from typing import TYPE_CHECKING

from slowwave.errors import InputError, SlowwaveError

if TYPE_CHECKING:
    from slowwave.client import AsyncClient, Client
    from slowwave.model.protocols import Judge, Judged, Parts, Source, Target
    from slowwave.workspace import Workspace

# Prefect's client starts its analytics as it is imported, and only this variable turns them off.
os.environ.setdefault("DO_NOT_TRACK", "1")

__all__ = [
    "AsyncClient",
    "Client",
    "InputError",
    "Judge",
    "Judged",
    "Parts",
    "SlowwaveError",
    "Source",
    "Target",
    "Workspace",
]

_MODULES = {"AsyncClient": "client", "Client": "client", "Workspace": "workspace"}


def __getattr__(name: str) -> object:
    """Import public names on first use, so that `import slowwave` does not load the database driver."""
    if name not in __all__:
        raise AttributeError(f"module 'slowwave' has no attribute {name!r}")
    return getattr(import_module(f"slowwave.{_MODULES.get(name, 'model.protocols')}"), name)
