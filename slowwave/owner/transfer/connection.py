"""Connect or disconnect a host. This runs the host's own steps, and those that every host needs."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from importlib import import_module
from typing import cast

from slowwave import services
from slowwave.dream import open_dream
from slowwave.errors import FileError, InputError, SlowwaveError
from slowwave.home import Home
from slowwave.hosts import CONNECTED_KEY, reading, spool
from slowwave.hosts.editor_steps import add_editor, editor_removal
from slowwave.hosts.registry import CONNECTORS
from slowwave.hosts.setup import Agent, Connector, Setup, Step
from slowwave.owner.news import news
from slowwave.owner.transfer.service_steps import add_service, service_removal
from slowwave.results import ConnectResult, News, Notice, RunResult, WorkspaceInfo
from slowwave.services.processes import one_at_a_time
from slowwave.settings import load_settings
from slowwave.store import workspaces
from slowwave.store.access import open_database, open_session
from slowwave.store.runs import history
from slowwave.store.store import Store
from slowwave.store.workspaces import Registration


def connect(
    host: str,
    dream: Callable[[str], RunResult],
    up: Callable[[], object],
    *,
    dry_run: bool,
    editor: bool = True,
    conversations: bool = True,
    service: bool = True,
) -> ConnectResult:
    settings = load_settings()
    with reporting_file_errors():
        setup = connector(host).connect(settings)
    found: list[WorkspaceInfo] = []
    first_dreams = []

    def first_dream(name: str) -> None:
        result = dream(name)
        setup.warnings += result.warnings
        for page in result.failed_pages:
            raise SlowwaveError(f"The first dream of {name} failed: {page.error} Then run `slowwave connect` again.")

    with open_database() as connection:
        taken = {each.name for each in workspaces.all_known(connection)}
        for agent in setup.agents:
            workspace = workspaces.find(connection, agent.folder, must_exist=False)  # The steps make the folder.
            name = _name(agent, workspace, taken)
            taken.add(name)
            found.append(WorkspaceInfo(name=name, folder=str(workspace.folder), scheduled=True))
            is_added = workspace.scheduled and Store(connection, workspace.id).saved(CONNECTED_KEY)
            if not is_added:
                text = f"Add the workspace {name} for {workspace.folder}, and schedule its dream"
                setup.steps.append(Step(text, partial(_add, host, name, workspace)))
            if not (is_added and _has_dreamt(name)):
                text = f"Dream once for {name}, to read its notes and earlier searches"
                first_dreams.append(Step(text, partial(first_dream, name)))
    setup.steps += reading.request(settings, host, setup) if conversations else reading.withdrawal(settings, host)
    if editor:
        names = {agent.folder: each.name for agent, each in zip(setup.agents, found, strict=True)}
        with reporting_file_errors():
            add_editor(setup, settings, host, names)
    else:
        setup.steps[:0] = editor_removal(settings, host)
    setup.steps += first_dreams
    if not services.addresses(settings).runner_running:
        setup.steps.append(Step("Start the services that dream every night, as `slowwave up` does", up))
    if service:
        add_service(setup, Home(settings.home), host)
    result = _carry_out(host, setup, found, dry_run)
    return result if dry_run or not setup.steps else result.model_copy(update={"news": list(_news(found))})


def _news(connected: list[WorkspaceInfo]) -> Iterator[News]:
    """Yield what the first dreams did. The owner reads it now, so the host need not tell it again."""
    for workspace in connected:
        with open_dream(workspace.name) as dream:
            if (told := news(dream, mark=True)).text:
                yield told


def connected_workspaces() -> list[Registration]:
    with open_database() as connection:
        in_folders = (each for each in workspaces.all_added(connection) if each.folder)
        return [each for each in in_folders if Store(connection, each.id).saved(CONNECTED_KEY)]


def pick_up() -> list[Notice]:
    """Connect the agents that a connected host has gained. Return a warning for each that could not be set up."""
    settings, warnings = load_settings(), list[Notice]()

    @contextmanager
    def warning_of_errors(subject: str) -> Iterator[None]:
        try:
            with reporting_file_errors():
                yield
        except (FileError, InputError) as error:
            warnings.append(Notice(code="agent_not_added", message=f"{subject} could not be set up. {error}"))

    lock = Home(settings.home).private_folder("services") / "pick-up.lock"
    for host in CONNECTORS:
        with warning_of_errors(f"The new agents of {host}"), one_at_a_time(lock):
            for agent, set_up in connector(host).newcomers(settings).items():
                with warning_of_errors(str(agent.folder)), open_database() as connection:
                    set_up()
                    workspace = workspaces.find(connection, agent.folder)
                    taken = {each.name for each in workspaces.all_known(connection)}
                    _add(host, _name(agent, workspace, taken), workspace)
    return warnings


def disconnect(host: str, *, dry_run: bool, remove_service: bool = True) -> ConnectResult:
    """Put back the host's settings. The user service goes too, if no workspace is left that dreams on a schedule."""
    settings = load_settings()
    with reporting_file_errors():
        setup = connector(host).disconnect(settings)
    found, releases = [], [*editor_removal(settings, host), *reading.withdrawal(settings, host)]
    with open_database() as connection:
        for workspace in workspaces.all_known(connection):
            if (connected := Store(connection, workspace.id).saved(CONNECTED_KEY)) and connected["host"] == host:
                if spool.spooled(workspace.folder):  # They hold private text, and no dream may come to delete them.
                    text = f"Count the recalls that wait in {workspace.folder}/{spool.FOLDER}, and delete their files"
                    releases.append(Step(text, partial(_empty_spool, setup, workspace.name)))
                stays = connected["was_scheduled"]
                found.append(replace(workspace, scheduled=stays).info)
                text = f"Release the workspace {workspace.name}, and {'keep' if stays else 'end'} its nightly dream"
                releases.append(Step(text, partial(_release, workspace, scheduled=stays)))
        scheduled = {each.name for each in workspaces.all_added(connection)}
    if remove_service and found and scheduled <= {each.name for each in found if not each.scheduled}:
        setup.steps += service_removal(Home(settings.home))
    setup.steps[:0] = releases  # These go first, so that no dream runs with half of the settings.
    return _carry_out(host, setup, found, dry_run)


