"""Why a memory stands where it does. Every verdict comes from the code that a dream runs."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from datetime import timedelta
from pathlib import Path
from typing import Any

from slowwave.errors import InputError, NotFoundError
from slowwave.ingest.notes import scan_notes
from slowwave.ingest.statements import judged_by_another
from slowwave.insight.explanation import Event, Explanation, Fading, Matches, Place
from slowwave.insight.lookup import Found, look_up
from slowwave.judge.fitted import telling_words
from slowwave.judge.weights import load_weights
from slowwave.memory_file.block import Block, read_block
from slowwave.memory_file.document import Document, parse_document
from slowwave.memory_file.edits import absorb_edits
from slowwave.memory_file.file import read_target
from slowwave.memory_file.published import published
from slowwave.model import decay
from slowwave.model.state import due
from slowwave.promotion import shortlist
from slowwave.promotion.ranking import SHORTLIST_SIZE, Ranking, rank
from slowwave.ranking.eligibility import Standing, checks
from slowwave.ranking.judge import durability
from slowwave.ranking.score import Score, score
from slowwave.results import Verdict
from slowwave.session import Session
from slowwave.store import catalogue, lifecycle, memories
from slowwave.store.queries import queries_beside
from slowwave.text import one_line

SQL = queries_beside(__file__)

MOST_TO_REHEARSE = 20_000
"""Copying a workspace with more memories takes too long for one question."""

_MATCHES_LISTED = 20


def explain(
    stored: Session, query: str, open_scratch: Callable[[], AbstractContextManager[Session]]
) -> Explanation | Matches:
    """If the files have moved on since the last dream, the next one is rehearsed up to its ranking."""
    if not one_line(query):
        raise InputError("There is nothing to explain. Give a memory's id, some of its text, or NOTE:LINE.")
    if not (stored.is_enabled() and _is_behind(stored)):
        return _answer(stored, stored, look_up(stored, query))
    if stored.store.value(SQL["count_up_to"], limit=MOST_TO_REHEARSE + 1) > MOST_TO_REHEARSE:
        found = look_up(stored, query)
        if found != Found():
            stored.warn(
                "store_behind",
                "This answer leaves out what changed since the last dream. `slowwave rank` takes that in.",
            )
            return _answer(stored, stored, found)
    with open_scratch() as ahead:
        _rehearse(ahead, stored)
        return _answer(stored, ahead, look_up(ahead, query))


def current_document(session: Session) -> Document:
    return read_target(session) if session.target else parse_document(Path(), None)


def current_block(session: Session, document: Document) -> Block:
    return read_block(document.lines, _written(session))


def _is_behind(session: Session) -> bool:
    store, folder = session.store, session.workspace.folder
    if folder and not folder.is_dir():
        return False
    if judged_by_another(session) or store.value(SQL["is_behind"], model=session.settings.embedding_model):
        return True
    stamps = {row["path"]: row["stamp"] for row in store.rows(SQL["stamps"])}
    if folder and scan_notes(folder, session.policy).stamps != stamps:
        return True
    document = current_document(session)
    return document.has_block and set(current_block(session, document).texts) != _written(session)


def _written(session: Session) -> set[str]:
    written = published(session.store)
    return set(written.entries.values()) if written else set()


def _rehearse(ahead: Session, stored: Session) -> None:
    from slowwave.runs.rehearsal import run_stages
    from slowwave.runs.verbs import RANKING

    for page in run_stages(ahead, "rank", stages=RANKING).failed_pages:
        stored.warn("page_failed", f"The next dream would fail in its {page.stage} stage: {page.error}")
    absorb_edits(ahead, current_document(ahead))


def _answer(stored: Session, ahead: Session, found: Found) -> Explanation | Matches:
    if found == Found():
        raise NotFoundError(
            "No memory and no refused line in this workspace has that id or text. Headings and the hand-written "
            "part of MEMORY.md are neither. Try fewer words, a place such as memory/2026-03-01.md:7, "
            "or `slowwave search`."
        )
    if len(found.ids) == 1 and not found.refused:
        return _explain_memory(stored, ahead, found.ids[0])
    ids, refused = found.ids[:_MATCHES_LISTED], found.refused[:_MATCHES_LISTED]
    known = {memory.id: memory for memory in catalogue.describe(stored.store, ids)}
    return Matches(
        memories=[known.get(memory.id, memory) for memory in catalogue.describe(ahead.store, ids)],
        refused=refused,
        more=len(found.ids) + len(found.refused) - len(ids) - len(refused),
        forgotten=found.forgotten,
        warnings=list(dict.fromkeys(stored.warnings + ahead.warnings)),
    )


def _explain_memory(stored: Session, ahead: Session, id: str) -> Explanation:
    is_stored = bool(memories.taken(stored.store, [id]))
    holder = stored if is_stored else ahead
    (memory,), (coming,) = (catalogue.describe(session.store, [id]) for session in (holder, ahead))
    judgement = _judge(ahead, id)
    rivals = judgement["verdict"].beaten_by if judgement["verdict"] else []
    return Explanation(
        **dict(memory.model_copy(update={"successor_id": coming.successor_id})),
        **holder.store.rows(SQL["provenance"], id=id)[0],
        **judgement,
        stored=is_stored,
        places=[Place(**row) for row in ahead.store.rows(SQL["places"], id=id)],
        evidence=lifecycle.tally_of(ahead.store.rows(SQL["tally"], id=id)[0]),
        last_verdict=stored.store.value(SQL["last_verdict"], id=id),
        fading=_fading(holder, id),
        history=_history(stored, id),
        upcoming=[]
        if ahead is stored
        else [event.model_copy(update={"run_id": None}) for event in _history(ahead, id)],
        others=memories.texts(
            ahead.store, [*rivals, *judgement.get("taught_by", ()), *filter(None, [coming.successor_id])]
        ),
        target=stored.policy.promotion.target if stored.target else None,
        in_review=stored.policy.review,
        timezone=stored.policy.timezone,
        warnings=list(dict.fromkeys(stored.warnings + ahead.warnings)),
    )


def _history(session: Session, id: str) -> list[Event]:
    return [Event(**row) for row in session.store.rows(SQL["history"], id=id)]


def _judge(session: Session, id: str) -> dict[str, Any]:
    if not shortlist.standings(session, [id]):
        return {"score": None, "parts": {}, "checks": [], "eligible": False, "chosen": False, "verdict": None}
    document, limits = current_document(session), session.policy.promotion
    foreign = absorb_edits(session, document) if session.store.scratch else current_block(session, document).foreign
    ranking = rank(session, document, foreign)
    if id in ranking.standings:
        standing, its_score, verdict = ranking.standings[id], ranking.scores[id], ranking.verdicts.get(id)
    else:
        standing, its_score = _beyond_shortlist(session, ranking, id)
        verdict = Verdict(rule="shortlist", threshold=SHORTLIST_SIZE)
    return {
        "score": its_score.total,
        "parts": its_score.parts,
        "probability": round(durability(standing.candidate), 3),
        "grounds": standing.candidate.grounds,
        "telling_words": telling_words(standing.candidate.fact.body, load_weights(session.settings.judge_weights)),
        "taught_by": standing.candidate.teachers,
        "checks": list(checks(standing, limits, session.today)),
        "eligible": id in ranking.eligible,
        "chosen": id in ranking.chosen,
        "verdict": verdict,
    }


def _beyond_shortlist(session: Session, ranking: Ranking, id: str) -> tuple[Standing, Score]:
    """Scored among its batch, as `rank` lists it."""
    batch = next((ids for ids in shortlist.by_merit(session.store) if id in ids), [id])
    rest = shortlist.standings(session, [other for other in batch if other not in ranking.scores])
    scored = zip(rest, score([standing.candidate for standing in rest]), strict=True)
    return next(pair for pair in scored if pair[0].candidate.id == id)


def _fading(session: Session, id: str) -> Fading | None:
    """None for a row that cannot be trusted."""
    if (state := lifecycle.read(session.store, [id]).get(id)) is None:
        return None
    falls_due = due(state)
    return Fading(
        strength=decay.strength(state.period_start, state.tally, state.rule, session.now),
        half_life_days=decay.half_life(state.tally, state.rule) / timedelta(days=1),
        stale_below=decay.STALE_BELOW,
        due_reason=falls_due and falls_due.reason,
        overdue=falls_due is not None and falls_due.at <= session.now,
    )
