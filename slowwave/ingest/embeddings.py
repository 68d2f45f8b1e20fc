"""Embedding the memories that have no vector from the current model."""

from collections.abc import Iterator

from slowwave import embedding
from slowwave.errors import ModelUnavailableError
from slowwave.runs.stage import Options, Page, Stage, within
from slowwave.session import Session
from slowwave.store import memories
from slowwave.store.queries import queries_beside
from slowwave.store.store import as_json

SQL = queries_beside(__file__)

_PAGE_SIZE = 256


def pending_pages(session: Session, size: int) -> Iterator[Page]:
    current = session.settings.embedding_model
    for model in session.store.column(SQL["other_models"], current=current):
        after = ""
        while ids := session.store.column(SQL["pending"], model=model, after=after, size=size):
            yield Page(ids)
            after = ids[-1]


def count_pending(session: Session) -> int:
    return int(session.store.value(SQL["count_pending"], current=session.settings.embedding_model))


def embed_page(session: Session, page: Page) -> None:
    settings = session.settings
    texts = memories.texts(session.store, page.ids)
    if not texts:
        return
    vectors = embedding.embed(list(texts.values()), settings.embedding_model, settings.model_folder)
    rows = [
        {"id": id, "text": text, "embedding": str(vector.tolist())}
        for (id, text), vector in zip(texts.items(), vectors, strict=True)
    ]
    session.store.lock_identities(shared=True)
    stored = session.store.execute(SQL["store"], rows=as_json(rows), ids=page.ids, model=settings.embedding_model)
    session.counts["embedded"] += stored.rowcount


def _pages(session: Session, options: Options) -> Iterator[Page]:
    def warn_of_backlog() -> None:
        session.warn(
            "embedding_backlog",
            f"{count_pending(session):,} memories wait for their embeddings, as embedding.max_seconds has "
            "passed. The next run goes on with them.",
        )

    if not session.store.scratch:
        embedding.allow_download(session.settings.embedding_model, session.settings.model_folder)
    pages = pending_pages(session, options.page_size or _PAGE_SIZE)
    for page in within(session.policy.embedding.max_seconds, pages, warn_of_backlog):
        try:
            embedding.load(session.settings.embedding_model, session.settings.model_folder)
        except ModelUnavailableError as error:
            session.warn("model_unavailable", f"{error} This run goes on without embeddings.")
            return
        yield page


EMBED = Stage("embed", embed_page, _pages, size=count_pending)
