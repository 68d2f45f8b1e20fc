"""Embeds the memories that have no vector from the current model."""

from collections.abc import Iterator
from functools import partial

from pydantic_core import to_json

from slowwave.errors import ModelUnavailableError
from slowwave.notes.embedding import Embedder
from slowwave.policy import Policy
from slowwave.store import memories, search_index
from slowwave.store.queries import queries_beside
from slowwave.store.runs.stage import Options, Page, Stage, keyset_pages, one_page_if, within
from slowwave.store.session import Session
from slowwave.store.store import Store, as_json

SQL = queries_beside(__file__)

_PAGE_SIZE = 256


def pending_pages(store: Store, embedder: Embedder, size: int) -> Iterator[Page]:
    for model in store.column(SQL["other_models"], current=embedder.model):
        yield from keyset_pages(store, SQL["pending"], size, model=model)


def count_pending(store: Store, embedder: Embedder) -> int:
    return int(store.value(SQL["count_pending"], current=embedder.model))


def embed_page(session: Session, embedder: Embedder, page: Page) -> None:
    texts = memories.texts(session.store, page.ids)
    if not texts:
        return
    vectors = embedder.embed(list(texts.values()))
    rows = [
        {"id": id, "text": text, "embedding": to_json(vector.tolist()).decode()}
        for (id, text), vector in zip(texts.items(), vectors, strict=True)
    ]
    session.store.lock_identities(shared=True)
    stored = session.store.execute(SQL["store"], rows=as_json(rows), ids=page.ids, model=embedder.model)
    session.counts["embedded"] += stored.rowcount


def _pages(session: Session, max_seconds: float, embedder: Embedder, options: Options) -> Iterator[Page]:
    def warn_of_backlog() -> None:
        session.warn(
            "embedding_backlog",
            f"{count_pending(session.store, embedder):,} memories wait for their embeddings, as "
            "embedding.max_seconds has passed. The next run goes on with them.",
        )

    if not session.store.dry:
        embedder.allow_download()
    pages = pending_pages(session.store, embedder, options.page_size or _PAGE_SIZE)
    for page in within(max_seconds, pages, warn_of_backlog):
        try:
            embedder.load()
        except ModelUnavailableError as error:
            session.warn("model_unavailable", f"{error} This run goes on without embeddings.")
            return
        yield page


def embedding_stage(session: Session, policy: Policy, embedder: Embedder, options: Options) -> Stage:
    pages = partial(_pages, session, policy.embedding.max_seconds, embedder, options)
    size = partial(count_pending, session.store, embedder)
    return Stage("embed", partial(embed_page, session, embedder), pages, size=size)


def index_stage(store: Store, embedder: Embedder) -> Stage:
    """Return the stage that builds the search index. It follows embedding, since a bulk build is far quicker."""
    is_wanted = partial(search_index.is_wanted, store, embedder.model)
    return Stage("index", lambda page: search_index.build(store, embedder.model), one_page_if(is_wanted))
