"""Count a search once, from the plugin's record, if both the plugin and OpenClaw's own store have recorded it."""

from collections import defaultdict
from datetime import datetime, timedelta

from slowwave.hosts import spool
from slowwave.hosts.openclaw.recalls import Recall
from slowwave.store.queries import queries_beside
from slowwave.store.session import Session
from slowwave.text import digest, normalise

SQL = queries_beside(__file__)

_APART = timedelta(seconds=30)


def not_spooled(session: Session, recalls: list[Recall]) -> list[Recall]:
    """Return the recalls that the plugin has not recorded. Its records are either imported or still in the spool."""
    folder = session.workspace.folder
    if not (recalls and folder and (folder / spool.FOLDER).is_dir()):
        return recalls
    times: dict[str, list[datetime]] = defaultdict(list)
    for row in session.store.rows(SQL["searches"], since=min(recall.time for recall in recalls) - timedelta(days=1)):
        times[row["query_hash"]].append(row["at"])
    for event in spool.waiting(session):
        times[digest(normalise(event.query))].append(event.time)
    days = {session.local_day(time) for each in times.values() for time in each}

    def is_spooled(recall: Recall) -> bool:
        if recall.is_inferred:
            return session.local_day(recall.time) in days
        return any(abs(time - recall.time) < _APART for time in times[digest(normalise(recall.query))])

    return [recall for recall in recalls if not is_spooled(recall)]
