"""The loop between a connected agent and its memory, as far as each part has been seen to work."""

from slowwave.health.status import Connection
from slowwave.hosts import CONNECTED_MARK, spool
from slowwave.store.ledger import Ledger
from slowwave.store.queries import queries_beside

SQL = queries_beside(__file__)


def connection(ledger: Ledger) -> Connection | None:
    folder, mark = ledger.workspace.folder, ledger.store.mark(CONNECTED_MARK)
    if not (folder and mark):
        return None
    stored, waiting = ledger.store.rows(SQL["seen"])[0], spool.waiting(ledger)
    return Connection(
        host=mark["host"],
        notes_read=stored["notes"],
        last_recall=max(filter(None, [stored["recall"], *(event.time for event in waiting)]), default=None),
        recalls_waiting=len(waiting),
        context_loaded=spool.last_loaded(folder),
    )
