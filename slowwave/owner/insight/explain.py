"""Explains why a memory is or is not promoted, by running the same code as a dream."""

from datetime import timedelta
from typing import Any

from slowwave.dream import Dream
from slowwave.errors import InputError, NotFoundError
from slowwave.links import prepare_ranking
from slowwave.model import decay
from slowwave.model.state import due
from slowwave.notes.judge.fitted import telling_words
from slowwave.notes.judge.odds import durability
from slowwave.owner.insight.excerpts import why_retired
from slowwave.owner.insight.explanation import EditorsEntry, Event, Explanation, Fading, Matches, Place
from slowwave.owner.insight.lookup import Found, look_up
from slowwave.owner.insight.ranks import BEYOND_SHORTLIST, ranking_of, score_the_rest
from slowwave.pipeline.ingest.embeddings import count_pending_for_ranking
from slowwave.pipeline.ingest.stage import stored_stamps
from slowwave.pipeline.ingest.statements import judged_by_another
from slowwave.pipeline.memory_file.edits import absorb_edits
from slowwave.pipeline.memory_file.published import written_entries
from slowwave.pipeline.rank import shortlist
from slowwave.pipeline.rank.eligibility import checks
from slowwave.pipeline.rank.merits import why_in_file
from slowwave.results import Memory, Verdict
from slowwave.store import catalogue, entries, lifecycle, memories
from slowwave.store.queries import queries_beside
from slowwave.store.session import Session
from slowwave.store.store import Store
from slowwave.text import one_line

SQL = queries_beside(__file__)

# Beyond any of these, a dry run takes too long to wait for, and is made only for what the store does not have yet.
MOST_TO_COPY = 20_000
MOST_NOTES_TO_READ = 50
MOST_TO_EMBED = 500

_MATCHES_LISTED = 20


def explain(stored: Dream, query: str) -> Explanation | Matches:
    """Explain a memory. If the files changed since the last dream, a dry run first takes the changes in."""
    if not one_line(query):
        raise InputError("There is nothing to explain. Give a memory's id, some of its text, or NOTE:LINE.")
    folder = stored.session.workspace.folder
    if not stored.is_enabled() or (folder and not folder.is_dir()):
        return _answer(stored, stored, look_up(stored, query))
    unread, unembedded = _count_unread(stored), count_pending_for_ranking(stored.store, stored.embedder.models)
    if not (unread or unembedded or _is_otherwise_behind(stored)):
        return _answer(stored, stored, look_up(stored, query))
    size = stored.store.value(SQL["count_up_to"], limit=MOST_TO_COPY + 1)
    if size > MOST_TO_COPY or unread > MOST_NOTES_TO_READ or unembedded > MOST_TO_EMBED:
        found = look_up(stored, query)
        if found != Found():
            stored.session.warn(
                "store_behind",
                "This answer leaves out what changed since the last dream. `slowwave rank` takes that in.",
            )
            return _answer(stored, stored, found)
    with stored.dry_copy() as ahead:
        for page in prepare_ranking(ahead).failed_pages:
            stored.session.warn("page_failed", f"The next dream would fail in its {page.stage} stage: {page.error}")
        absorb_edits(ahead.session, ahead.file.read())
        return _answer(stored, ahead, look_up(ahead, query))


def _count_unread(dream: Dream) -> int:
    """Count the notes that the next dream will read or find missing. A new judge has all of them read again."""
    stored, current = stored_stamps(dream.store), dream.notebook.scan().stamps
    if judged_by_another(dream.store, dream.judge):
        return len(stored | current)
    return len(dict(stored.items() ^ current.items()))


def _is_otherwise_behind(dream: Dream) -> bool:
    store = dream.store
    if store.value(SQL["is_behind"]):
        return True
    document = dream.file.read()
    return document.has_block and set(dream.file.block(document).texts) != set(written_entries(store).values())


def _answer(stored: Dream, ahead: Dream, found: Found) -> Explanation | Matches:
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
        warnings=list(dict.fromkeys(stored.session.warnings + ahead.session.warnings)),
    )


