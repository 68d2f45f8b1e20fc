"""Gather the status of workspaces and services. This changes nothing, and does not need Prefect."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import asdict
from datetime import datetime

from slowwave import services
from slowwave.dream import Dream, open_dream
from slowwave.errors import FileError, HangingError, InputError
from slowwave.hosts import CONNECTED_KEY, spool
from slowwave.owner.health import checks
from slowwave.owner.health.schedule import needs_runner, next_dream, pauses_in_force, work_pool
from slowwave.owner.health.status import Budget, Connection, FleetStatus, Status, WorkspaceStatus
from slowwave.pipeline.ingest.notes import Scan
from slowwave.pipeline.memory_file import layout
from slowwave.pipeline.promote.stage import warn_if_crowded
from slowwave.results import Notice
from slowwave.settings import load_settings
from slowwave.store.access import open_database
from slowwave.store.queries import queries_beside
from slowwave.store.runs import history
from slowwave.store.runs.proposals import waiting
from slowwave.store.session import Session
from slowwave.store.store import Store
from slowwave.store.workspaces import Registration
from slowwave.text import printable

SQL = queries_beside(__file__)


def survey(examined: list[WorkspaceStatus], of_services: list[Notice], fleet: FleetStatus | None = None) -> Status:
    found = services.addresses(load_settings())
    warnings = [Notice(code=n.code, message=f"{w.name}: {n.message}") for w in examined for n in w.warnings]
    is_needed = any(w.needs_runner for w in examined)
    is_needed |= bool(fleet and not (fleet.work_pool or fleet.switched_off))
    if is_needed and not (found.runner_running and found.prefect_running):
        down = "Prefect does not answer" if found.runner_running else "The runner is down"
        message = f"{down}, so no scheduled dream can start. Run `slowwave up`."
        warnings.insert(0, Notice(code="runner_down", message=message))
    return Status(**asdict(found), fleet=fleet, workspaces=examined, warnings=[*of_services, *warnings])


def examine_or_warn(workspace: Registration, now: datetime | None) -> WorkspaceStatus:
    """Examine one of many workspaces. An unreadable policy becomes a warning, so that the others are still shown."""
    try:
        with open_dream(workspace.name, now) as dream:
            return examine(dream)
    except HangingError as error:
        warning = Notice(code="folder_missing", message=printable(str(error)))
    except (InputError, FileError) as error:
        warning = Notice(code="policy_invalid", message=printable(str(error)))
    with open_database() as database:
        said = pauses_in_force(Store(database, workspace.id))
    return WorkspaceStatus(**dict(workspace.info), switched_off=said.switched_off, warnings=[warning])


def examine(dream: Dream) -> WorkspaceStatus:
    session, workspace, store, policy = dream.session, dream.session.workspace, dream.store, dream.policy
    runs = store.column(SQL["runs_with_failed_pages"])
    failed_pages = [page for run in runs for page in history.failed_pages(session, run)]
    dreams = workspace.scheduled and policy.enabled
    pool, budget = work_pool(store), None
    next_run = next_dream(store, policy, session.now) if dreams else None
    if dreams:
        checks.check_overdue(session, policy)
    if policy.enabled:
        checks.check_last_dream(session)
        checks.check_failed_pages(session, failed_pages)
        checks.check_promotions(session)
        checks.check_deliveries(session)
        budget = _examine_files(dream)
    return WorkspaceStatus(
        **dict(workspace.info),
        enabled=policy.enabled,
        switched_off=pauses_in_force(store).switched_off,
        work_pool=pool.name if pool else None,
        last_success=store.value(SQL["last_success"]),
        needs_runner=bool(next_run) and needs_runner(store),
        next_run=next_run,
        failed_pages=failed_pages,
        budget=budget,
        connection=_connection(session),
        counts=store.rows(SQL["counts"])[0] | ({"proposed": len(waiting(store))} if policy.review else {}),
        warnings=session.warnings,
    )


def unheard_failures(names: Iterable[str]) -> Iterator[tuple[str, Notice]]:
    """Yield a workspace's name and a warning for each overdue or killed dream. Other failures report themselves."""
    for name in names:
        with suppress(InputError, FileError), open_dream(name) as dream:
            if dream.policy.enabled:
                checks.check_overdue(dream.session, dream.policy)
                checks.check_last_dream(dream.session)
            yield from ((name, n) for n in dream.session.warnings if n.code != "dream_failed")


def _examine_files(dream: Dream) -> Budget | None:
    session, folder = dream.session, dream.session.workspace.folder
    if folder and not folder.is_dir():
        checks.check_recalls(session, Scan())
        session.warn("folder_missing", f"{folder} cannot be seen from this machine. Mount or restore it.")
        return None
    scan = dream.notebook.scan() if folder else Scan()
    checks.check_recalls(session, scan)
    if folder:
        checks.check_notes(session, dream.notebook, scan)
        checks.check_readable(session, dream.notebook, scan)
        dream.host.check()
    try:
        document = dream.file.read()
    except (InputError, FileError) as error:
        session.warn("target_unusable", str(error))
        return None
    dream.tidy.check()
    warn_if_crowded(session, dream.policy, document)
    used, limits = layout.size_of(document.content or ""), layout.budget(dream.policy.promotion)
    budgets = (Budget(unit=unit, used=size, limit=getattr(limits, unit)) for unit, size in asdict(used).items())
    return max(budgets, key=lambda budget: budget.used / budget.limit)


def _connection(session: Session) -> Connection | None:
    folder, connected = session.workspace.folder, session.store.saved(CONNECTED_KEY)
    if not (folder and connected):
        return None
    stored, waiting = session.store.rows(SQL["connection"])[0], spool.waiting(session)
    return Connection(
        host=connected["host"],
        notes_read=stored["notes"],
        last_recall=max(filter(None, [stored["recall"], *(event.time for event in waiting)]), default=None),
        recalls_waiting=len(waiting),
        context_loaded=spool.last_loaded(folder),
    )
