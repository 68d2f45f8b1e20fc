"""Keeps the owner's sayings: the typed sentences that may be worth an entry, which a dream can then suggest.

A saying is one memory however often it was said, and cites each turn that has it.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace

from slowwave.model import state as states
from slowwave.model.line import Line, without_marker
from slowwave.model.protocols import Judge
from slowwave.notes.judge.speech import CONVERSATIONS_NEEDED, Worth, without_filler, worth_of
from slowwave.store import entries, lifecycle, memories
from slowwave.store.memories import ID_LENGTH, Draft
from slowwave.store.queries import queries_beside
from slowwave.store.session import Session
from slowwave.store.store import as_json
from slowwave.text import body_hash, digest

SQL = queries_beside(__file__)

_SUBJECT = "Owner"
"""It opens each saying, since "I" and "my" would otherwise mean the agent that reads the memory file."""


def note_sayings(session: Session, judge: Judge, typed: Sequence[Line]) -> None:
    """Store or renew the sayings among these lines. Each line has one sentence of the owner's as its text."""
    store = session.store
    drafts: dict[str, Draft] = {}
    places: list[tuple[str, Line]] = []
    for line in typed:
        body = without_filler(without_marker(line.text))
        if worth := worth_of(body, judge):
            id = digest(session.workspace.salt, "said", body_hash(body))[:ID_LENGTH]
            draft = Draft(f"{_SUBJECT}: {body}", body, "said", line.day, id, _SUBJECT, cues=(worth,))
            drafts.setdefault(id, replace(draft, is_ranked=worth is Worth.LASTING))
            places.append((id, line))
    forgotten = memories.forgotten(store, [body_hash(draft.body) for draft in drafts.values()])
    if not (places := [(id, line) for id, line in places if body_hash(drafts[id].body) not in forgotten]):
        return
    known = memories.taken(store, list(drafts))
    memories.add(session, [drafts[id] for id in dict(places) if id not in known], "sayings", {})
    entries.cite_each(store, places, "repeated")
    sightings = [{"stated_id": id, "event_id": line.path, "day": line.day} for id, line in places]
    sighted = set(store.column(SQL["add_sightings"], rows=as_json(sightings), now=session.now))
    again = sighted - (drafts.keys() - known)
    lifecycle.change(session, again, lambda s: states.sight(s, session.now), why="it was said again", touched=True)
    rank_repeated(session, sighted)


def rank_repeated(session: Session, ids: Collection[str]) -> None:
    """Let those of these doubtful sayings be ranked that enough conversations now have."""
    rows = session.store.rows(SQL["repeated"], ids=list(ids), needed=CONVERSATIONS_NEEDED)
    priors = {row["id"]: 1 / row["length"] for row in rows}
    lifecycle.change(session, priors, lambda state: replace(state, prior=priors[state.memory_id]))


def drop_sayings_of(session: Session, path: str, passages: Sequence[str]) -> list[str]:
    """Stop counting these passages at a path for any saying. Returns the sayings that were said nowhere else."""
    return session.store.column(SQL["drop"], path=path, passages=list(passages))
