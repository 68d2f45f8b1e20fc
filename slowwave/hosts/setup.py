"""What a host tells `connect` and `disconnect`: the agents that it found, and the steps that are still to do."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from slowwave.results import Notice
from slowwave.settings import Settings


@dataclass(frozen=True, slots=True)
class Agent:
    name: str
    """The name for its workspace, unless the folder already has one."""
    folder: Path


@dataclass(frozen=True, slots=True)
class Conversations:
    place: Path
    """The file or folder in which the host keeps them."""
    workspace: Path | None = None
    """The folder of the workspace that learns from them, or None if they belong to several."""


@dataclass(frozen=True, slots=True)
class Step:
    text: str
    """What the user is asked to confirm, such as "Set x in FILE"."""
    do: Callable[[], object]


@dataclass(slots=True)
class Setup:
    """A plan that changes nothing until its steps run. It omits finished steps, so a second `connect` has none."""

    agents: list[Agent] = field(default_factory=list)
    conversations: list[Conversations] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    warnings: list[Notice] = field(default_factory=list)
    advice: list[str] = field(default_factory=list)
    """What the owner must do after the steps."""


class Connector(Protocol):
    """The module that plans how to connect and disconnect one host."""

    def connect(self, settings: Settings) -> Setup:
        """Plan the connection. Raise NotFoundError if the host has no agent on this machine."""

    def newcomers(self, settings: Settings) -> Mapping[Agent, Callable[[], None]]:
        """Return the agents that have appeared since `connect` and need no other, each with a function to set it up."""

    def disconnect(self, settings: Settings) -> Setup:
        """Plan the disconnection. The plan needs no `agents`, as the store knows which workspaces were connected."""

    def refresh(self, settings: Settings) -> list[Step]:
        """Plan the update of the installed plugin after an upgrade. It grants and switches on nothing."""
