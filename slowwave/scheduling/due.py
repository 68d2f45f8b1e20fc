"""Finding a fleet's workspaces whose dream is due. Quiet dreams are recorded at once, and the others are queued."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import datetime
from functools import partial
from pathlib import Path

from tzlocal import get_localzone_name

from slowwave.owner.health.schedule import Pauses, fleet_of
from slowwave.pipeline.ingest.notes import stamp
from slowwave.policy import FILE_NAME, Policy
from slowwave.scheduling import queue
from slowwave.scheduling.quiet import AT_ONCE, quiet_dreams
from slowwave.settings import Settings
from slowwave.store.connections import Connection, Row
from slowwave.store.queries import queries_beside
from slowwave.store.store import Lock, Store, as_json
from slowwave.store.workspaces import UNKNOWN, registration
from slowwave.text import digest
from slowwave.timeouts import Value, in_time

SQL = queries_beside(__file__)

_SECONDS_TO_LOOK = 2


def queue_due_dreams(connection: Connection, settings: Settings, now: datetime) -> Iterator[Counter[str]]:
    """Go through the scheduled workspaces a page at a time, and yield each page's counts once it has committed."""
    fleet = fleet_of(connection)
    fleet_pauses = Pauses(skipped_until=fleet.pauses.skipped_until) if fleet else Pauses()
    after = UNKNOWN
    while True:
        with connection.transaction():
            Store(connection, UNKNOWN).lock_until_commit(Lock.FIND_DUE)
            rows = connection.execute(SQL["page"], {"after": after, "size": AT_ONCE}).fetchall()
            if not rows:
                return
            counts = _queue_page(connection, rows, fleet_pauses, settings, now)
        after = rows[-1]["id"]
        yield counts


def _queue_page(
    connection: Connection, rows: list[Row], fleet_pauses: Pauses, settings: Settings, now: datetime
) -> Counter[str]:
    common = f"{settings.default_policy} {get_localzone_name()} {fleet_pauses}"
    stamps = _of_each(rows, _policy_stamp)
    # A folder that hangs is taken to be unchanged, so it falls due at its earlier time.
    hashes = {
        row["id"]: digest(common, stamps[row["id"]], repr(row["pauses"]))
        if row["id"] in stamps
        else row["schedule_hash"] or ""
        for row in rows
    }
    # A policy is read only if the stored time of its next dream has come, or may be out of date.
    stale = [
        row for row in rows if row["schedule_hash"] != hashes[row["id"]] or (row["next_at"] and row["next_at"] <= now)
    ]
    ids = [row["id"] for row in stale]
    last_dream = {row["id"]: row["at"] for row in connection.execute(SQL["last_dream"], {"ids": ids, "now": now})}
    policies = _of_each([row for row in stale if row["id"] in stamps], partial(_policy, settings))
    due, next_times = {}, []
    for row in stale:
        pauses, policy = Pauses(**row["pauses"] or {}).combined_with(fleet_pauses), policies.get(row["id"])
        next_at = pauses.next_dream(policy or Policy(), last_dream[row["id"]])
        if policy is None and next_at and row["next_at"]:  # Keep the earlier time, so that the dream fails on time.
            next_at = row["next_at"]
        if next_at and next_at <= now:
            due[row["id"]] = next_at if policy else now  # One that is bound to fail goes to the end of the queue.
            next_at = pauses.next_dream(policy or Policy(), now)
        next_times.append({"scope_id": row["id"], "schedule_hash": hashes[row["id"]], "next_at": next_at})
    readable = [registration(row) for row in stale if row["id"] in due and policies.get(row["id"])]
    quiet = quiet_dreams(connection, readable, settings, now)
    connection.execute(SQL["save_next_times"], {"rows": as_json(next_times)})
    queue.add(connection, {id: due_at for id, due_at in due.items() if id not in quiet})
    return Counter(workspaces=len(rows), quiet=len(quiet), queued=len(due) - len(quiet))


def _of_each(rows: list[Row], look: Callable[[Row], Value]) -> dict[int, Value]:
    """Look at each workspace, and return what was found by workspace id. A folder that hangs is left out."""
    found = in_time({row["folder"]: partial(look, row) for row in rows if row["folder"]}, _SECONDS_TO_LOOK)
    with_folder = {row["id"]: found[row["folder"]] for row in rows if row["folder"] in found}
    return with_folder | {row["id"]: look(row) for row in rows if not row["folder"]}


def _policy_stamp(row: Row) -> str:
    """Return a text that changes whenever the workspace's policy may have changed."""
    if row["folder"]:
        with suppress(OSError):  # It has no policy file, or its dream will tell what is wrong.
            return repr(stamp(Path(row["folder"], FILE_NAME).stat()))
    return repr(row["policy"])


def _policy(settings: Settings, row: Row) -> Policy | None:
    """Return the workspace's policy, or None if it cannot be read. The dream will then fail and say why."""
    workspace = registration(row)
    with suppress(Exception):
        if workspace.folder is None or workspace.folder.is_dir():
            return workspace.policy(settings)
    return None
