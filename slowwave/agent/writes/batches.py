"""Carries out a stream of write actions in batches. Each action succeeds or fails as a whole."""

from collections.abc import Sequence
from itertools import groupby

import psycopg

from slowwave.agent.writes import quota
from slowwave.agent.writes.actions import Action, Refusal, screen
from slowwave.agent.writes.effects import apply, draft_of, occurrence_of
from slowwave.errors import QuotaError
from slowwave.jsonl import Outcomes, Records, batches
from slowwave.pipeline.ingest.evidence.receipts import KEY_REUSED
from slowwave.pipeline.ingest.notes import Notebook
from slowwave.pipeline.ingest.stage import Ingest
from slowwave.pipeline.memory_file.file import MemoryFile
from slowwave.policy import Policy
from slowwave.results import InputResult
from slowwave.store import lifecycle, memories, occurrences
from slowwave.store.connections import describe, is_transient, lost_workspace
from slowwave.store.queries import queries_beside
from slowwave.store.session import Session
from slowwave.text import body_hash

SQL = queries_beside(__file__)

_BATCH_SIZE = 1000

Numbered = tuple[int, Action]


def write(
    session: Session, policy: Policy, notebook: Notebook, file: MemoryFile, ingest: Ingest, records: Records
) -> InputResult:
    policy.require_enabled()
    outcomes = Outcomes(records, "created", "updated", "merged", "archived", "unchanged", "duplicate")
    for loaded, batch in enumerate(batches(records, Action, _BATCH_SIZE, outcomes)):
        session.store.refresh_statistics(loaded)
        if any(action.sources for _, action in batch):
            ingest.catch_up()
        with session.transaction():
            _Batch(session, policy, notebook, batch, outcomes).write()
    # The first delivery of a repeated action may have crashed after updating the store but before updating the file.
    resent = any(outcomes.counts[outcome] for outcome in ("duplicate", "unchanged", "updated"))
    if session.counts["demoted"] or session.counts["versioned"] or resent:
        file.withdraw()
    return outcomes.result(session.warnings)


class _Batch:
    """Writes a batch of actions in one transaction, inserting consecutive simple creates in bulk."""

    def __init__(
        self, session: Session, policy: Policy, notebook: Notebook, batch: Sequence[Numbered], outcomes: Outcomes
    ) -> None:
        self.session, self.policy, self.notebook, self.outcomes = session, policy, notebook, outcomes
        self.over_quota: Refusal | None = None
        """The quota's first refusal, which holds for the rest of the batch, since each refusal is slow to decide."""
        self.batch = [(line, action) for line, action in batch if self._passes_filters(line, action)]
        store = session.store
        store.lock_identities()
        actions = [action for _, action in self.batch]
        keys = [action.receipt_key for action in actions if action.receipt_key]
        self.receipts = {row["key"]: row for row in store.rows(SQL["receipts"], keys=keys)}
        self.bodies = {line: body_hash(action.line) for line, action in self.batch}
        twins = memories.by_body(store, self.bodies.values())
        named = memories.taken(store, [id for action in actions for id in (action.id, *(action.ids or ())) if id])
        lifecycle.lock(store, named | {known.survivor_id for same in twins.values() for known in same})
        self.seen = {*self.receipts, *twins, *named, *memories.forgotten(store, self.bodies.values())}

    def write(self) -> None:
        for together, run in groupby(self.batch, key=self._is_simple_create):
            numbered = list(run)
            if not (together and self._create_together(numbered)):
                for line, action in numbered:
                    self._apply_alone(line, action)

    def _passes_filters(self, line: int, action: Action) -> bool:
        try:
            screen(action)
        except Refusal as refusal:
            self.outcomes.fail(line, refusal.code, str(refusal))
            return False
        return True

    def _is_simple_create(self, numbered: Numbered) -> bool:
        line, action = numbered
        names = set(filter(None, (action.id, action.receipt_key, self.bodies[line])))
        unseen = self.seen.isdisjoint(names)
        self.seen |= names
        return unseen and action.action == "create" and not action.sources and not action.expected_revision

    def _create_together(self, numbered: list[Numbered]) -> bool:
        """Insert new memories in bulk. Returns False if that is refused, so that they can be tried one by one."""
        drafts = [draft_of(self.session, action) for _, action in numbered]
        pairs = [(action, draft.id) for (_, action), draft in zip(numbered, drafts, strict=True)]
        try:
            with self.session.transaction():
                self._reserve([action for _, action in numbered])
                memories.add(self.session, drafts, "created", {id: action.rationale for action, id in pairs})
                occurrences.add(self.session.store, [occurrence_of(self.session, *pair) for pair in pairs])
                self._issue_receipts(pairs)
        except Refusal:
            return False
        except psycopg.DatabaseError as error:
            if is_transient(error) or lost_workspace(error):
                raise
            return False
        for (line, _), draft in zip(numbered, drafts, strict=True):
            self.outcomes.done(line, "created", draft.id)
        return True

    def _apply_alone(self, line: int, action: Action) -> None:
        if receipt := self.receipts.get(action.receipt_key):
            if receipt["content_hash"] in (None, action.content_hash):
                self.outcomes.done(line, "duplicate", receipt["memory_id"])
            else:
                self.outcomes.fail(line, "key_reused", KEY_REUSED)
            return
        try:
            with self.session.transaction():
                self._reserve([action])
                outcome, id = apply(self.session, self.notebook, action)
                self._issue_receipts([(action, id)])
        except Refusal as refusal:
            self.outcomes.fail(line, refusal.code, str(refusal))
        except psycopg.DatabaseError as error:
            if is_transient(error) or lost_workspace(error):
                raise
            self.outcomes.fail(line, "database", f"PostgreSQL refused it: {describe(error)}. It was rolled back.")
        else:
            self.outcomes.done(line, outcome, id)

    def _reserve(self, actions: list[Action]) -> None:
        """Raise Refusal unless the quota has room for these actions. Archiving needs none."""
        if size := sum(_size(action) for action in actions if action.action != "archive"):
            if self.over_quota:
                raise self.over_quota
            try:
                quota.reserve(self.session, self.policy, size)
            except QuotaError as error:
                refusal = Refusal(error.code, str(error))
                self.over_quota = refusal if len(actions) == 1 else None
                raise refusal from None

    def _issue_receipts(self, done: list[tuple[Action, str]]) -> None:
        rows = [
            {"key": action.receipt_key, "at": self.session.now, "memory_id": id, "content_hash": action.content_hash}
            for action, id in done
            if action.receipt_key
        ]
        self.session.store.insert("receipts", rows)
        self.receipts |= {row["key"]: row for row in rows}


def _size(action: Action) -> int:
    """Return about how many bytes an action adds. New text for a memory keeps the earlier text as another memory."""
    stored = quota.memory_size(action.line, action.metadata) if action.text else quota.metadata_size(action.metadata)
    return stored + quota.row_size(action.rationale)
