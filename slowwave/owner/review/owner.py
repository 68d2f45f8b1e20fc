"""The owner's verdicts on any memories. Unlike a pin or a restore alone, each reaches the file at once."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import partial
from typing import Literal, get_args

from slowwave.agent.writes.actions import MAX_TEXT_LENGTH
from slowwave.dream import Dream
from slowwave.errors import InputError
from slowwave.model import state as states
from slowwave.notes.markup import defused
from slowwave.notes.placeholder import is_placeholder
from slowwave.notes.secrets import holds_secret
from slowwave.owner.review import by_hand
from slowwave.pipeline.memory_file.document import Document
from slowwave.pipeline.memory_file.file import Choice
from slowwave.pipeline.memory_file.imports import without_imports
from slowwave.pipeline.memory_file.published import promoted_ids
from slowwave.pipeline.rank import shortlist
from slowwave.pipeline.rank.eligibility import OWNERS_TO_DECIDE, objection, suggestion
from slowwave.pipeline.report.phrases import verdict_in_words
from slowwave.results import VerdictResult
from slowwave.store import catalogue, lessons, lifecycle, memories, verdicts
from slowwave.store.runs import proposals
from slowwave.store.session import Session
from slowwave.store.store import Lock
from slowwave.text import body_hash, one_line

OwnersVerdict = Literal["keep", "drop", "never", "withdraw", "pin", "unpin", "archive", "restore"]

_ENTERING = {"keep": "kept by the owner", "pin": "pinned by hand", "restore": "restored by hand"}
_BEARING_ON_OTHERS = {"never", "withdraw", "restore"}
_SWAYED_BY_LESSONS = {"durability", "lesson", *OWNERS_TO_DECIDE}


def give_verdict(dream: Dream, verdict: OwnersVerdict, prefixes: Collection[str]) -> VerdictResult:
    if verdict not in _DECISIONS:
        raise InputError(f"{verdict!r} is no verdict. Give one of: {', '.join(get_args(OwnersVerdict))}.")
    ids = _decide(dream, prefixes, _DECISIONS[verdict])
    alike = _judge_again(dream) if verdict in _BEARING_ON_OTHERS else set()
    entering = {}
    if why := _ENTERING.get(verdict):
        # Restoring only lets a memory compete again, so that it stays out is no surprise.
        entering = dict.fromkeys(_admissible(dream, ids, warn=verdict != "restore"), why)
    _publish(dream, entering)
    return VerdictResult(
        memories=catalogue.describe(dream.store, ids), alike=sorted(alike), warnings=dream.session.warnings
    )


def reword(dream: Dream, prefix: str, text: str) -> VerdictResult:
    """As if it had been retyped in the block, except that a marker or an `@path` in it stays text."""
    ids = _decide(dream, [prefix], partial(_reword, text=without_imports(defused(one_line(text)))))
    _publish(dream, dict.fromkeys(ids, "reworded by the owner"))
    return VerdictResult(memories=catalogue.describe(dream.store, ids), warnings=dream.session.warnings)


def _decide(dream: Dream, prefixes: Collection[str], decision: Callable[[Session, str], None]) -> list[str]:
    """On all of them or none."""
    session, store = dream.session, dream.store
    dream.policy.require_enabled()
    ids = list(dict.fromkeys(catalogue.resolve_id(store, prefix) for prefix in prefixes))
    with store.holding(Lock.FILE):
        dream.file.catch_up()  # Hand edits came first, and a file that cannot be read stops this here.
        with session.transaction():
            store.lock_identities()
            lifecycle.lock(store, ids)
            for id in ids:
                decision(session, id)
            proposals.discard_about(store, ids)
    return ids


def _keep(session: Session, id: str) -> None:
    state = lifecycle.read(session.store, [id]).get(id)
    if state is None or state.rejected or state.status is not states.Status.ACTIVE:
        by_hand.restore(session, id)
    lessons.teach(session, [id], "approved")


def _never(session: Session, id: str) -> None:
    by_hand.reject(session, id)
    lessons.teach(session, [id], "rejected")


def _withdraw(session: Session, id: str) -> None:
    lessons.withdraw(session, [id])


def _drop(session: Session, id: str) -> None:
    """It takes the place of any earlier lesson, and teaches none."""
    _never(session, id)
    _withdraw(session, id)


def _reword(session: Session, id: str, text: str) -> None:
    why = "reworded by the owner"
    if fault := _fault_in(session, id, text):
        raise InputError(f"Nothing was reworded: {fault}.")
    _keep(session, id)
    memories.reword(session, id, text, "hand", why)
    lifecycle.change(session, [id], lambda state: states.pin(replace(state, needs_note=False)), why=why)
    lessons.teach(session, [id], "reworded")


def _fault_in(session: Session, id: str, text: str) -> str | None:
    body = body_hash(text)
    if len(text) > MAX_TEXT_LENGTH:
        return f"the text has more than {MAX_TEXT_LENGTH:,} characters. Shorten it"
    if not text or is_placeholder(text):
        return "the text says nothing. Write the fact, or drop the memory"
    if holds_secret(text):
        return "the text seems to hold a secret. Say where the secret is kept instead"
    if memories.forgotten(session.store, [body]):
        return "that text was forgotten on purpose. Use other words"
    twins = memories.by_body(session.store, [body]).get(body, [])
    if twin := next((known for known in twins if known.id != id and known.reason is None), None):
        return f"memory {twin.id} says just that. Keep that one, and drop this"
    return None


_DECISIONS: dict[str, Callable[[Session, str], None]] = {
    "keep": _keep,
    "drop": _drop,
    "never": _never,
    "withdraw": _withdraw,
    "pin": by_hand.pin,
    "unpin": by_hand.unpin,
    "archive": by_hand.archive,
    "restore": by_hand.restore,
}


def _judge_again(dream: Dream) -> set[str]:
    """Bring the suggestions in line with the lessons. Gives the ones that those now rule out."""
    session, limits = dream.session, dream.policy.promotion
    with session.transaction():
        rows = {row["memory_id"]: row for row in verdicts.stored(dream.store)}
        offered = {id for id, row in rows.items() if row["suggestion"] is not None}
        doubted = {id for id, row in rows.items() if row["verdict"]["rule"] in _SWAYED_BY_LESSONS}
        ruled_out = set()
        for standing in shortlist.standings(session, dream.judge, sorted(offered | doubted)):
            candidate, verdict = standing.candidate, objection(standing, limits, session.today)
            if verdict is None or verdict.rule not in _SWAYED_BY_LESSONS:
                continue
            chance = suggestion(candidate, verdict)
            rows[candidate.id] = {"memory_id": candidate.id, "verdict": verdict, "suggestion": chance}
            if chance is None and candidate.id in offered:
                ruled_out.add(candidate.id)
        verdicts.replace_all(dream.store, list(rows.values()))
    return ruled_out


def _admissible(dream: Dream, ids: Sequence[str], *, warn: bool) -> list[str]:
    admitted = []
    for standing in shortlist.standings(dream.session, dream.judge, ids):
        id = standing.candidate.id
        if not (verdict := objection(standing, dream.policy.promotion, dream.session.today)):
            admitted.append(id)
        elif warn:
            dream.session.warn("change_skipped", f"Did not promote {id}: {verdict_in_words(verdict)}.")
    return admitted


def _publish(dream: Dream, entering: dict[str, str]) -> None:
    def choose(document: Document, foreign: list[str]) -> Choice:
        return dream.file.amend(document, foreign, entering, {})

    dream.file.publish(choose)
    for id in sorted(entering.keys() - set(promoted_ids(dream.store))):
        dream.session.warn(
            "change_skipped",
            f"There is no room for {id} in the budget, so it competes at the next dream. Drop an entry to make room.",
        )
