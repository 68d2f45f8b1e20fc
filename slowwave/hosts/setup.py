"""What a host tells `connect` and `disconnect`: the agents that it found, and the steps that are still to do."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from slowwave.results import Notice
from slowwave.settings import Settings


@dataclass(frozen=True, slots=True)
class Agent:
    name: str
    """For its workspace, unless the folder has one already."""
    folder: Path


@dataclass(frozen=True, slots=True)
class Step:
    text: str
    """Shown before the yes, as an order: "Set x in FILE"."""
    do: Callable[[], object]


@dataclass(slots=True)
class Setup:
    """Making one changes nothing. It has no step that is done already, so a second `connect` finds none."""

    agents: list[Agent] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    warnings: list[Notice] = field(default_factory=list)
    advice: list[str] = field(default_factory=list)
    """What the owner must do after the steps."""


class Host(Protocol):
    """A module with these two functions."""

    def connect(self, settings: Settings) -> Setup:
        """Raises NotFoundError if the host has no agent here."""

    def disconnect(self, settings: Settings) -> Setup:
        """Its `agents` are not used: the store knows which workspaces were connected."""
