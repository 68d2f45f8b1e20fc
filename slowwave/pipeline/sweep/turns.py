"""Deletes the turns that have fallen due. Unlike other memories they are not archived, since they are raw talk."""

from functools import partial

from slowwave.store import lifecycle, memories
from slowwave.store.queries import queries_beside
from slowwave.store.runs.stage import Options, Page, Stage, pages_of
from slowwave.store.session import Session

SQL = queries_beside(__file__)

_PAGE_SIZE = 2500


def expiry_stage(session: Session, options: Options) -> Stage:
    """Return the stage that deletes the due passages and sayings. It must come before the sweep archives."""

    def due() -> list[str]:
        return session.store.column(SQL["due"], now=session.now, among=None)

    return Stage("expire turns", partial(_delete, session), lambda: pages_of(due(), options.page_size or _PAGE_SIZE))


def _delete(session: Session, page: Page) -> None:
    store = session.store
    store.lock_identities()
    lifecycle.lock(store, page.ids)
    ids = store.column(SQL["due"], now=session.now, among=page.ids)
    memories.delete(store, [*ids, *store.column(SQL["earlier_sayings"], ids=ids)])
    session.counts["passages_expired"] += len(ids)
