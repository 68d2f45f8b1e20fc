"""Report the signs that a connected agent uses its memory: notes read, recalls recorded and context loaded."""

from slowwave.hosts import CONNECTED_KEY, spool
from slowwave.owner.health.status import Connection
from slowwave.store.queries import queries_beside
from slowwave.store.session import Session

SQL = queries_beside(__file__)


def connection(session: Session) -> Connection | None:
    folder, connected = session.workspace.folder, session.store.saved(CONNECTED_KEY)
    if not (folder and connected):
        return None
    stored, waiting = session.store.rows(SQL["seen"])[0], spool.waiting(session)
    return Connection(
        host=connected["host"],
        notes_read=stored["notes"],
        last_recall=max(filter(None, [stored["recall"], *(event.time for event in waiting)]), default=None),
        recalls_waiting=len(waiting),
        context_loaded=spool.last_loaded(folder),
    )
