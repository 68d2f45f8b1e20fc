"""Runs one search: reads changed notes, finds the best memories, and records them as recalled."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice

import psycopg

from slowwave.agent.search.days import parsed
from slowwave.agent.search.doubts import find_corrections, newer_first
from slowwave.agent.search.download import ImpatientEmbedder
from slowwave.agent.search.fusion import fuse
from slowwave.agent.search.scope import Scope
from slowwave.agent.search.terms import ByWording
from slowwave.agent.search.vectors import ByMeaning
from slowwave.errors import InputError, ModelUnavailableError, SlowwaveError
from slowwave.model.state import Reason
from slowwave.notes.embedding import Embedder
from slowwave.notes.voices import Voice
from slowwave.pipeline.ingest.embeddings import count_pending, embed_page, models_in_use, pending_pages, warn_of_model
from slowwave.pipeline.ingest.evidence import intake
from slowwave.pipeline.ingest.stage import Ingest
from slowwave.policy import Policy
from slowwave.results import ScoredMemory, SearchResults
from slowwave.store import catalogue
from slowwave.store.connections import describe
from slowwave.store.filters import NO_FILTER, Filter
from slowwave.store.queries import queries_beside
from slowwave.store.runs.stage import Page
from slowwave.store.session import Session
from slowwave.store.store import Lock, Store
from slowwave.text import one_line

SQL = queries_beside(__file__)

MAX_QUERY_LENGTH = 2000
MAX_LIMIT = 1000
EMBEDDED_PER_SEARCH = 256
_WORTH_WAITING_FOR = 32
_PATIENCE = "10s"


def checked(query: str, limit: int, min_score: float | None = None) -> str:
    """Return the query as one clean line. Raises InputError if an argument is out of range."""
    query = one_line(query)
    if not query:
        raise InputError("The query is empty. Give a question or a few words.")
    if len(query) > MAX_QUERY_LENGTH:
        raise InputError(f"The query has {len(query):,} characters. Shorten it to {MAX_QUERY_LENGTH:,} or fewer.")
    if not 1 <= limit <= MAX_LIMIT:
        raise InputError(f"The limit is {limit}. Give one from 1 to {MAX_LIMIT:,}.")
    if min_score is not None and not 0 <= min_score <= 1:
        raise InputError(f"The minimum score is {min_score}. Give one from 0 to 1.")
    return query


def search(
    session: Session,
    policy: Policy,
    embedder: Embedder,
    ingest: Ingest,
    query: str,
    limit: int,
    *,
    archived: bool,
    record: bool,
    only: Filter = NO_FILTER,
    min_score: float | None = None,
) -> SearchResults:
    embedder = ImpatientEmbedder(embedder.setting, embedder.folder)
    with _best_effort(session, "notes_not_read", "Changed notes were not read"):
        ingest.catch_up()
    with session.store.keeping_plans():
        scope = Scope(session.store, session.today, archived=archived, only=only)
        question = parsed(query)
        meanings = list(_by_meaning(session, embedder, scope, question.topic))
        matches = fuse(scope, query, ByWording(scope, question.words, question.days), meanings, limit)
        doubts = find_corrections(session.store, list(matches), limit)
        scores = {id: round(min(score, 1), 4) for id, score in islice(newer_first(matches, doubts).items(), limit)}
        scores = {id: score for id, score in scores.items() if score >= (min_score or 0)}
        revived = []
        if record and scores:
            revived = session.store.column(SQL["aged"], ids=list(scores))
            with _best_effort(session, "recall_not_recorded", "These results were not recorded as recalls"):
                _record(session, policy, query, scores)
        memories = catalogue.describe(session.store, list(scores), only)
    results = (
        ScoredMemory(
            **dict(m),
            score=scores[m.id],
            doubted_by=list(doubts.get(m.id, ())),
            old=m.id in revived or m.reason == Reason.STALE or m.voice == Voice.OUTDATED,
        )
        for m in memories
    )
    return SearchResults(results, session.warnings)


def _by_meaning(session: Session, embedder: Embedder, scope: Scope, query: str) -> Iterator[ByMeaning]:
    """Embed the query with each model that the workspace's vectors come from, after embedding any new memories."""
    in_use = models_in_use(session.store)
    if set(in_use) - set(embedder.models):
        _embed_pending(session, embedder)
        in_use = models_in_use(session.store)
    for model in embedder.models:
        if model in in_use:
            try:
                if embedder.knows_a_word(query, model):
                    yield ByMeaning(scope, model, embedder.embed([query], model)[0], settled=in_use == [model])
            except ModelUnavailableError as error:
                warn_of_model(session, error)


def _embed_pending(session: Session, embedder: Embedder) -> None:
    """Embed a batch of new memories. If another search is already doing so, wait for it only if the batch is small."""
    store = session.store
    if (page := _next_to_embed(store, embedder)) is None:
        return
    with _best_effort(session, "embedding_failed", "New embeddings were not stored"), session.transaction():
        if len(page.ids) <= _WORTH_WAITING_FOR:
            store.lock_until_commit(Lock.EMBEDDING)
        if store.try_lock_until_commit(Lock.EMBEDDING) and (page := _next_to_embed(store, embedder)):
            embed_page(session, embedder, page)
            store.refresh_statistics()  # A workspace that was filled by writes may have had no dream yet.
    is_explained = any(warning.code == "model_unavailable" for warning in session.warnings)
    if not is_explained and (waiting := count_pending(store, embedder.models)):
        session.warn(
            "embedding_backlog",
            f"{waiting:,} memories wait for their embeddings, and were matched by text only. "
            "`slowwave dream` embeds them.",
        )


def _next_to_embed(store: Store, embedder: Embedder) -> Page | None:
    """Return the next memories to embed, newest first, so that a backlog does not hide what was just written."""
    if (page := next(pending_pages(store, embedder.models, EMBEDDED_PER_SEARCH), None)) is None:
        return None
    ids = store.column(SQL["newest_pending"], count=EMBEDDED_PER_SEARCH)
    return Page(ids) if ids else page


def _record(session: Session, policy: Policy, query: str, scores: dict[str, float]) -> None:
    hits = [{"id": id, "score": score} for id, score in scores.items()]
    event = {"id": uuid.uuid4().hex, "time": session.now, "query": query, "hits": hits}
    for failure in intake.record(session, policy, [event]).failures:
        raise InputError(failure.message)


@contextmanager
def _best_effort(session: Session, code: str, consequence: str) -> Iterator[None]:
    """Run optional work with a lock time-out, and turn its failure into a warning so that the search still answers."""
    session.store.execute(SQL["wait_at_most"], time=_PATIENCE)
    try:
        yield
    except (SlowwaveError, psycopg.Error) as error:
        session.warn(code, f"{consequence}: {describe(error).rstrip('.')}. If this goes on, see `slowwave status`.")
    finally:
        if not session.store.connection.closed:
            session.store.execute(SQL["wait_as_usual"])