@contextmanager
def reporting_file_errors() -> Iterator[None]:
    """Turn an error of the file system, from any of the places that read a host's folders, into a FileError."""
    try:
        yield
    except OSError as error:
        if error.filename is None:
            raise
        raise FileError(f"{error.filename}: {error.strerror}. Check it and its permissions, and try again.") from error


def connector(host: str) -> Connector:
    if host not in CONNECTORS:
        raise InputError(f"{host!r} is no host that slowwave knows. Name one of: {', '.join(CONNECTORS)}.")
    return cast(Connector, import_module(CONNECTORS[host]))


def _name(agent: Agent, workspace: Registration, taken: set[str]) -> str:
    if workspace.scheduled:
        return workspace.name
    name = re.sub(r"[^\w.-]+", "-", agent.name).strip(".-")[:55] or "agent"
    return f"{name}-{workspace.salt[:8]}" if name in taken - {workspace.name} else name


def _has_dreamt(name: str) -> bool:
    with open_session(name) as (session, policy):
        runs = history.recent_runs(session, 100)
        return not policy.enabled or any(run.verb == "dream" and run.status == "completed" for run in runs)


def _add(host: str, name: str, workspace: Registration) -> None:
    with open_database() as connection, connection.transaction():
        added = workspaces.add(connection, name, workspace.folder, datetime.now(UTC))
        Store(connection, added.id).save(CONNECTED_KEY, {"host": host, "was_scheduled": workspace.scheduled})


def _release(workspace: Registration, *, scheduled: bool) -> None:
    with open_database() as connection, connection.transaction():
        store = Store(connection, workspace.id)
        store.table("workspaces").update(scheduled=scheduled)
        store.save(CONNECTED_KEY, None)


def _empty_spool(setup: Setup, name: str) -> None:
    with open_dream(name, changes=True) as dream:
        if dream.is_enabled():
            dream.ingest.catch_up()
            spool.import_events(dream.session, dream.policy, is_last=True)
        setup.warnings += dream.session.warnings


def _carry_out(host: str, setup: Setup, found: list[WorkspaceInfo], dry_run: bool) -> ConnectResult:
    with reporting_file_errors():
        for step in () if dry_run else setup.steps:
            step.do()
    return ConnectResult(
        host=host,
        dry_run=dry_run,
        workspaces=found,
        steps=[step.text for step in setup.steps],
        advice=setup.advice if setup.steps else [],
        warnings=setup.warnings,
    )
