"""What a host's plugin may ask: the context for a message, and the news for the owner.

These routes are served only on a socket in slowwave's home, which only its owner can open. So a plugin holds no token
that could leak or do more, and nobody else can stand in for the server while it is down.
"""

from contextlib import suppress
from pathlib import Path

from fastapi import BackgroundTasks, FastAPI
from pydantic import BaseModel
from starlette.types import ASGIApp, Receive, Scope, Send

from slowwave.errors import NotFoundError, SlowwaveError
from slowwave.interfaces.web.errors import answer_errors
from slowwave.owner.transfer import roster
from slowwave.owner.transfer.connection import connected_workspaces, pick_up
from slowwave.store.workspaces import Name
from slowwave.workspace import Workspace

app = FastAPI(openapi_url=None)
answer_errors(app)


class Turn(BaseModel):
    folder: Path
    message: str = ""
    """It is empty at the start of a conversation."""
    news: bool = False
    """Whether the owner is there to read the news."""


class Addition(BaseModel):
    context: str
    news: str
    through: int
    """Send this to `/told` once the news has been shown."""


class Told(BaseModel):
    folder: Path
    through: int


@app.post("/turn")
def turn(asked: Turn, later: BackgroundTasks) -> Addition:
    workspace = _workspace_in(asked.folder)
    if not asked.message:
        later.add_task(_warm_up, workspace)
    context = workspace.context(asked.message, block=False).text if asked.message else ""
    news = workspace.news() if asked.news else None
    return Addition(context=context, news=news.text if news else "", through=news.through if news else 0)


@app.post("/told")
def told(shown: Told) -> None:
    _workspace_in(shown.folder).mark_told(shown.through)


@app.post("/new-agent")
def new_agent(later: BackgroundTasks) -> None:
    """Look for a connected host's new agents. The caller names none, so it cannot have another folder added."""
    later.add_task(pick_up)


def beside(network_app: ASGIApp) -> ASGIApp:
    """Return an app that gives the socket's requests to these routes, and all others to `network_app`."""

    async def dispatch(scope: Scope, receive: Receive, send: Send) -> None:
        is_socket = scope["type"] == "http" and scope["server"][1] is None
        await (app if is_socket else network_app)(scope, receive, send)

    return dispatch


def warm_up() -> None:
    """Load what a message's context needs if any host is connected, so that the first message is not too late."""
    with suppress(SlowwaveError):
        for workspace in connected_workspaces()[:1]:
            _warm_up(Workspace(workspace.name))


def _warm_up(workspace: Workspace) -> None:
    with suppress(SlowwaveError):  # `status` reports what is wrong with the workspace.
        workspace.context("What is new?", block=False)


def _workspace_in(folder: Path) -> Workspace:
    if not (found := roster.find(folder)).scheduled:
        raise NotFoundError(f"{folder} is not connected. Run `slowwave connect`.")
    return Workspace(Name(found.name))
