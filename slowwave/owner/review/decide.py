"""Carry out a decision that the owner gives through any interface: record it, then write the file at once."""

from collections.abc import Collection, Mapping
from typing import Literal, get_args

from slowwave.agent.writes import quota
from slowwave.agent.writes.actions import MAX_TEXT_LENGTH
from slowwave.dream import Dream
from slowwave.errors import InputError
from slowwave.model.state import Status
from slowwave.notes.markup import defused
from slowwave.notes.placeholder import is_placeholder
from slowwave.notes.secrets import holds_secret
from slowwave.pipeline.memory_file.file import WOULD_END_TRUST
from slowwave.pipeline.memory_file.imports import without_imports
from slowwave.pipeline.memory_file.published import promoted_ids
from slowwave.pipeline.promote.hand_written import said_by_hand
from slowwave.pipeline.promote.said import Said, sentences_of
from slowwave.pipeline.rank import shortlist
from slowwave.pipeline.rank.eligibility import OWNERS_TO_DECIDE, objection, suggestion
from slowwave.pipeline.rank.stage import stored_scores
from slowwave.policy import Policy
from slowwave.reasons import as_clause
from slowwave.results import Lesson, Verdict, VerdictResult
from slowwave.store import catalogue, decisions, lessons, memories, verdicts
from slowwave.store.decisions import EFFECTS, Decision
from slowwave.store.session import Session
from slowwave.store.store import Lock, Store
from slowwave.text import body_hash, one_line

BulkDecision = Literal["keep", "drop", "never", "withdraw", "pin", "unpin", "archive", "restore"]
"""The decisions that need no text, so that one call can apply them to many memories."""

NO_ROOM = "there is no room for it in the budget"

_SAID_BY_OWNER = "a line that the owner wants says the same"
_JUDGEMENTS = {"durability", "lesson", "freed_room"}
"""The objections that do not keep a dropped entry from returning to the file."""
_SWAYED_BY_LESSONS = {"durability", "lesson", *OWNERS_TO_DECIDE}


def decide(dream: Dream, decision: Decision | BulkDecision, prefixes: Collection[str], text: str = "") -> VerdictResult:
    """Apply a decision to all of these memories, or to none if it fails for one. `text` is for "reword"."""
    session, store = dream.session, dream.store
    if decision not in (*EFFECTS, "withdraw"):
        raise InputError(f"{decision!r} is no decision. Give one of: {', '.join(get_args(BulkDecision))}.")
    dream.policy.require_enabled()
    ids = list(dict.fromkeys(catalogue.resolve_id(store, prefix) for prefix in prefixes))
    with store.holding(Lock.FILE):
        if dream.file.is_open():
            dream.file.catch_up()  # Hand edits came first. A file that cannot be read stops the decision here.
        unwanted = _unwanted(store)
        returning = decisions.removed_entries(store).intersection(ids)
        with session.transaction():
            wanted = _record(session, dream.policy, decision, ids, text)
        # A restored memory takes room only if it had some, or is the owner's. Any other may well fail to qualify.
        insisted = returning | decisions.owners_lines(store) if decision == "restore" else wanted.keys()
        for id, cause in write_file(dream, wanted, {}, insisted).items():
            if cause == NO_ROOM or id in insisted:
                session.warn("change_skipped", f"Did not promote {catalogue.name_of(store, id)}: {cause}.")
    alike = _update_suggestions(dream) if decision == "withdraw" or _unwanted(store) != unwanted else []
    return VerdictResult(memories=catalogue.describe(store, ids), alike=alike, warnings=session.warnings)


def withdraw_lessons(dream: Dream, prefixes: Collection[str] | None) -> list[Lesson]:
    """Withdraw the lessons of these memories, or all lessons, and return them."""
    taught = {lesson.memory_id: lesson for lesson in lessons.in_force(dream.store)}
    result = decide(dream, "withdraw", taught if prefixes is None else prefixes)
    return [taught[memory.id] for memory in result.memories if memory.id in taught]


def write_file(
    dream: Dream, entering: Mapping[str, str], leaving: Mapping[str, str], insisted: Collection[str] = ()
) -> dict[str, str]:
    """Bring the block in line with the store, and add and remove these entries, each given with its reason.

    Unreviewed entries give up their room if the owner has `insisted` on one of those that enter. Returns why each
    memory that was to enter did not.
    """
    session, file = dream.session, dream.file
    if file.is_guarded():
        file.warn_of_guard()
        return dict.fromkeys(entering, WOULD_END_TRUST)
    if not file.is_open():
        return {}
    records = shortlist.records(session, dream.judge, list(entering))
    objections = {
        each.candidate.id: verdict
        for each in records
        if (verdict := objection(each, file.limits, session.today))
        and not (each.candidate.id in insisted and verdict.rule in _JUDGEMENTS)
    }
    texts = {each.candidate.id: each.candidate.text for each in records if each.candidate.id not in objections}
    newcomers = {each.candidate.id for each in records if not each.candidate.promoted} & texts.keys()
    by_hand = Said(said_by_hand(file.read()) if newcomers else ())
    objections |= {id: Verdict(rule="already_said") for id in newcomers if _says(by_hand, texts[id])}
    admitted = {id: entering[id] for id in texts if id not in objections}
    unreviewed = _unreviewed(dream.store, admitted) if any(id in insisted for id in admitted) else {}
    # Under review, the next dream proposes to remove a double.
    said = Said(texts[id] for id in admitted if id in insisted and not dream.policy.review)
    doubles = {id: _SAID_BY_OWNER for id, text in unreviewed.items() if _says(said, text) or said.repeated_by(text)}
    file.publish(lambda document, rest: file.amend(document, rest, admitted, {**doubles, **leaving}, list(unreviewed)))
    waiting = sorted(admitted.keys() - set(promoted_ids(dream.store)))
    if any(id in insisted for id in admitted):
        _ask_for_room(dream, [id for id in waiting if id in insisted])
    return {id: as_clause(verdict.why) for id, verdict in objections.items()} | dict.fromkeys(waiting, NO_ROOM)


