"""Embeds memories, each with the model that suits its language and its workspace.

English text gets the small English model, and other text the multilingual one. Once a fifth of a workspace has
multilingual vectors, all of it gets them, so that a query in any language finds everything. That step only raises the
share, so a workspace never swings between the models.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from pydantic_core import to_json

from slowwave.errors import ModelUnavailableError
from slowwave.notes.embedding import Embedder
from slowwave.notes.language.foreign import is_foreign
from slowwave.policy import Policy
from slowwave.settings import DEFAULT_MODEL, MULTILINGUAL_MODEL
from slowwave.store import search_index
from slowwave.store.connections import Row
from slowwave.store.queries import queries_beside
from slowwave.store.runs.stage import Options, Page, Stage, keyset_pages, one_page_if, within
from slowwave.store.session import Session
from slowwave.store.store import Store, as_json
from slowwave.text import is_latin

SQL = queries_beside(__file__)

_PAGE_SIZE = 256
# A workspace is multilingual when one memory in five is foreign, and at least five are. So is one with too many
# foreign memories to compare without an index, which only the main model gets.
_ONE_IN, _FEWEST_FOREIGN, _ENOUGH_FOREIGN = 5, 5, 2000
_SORTED_BY_LANGUAGE = "sorted_by_language"


def models_in_use(store: Store) -> list[str]:
    """Return the models that made the workspace's vectors, with an empty name if any memory has no vector."""
    return store.column(SQL["models_in_use"])


def wanted_models(store: Store, embedder: Embedder, more_foreign: int = 0) -> Sequence[str]:
    """Return the models that the workspace's vectors should come from, with the main one first."""
    if embedder.by_language:
        foreign = store.value(SQL["count_of_model"], model=MULTILINGUAL_MODEL, most=_ENOUGH_FOREIGN) + more_foreign
        if foreign >= _ENOUGH_FOREIGN or (
            foreign >= _FEWEST_FOREIGN and not store.value(SQL["has_more_than"], count=foreign * _ONE_IN)
        ):
            return [MULTILINGUAL_MODEL]
    return embedder.models


def pending_pages(store: Store, models: Sequence[str], size: int) -> Iterator[Page]:
    """Yield the memories that have no vector from any of these models."""
    for model in models_in_use(store):
        if model not in models:
            yield from keyset_pages(store, SQL["pending"], size, model=model)


def count_pending(store: Store, models: Sequence[str]) -> int:
    others = [model for model in models_in_use(store) if model not in models]
    return sum(store.value(SQL["count_of_model"], model=model, most=None) for model in others)


def count_pending_for_ranking(store: Store, models: Sequence[str]) -> int:
    """Count the memories that have no vector from any of these models, though ranking would read it."""
    others = [model for model in models_in_use(store) if model not in models]
    return int(store.value(SQL["count_for_ranking"], models=others))


def embed_page(session: Session, embedder: Embedder, page: Page) -> None:
    """Embed these memories. Those whose model cannot be loaded stay as they are, with a warning."""
    store, rows = session.store, list[Row]()
    for model, memories in _by_model(store, embedder, store.rows(SQL["texts"], ids=page.ids)).items():
        try:
            rows += _embedded(embedder, model, memories)
        except ModelUnavailableError as error:
            warn_of_model(session, error)
    if rows:
        store.lock_identities(shared=True)
        session.counts["embedded"] += store.execute(SQL["store"], rows=as_json(rows), ids=page.ids).rowcount


def warn_of_model(session: Session, error: ModelUnavailableError) -> None:
    session.warn("model_unavailable", f"{error} Until then, the memories that need it are matched by text only.")


def _by_model(store: Store, embedder: Embedder, memories: list[Row]) -> Mapping[str, list[Row]]:
    foreign = {row["id"] for row in memories if embedder.by_language and is_foreign(row["full_text"])}
    newly_foreign = sum(row["id"] in foreign and row["embedding_model"] != MULTILINGUAL_MODEL for row in memories)
    main = wanted_models(store, embedder, newly_foreign)[0]
    groups: dict[str, list[Row]] = {}
    for row in memories:
        groups.setdefault(MULTILINGUAL_MODEL if row["id"] in foreign else main, []).append(row)
    return groups


