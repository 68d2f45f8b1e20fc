"""The status of a fleet, which stays quick however many workspaces it has."""

from datetime import UTC, datetime

from slowwave.errors import InputError
from slowwave.owner.health import survey
from slowwave.owner.health.checks import LATENESS
from slowwave.owner.health.schedule import fleet_of
from slowwave.owner.health.status import FleetStatus, Status
from slowwave.results import Notice
from slowwave.store.access import open_database
from slowwave.store.connections import Connection
from slowwave.store.queries import queries_beside
from slowwave.store.store import Lock
from slowwave.store.workspaces import Registration, find_hanging, registration

SQL = queries_beside(__file__)
_MOST_SUSPECTS = 100


def fleet_status(of_services: list[Notice], now: datetime | None) -> Status:
    """Return the fleet's counts, and only those workspaces that have a warning."""
    with open_database() as connection:
        fleet, doubtful = _overview(connection), suspects(connection, now or datetime.now(UTC))
    if fleet is None:
        raise InputError(
            "There is no fleet. Use `slowwave status --all`, or make one with `slowwave deploy --local --fleet`."
        )
    find_hanging(doubtful)
    examined = [survey.examine_or_warn(each, now) for each in doubtful]
    return survey.survey([each for each in examined if each.warnings], of_services, fleet)


def suspects(connection: Connection, now: datetime) -> list[Registration]:
    """Return the first workspaces that may be overdue, or whose last dream failed. Examining all takes too long."""
    parameters = {"before": now - LATENESS, "most": _MOST_SUSPECTS, "run_lock": Lock.RUN}
    return [registration(row) for row in connection.execute(SQL["suspects"], parameters)]


def _overview(connection: Connection) -> FleetStatus | None:
    if (fleet := fleet_of(connection)) is None:
        return None
    (counts,) = connection.execute(SQL["overview"], {"run_lock": Lock.RUN})
    pool = fleet.work_pool.name if fleet.work_pool else None
    return FleetStatus(work_pool=pool, switched_off=fleet.pauses.switched_off, **counts)
