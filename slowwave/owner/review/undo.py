"""Undoes a run. Evidence stays, and so does whatever the owner has decided since."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from itertools import groupby
from typing import Any, Self

from slowwave.errors import InputError, NotFoundError
from slowwave.hosts.tidy.stage import Tidy
from slowwave.model import state as states
from slowwave.model.state import Reason, State, Status
from slowwave.pipeline.memory_file import layout
from slowwave.pipeline.memory_file.document import Document
from slowwave.pipeline.memory_file.earlier import earlier_block
from slowwave.pipeline.memory_file.file import WOULD_END_TRUST, Choice, MemoryFile, hand_edits_stage
from slowwave.pipeline.memory_file.published import promoted_ids
from slowwave.policy import Policy
from slowwave.results import RunResult
from slowwave.store import catalogue, edits, entries, left_out, lifecycle
from slowwave.store.connections import Row
from slowwave.store.decisions import keep_rooms, owners_lines, record, unkeep
from slowwave.store.merges import absorb, separate, supersede
from slowwave.store.queries import queries_beside
from slowwave.store.runs import history
from slowwave.store.runs.run import Run
from slowwave.store.runs.stage import Page, Stage, keyset_pages, one_page_if
from slowwave.store.session import Session

SQL = queries_beside(__file__)

_PAGE_SIZE = 1000
_REVERSIBLE = {"dream", "repair", "promote", "sweep", "edit", "retry", "apply", "review", "undo"}
_OTHER_WORK = ("skipped", "edits_reversed", "passages_moved", "passages_restored", "files_linked", "files_unlinked")
_PAIRED = (Reason.RESTATED, Reason.SUPERSEDED)
_OWNERS_WORDS = {"kept", "pinned", "updated", "unrejected"}
_STATUSES = {"restored": Status.ACTIVE, "quarantined": Status.QUARANTINED, "archived": Status.ARCHIVED}

Standing = tuple[Status, Reason | None]


@dataclass(frozen=True, slots=True)
class Trace:
    found: Standing | None
    left: Standing | None
    """The status that the run found, and the one that it left. None if it ended as it began."""
    promoted: bool | None
    """True if the run promoted it, False if it demoted it."""
    was_rejected: bool | None
    """None if the run did not change that."""
    kept: bool | None
    """True if the owner kept it in this run, False if the run took that back."""
    by_hand_since: frozenset[str]

    @classmethod
    def of(cls, decisions: Sequence[Row]) -> Self:
        """Sum up one memory's history, given oldest first: the run's own changes, and the owner's."""
        own = [decision for decision in decisions if decision["own"]]
        before: dict[str, Any] = {}
        for decision in reversed(own):
            before |= decision["before"] or {}
        found = left = None
        if moves := [decision for decision in own if decision["action"] in _STATUSES]:
            status = _STATUSES[moves[-1]["action"]]
            left = status, None if status is Status.ACTIVE else Reason(moves[-1]["reason"].partition(":")[0])
            reason = before.get("reason", left[1])
            found = Status(before.get("status", status)), reason and Reason(reason)
        flags = [decision["action"] == "promoted" for decision in own if decision["action"] in ("promoted", "demoted")]
        keeps = [decision["action"] == "kept" for decision in own if decision["action"] in ("kept", "unkept")]
        is_kept_anyway = any(decision["action"] == "kept" and not decision["own"] for decision in decisions)
        return cls(
            found if found != left else None,
            left if found != left else None,
            flags[0] if flags and flags[0] == flags[-1] else None,
            before.get("rejected"),
            keeps[-1] if keeps and not is_kept_anyway else None,
            frozenset(d["action"] for d in decisions if not d["own"] and d["revision"] > own[-1]["revision"]),
        )


