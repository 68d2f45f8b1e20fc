"""Turns parsed notes into stored memories, their source lines, their sightings and records of refused text."""

from collections import defaultdict
from dataclasses import asdict, dataclass, replace
from datetime import date

from slowwave.model import state as states
from slowwave.model.protocols import Judge, Judged
from slowwave.model.statement import Reading, Refusal, Refused, Role, Statement
from slowwave.notes.judge.odds import probability
from slowwave.notes.placeholder import is_placeholder
from slowwave.notes.voices import voice_of_note
from slowwave.pipeline.ingest.statements import identify, judge_notes
from slowwave.pipeline.memory_file.file import MemoryFile
from slowwave.store import lifecycle, memories
from slowwave.store.connections import Row
from slowwave.store.memories import ID_LENGTH, Draft, Known
from slowwave.store.queries import queries_beside
from slowwave.store.session import Session
from slowwave.store.store import as_json
from slowwave.text import body_hash, digest, normalise

SQL = queries_beside(__file__)

# A line's score shifts whenever its note grows, so the stored prior changes only when it is off by this factor.
_PRIOR_SLACK = 2


@dataclass(frozen=True, slots=True)
class ReadNote:
    path: str
    day: date | None
    reading: Reading
    empty: bool


def sync_sources(session: Session, file: MemoryFile, judge: Judge, notes: list[ReadNote], gone: list[str]) -> None:
    """Store what these notes now say. Lines that vanished are only flagged, for repair to deal with together."""
    sync = _Sync(session, file, judge, notes, gone)
    for note in notes:
        sync.take(note)
    sync.save()


