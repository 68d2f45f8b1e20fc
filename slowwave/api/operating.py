"""The verbs about schedules, services and health."""

from datetime import datetime
from pathlib import Path

from slowwave import services
from slowwave.api.front import Front
from slowwave.deployments.connection import orchestrated
from slowwave.errors import InputError, RunFailedError, ServiceError
from slowwave.health import hooks, survey
from slowwave.health.checks import failed_result
from slowwave.health.schedule import WorkPool
from slowwave.health.status import Deployed, Status
from slowwave.policy import FILE_NAME, Notes
from slowwave.results import Notice, RunResult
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
        unasked = _ask_prefect_for_overrides([entry])
        with self._session() as session:
            return survey.survey([survey.examine(session)], unasked)

    @staticmethod
    def status_all(*, now: datetime | None = None) -> Status:
        """The services and every known workspace."""
        with open_database() as connection:
            entries = workspaces.all_known(connection)
        unasked = _ask_prefect_for_overrides(entries)
        return survey.survey([survey.examine_or_warn(entry, now) for entry in entries], unasked)

    @classmethod
    def dream_all(cls, *, dry_run: bool = False, refresh: bool = False, now: datetime | None = None) -> list[RunResult]:
        """Dream for each added workspace in turn. One that cannot has a result with the status "failed"."""
        results: list[RunResult] = []
        if added := _added():
            with orchestrated():
                for entry in added:
                    results.append(_dream(entry.name, dry_run, refresh, now))
                    if any(warning.code == "stopped" for warning in results[-1].warnings):
                        break
        return results

    @staticmethod
    def add_hook(hook: hooks.Hook) -> hooks.Hook:
        """Call it with a copy of the result of each run in this process, once that has ended. Also a decorator."""
        hooks.registered.append(hook)
        return hook

    @staticmethod
    def remove_hook(hook: hooks.Hook) -> None:
        hooks.registered.remove(hook)

    @classmethod
    def up(cls) -> Status:
        """Start the services and the runner, which stay until `down`. Returns once they are ready."""
        with open_database():  # A fault in the database is told here, not in the runner's log.
            services.up(load_settings())
        return cls.status_all()

    @staticmethod
    def deploy(work_pool: str | None, *, database_secret: str | None = None) -> Deployed:
        """Hand every added workspace to the workers of a Prefect work pool; with None, back to the local runner."""
        if not _added():
            raise InputError("No workspace has been added. Run `slowwave workspace add NAME FOLDER` first.")
        with orchestrated():
            from slowwave.deployments import pools

            deployed = pools.deploy(WorkPool(name=work_pool, database_secret=database_secret) if work_pool else None)
            if work_pool:  # Workers may depend on a local server.
                services.keep_up(load_settings())
        return deployed

    @staticmethod
    def down() -> list[str]:
        """Let running pages finish, and stop the runner and the local servers. Names what was running."""
        return services.down(load_settings())


def _added() -> list[workspaces.Entry]:
    with open_database() as connection:
        return [entry for entry in workspaces.all_known(connection) if entry.scheduled]


def _ask_prefect_for_overrides(entries: list[workspaces.Entry]) -> list[Notice]:
    """A Prefect that is down is not started for this, and what it said last stands."""
    if not any(entry.scheduled for entry in entries) or not services.addresses(load_settings()).prefect_running:
        return []
    try:
        with orchestrated(), open_database() as connection:
            from slowwave.deployments.overrides import look_for_overrides

            look_for_overrides(connection)
    except ServiceError as error:
        return [Notice(code="schedule_unknown", message=f"A schedule may have been switched off or on. {error}")]
    return []


def _dream(name: str, dry_run: bool, refresh: bool, now: datetime | None) -> RunResult:
    from slowwave import flows

    try:
        return flows.dream(name, dry_run, refresh, now)
    except Exception as error:
        if isinstance(error, RunFailedError) and error.result:
            return error.result
        return failed_result(name, "dream", error).model_copy(update={"dry_run": dry_run})


def _looks_like_a_workspace(folder: Path) -> bool:
    return (folder / FILE_NAME).exists() or (folder / Notes().folder).is_dir()
