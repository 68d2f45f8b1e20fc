"""The API routes that need an operator's token."""

from typing import Any

from fastapi import APIRouter
from pydantic import Field

from slowwave.interfaces.web.access import OPERATOR, Reached
from slowwave.interfaces.web.api import Sent
from slowwave.interfaces.web.dreams import remove_after_dream
from slowwave.interfaces.web.pagination import Paged
from slowwave.results import NewToken, Token, WorkspaceInfo
from slowwave.store import tokens
from slowwave.store.access import open_database
from slowwave.workspace import Workspace

router = APIRouter(prefix="/v1", tags=["operator"], dependencies=[OPERATOR])


class Setup(Sent):
    policy: dict[str, Any] | None = Field(
        default=None,
        description="The keys of `slowwave.toml` that name no path. It replaces the earlier one.",
        examples=[{"timezone": "Europe/Madrid", "promotion": {"budget_chars": 2000}}],
    )


class TokenWish(Sent):
    label: str = Field(default="", max_length=200)


@router.get("/workspaces")
def workspaces(pager: Paged) -> list[WorkspaceInfo]:
    """List all workspaces, sorted by name."""
    return pager.page(Workspace.all())


@router.put("/workspaces/{name}")
def put_workspace(name: str, setup: Setup | None = None) -> WorkspaceInfo:
    """Create a workspace without a folder, or set its policy."""
    return Workspace.add(name, policy=setup.policy if setup else None).info()


@router.delete("/workspaces/{name}")
def remove_workspace(workspace: Reached) -> WorkspaceInfo:
    """Delete a workspace: its stored data, its tokens, and its runs in Prefect."""
    info = workspace.info()
    remove_after_dream(workspace)
    return info


@router.post("/workspaces/{name}/tokens")
def create_token(workspace: Reached, wish: TokenWish | None = None) -> NewToken:
    """Create a token for this workspace. It is shown only once."""
    return workspace.create_token(label=wish.label if wish else "")


@router.delete("/tokens/{id}")
def revoke_token(id: str) -> Token:
    """Revoke a token at once."""
    with open_database() as connection:
        return tokens.revoke(connection, id)
