"""The process behind `slowwave up`: Prefect's runner, and beside it the upkeep of its deployments."""

import asyncio
import logging
import signal
import time
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path

import psutil
from prefect import get_client
from prefect.runner import Runner

from slowwave import services
from slowwave.deployments.automations import ensure_automations
from slowwave.deployments.idleness import Idleness, Sleep
from slowwave.deployments.sync import DeploymentSync
from slowwave.home import Home, current_home
from slowwave.owner.health import survey
from slowwave.owner.health.schedule import WorkPool, fleet_of, work_pool
from slowwave.owner.transfer.connection import pick_up
from slowwave.results import Notice
from slowwave.scheduling.prefect.notifications import announce_warnings
from slowwave.scheduling.status import suspects
from slowwave.services import processes
from slowwave.services.daemon import Daemon
from slowwave.services.sleep import sleep_as_runner
from slowwave.services.usage import RUNNER
from slowwave.settings import load_settings
from slowwave.store import workspaces
from slowwave.store.access import open_database
from slowwave.store.connections import Connection
from slowwave.store.store import Store

_POLL_SECONDS = 5
_POLLS_BETWEEN_WATCHES = 12

_logger = logging.getLogger("prefect.slowwave")


class _Runner(Runner):
    async def cancel_all(self) -> None:
        """On shutdown, stop the runs after their page. Prefect would cancel them, and they would not be caught up."""
        asked: set[psutil.Process] = set()
        while alive := set(filter(processes.is_alive, psutil.Process().children())):
            processes.send(list(alive - asked), signal.SIGTERM)
            asked |= alive
            await asyncio.sleep(0.1)


class Upkeep:
    """Keeps the deployments up to date while the runner lives, and watches for dreams that did not happen."""

    def __init__(self, runner: Runner) -> None:
        self._settings = load_settings()
        self._sync = DeploymentSync(get_client(sync_client=True), runner)
        self._idleness = Idleness(self._settings)
        self._logged: set[Notice] = set()
        self._not_added: list[Notice] = []
        self._announced: set[tuple[str, Notice]] = set()

    def once(self) -> None:
        """Bring the deployments up to date. This also starts a local server again if it has died."""
        with services.prefect(self._settings), open_database() as connection:
            warnings = [*self._not_added, *self._sync.synchronise(connection, _work_pool(connection))]
        self._log(warning for warning in warnings if warning not in self._logged)
        self._logged = set(warnings)

    def watch(self) -> None:
        """Add the hosts' new projects, and announce overdue and killed dreams, which cannot announce themselves."""
        self._not_added = pick_up()
        with open_database() as connection:
            watched = (
                suspects(connection, datetime.now(UTC)) if fleet_of(connection) else workspaces.all_added(connection)
            )
        workspaces.find_hanging(watched)
        unheard = set(survey.unheard_failures(workspace.name for workspace in watched))
        for workspace, warning in unheard - self._announced:
            self._log([warning, *announce_warnings(workspace, [warning], self._settings)])
        self._announced = unheard

    async def until_idle(self) -> Sleep:
        """Poll until there is nothing to do, and return the sleep that may then begin."""
        poll = 0
        while True:
            await asyncio.sleep(_POLL_SECONDS)
            poll += 1
            try:
                await asyncio.to_thread(self.once)
                if poll % _POLLS_BETWEEN_WATCHES == 0:
                    await asyncio.to_thread(self.watch)
                # After a sleep, the runner would not know which faults it has reported.
                if not (self._logged or self._announced) and (
                    idle := await asyncio.to_thread(self._idleness.possible_sleep)
                ):
                    return idle
            except Exception:
                _logger.exception("The deployments could not be brought up to date. Trying again.")

    def _log(self, warnings: Iterable[Notice]) -> None:
        for warning in warnings:
            _logger.warning("%s: %s", warning.code, warning.message)


def _work_pool(connection: Connection) -> WorkPool | None:
    if fleet := fleet_of(connection):
        return fleet.work_pool
    pools_in_use = (work_pool(Store(connection, workspace.id)) for workspace in workspaces.all_added(connection))
    return next(filter(None, pools_in_use), None)


async def _serve(runner: Runner, upkeep: Upkeep, home: Path) -> Sleep | None:
    """Run Prefect's runner until it is idle, and return the sleep that follows. After a SIGTERM, return None."""
    sleep = None

    async def keep_up_once_started() -> None:
        nonlocal sleep
        while not runner.started:  # Prefect offers no event to wait for.
            await asyncio.sleep(0.05)
        Daemon(home, RUNNER).record_ready(psutil.Process())
        idle = await upkeep.until_idle()
        if not runner.stopping:
            sleep = idle
            await runner.astop()

    keeping = asyncio.create_task(keep_up_once_started())
    try:
        await runner.start()
    finally:
        keeping.cancel()
    return sleep


def _prepare(home: Home) -> tuple[Runner, Upkeep]:
    """Make the runner and its deployments. An error goes to `up`, but after a sleep it only means another try."""
    has_slept = Daemon(home.path, RUNNER).has_been_ready()
    while True:
        try:
            limit = load_settings().concurrency
            # Schedules stay active while it is down, so the UI shows the missed dreams as late.
            runner = _Runner("slowwave", query_seconds=_POLL_SECONDS, limit=limit, pause_on_shutdown=False)
            upkeep = Upkeep(runner)
            upkeep.once()  # This goes first, since it starts any server that died during the sleep.
            ensure_automations(deployed=True)
            return runner, upkeep
        except Exception as error:
            if not has_slept:
                raise
            _logger.error("The runner cannot wake, and keeps trying. %s", error)
            time.sleep(_POLL_SECONDS)


def main() -> None:
    home = current_home()
    if idle := asyncio.run(_serve(*_prepare(home), home.path)):
        sleep_as_runner(home, idle.until, idle.last_use, idle.workspaces)
