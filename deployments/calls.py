"""What a caller outside any flow asks of Prefect. It is slow to load, so each function imports it for itself."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import Any

from slowwave import services
from slowwave.deployments.connection import prefect_connection
from slowwave.dream import open_dream
from slowwave.errors import InputError, RunFailedError, ServiceError
from slowwave.owner.health.checks import failed_result
from slowwave.owner.health.schedule import WorkPool, fleet_of, is_deployed, own_pauses, save_dream_all_seen, save_pauses
from slowwave.owner.health.status import Deployed, WorkspaceStatus
from slowwave.owner.health.survey import examine_or_warn
from slowwave.results import Notice, RunResult
from slowwave.scheduling.prefect.deliveries import deliver_quiet
from slowwave.scheduling.queue import Job
from slowwave.scheduling.quiet import AT_ONCE, quiet_dreams
from slowwave.settings import load_settings
from slowwave.store.access import open_database
from slowwave.store.runs.history import recorded_flow_runs
from slowwave.store.runs.stage import check_parameters
from slowwave.store.session import Session
from slowwave.store.store import Store
from slowwave.store.workspaces import Name, Registration, all_added, find_hanging


def check_and_run_flow(verb: str, name_or_folder: str | Path, now: datetime | None, **parameters: Any) -> RunResult:
    """Run the verb's flow. Bad input is refused first, and a quiet dream is recorded, without loading Prefect."""
    check_parameters(parameters.get("page_size"), now)
    with open_dream(name_or_folder, now, changes=not parameters.get("dry_run")) as dream:
        workspace, now = dream.session.workspace, now and dream.session.now
    if verb == "dream" and not any(parameters.values()) and (quiet := _quiet_dream(workspace, now)):
        return quiet
    return run_flow(verb, workspace.reference, now=now, **parameters)


def run_flow(verb: str, workspace: str, **parameters: Any) -> RunResult:
    """Run the verb's flow in this process, and return its result even if pages failed."""
    with prefect_connection():
        from slowwave import flows

        flow = getattr(flows, verb)
        if isinstance(workspace, Name):  # Validation would make it a plain string, which may also mean a folder.
            flow = flow.with_options(validate_parameters=False)
        try:
            result: RunResult = flow(workspace, **parameters)
        except RunFailedError as error:
            if error.result is None:
                raise
            return error.result
    return result


def dream_each(
    added: Sequence[Registration], *, dry_run: bool, refresh: bool, now: datetime | None
) -> Iterator[RunResult]:
    if not dry_run:
        with open_database() as connection:
            save_dream_all_seen(connection)
    with ExitStack() as stack:
        settings, connect = load_settings(), cache(lambda: stack.enter_context(prefect_connection()))
        find_hanging(added)
        for start in range(0, len(added), AT_ONCE):
            page = added[start : start + AT_ONCE]
            quiet = {} if dry_run or refresh else _quiet_dreams(page, now)
            for workspace in page:
                if workspace.id in quiet:
                    yield deliver_quiet(quiet[workspace.id], settings, now)
                    continue
                connect()
                yield (result := _dream_or_fail(workspace.name, dry_run=dry_run, refresh=refresh, now=now))
                if any(warning.code == "stopped" for warning in result.warnings):
                    return


def _quiet_dream(workspace: Registration, now: datetime | None) -> RunResult | None:
    quiet = _quiet_dreams([workspace], now)
    return deliver_quiet(quiet[workspace.id], load_settings(), now) if quiet else None


def _quiet_dreams(among: Sequence[Registration], now: datetime | None) -> dict[int, RunResult]:
    with open_database() as connection:
        return quiet_dreams(connection, among, load_settings(), now)


def _dream_or_fail(name: str, *, dry_run: bool, refresh: bool, now: datetime | None) -> RunResult:
    try:
        return run_flow("dream", name, dry_run=dry_run, refresh=refresh, now=now)
    except Exception as error:
        return failed_result(name, "dream", error).model_copy(update={"dry_run": dry_run})


def dream_requested(job: Job) -> RunResult | None:
    """Run the dream of a job that a client of the HTTP server asked for. A quiet one does not load Prefect."""
    if quiet := _quiet_dream(job.workspace, None):
        return quiet
    with prefect_connection():
        from slowwave.flows import queued

        return queued.dream(job)


def deploy(pool: WorkPool | None, as_fleet: bool | None) -> Deployed:
    with open_database() as connection:
        as_fleet = bool(fleet_of(connection)) if as_fleet is None else as_fleet
        if not as_fleet and not all_added(connection):
            raise InputError("No workspace has been added. Run `slowwave workspace add NAME FOLDER` first.")
    with prefect_connection():
        from slowwave.deployments import sync

        deployed = sync.deploy(pool, as_fleet=as_fleet)
        if pool:  # Workers may depend on a local server.
            services.keep_up(load_settings())
    return deployed


def switch(workspace: Registration, now: datetime | None, *, on: bool) -> WorkspaceStatus:
    """Switch the workspace's schedule on or off in the store, and in Prefect if it has its own deployment there."""
    if not workspace.scheduled:
        raise InputError(f"{workspace.name} has no schedule. `slowwave workspace add NAME FOLDER` gives it one.")
    with open_database() as connection:
        store = Store(connection, workspace.id)
        # Not `is_deployed`: an earlier release did not record it, and the switch of its deployment would undo this one.
        if services.has_prefect(load_settings()) and not fleet_of(connection):
            with prefect_connection():
                from slowwave.deployments.pauses import set_switch

                set_switch(connection, workspace, on=on)
        save_pauses(store, own_pauses(store).switched(off=not on))
    return examine_or_warn(workspace, now)


def refresh_pauses(among: Sequence[Registration] | None = None) -> list[Notice]:
    """Copy the pauses from Prefect if it is running, and if these workspaces, or with None the fleet, are deployed."""
    with open_database() as connection:
        is_fleet = bool(fleet_of(connection))
        scheduled = (Store(connection, each.id) for each in among or () if each.scheduled)
        has_switch = is_fleet if among is None else any(is_fleet or is_deployed(store) for store in scheduled)
    settings = load_settings()
    if not has_switch or services.is_prefect_asleep(settings) or not services.addresses(settings).prefect_running:
        return []
    try:
        with prefect_connection(), open_database() as connection:
            from slowwave.deployments.pauses import fetch_pauses

            fetch_pauses(connection)
    except ServiceError as error:
        return [Notice(code="schedule_unknown", message=f"A schedule may have been switched off or on. {error}")]
    return []


def delete_quotations(session: Session, chosen: Callable[[object], bool]) -> None:
    with prefect_connection():
        from slowwave.scheduling.prefect import history

        history.delete_quotations(session.workspace, recorded_flow_runs(session.store), chosen)


def delete_history(workspace: Registration, recorded: list[str]) -> None:
    if not services.has_prefect(load_settings()):
        return
    try:
        with prefect_connection():
            from slowwave.scheduling.prefect import history

            history.delete_history(workspace, recorded)
    except ServiceError as error:
        message = f"{workspace.name} was not removed, as Prefect may still quote its memories. {error}"
        raise ServiceError(message) from error
