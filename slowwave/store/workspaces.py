"""Registers, finds and removes workspaces."""

import os
import re
import shlex
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

import psycopg

from slowwave.errors import BusyError, HangingError, InputError, NotFoundError
from slowwave.policy import FILE_NAME, Policy, load_policy, stored_policy
from slowwave.results import WorkspaceInfo
from slowwave.settings import Settings
from slowwave.store import folders, search_index
from slowwave.store.connections import Connection, Row
from slowwave.store.queries import queries_beside
from slowwave.store.store import Lock, Store, as_json
from slowwave.text import digest, printable
from slowwave.timeouts import in_time

SQL = queries_beside(__file__)

UNKNOWN = 0
"""The id given to a folder that is not registered yet. No row has it, so every query comes back empty."""

SECONDS_TO_ANSWER: float = 20
"""How long a folder may take to answer. A disk that has to spin up needs less."""

MAX_NAME_LENGTH = 256
NAME_RULE = f"Use up to {MAX_NAME_LENGTH} printable characters that do not read as a path: no '/', and no '~' in front."


class Name(str):
    """A workspace name that is never read as a folder's path. Use it for any name that a client gave."""


@dataclass(frozen=True, slots=True)
class Registration:
    id: int
    name: str
    folder: Path | None
    scheduled: bool
    salt: str
    moved: bool = False
    """Whether the folder has moved and the stored row still has the old path. `register` updates the row."""
    policy_keys: dict[str, Any] | None = field(default=None, hash=False)
    """The policy keys that were set for this workspace, if it has no folder."""

    def policy(self, settings: Settings) -> Policy:
        """Read the policy. All work on a workspace begins with this, so a folder that hangs is refused here."""
        if self.folder is None:
            return stored_policy(settings.default_policy, self.policy_keys or {})
        if read := in_time({self.folder: partial(_read_policy, self.folder)}, SECONDS_TO_ANSWER):
            return read[self.folder]
        raise HangingError(
            f"The folder of the workspace '{self.name}', {self.folder}, did not answer within {SECONDS_TO_ANSWER:g} "
            "seconds. Nothing was changed. Check its mount."
        )

    @property
    def reference(self) -> str:
        """Return the name or absolute path that finds this workspace again from any working directory."""
        return str(self.folder) if self.id == UNKNOWN or self.moved else self.name

    @property
    def info(self) -> WorkspaceInfo:
        return WorkspaceInfo(name=self.name, folder=str(self.folder) if self.folder else None, scheduled=self.scheduled)


def _read_policy(folder: Path) -> Policy:
    policy = load_policy(folder)
    os.access(folder / policy.notes.folder, os.F_OK)  # The notes may be on a mount of their own, which hangs alone.
    return policy


def is_name(name: str) -> bool:
    is_path = "/" in name or name in (".", "..") or name.startswith("~")
    is_one_line = printable(name) == name and "\t" not in name and name.splitlines() == [name]
    return is_one_line and not is_path and not name.isspace() and len(name) <= MAX_NAME_LENGTH


def in_shell(name: str, option: str = "") -> str:
    """Quote a workspace's name, after an optional flag, for a shell command shown in a message."""
    return f"--workspace={shlex.quote(name)}" if name.startswith("-") else f"{option} {shlex.quote(name)}".lstrip()


def find(connection: Connection, name_or_folder: str | Path, *, must_exist: bool = True) -> Registration:
    """Find a workspace by name, or else by folder (always, for a Path). A new folder gets the id `UNKNOWN`."""
    if printable(str(name_or_folder)) != str(name_or_folder):
        raise InputError(f"{name_or_folder!r} holds control characters or is not UTF-8. Use another name.")
    if isinstance(name_or_folder, str) and (
        row := connection.execute(SQL["by_name"], {"name": name_or_folder}).fetchone()
    ):
        return registration(row)
    if isinstance(name_or_folder, Name):
        raise no_such_name(name_or_folder)
    folder = Path(os.path.realpath(Path(name_or_folder).expanduser()))
    if row := connection.execute(SQL["by_folder"], {"folder": str(folder)}).fetchone():
        return registration(row)
    if must_exist and not os.path.isdir(folder):  # noqa: PTH112 (Path's own raises on a long name)
        raise NotFoundError(
            f"There is no workspace named '{name_or_folder}', and {folder} is not a folder. "
            "Give -w an existing folder, or a name from `slowwave workspace list`."
        )
    if row := folders.moved_to(connection, folder):
        return replace(registration(row), folder=folder, moved=True)
    salt = digest(str(folder))
    while connection.execute(SQL["salt_elsewhere"], {"salt": salt, "folder": str(folder)}).fetchone():
        salt = digest(salt)  # A workspace that moved away from this path still uses the earlier salt.
    stem = re.sub(r"[^\w.-]+", "-", folder.name).strip(".-")[:40] or "workspace"
    return Registration(UNKNOWN, f"{stem}-{salt[:8]}", folder, scheduled=False, salt=salt)


