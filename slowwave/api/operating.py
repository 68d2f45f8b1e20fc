"""The verbs about schedules, services and health."""

from datetime import datetime
from pathlib import Path

from slowwave import services
from slowwave.api.front import Front
from slowwave.health import survey
from slowwave.health.status import Status
from slowwave.policy import FILE_NAME, Notes
from slowwave.session import open_database
from slowwave.settings import load_settings
from slowwave.store import workspaces


class Operating(Front):
    def status(self) -> Status:
        """The services and this workspace; every known one if the current folder is meant, and is no workspace."""
        with open_database() as connection:
            entry = workspaces.find(connection, self._name_or_folder)
        if self._name_or_folder == "." and entry.id == workspaces.UNKNOWN and not _looks_like_a_workspace(Path()):
            return self.status_all(now=self._now)
        with self._session() as session:
            return survey.survey([survey.examine(session)])

    @staticmethod
    def status_all(*, now: datetime | None = None) -> Status:
        """The services and every known workspace."""
        with open_database() as connection:
            entries = workspaces.all_known(connection)
        return survey.survey([survey.examine_or_warn(entry, now) for entry in entries])

    @staticmethod
    def down() -> list[str]:
        """Let running pages finish, and stop the runner and the local servers. Names what was running."""
        return services.down(load_settings())


def _looks_like_a_workspace(folder: Path) -> bool:
    return (folder / FILE_NAME).exists() or (folder / Notes().folder).is_dir()
