"""The commands under `slowwave workspace`."""

from pathlib import Path
from typing import Annotated

from cyclopts import App, Parameter

from slowwave.errors import InputError
from slowwave.interfaces.cli.app import DEFAULTS, MANAGE, Common, Json, Yes, app
from slowwave.interfaces.cli.output import confirm, show, table
from slowwave.policy import read_policy
from slowwave.results import WorkspaceInfo
from slowwave.workspace import Workspace

workspace = App(name="workspace", help="Add, list, pause and remove workspaces.", group=MANAGE)
app.command(workspace)

Named = Annotated[str, Parameter(help="The workspace's name or folder.")]


@workspace.command
def add(
    name: Annotated[str, Parameter(help="The name to give to -w from now on.")],
    folder: Annotated[
        str | None, Parameter(help="The agent's folder. Without one, everything is kept in the store.")
    ] = None,
    /,
    *,
    policy: Annotated[Path | None, Parameter(help="Without a folder: a TOML file to store as its policy.")] = None,
    json: Json = False,
    now: Annotated[str | None, Parameter(help="Act as if it were this ISO time.")] = None,
) -> None:
    """Register a workspace under a name, and schedule its nightly dream."""
    keys = read_policy(policy).model_dump(exclude_unset=True) if policy else None
    added = Workspace.add(name, folder, policy=keys, now=Common(now=now).clock).info()
    show(
        added,
        json,
        lambda info: [f"Added {info.name}. It dreams every night while `slowwave up` is running."],
    )


@workspace.command(name="list")
def list_workspaces(*, json: Json = False) -> None:
    """List the workspaces that were added, and the other folders that slowwave has been run on."""
    show(Workspace.all(), json, _lines)


@workspace.command
def pause(name: Named, /, *, json: Json = False) -> None:
    """Switch a workspace's scheduled dreams off. Searches and commands still work."""
    show(Workspace(name).pause(), json, lambda found: [f"{found.name} is paused, until `slowwave workspace resume`."])


@workspace.command
def resume(name: Named, /, *, json: Json = False) -> None:
    """Switch a paused workspace's scheduled dreams on again."""
    show(Workspace(name).resume(), json, lambda found: [f"{found.name} is no longer paused."])


@workspace.command
def remove(
    name: Annotated[str | None, Parameter(help="The workspace's name or folder.")] = None,
    /,
    *,
    yes: Yes = False,
    common: Common = DEFAULTS,
) -> None:
    """Delete all that is stored for a workspace. Its folder is not touched."""
    if name is None and common.name_or_folder == DEFAULTS.name_or_folder:
        raise InputError("Name the workspace to remove. `slowwave workspace list` shows them.")
    target = Workspace(name or common.name_or_folder)
    info = target.info()
    confirm(f"Delete the memories, evidence and history of {info.name} for good?", yes)
    target.remove()
    show(info, common.json, lambda info: [f"Removed {info.name}. Its files were not touched."])


def _lines(workspaces: list[WorkspaceInfo]) -> list[str]:
    if not workspaces:
        return ["No workspaces yet. `slowwave workspace add NAME FOLDER` adds one."]
    rows = ((w.name, "yes" if w.scheduled else "no", w.folder or "-") for w in workspaces)
    return table(["NAME", "SCHEDULED", "FOLDER"], rows)
