"""The verbs that add, list and remove workspaces."""

import shutil
from datetime import UTC, datetime
from pathlib import Path
from typing import Self

from slowwave.api.front import Front
from slowwave.errors import InputError, NotFoundError
from slowwave.policy import load_policy
from slowwave.results import WorkspaceInfo
from slowwave.session import open_database
from slowwave.settings import load_settings
from slowwave.store import workspaces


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
        """Delete all that slowwave has stored for the workspace. Its folder is not touched."""
        with open_database() as connection:
            entry = workspaces.find(connection, self._name_or_folder)
            if entry.id == workspaces.UNKNOWN:
                raise NotFoundError(f"Nothing is stored for {entry.folder}. `slowwave workspace list` shows what is.")
            workspaces.remove(connection, entry)
        if (cache := load_settings().cache_folder / entry.salt).exists():
            shutil.rmtree(cache)


def _info(entry: workspaces.Entry) -> WorkspaceInfo:
    return WorkspaceInfo(name=entry.name, folder=str(entry.folder) if entry.folder else None, scheduled=entry.scheduled)