def no_such_name(name: str) -> NotFoundError:
    return NotFoundError(f"There is no workspace named '{name}'. Check the name, or have the operator create it.")


def register(connection: Connection, workspace: Registration, now: datetime) -> Registration:
    folder = workspace.folder and str(workspace.folder)
    if workspace.moved:
        connection.execute(SQL["move"], {"workspace": workspace.id, "folder": folder})
    elif workspace.id == UNKNOWN:
        connection.execute(SQL["insert"], asdict(workspace) | {"folder": folder, "now": now})
    else:
        return workspace
    return find(connection, workspace.folder or Name(workspace.name))


def add(connection: Connection, name: str, folder: Path | None, now: datetime) -> Registration:
    """Name and schedule a workspace. A folder that is already known keeps its memories."""
    if not is_name(name):
        raise InputError(f"{name!r} cannot name a workspace. {NAME_RULE}")
    workspace = find(connection, folder) if folder else Registration(UNKNOWN, name, None, True, digest(name))
    taken = InputError(
        f"The name '{name}' belongs to a workspace with another folder. Choose another name, "
        f"or first run `slowwave workspace remove {in_shell(name)}`."
    )
    if workspace.scheduled and workspace.name != name:
        raise InputError(f"{workspace.folder} is already the workspace '{workspace.name}'. Use that name.")
    try:
        with connection.transaction():
            workspace = register(connection, workspace, now)
            if (workspace.folder is None) != (folder is None):
                raise taken
            Store(connection, workspace.id).table("workspaces").update(name=name, scheduled=True)
    except psycopg.errors.UniqueViolation:
        raise taken from None
    return find(connection, Name(name))


def set_policy(connection: Connection, workspace: Registration, keys: Mapping[str, Any], settings: Settings) -> None:
    """Replace the policy keys of a workspace without a folder, after validating them."""
    if workspace.folder:
        raise InputError(f"The workspace '{workspace.name}' has a folder. Its policy is the {FILE_NAME} there.")
    stored_policy(settings.default_policy, keys)
    Store(connection, workspace.id).table("workspaces").update(policy=as_json(keys))


def all_known(connection: Connection) -> list[Registration]:
    return [registration(row) for row in connection.execute(SQL["all"])]


def all_added(connection: Connection) -> list[Registration]:
    return [workspace for workspace in all_known(connection) if workspace.scheduled]


def find_hanging(among: Iterable[Registration]) -> None:
    """Wait for all of the folders at once, so that `policy` then refuses those that hang without a wait for each."""
    folders = filter(None, (workspace.folder for workspace in among))
    in_time({folder: partial(os.path.exists, folder / FILE_NAME) for folder in folders}, SECONDS_TO_ANSWER)


def remove(connection: Connection, workspace: Registration) -> None:
    """Delete the workspace's rows. Its folder is not touched."""
    store = Store(connection, workspace.id)
    with connection.transaction():
        if not store.try_lock_until_commit(Lock.RUN):
            raise BusyError(f"A run is using the workspace '{workspace.name}'. Remove it once that has finished.")
        store.lock_identities()
        search_index.drop(store)
        store.clear()
        store.table("workspaces").delete()


def is_removed(store: Store) -> bool:
    """Return whether the workspace has been deleted, waiting for any deletion that is in progress."""
    return store.row(SQL["still_there"]) is None


def registration(row: Row) -> Registration:
    folder = row["folder"] and Path(row["folder"])
    return Registration(row["id"], Name(row["name"]), folder, row["scheduled"], row["salt"], policy_keys=row["policy"])
