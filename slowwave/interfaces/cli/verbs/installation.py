"""The commands that back up and restore every workspace, and take slowwave off the machine."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from slowwave.interfaces.cli.app import MANAGE, Json, Yes, app
from slowwave.interfaces.cli.output import bullets, confirm, remark, show
from slowwave.results import BackupResult, UninstallResult
from slowwave.text import counted
from slowwave.workspace import Workspace


@app.command(group=MANAGE)
def backup(file: Annotated[Path, Parameter(help="The ZIP file to write.")], /, *, json: Json = False) -> None:
    """Write every workspace, with its notes, to one private file."""
    result = Workspace.backup(file)
    show(result, json, lambda _: [f"Backed up {counted(len(result.workspaces), 'workspace')} to {result.file}."])


@app.command(group=MANAGE)
def restore_backup(file: Annotated[Path, Parameter(help="What `backup` wrote.")], /, *, json: Json = False) -> int:
    """Bring back every workspace of a backup. Nothing that exists is overwritten."""
    result = Workspace.restore_backup(file)
    show(result, json, _restored_lines)
    return int(any(warning.code == "not_restored" for warning in result.warnings))


@app.command(group=MANAGE)
def uninstall(
    *,
    no_backup: Annotated[bool, Parameter(help="Keep no last backup, so that the memories are gone for good.")] = False,
    dry_run: Annotated[bool, Parameter(help="Show the steps, and change nothing.")] = False,
    yes: Yes = False,
    json: Json = False,
) -> None:
    """Disconnect every host, and remove what slowwave made. Your own files stay."""
    result = Workspace.uninstall(dry_run=True, backup=not no_backup)
    if result.steps and not dry_run:
        for line in bullets(result.steps):
            remark(line)
        confirm("Do this?", yes)
        result = Workspace.uninstall(backup=not no_backup)
    show(result, json, _uninstall_lines)


def _restored_lines(result: BackupResult) -> Iterator[str]:
    yield f"Restored {counted(len(result.workspaces), 'workspace')} from {result.file}."
    if result.workspaces:
        yield "On a new machine, now run `slowwave connect HOST` or `slowwave up`, and create new tokens."


def _uninstall_lines(result: UninstallResult) -> Iterator[str]:
    if not result.steps:
        yield "There was nothing to remove."
        return
    if result.dry_run:
        yield from bullets(result.steps)
    yield "Nothing was changed. These would stay:" if result.dry_run else "slowwave is uninstalled. These stay:"
    yield from bullets(result.kept)