def _explain_memory(stored: Dream, ahead: Dream, id: str) -> Explanation:
    is_stored = bool(memories.taken(stored.store, [id]))
    holder = stored if is_stored else ahead
    (memory,), (coming,) = (catalogue.describe(each.store, [id]) for each in (holder, ahead))
    judgement = _judge(ahead, id)
    rivals = judgement["verdict"].beaten_by if judgement["verdict"] else []
    return Explanation(
        **dict(memory.model_copy(update={"successor_id": coming.successor_id})),
        **holder.store.rows(SQL["provenance"], id=id)[0],
        **judgement,
        stored=is_stored,
        why=_why(holder, memory, judgement["verdict"], ahead),
        entry=_editors_entry(holder.session, id),
        places=[Place(**row) for row in ahead.store.rows(SQL["places"], id=id)],
        evidence=lifecycle.tally_of(ahead.store.rows(SQL["tally"], id=id)[0]),
        last_verdict=stored.store.value(SQL["last_verdict"], id=id),
        fading=_fading(holder.session, id),
        history=_history(stored.store, id),
        upcoming=[]
        if ahead is stored
        else [event.model_copy(update={"run_id": None}) for event in _history(ahead.store, id)],
        others=memories.full_texts(
            ahead.store, [*rivals, *judgement.get("taught_by", ()), *filter(None, [coming.successor_id])]
        ),
        target=stored.file.limits.target if stored.file.target else None,
        in_review=stored.policy.review,
        timezone=stored.policy.timezone,
        warnings=list(dict.fromkeys(stored.session.warnings + ahead.session.warnings)),
    )


def _why(holder: Dream, memory: Memory, verdict: Verdict | None, ahead: Dream) -> str:
    if memory.reason:
        return why_retired(holder.store, [memory.id]).get(memory.id, "")
    return verdict.why if verdict else why_in_file(ahead.store, [memory.id])[memory.id]


def _editors_entry(session: Session, id: str) -> EditorsEntry | None:
    if not (rows := session.store.rows(SQL["entry"], id=id)):
        return None
    active = entries.active(session).get(id)
    return EditorsEntry(**rows[0], recall_days=active.recall_days if active else None)


def _history(store: Store, id: str) -> list[Event]:
    return [Event(**row) for row in store.rows(SQL["history"], id=id)]


def _judge(dream: Dream, id: str) -> dict[str, Any]:
    unranked: dict[str, Any] = {"score": None, "parts": {}, "checks": [], "eligible": False, "chosen": False}
    if not (records := shortlist.records(dream.session, dream.judge, [id])):
        return unranked | {"verdict": None}
    if records[0].is_turn and not (records[0].candidate.pinned or records[0].candidate.approved):
        return unranked | {"verdict": Verdict(rule="turn")}
    ranking = ranking_of(dream, judging=id)
    if id in ranking.records:
        record, its_score, verdict = ranking.records[id], ranking.scores[id], ranking.verdicts.get(id)
    else:
        batch = next((ids for ids in shortlist.by_merit(dream.store) if id in ids), [id])
        (record, its_score), verdict = score_the_rest(dream, ranking, batch)[id], BEYOND_SHORTLIST
    outcome = {
        "score": its_score.total,
        "parts": its_score.parts,
        "eligible": id in ranking.eligible,
        "chosen": id in ranking.chosen,
        "verdict": verdict,
    }
    applied = list(checks(record, dream.file.limits, dream.session.today))
    if record.section:  # The judge has no say in an entry, and a rule matters to it only if it keeps it out.
        return outcome | {"checks": [check for check in applied if not check.passed]}
    return outcome | {
        "probability": round(durability(record.candidate), 3),
        "grounds": record.candidate.grounds,
        "telling_words": telling_words(dream.judge, record.candidate.fact.body),
        "taught_by": record.candidate.teachers,
        "checks": applied,
    }


def _fading(session: Session, id: str) -> Fading | None:
    """Return how far a memory has faded, or None if its lifecycle row is faulty."""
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
