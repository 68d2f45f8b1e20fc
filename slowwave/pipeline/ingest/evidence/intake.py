"""Records each recall and each piece of feedback once, as evidence for the memories that it is about."""

import uuid
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta

from slowwave.errors import InputError
from slowwave.jsonl import Outcomes, Records, batches
from slowwave.model import state as states
from slowwave.pipeline.ingest.evidence import receipts
from slowwave.pipeline.ingest.evidence.credit import share_credit
from slowwave.pipeline.ingest.evidence.events import Event, Feedback, Hit
from slowwave.pipeline.ingest.evidence.hits import HitFinder
from slowwave.policy import Policy
from slowwave.results import InputResult
from slowwave.store import lifecycle
from slowwave.store.connections import Row
from slowwave.store.queries import queries_beside
from slowwave.store.session import Session
from slowwave.store.store import as_json
from slowwave.text import digest, normalise

SQL = queries_beside(__file__)

_BATCH_SIZE = 200
_FEW_HITS = 50
_CLOCK_SKEW = timedelta(seconds=5)


def record(session: Session, policy: Policy, records: Records) -> InputResult:
    outcomes = Outcomes(records, "recorded", "duplicate", "too_old", "recalls", "hits_not_found", "hits_refused")
    for loaded, batch in enumerate(batches(records, Event, _BATCH_SIZE, outcomes) if policy.enabled else ()):
        session.store.refresh_statistics(loaded)
        with session.transaction(frequent=sum(len(event.hits or event.ids) for _, event in batch) <= _FEW_HITS):
            record_batch(session, policy, batch, outcomes)
    return outcomes.result(session.warnings)


def give_feedback(
    session: Session, policy: Policy, id: str, kind: Feedback, event_id: str | None, at: datetime
) -> None:
    event = {"id": event_id or uuid.uuid4().hex, "time": session.in_zone(at), "feedback": kind, "ids": [id]}
    for failure in record(session, policy, [event]).failures:
        raise InputError(f"The feedback was refused: {failure.message.partition(': ')[2]}")


def record_batch(
    session: Session, policy: Policy, batch: Sequence[tuple[int, Event]], outcomes: Outcomes, *, any_age: bool = False
) -> None:
    """Record a batch of events in the caller's transaction. `any_age` is for importers that never send one twice."""
    session.store.lock_identities(shared=True)
    hits = [hit for _, event in batch for hit in event.hits or [Hit(id=id) for id in event.ids]]
    finder = HitFinder(session, hits)
    floor = None if any_age else receipts.floor(session, policy.evidence)
    admitted = list(_admit(session, batch, floor, finder, outcomes))
    fresh = receipts.issue(session.store, {event.key: event for _, event in reversed(admitted)})
    issued_for = receipts.content_hashes(session.store, [e.key for _, e in admitted if e.key not in fresh])
    rows: list[Row] = []
    for line, event in admitted:
        if event.key not in issued_for:
            issued_for[event.key] = event.content_hash
            outcomes.counts["recorded"] += 1
            rows += _evidence(session, line, event, finder, outcomes)
        elif issued_for[event.key] in (None, event.content_hash):
            outcomes.counts["duplicate"] += 1
        else:
            outcomes.fail(line, "key_reused", receipts.KEY_REUSED)
    outcomes.counts["recalls"] += sum(row["kind"] == "recall" for row in rows)
    add_evidence(session, rows)


def _admit(
    session: Session, batch: Sequence[tuple[int, Event]], floor: datetime | None, finder: HitFinder, outcomes: Outcomes
) -> Iterator[tuple[int, Event]]:
    for line, event in batch:
        if event.time > session.now + _CLOCK_SKEW:
            remedy = "Check the producer's clock and time zone, and send it again."
            outcomes.fail(line, "future_time", f"its time, {event.time.isoformat()}, is in the future. {remedy}")
        elif floor and event.time <= floor:
            outcomes.counts["too_old"] += 1
            session.warn(
                "event_too_old",
                f"Events from before {floor:%Y-%m-%d %H:%M %Z} were refused: receipts do not reach back that far, "
                "so they might count twice. To load old history, give --now or raise evidence.receipt_days.",
            )
        elif unknown := [id for id in event.ids if not finder.find(Hit(id=id))]:
            outcomes.fail(line, "not_found", f"no memory has the id {unknown[0]!r}. `slowwave list` shows the ids.")
        else:
            yield line, event


def _evidence(session: Session, line: int, event: Event, finder: HitFinder, outcomes: Outcomes) -> list[Row]:
    common = {"kind": event.kind, "event_id": event.key, "at": event.time, "day": session.local_day(event.time)}
    if event.hits is not None:
        common["query_hash"] = digest(normalise(event.query))
    best: dict[str, Row] = {}
    for hit in event.hits or [Hit(id=id) for id in event.ids]:
        found = finder.find(hit)
        if found is None:
            outcomes.counts["hits_refused"] += 1
        elif not found:
            outcomes.counts["hits_not_found"] += 1
            place = f"{hit.path}:{hit.start_line}" if hit.path else hit.id or "no path"
            session.warn(
                "source_not_found",
                f"{outcomes.origin}, line {line}: source not found. No memory has the text of the hit at {place}.",
            )
        by_id = {stated.stated_id: stated for stated in found or []}
        for id, share in share_credit(event.query, {id: stated.text for id, stated in by_id.items()}).items():
            holder = by_id[id].memory_id
            # Chunks overlap, so one search may return a memory twice.
            if holder not in best or share * hit.score > best[holder]["share"] * best[holder]["score"]:
                best[holder] = {**common, "stated_id": id, "memory_id": holder, "share": share, "score": hit.score}
    return list(best.values())


def add_evidence(session: Session, rows: list[Row]) -> None:
    """Store evidence rows, and update the states of their memories to match."""
    events: dict[str, list[Row]] = defaultdict(list)
    for row in rows:
        events[row["memory_id"]].append(row)

    def transition(state: states.State) -> states.State:
        for event in events[state.memory_id]:
            if event["kind"] == "invalid":
                state = states.invalidate(state, event["at"], session.now)
            elif event["kind"] != "unhelpful":
                state = states.use(state, session.now)
        return state

    if rows:
        session.store.execute(SQL["add"], rows=as_json(rows))
        lifecycle.change(session, events, transition, why="new evidence", touched=True)