class _Sync:
    def __init__(
        self, session: Session, file: MemoryFile, judge: Judge, notes: list[ReadNote], gone: list[str]
    ) -> None:
        self.session, store = session, session.store
        self.paths = gone + [note.path for note in notes]
        self.earlier: dict[str, dict[str, Row]] = defaultdict(dict)
        for row in store.rows(SQL["sources_in"], paths=self.paths):
            self.earlier[row["path"]][row["stated_id"]] = row
        self.judged = judge_notes(store, judge, {note.path: note.reading.statements for note in notes})
        store.execute(SQL["mark_lost"], paths=self.paths, missing=gone + [n.path for n in notes if n.empty])
        statements = [each.statement for judged in self.judged.values() for each in judged]
        hashes = {body_hash(text) for statement in statements for text in (statement.body, statement.text)}
        self.known = memories.by_body(store, hashes)
        self.forgotten = memories.forgotten(store, hashes)
        self.loaded = file.loaded_lines() if statements else set()
        self.taken = memories.taken(store, [self._id_for(statement) for statement in statements])
        self.drafts: list[Draft] = []
        self.sources: dict[tuple[str, str, int], Row] = {}
        self.sightings: list[Row] = []
        self.refusals: list[Row] = []
        self.expiries: dict[str, date | None] = {}
        self.priors: dict[str, float] = defaultdict(float)
        self.renamed: dict[str, Statement] = {}

    def take(self, note: ReadNote) -> None:
        earlier = self.earlier[note.path]
        subjects: dict[str, set[str]] = defaultdict(set)
        for judged in self.judged[note.path]:
            subjects[body_hash(judged.statement.body)].add(normalise(judged.statement.subject))
        refusals = list(note.reading.refusals)
        for judged in self.judged[note.path]:
            statement = judged.statement
            body = body_hash(statement.body)
            known = identify(statement, self.known.get(body, []), stood_here=earlier, subjects_here=subjects[body])
            before = earlier.get(known.id) if known else None
            reason = self._refusal(statement, before)
            if reason:
                excerpt = "" if reason is Refused.FORGOTTEN else statement.text
                refusals.append(Refusal(reason, statement.start_line, statement.end_line, excerpt))
            if reason is None:
                known = self._claim(known or self._draft(note, judged), statement)
                self._sight(note, statement, known, before)
                self._source(note, judged, known, "live")
            elif reason is Refused.ECHO and known:
                self._source(note, judged, known, "echo")
        self.refusals += [{"path": note.path, "position": i, **asdict(r)} for i, r in enumerate(refusals)]

    def save(self) -> None:
        store = self.session.store
        holders = {source["memory_id"] for source in self.sources.values()}
        lifecycle.lock(store, holders)
        memories.add(self.session, self.drafts, "staged", {})
        for id, statement in self.renamed.items():
            memories.set_text(store, id, statement.text, statement.subject)
        store.execute(SQL["put_sources"], rows=as_json(list(self.sources.values())))
        store.execute(SQL["drop_outlived"], ids=list(holders))
        store.execute(SQL["clear_refusals"], paths=self.paths)
        store.insert("refusals", self.refusals)
        self.session.counts["refused"] += len(self.refusals)
        sighted = set(store.column(SQL["add_sightings"], rows=as_json(self.sightings), now=self.session.now))

        def transition(state: states.State) -> states.State:
            prior = self.priors[state.memory_id]
            if state.needs_note and not prior / _PRIOR_SLACK < state.prior < prior * _PRIOR_SLACK:
                state = replace(state, prior=prior)
            if state.memory_id in self.expiries:
                state = states.set_expiry(state, self.expiries[state.memory_id], self.session.now)
            return states.sight(state, self.session.now) if state.memory_id in sighted else state

        touched = sighted | self.renamed.keys()
        lifecycle.change(self.session, touched, transition, why="it was written down again", touched=True)
        lifecycle.change(self.session, holders - touched, transition, why="a note holds it")

    def _refusal(self, statement: Statement, before: Row | None) -> Refused | None:
        hashes = {body_hash(statement.body), body_hash(statement.text)}
        if is_placeholder(statement.body):
            return Refused.PLACEHOLDER
        if hashes & self.forgotten:
            return Refused.FORGOTTEN
        is_new_here = before is None or before["state"] == "echo"
        return Refused.ECHO if is_new_here and hashes & self.loaded else None

    def _draft(self, note: ReadNote, judged: Judged) -> Known:
        statement = judged.statement
        id = self._id_for(statement)
        if id in self.taken:  # It belongs to a memory whose text or subject has changed since.
            id = memories.new_id()
        self.taken.add(id)
        day = note.day or self.session.today
        self.drafts.append(
            Draft(
                statement.text,
                statement.body,
                "note",
                day,
                id,
                statement.subject,
                statement.start_line,
                statement.cues,
                durability=probability(judged.grounds),
            )
        )
        return Known(id, body_hash(statement.body), statement.subject, None, None, has_source=False)

    def _id_for(self, statement: Statement) -> str:
        parts = (self.session.workspace.salt, normalise(statement.body), normalise(statement.subject))
        return digest(*parts)[:ID_LENGTH]

    def _claim(self, known: Known, statement: Statement) -> Known:
        """Record that a memory has a line in a note. If it has no other, it takes this line's subject."""
        claimed = replace(known, has_source=True)
        if not known.has_source and known.subject != statement.subject and statement.subject:
            claimed = replace(claimed, subject=statement.subject)
            self.renamed[known.id] = statement
        same_body = {other.id: other for other in self.known.get(known.body_hash, [])}
        self.known[known.body_hash] = list((same_body | {known.id: claimed}).values())
        return claimed

    def _sight(self, note: ReadNote, statement: Statement, known: Known, before: Row | None) -> None:
        if statement.expires != (before and before["expires_on"]):
            self.expiries[known.survivor_id] = statement.expires
        if before is None:
            day = note.day or self.session.today
            self.sightings.append({"stated_id": known.id, "memory_id": known.survivor_id, "day": day})

    def _source(self, note: ReadNote, judged: Judged, known: Known, state: str) -> None:
        statement, prior = judged.statement, probability(judged.grounds) / len(judged.statement.text)
        self.priors[known.survivor_id] = max(self.priors[known.survivor_id], prior)
        self.sources[note.path, known.id, statement.start_line] = {
            "path": note.path,
            "stated_id": known.id,
            "memory_id": known.survivor_id,
            "start_line": statement.start_line,
            "end_line": statement.end_line,
            "body": statement.body,
            "expires_on": statement.expires,
            "state": state,
            "settled": state == "live",
            "odds": sum(judged.grounds.values()),
            "grounds": judged.grounds,
            "headings": [title.text for title in statement.titles if title.role is Role.HEADING],
            "voice": voice_of_note(note.path) or statement.voice,
        }
