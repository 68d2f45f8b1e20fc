"""What the HTTP server does with the queue of dreams: it adds jobs and reads their state."""

from datetime import UTC, datetime

from slowwave.interfaces.web.errors import RefusedError
from slowwave.interfaces.web.limits import MAX_WAITING_DREAMS
from slowwave.owner.transfer import roster
from slowwave.results import DreamState
from slowwave.scheduling import queue
from slowwave.settings import load_settings
from slowwave.store.access import open_database
from slowwave.store.store import Store
from slowwave.store.workspaces import Name
from slowwave.workspace import Workspace

_SECONDS_TO_END = 30


def add(workspace: Workspace) -> None:
    """Queue a dream. One that waits covers this request too, but one that runs may have missed the latest writes."""
    id = _id_of(workspace)
    with open_database() as connection:
        is_full = queue.count(connection, most=MAX_WAITING_DREAMS, requested=True) == MAX_WAITING_DREAMS
        if is_full and queue.state(Store(connection, id)).state == "idle":
            raise RefusedError("too_many", f"{MAX_WAITING_DREAMS:,} dreams are waiting. Try again later.")
        queue.add(connection, {id: datetime.now(UTC)}, requested=True)


def state(workspace: Workspace) -> DreamState:
    id = _id_of(workspace)
    with open_database() as connection:
        return queue.state(Store(connection, id))


def remove_after_dream(workspace: Workspace) -> None:
    """Remove the workspace, and with it any dream that waits. A running dream first gets some time to end."""
    with queue.blocked(load_settings(), _id_of(workspace), _SECONDS_TO_END):
        workspace.remove()


def _id_of(workspace: Workspace) -> int:
    return roster.find(Name(workspace.info().name)).id
