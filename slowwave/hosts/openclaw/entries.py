"""Turn each entry that OpenClaw promoted into memories, and archive those that are junk."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from slowwave.hosts.openclaw.sections import Promoted
from slowwave.hosts.openclaw.snippets import LiveNotes, is_contaminated
from slowwave.model import state as states
from slowwave.model.protocols import Judge
from slowwave.model.state import Reason, State
from slowwave.model.statement import Refused, Statement
from slowwave.notes.days import note_day
from slowwave.notes.embedding import Embedder
from slowwave.notes.judge.fitted import judge_text
from slowwave.notes.judge.odds import SUGGESTED_FROM, durability, probability
from slowwave.notes.language.punctuation import is_sentence
from slowwave.notes.placeholder import is_placeholder
from slowwave.notes.reader import read_note
from slowwave.notes.secrets import holds_secret
from slowwave.pipeline.ingest.embeddings import embed_page
from slowwave.pipeline.ingest.evidence.events import Hit
from slowwave.pipeline.ingest.evidence.hits import HitFinder
from slowwave.pipeline.ingest.notes import Notebook
from slowwave.pipeline.rank import shortlist
from slowwave.pipeline.rank.eligibility import objection
from slowwave.results import Outcome
from slowwave.store import catalogue, lifecycle, memories
from slowwave.store.memories import Draft
from slowwave.store.runs.stage import Page
from slowwave.store.session import Session
from slowwave.text import body_hash, one_line, words

WHY = "adopted from OpenClaw's promoted sections"

_SHORTEST_CUT = 280
_SQUASHED_BREAK = re.compile(r" (?=#{1,6} |[-*+] )")
_HEADING_KEY = re.compile(r"(?m)^#+ ")


def store_entries(
    session: Session, notebook: Notebook, judge: Judge, embedder: Embedder | None, entries: Sequence[Promoted]
) -> tuple[list[Outcome], list[str]]:
    """Store the entries as memories, in the caller's transaction. A second call changes nothing.

    Return the outcome of each entry, and the ids of the memories that may be promoted, best first.
    """
    session.store.lock_identities()
    matcher = _Matcher(session, notebook, judge, entries)
    found = [matcher.memories_of(entry) for entry in entries]
    ids = sorted({id for each in found if isinstance(each, list) for id in each})
    unsourced = [memory.id for memory in catalogue.describe(session.store, ids) if not memory.sources]
    lifecycle.lock(session.store, ids)
    lifecycle.change(session, unsourced, lambda state: replace(state, needs_note=False), why=WHY)
    lifecycle.change(session, ids, lambda state: _revive(state, session.now), why=WHY)
    if embedder:
        embed_page(session, embedder, Page(ids))
    junk = matcher.unfit | _judged_junk(session, judge, ids)
    lifecycle.change(session, junk, lambda state: states.archive(state, Reason.JUNK, session.now), why=WHY)
    reasons = {id: state.reason for id, state in lifecycle.read(session.store, ids).items()}

    def outcome(ids: list[str]) -> Outcome:
        own = {reasons[id] for id in ids if id in reasons}
        return "adopted" if None in own else "junk" if own <= {Reason.JUNK} else "retired"

    records = shortlist.records(session, judge, ids)
    eligible = [s.candidate for s in records if objection(s, notebook.policy.promotion, session.today) is None]
    best_first = [candidate.id for candidate in sorted(eligible, key=durability, reverse=True)]
    return [outcome(each) if isinstance(each, list) else each for each in found], best_first


def _revive(state: State, now: datetime) -> State:
    """Reactivate a memory that was retired as stale, since the agent has had it in its prompt all along."""
    return replace(states.sight(state, now), period_start=now) if state.reason is Reason.STALE else state


def _judged_junk(session: Session, judge: Judge, ids: list[str]) -> set[str]:
    """Return the memories that rate too low to suggest, and that nobody wrote, pinned, restored or found helpful."""
    restored = {id for id, state in lifecycle.read(session.store, ids).items() if state.restored_at}
    candidates = [record.candidate for record in shortlist.records(session, judge, ids)]
    return {c.id for c in candidates if not c.vouched and durability(c) < SUGGESTED_FROM} - restored


class _Matcher:
    def __init__(self, session: Session, notebook: Notebook, judge: Judge, entries: Sequence[Promoted]) -> None:
        self._session, self._judge = session, judge
        self._finder = HitFinder(session, [_hit(entry) for entry in entries])
        self._notes = LiveNotes(notebook)
        self.unfit: set[str] = set()
        """The ids of new memories whose text would be refused if it stood in a note."""

    def memories_of(self, entry: Promoted) -> list[str] | Outcome:
        """Return the ids of the entry's memories, adding any that are new, or else why the entry is not stored."""
        reading = read_note(_as_note(entry.text))
        if holds_secret(entry.text) or any(refusal.reason is Refused.SECRET for refusal in reading.refusals):
            return "secret"
        is_fit = not is_contaminated(entry.text)
        if is_fit and (held := self._held_by_note(entry)):
            return held
        statements = reading.statements if is_fit else ()
        text = one_line(entry.text)
        if not statements and is_placeholder(text):
            return "junk"
        wanted = statements or [Statement(text, text, "", entry.line, entry.line)]
        ids = [id for statement in wanted if (id := self._memory(entry, statement, is_fit=bool(statements)))]
        return ids or "forgotten"

    def _held_by_note(self, entry: Promoted) -> list[str]:
        """Return the entry's memories from its note, or none if that would lose words that only the entry has."""
        found = self._finder.find(_hit(entry)) or []
        known = {word for text in [self._notes[entry.path].text, *(s.text for s in found)] for word in words(text)}
        said = words(entry.text)[: -1 if len(entry.text) >= _SHORTEST_CUT else None]
        return [stated.memory_id for stated in found] if known.issuperset(said) else []

    def _memory(self, entry: Promoted, statement: Statement, *, is_fit: bool) -> str | None:
        body = body_hash(statement.body)
        # OpenClaw puts the note's heading before the text, and a tombstone has the text alone.
        if memories.forgotten(self._session.store, [body, body_hash(statement.body.partition(": ")[2])]):
            return None
        if same := memories.by_body(self._session.store, [body]):
            return same[body][0].survivor_id
        day = note_day(entry.path, self._session.today).day or self._session.today
        draft = Draft(
            statement.text,
            statement.body,
            "note",
            day,
            subject=statement.subject,
            line=entry.line,
            cues=statement.cues,
            durability=probability(judge_text(self._judge, statement.text, statement.cues)),
            expires=statement.expires,
        )
        memories.add(self._session, [draft], "created", {draft.id: WHY})
        if not is_fit:
            self.unfit.add(draft.id)
        return draft.id


def _hit(entry: Promoted) -> Hit:
    return Hit(path=entry.path, text=f"- {entry.text}")


def _as_note(text: str) -> str:
    """Restore an entry's Markdown. It is one bullet, or a squashed chunk in which headings run on into the prose."""
    if not text.startswith("#"):
        return f"- {text}"
    lines = _SQUASHED_BREAK.sub("\n", text).split("\n")
    return "\n\n".join(_HEADING_KEY.sub("", line) if is_sentence(line) else line for line in lines)
