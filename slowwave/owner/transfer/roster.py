"""Add, remove and look up workspaces without opening them."""

import shutil
from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from slowwave.errors import InputError, NotFoundError
from slowwave.owner.health.schedule import own_pauses
from slowwave.policy import FILE_NAME, PATH_KEYS, Notes, load_policy
from slowwave.results import NewToken
from slowwave.settings import load_settings
from slowwave.store import tokens, workspaces
from slowwave.store.access import open_database
from slowwave.store.runs.history import recorded_flow_runs
from slowwave.store.store import Store
from slowwave.store.workspaces import Registration


def find(name_or_folder: str | Path) -> Registration:
    with open_database() as connection:
        return workspaces.find(connection, name_or_folder)


def all_known() -> list[Registration]:
    with open_database() as connection:
        return workspaces.all_known(connection)


def unpaused(among: list[Registration]) -> list[Registration]:
    """Return the workspaces that the owner has not paused."""
    with open_database() as connection:
        return [each for each in among if not own_pauses(Store(connection, each.id)).switched_off]


def is_workspace(found: Registration) -> bool:
    """Return whether the workspace is known, or its folder looks like a workspace."""
    folder = found.folder or Path()
    return found.id != workspaces.UNKNOWN or (folder / FILE_NAME).exists() or (folder / Notes().folder).is_dir()


def policy_keys(found: Registration) -> dict[str, Any]:
    return found.policy(load_settings()).model_dump(exclude=None if found.folder else PATH_KEYS)


def add(name: str, folder: str | Path | None, policy: Mapping[str, Any] | None, now: datetime | None) -> Registration:
    path = None if folder is None else Path(folder).expanduser()
    if path and not path.is_dir():
        raise InputError(f"{path} is not a folder. Create it, or leave it out for a workspace without notes.")
    if path:
        load_policy(path)
    with open_database() as connection, connection.transaction():
        added = workspaces.add(connection, name, path, now or datetime.now(UTC))
        if policy is not None:
            workspaces.set_policy(connection, added, policy, load_settings())
    return added


def create_token(found: Registration, label: str) -> NewToken:
    with open_database() as connection:
        return tokens.create(connection, workspaces.register(connection, found, datetime.now(UTC)), label)


def remove(found: Registration, delete_history: Callable[[Registration, list[str]], None]) -> None:
    """Erase a workspace. `delete_history` is given its recorded flow runs, and deletes what Prefect holds of it."""
    cache = load_settings().cache_folder / found.salt
    if found.id == workspaces.UNKNOWN and not cache.exists():  # A dry run leaves a cache even for an unknown folder.
        raise NotFoundError(f"Nothing is stored for {found.folder}. `slowwave workspace list` shows what is.")
    # The transaction commits only after Prefect's history is deleted, so a failed removal can be repeated.
    with open_database() as connection, connection.transaction():
        recorded = recorded_flow_runs(Store(connection, found.id))
        workspaces.remove(connection, found)
        delete_history(found, recorded)
    if cache.exists():
        shutil.rmtree(cache)