def _embedded(embedder: Embedder, model: str, memories: list[Row]) -> list[Row]:
    """Return the rows to store. Ranking is fitted to the English model, so it gets that model's vector as well."""

    def vectors(model: str, rows: list[Row]) -> dict[str, str]:
        found = embedder.embed([row["full_text"] for row in rows], model).tolist() if rows else []
        return {row["id"]: to_json(vector).decode() for row, vector in zip(rows, found, strict=True)}

    own, needs_both = vectors(model, memories), embedder.by_language and model != DEFAULT_MODEL
    english = vectors(DEFAULT_MODEL, [row for row in memories if needs_both and is_latin(row["text"])])
    return [
        {**row, "embedding_model": model, "embedding": own[row["id"]], "english_embedding": english.get(row["id"])}
        for row in memories
    ]


def _foreign_with_english_vectors(store: Store, size: int) -> Iterator[Page]:
    """Yield the foreign memories that were embedded without regard to language. Once none is left, stop looking."""
    if store.saved(_SORTED_BY_LANGUAGE):
        return
    is_sorted = True
    for page in keyset_pages(store, SQL["pending"], size, model=DEFAULT_MODEL):
        if ids := [row["id"] for row in store.rows(SQL["texts"], ids=page.ids) if is_foreign(row["full_text"])]:
            is_sorted = False
            yield Page(ids)
    store.save(_SORTED_BY_LANGUAGE, is_sorted or None)


def _all_pages(store: Store, embedder: Embedder, size: int) -> Iterator[Page]:
    if embedder.by_language:
        yield from _foreign_with_english_vectors(store, size)
    else:
        store.save(_SORTED_BY_LANGUAGE, None)
    yield from pending_pages(store, embedder.models, size)
    if DEFAULT_MODEL not in wanted_models(store, embedder) and embedder.by_language:
        yield from keyset_pages(store, SQL["pending"], size, model=DEFAULT_MODEL)


def _pages(session: Session, max_seconds: float, embedder: Embedder, options: Options) -> Iterator[Page]:
    def warn_of_backlog() -> None:
        session.warn(
            "embedding_backlog",
            f"{_backlog(session.store, embedder):,} memories wait for their embeddings, as "
            "embedding.max_seconds has passed. The next run goes on with them.",
        )

    if not session.store.dry:
        embedder.allow_download()
    pages = _all_pages(session.store, embedder, options.page_size or _PAGE_SIZE)
    if not options.embed_turns:
        pages = (Page(ids) for page in pages if (ids := session.store.column(SQL["for_ranking"], ids=page.ids)))
    for page in within(max_seconds, pages, warn_of_backlog):
        try:
            embedder.load(embedder.models[0])
        except ModelUnavailableError as error:
            warn_of_model(session, error)
            return
        yield page


def _backlog(store: Store, embedder: Embedder) -> int:
    return count_pending(store, wanted_models(store, embedder))


def embedding_stage(session: Session, policy: Policy, embedder: Embedder, options: Options) -> Stage:
    pages = partial(_pages, session, policy.embedding.max_seconds, embedder, options)
    size = partial(_backlog, session.store, embedder)
    return Stage("embed", partial(embed_page, session, embedder), pages, size=size)


def build_index(store: Store, embedder: Embedder) -> None:
    search_index.build(store, wanted_models(store, embedder)[0])


def index_stage(store: Store, embedder: Embedder) -> Stage:
    """Return the stage that builds the search index. It follows embedding, since a bulk build is far quicker."""
    pages = one_page_if(lambda: search_index.is_wanted(store, wanted_models(store, embedder)[0]))
    return Stage("index", lambda page: build_index(store, embedder), pages)
