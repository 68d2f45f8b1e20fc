"""The verbs that add, list and remove workspaces."""

import shutil
from datetime import UTC, datetime
from pathlib import Path
from typing import Self

from slowwave import services
from slowwave.api.front import Front
from slowwave.deployments.connection import orchestrated
from slowwave.errors import InputError, NotFoundError, ServiceError
from slowwave.policy import load_policy
from slowwave.results import WorkspaceInfo
from slowwave.retention.history import recorded_flow_runs
from slowwave.session import open_database
from slowwave.settings import load_settings
from slowwave.store import workspaces
from slowwave.store.store import Store


class Managing(Front):
    @classmethod
    def add(cls, name: str, folder: str | Path | None = None, *, now: datetime | None = None) -> Self:
        """Name and schedule a workspace. Without a folder it holds only what is written to it."""
        path = None if folder is None else Path(folder).expanduser()
        if path and not path.is_dir():
            raise InputError(f"{path} is not a folder. Create it, or leave it out for a workspace without notes.")
        load_policy(path)
        with open_database() as connection:
            return cls(workspaces.add(connection, name, path, now or datetime.now(UTC)).name, now=now)

    @staticmethod
    def all() -> list[WorkspaceInfo]:
        """Those that were added, and the folders that are merely known."""
        with open_database() as connection:
            return [_info(entry) for entry in workspaces.all_known(connection)]

    def info(self) -> WorkspaceInfo:
        with open_database() as connection:
            return _info(workspaces.find(connection, self._name_or_folder))

    def remove(self) -> None:
        """Delete all that slowwave has stored for the workspace, in Prefect too. Its folder is not touched."""
        with open_database() as connection:
            entry = workspaces.find(connection, self._name_or_folder)
            cache = load_settings().cache_folder / entry.salt
            if entry.id == workspaces.UNKNOWN and not cache.exists():  # where a dry run would have left its result
                raise NotFoundError(f"Nothing is stored for {entry.folder}. `slowwave workspace list` shows what is.")
            with connection.transaction():  # Until Prefect has done its part, the rows stay and this can be repeated.
                recorded = recorded_flow_runs(Store(connection, entry.id))
                workspaces.remove(connection, entry)
                _delete_history(entry, recorded)
        if cache.exists():
            shutil.rmtree(cache)


def _delete_history(entry: workspaces.Entry, recorded: list[str]) -> None:
    if not services.has_prefect(load_settings()):
        return
    try:
        with orchestrated():
            from slowwave.tasks.history import delete_history

            delete_history(entry, recorded)
    except ServiceError as error:
        raise ServiceError(f"{entry.name} was not removed, as Prefect may still quote its memories. {error}") from error


def _info(entry: workspaces.Entry) -> WorkspaceInfo:
    return WorkspaceInfo(name=entry.name, folder=str(entry.folder) if entry.folder else None, scheduled=entry.scheduled)