def undo(session: Session, policy: Policy, file: MemoryFile, tidy: Tidy, prefix: str) -> RunResult:
    policy.require_enabled()
    undoing = _Undoing(session, file, *find_run(session, policy, prefix))
    if file.is_guarded() and session.store.value(SQL["changed_the_block"], run=undoing.run_id):
        raise InputError(
            f"Nothing was undone: that would change {file.path}, and {WOULD_END_TRUST}. `slowwave status` gives the "
            "remedy. To undo the run anyway, set promotion.risk_trust = true in slowwave.toml."
        )
    run = Run(session, "undo")
    with run.recorded():
        reverse = Stage("undo", undoing.reverse, undoing.pages)
        edited = Stage("undo edits", undoing.reverse_edits)
        republish = Stage("promote", undoing.republish, one_page_if(file.is_open), writes_files=True)
        passages = Stage("undo moves", lambda page: tidy.undo(undoing.run_id), writes_files=True)
        last = (passages, republish) if undoing.is_redo else (republish, passages)  # each makes room for the other
        run.perform(replace(stage, essential=True) for stage in (hand_edits_stage(file), edited, reverse, *last))
        if not (
            session.store.value(SQL["decided_anything"], run=run.id)
            or any(session.counts[name] for name in _OTHER_WORK)
        ):
            session.warn("nothing_to_undo", f"Run {undoing.run_id} decided nothing, or has been undone already.")
    return run.result()


def find_run(session: Session, policy: Policy, prefix: str) -> tuple[str, str]:
    """Return the run's id and verb, or raise an error if it cannot be undone."""
    days = policy.history.keep_days
    limit = f"A run more than {days:,} days old (history.keep_days) is too old to undo"
    try:
        run_id = history.resolve_run(session, prefix)
    except NotFoundError as error:
        raise NotFoundError(f"{error} {limit}.") from None
    (row,) = session.store.rows(SQL["run"], run=run_id)
    if row["started_at"] < session.now - timedelta(days=days):
        raise InputError(
            f"Run {run_id} is of {session.local_day(row['started_at'])}. {limit}. "
            "`slowwave restore ID` still brings back a single memory."
        )
    if row["verb"] not in _REVERSIBLE:
        raise InputError(f"Run {run_id} is of `slowwave {row['verb']}`, which undo cannot reverse. Name another run.")
    return run_id, row["verb"]


