"""The loop between a connected agent and its memory, as far as each part has been seen to work."""

from slowwave.hosts import CONNECTED_KEY, spool
from slowwave.owner.health.status import Connection
from slowwave.store.queries import queries_beside
from slowwave.store.session import Session

SQL = queries_beside(__file__)


def connection(session: Session) -> Connection | None:
    folder, mark = session.workspace.folder, session.store.saved(CONNECTED_KEY)
    if not (folder and mark):
        return None
    stored, waiting = session.store.rows(SQL["seen"])[0], spool.waiting(session)
    return Connection(
        host=mark["host"],
        notes_read=stored["notes"],
        last_recall=max(filter(None, [stored["recall"], *(event.time for event in waiting)]), default=None),
        recalls_waiting=len(waiting),
        context_loaded=spool.last_loaded(folder),
    )
