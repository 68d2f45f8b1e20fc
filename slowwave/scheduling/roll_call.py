"""Finding the workspaces whose dream is due. The quiet ones are done on the spot, and the others get a turn."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from tzlocal import get_localzone_name

from slowwave.owner.health.schedule import Overrides, fleet_of
from slowwave.pipeline.ingest.notes import stamp
from slowwave.policy import FILE_NAME, Policy
from slowwave.scheduling import rest, turns
from slowwave.settings import Settings
from slowwave.store.connections import Connection, Row
from slowwave.store.queries import queries_beside
from slowwave.store.store import Lock, Store, as_json
from slowwave.store.workspaces import UNKNOWN, registration
from slowwave.text import digest

SQL = queries_beside(__file__)


def call_roll(connection: Connection, settings: Settings, now: datetime) -> Iterator[Counter[str]]:
    """Yields the counts of each page of workspaces, once that has committed."""
    fleet = fleet_of(connection)
    shared = Overrides(excused_until=fleet.overrides.excused_until) if fleet else Overrides()
    after = UNKNOWN
    while True:
        with connection.transaction():
            Store(connection, UNKNOWN).lock_until_commit(Lock.ROLL_CALL)
            rows = connection.execute(SQL["page"], {"after": after, "size": rest.AT_ONCE}).fetchall()
            if not rows:
                return
            counts = _call(connection, rows, shared, settings, now)
        after = rows[-1]["id"]
        yield counts


def _call(
    connection: Connection, rows: list[Row], shared: Overrides, settings: Settings, now: datetime
) -> Counter[str]:
    common = f"{settings.default_policy} {get_localzone_name()} {shared}"
    terms = {row["id"]: _terms(row, common) for row in rows}
    # The policy is read only if its time has come, or it may have changed.
    called = [row for row in rows if row["terms"] != terms[row["id"]] or (row["next_at"] and row["next_at"] <= now)]
    ids = [row["id"] for row in called]
    served = {row["id"]: row["at"] for row in connection.execute(SQL["last_served"], {"ids": ids, "now": now})}
    due, noted = {}, []
    for row in called:
        said, policy = Overrides(**row["overrides"] or {}).beside(shared), _policy(row, settings)
        next_at = said.next_dream(policy or Policy(), served[row["id"]])
        if policy is None and next_at and row["next_at"]:  # Its dream then fails loudly, and on time.
            next_at = row["next_at"]
        if next_at and next_at <= now:
            due[row["id"]], next_at = next_at, said.next_dream(policy or Policy(), now)
        noted.append({"scope_id": row["id"], "terms": terms[row["id"]], "next_at": next_at})
    quiet = rest.quiet_dreams(connection, [registration(row) for row in called if row["id"] in due], settings, now)
    connection.execute(SQL["note"], {"rows": as_json(noted)})
    turns.add(connection, {id: due_at for id, due_at in due.items() if id not in quiet})
    return Counter(workspaces=len(rows), quiet=len(quiet), queued=len(due) - len(quiet))


def _terms(row: Row, common: str) -> str:
    """Changes whenever the workspace's times could."""
    own = row["policy"]
    if row["folder"]:
        with suppress(OSError):  # It has no policy file, or its dream will tell what is wrong.
            own = stamp(Path(row["folder"], FILE_NAME).stat())
    return digest(common, repr(own), repr(row["overrides"]))


def _policy(row: Row, settings: Settings) -> Policy | None:
    """None if it cannot be read. Its dream then fails, and tells why."""
    workspace = registration(row)
    with suppress(Exception):
        if workspace.folder is None or workspace.folder.is_dir():
            return workspace.policy(settings)
    return None