class _Undoing:
    """Every step looks at the memory as it is now, so an undo that was cut short can be run again."""

    def __init__(self, session: Session, file: MemoryFile, run_id: str, verb: str) -> None:
        self.session, self.store, self.file, self.run_id = session, session.store, file, run_id
        self.is_redo, self.was_review = verb == "undo", verb == "review"
        self.rejects = not (self.is_redo or self.was_review)
        """Whether the run's changes count as rejected. Undoing the owner's own run only takes their answer back."""
        self.why = f"run {run_id} was undone"
        self.entering: set[str] = set()
        self.leaving: set[str] = set()
        # Only undoing the review in which a line was kept, or undoing an undo, takes the owner's word back.
        self._owners = owners_lines(self.store) if self.rejects else set()

    def pages(self) -> Iterator[Page]:
        return keyset_pages(self.store, SQL["touched"], _PAGE_SIZE, run=self.run_id)

    def reverse(self, page: Page) -> None:
        """Reverse the changes to these memories, except to the promoted flag, which changes with the file."""
        self.store.lock_identities()
        lifecycle.lock(self.store, page.ids)
        rows = self.store.rows(SQL["decisions"], ids=page.ids, run=self.run_id)
        traces = {id: Trace.of(list(group)) for id, group in groupby(rows, lambda row: row["memory_id"])}
        self._reverse_statuses(traces)
        rejected = {
            id: wanted
            for id, state in lifecycle.read(self.store, page.ids).items()
            if (wanted := self._reverse_place(state, traces[id])) is not None
        }
        lifecycle.change(self.session, rejected, lambda s: replace(s, rejected=rejected[s.memory_id]), why=self.why)
        self._reverse_keeps(traces)
        if self.rejects:
            keep_rooms(self.session, self.entering)
            entries.overrule(self.store, self.entering)

    def reverse_edits(self, page: Page) -> None:
        """Reject the entries that the run stored but found no room for, which would otherwise take the freed room."""
        left_out.undo(self.store, self.run_id)
        waiting = entries.stored_by(self.store, self.run_id)
        lifecycle.change(self.session, waiting, lambda state: states.reject(state, self.session.now), why=self.why)
        if count := edits.reverse(self.session, self.run_id, was_review=self.was_review):
            self.session.counts["edits_reversed"] += count

    def republish(self, page: Page) -> None:
        self.file.publish(self._choose)
        for id in sorted(self.entering - set(promoted_ids(self.store))):
            self._skip(id, "there is no room for it in the budget")

    def _reverse_keeps(self, traces: dict[str, Trace]) -> None:
        """Reverse each keep that the run gave or took, unless the owner has decided on that memory since."""
        free = {
            id: trace.kept for id, trace in traces.items() if not trace.by_hand_since & {*_OWNERS_WORDS, "rejected"}
        }
        unkeep(self.session, [id for id, kept in free.items() if kept], self.why)
        if again := [id for id, kept in free.items() if kept is False]:
            record(self.session, "keep", again)

    def _reverse_statuses(self, traces: dict[str, Trace]) -> None:
        moving = []
        for id, state in lifecycle.read(self.store, traces).items():
            trace, standing = traces[id], (state.status, state.reason)
            if trace.found is None or trace.found == standing:
                continue
            if standing != trace.left or "updated" in trace.by_hand_since:
                self._skip(id, f"it has changed since, and is {state.status} now")
            elif state.reason is Reason.JUNK:
                self._skip(id, "it is a placeholder")
            elif state.status is Status.ACTIVE and not self.is_redo:
                self._skip(id, "its note or its evidence brought it back")
            elif trace.found[1] in _PAIRED:
                self._pair_again(state, trace.found[1])
            else:
                moving.append(id)
                if state.reason is Reason.SUPERSEDED:
                    entries.await_replacement(self.store, id, [heir for heir, each in traces.items() if each.kept])
                if state.reason in _PAIRED:
                    separate(self.session, id)
        lifecycle.change(
            self.session, moving, lambda state: self._as_found(state, traces[state.memory_id]), why=self.why
        )

    def _as_found(self, state: State, trace: Trace) -> State:
        """Return the status that the run found, with a new period so that no dream retires it again at once."""
        assert trace.found is not None
        status, reason = trace.found
        restored = replace(states.restore(state, self.session.now), rejected=state.rejected)
        if status is Status.ACTIVE:
            return restored
        needs_note = state.needs_note or reason in (Reason.DANGLING, Reason.RETRACTED)
        return replace(
            restored, status=status, reason=reason, since=self.session.now, promoted=False, needs_note=needs_note
        )

    def _pair_again(self, state: State, reason: Reason | None) -> None:
        id = state.memory_id
        other_id = self.store.value(SQL["last_successor"], id=id, reason=f"{reason}:")
        other = lifecycle.read(self.store, [other_id]).get(other_id) if other_id else None
        if other is None or other.protected:
            self._skip(id, "the memory that had taken its place is gone")
        elif reason is Reason.RESTATED:
            absorb(self.session, other, state)
        else:
            supersede(self.session, id, other.memory_id)

    def _reverse_place(self, state: State, trace: Trace) -> bool | None:
        """Note whether it enters or leaves the file. Returns whether it is to be rejected, if that changes."""
        id = state.memory_id
        if trace.promoted is None:
            return None if trace.by_hand_since else trace.was_rejected
        if trace.promoted:
            if trace.by_hand_since & _OWNERS_WORDS or id in self._owners:
                self._skip(id, "you have kept, pinned, restored or reworded it")
                return None
            self.leaving.add(id)
            return True if self.rejects else trace.was_rejected
        if state.promoted:
            return None
        if state.status is Status.ACTIVE and not trace.by_hand_since & {"rejected", "updated"}:
            self.entering.add(id)
            return False
        if trace.found is None or state.status is Status.ACTIVE:  # or its status has been reported
            self._skip(id, f"it has changed since, and is {'rejected' if state.rejected else state.status} now")
        return None

    def _choose(self, document: Document, foreign: list[str]) -> Choice:
        entering, leaving = dict.fromkeys(self.entering, self.why), dict.fromkeys(self.leaving, self.why)
        wanted = set(promoted_ids(self.store)) - self.leaving | self.entering
        block = earlier_block(self.store, self.run_id)
        if block is None or not block.is_untouched(document) or block.entries.keys() != wanted:
            return self.file.amend(document, foreign, entering, leaving)
        content = block.put_back(document, foreign) or ""
        if not layout.size_of(content).fits_in(layout.budget(self.file.limits)):
            self.session.warn(
                "over_budget", f"{document.path} is over its budget, as it was. The next dream makes it fit."
            )
        return Choice(wanted, entering | leaving, as_it_was=block)

    def _skip(self, id: str, cause: str) -> None:
        self.session.counts["skipped"] += 1
        self.session.warn("not_undone", f"Left {catalogue.name_of(self.store, id)} as it is: {cause}.")