def _says(said: Said, text: str) -> bool:
    return said.share(sentences_of(text))[0] == 1


def _unreviewed(store: Store, but: Collection[str]) -> dict[str, str]:
    """Return the texts of the entries on which the owner has not decided, by id and best first."""
    texts = memories.texts(store, set(promoted_ids(store)) - decisions.owners_lines(store) - set(but))
    scores = {id: score for id, score, _ in stored_scores(store)}
    return dict(sorted(texts.items(), key=lambda item: (-scores.get(item[0], 0), item[1])))


def _ask_for_room(dream: Dream, waiting: list[str]) -> None:
    """List the owner's lines that found no room among the suggestions, as a dream does, and warn of them."""
    verdict = Verdict(rule="budget", observed="more room", threshold="none")
    with dream.session.transaction():
        others = [row for row in verdicts.stored(dream.store) if row["memory_id"] not in waiting]
        verdicts.replace_all(
            dream.store, [*others, *({"memory_id": id, "verdict": verdict, "suggestion": 1.0} for id in waiting)]
        )
    dream.file.ask_for_room(waiting)


def _record(
    session: Session, policy: Policy, decision: Decision | BulkDecision, ids: list[str], text: str
) -> dict[str, str]:
    """Check and store the decision. Returns the memories that should enter the file, each with the reason."""
    if decision == "withdraw":
        lessons.withdraw(session.store, ids)
        return {}
    session.store.lock_identities()
    text = without_imports(defused(one_line(text)))  # A marker or an `@path` in it must stay plain text.
    if decision == "reword" and ids and (fault := _fault_in_wording(session.store, ids[0], text)):
        raise InputError(f"Nothing was reworded: {fault}.")
    if decision == "reword":  # The earlier text stays, as another memory.
        quota.reserve(session, policy, quota.memory_size(text))
    decided = decisions.record(session, decision, ids, text=text)
    for id in ids:
        if id not in decided:
            raise InputError(f"The state of memory {id} is faulty. `slowwave repair`, then `slowwave restore {id}`.")
        if decision == "pin" and (status := decided[id].status) is not Status.ACTIVE:
            session.warn("pinned_but_inactive", f"It is still {status}. `slowwave restore {id}` brings it back.")
    return {id: EFFECTS[decision].why for id in ids if EFFECTS[decision].wanted}


def _fault_in_wording(store: Store, id: str, text: str) -> str | None:
    body = body_hash(text)
    if len(text) > MAX_TEXT_LENGTH:
        return f"the text has more than {MAX_TEXT_LENGTH:,} characters. Shorten it"
    if not text or is_placeholder(text):
        return "the text says nothing. Write the fact, or drop the memory"
    if holds_secret(text):
        return "the text seems to hold a secret. Say where the secret is kept instead"
    if memories.forgotten(store, [body]):
        return "that text was forgotten on purpose. Use other words"
    twins = memories.by_body(store, [body]).get(body, [])
    if twin := next((known for known in twins if known.id != id and known.reason is None), None):
        return f"another memory, {twin.id}, says just that. Keep that one, and drop this"
    return None


def _unwanted(store: Store) -> set[str]:
    """Return the memories whose lessons count against similar lines."""
    return {lesson.memory_id for lesson in lessons.in_force(store) if lesson.kind == "rejected"}


def _update_suggestions(dream: Dream) -> list[str]:
    """Judge the suggestions again after the lessons changed, and return those that are now ruled out."""
    session, limits = dream.session, dream.policy.promotion
    with session.transaction():
        rows = {row["memory_id"]: row for row in verdicts.stored(dream.store)}
        offered = {id for id, row in rows.items() if row["suggestion"] is not None}
        doubted = {id for id, row in rows.items() if row["verdict"]["rule"] in _SWAYED_BY_LESSONS}
        ruled_out = []
        for record in shortlist.records(session, dream.judge, sorted(offered | doubted)):
            candidate, verdict = record.candidate, objection(record, limits, session.today)
            if verdict is None or verdict.rule not in _SWAYED_BY_LESSONS:
                continue
            chance = suggestion(candidate, verdict)
            rows[candidate.id] = {"memory_id": candidate.id, "verdict": verdict, "suggestion": chance}
            if chance is None and candidate.id in offered:
                ruled_out.append(candidate.id)
        verdicts.replace_all(dream.store, list(rows.values()))
    return sorted(ruled_out)
