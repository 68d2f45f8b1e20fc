"""Applying a plan: the dream's own stages, each held to the changes that the plan lists."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from slowwave.consolidation.stage import CONSOLIDATE, compare
from slowwave.errors import InputError
from slowwave.memory_file.document import Document
from slowwave.memory_file.file import Choice, amend, publish
from slowwave.model.state import Grounding, Reason, State, Status, follow_notes
from slowwave.promotion import shortlist
from slowwave.promotion.stage import PROMOTE
from slowwave.ranking.eligibility import objection
from slowwave.repair.losses import losses_are_suspect
from slowwave.repair.stage import REPAIR_SOURCES
from slowwave.results import RunResult
from slowwave.retention.sweep import DEFAULT_PAGE_SIZE, SWEEP
from slowwave.review.plan import Plan
from slowwave.runs import verbs
from slowwave.runs.changes import Action, Change, changes_made, stamped
from slowwave.runs.rehearsal import perform
from slowwave.runs.run import Run
from slowwave.runs.stage import Options, Page, Stage
from slowwave.session import Session
from slowwave.store import lifecycle, memories
from slowwave.store.queries import queries_beside

SQL = queries_beside(__file__)

_NO_ROOM = "there is no room for it in the budget"


def require_own(session: Session, plan: Plan) -> None:
    if plan.workspace_key != session.workspace.salt:
        raise InputError(
            f"This plan was made for another workspace, '{plan.workspace}', not for '{session.workspace.name}'. "
            "Nothing was changed. Give -w that workspace, or make a plan for this one."
        )


def apply_plan(session: Session, plan: Plan) -> RunResult:
    run = Run(session, "apply")
    with run.recorded():
        Application(plan.changes).carry_out(run)
    return run.result()


def commit_all(run: Run, stage: Stage) -> None:
    """A page that fails ends the run: `retry` would redo it as a dream does, and not as it was asked."""
    for work in run.work(stage):
        run.commit(work)


def _is_done(action: Action, state: State) -> bool:
    return {
        "promote": state.promoted,
        "demote": not state.promoted,
        "merge": state.reason is Reason.RESTATED,
        "supersede": state.reason is Reason.SUPERSEDED,
        "quarantine": state.status is Status.QUARANTINED,
        "archive": state.status is Status.ARCHIVED,
    }[action]


class Application:
    def __init__(self, changes: Sequence[Change]) -> None:
        self._changes = {change.key: change for change in changes}
        self._obstacles: dict[tuple[str, str], str] = {}

    def carry_out(self, run: Run) -> None:
        held_to_plan = {
            REPAIR_SOURCES: replace(REPAIR_SOURCES, apply=self._repair, pages=self._repair_pages),
            CONSOLIDATE: replace(CONSOLIDATE, apply=self._consolidate),
            PROMOTE: replace(PROMOTE, apply=lambda session, page: publish(session, self._choose)),
            SWEEP: Stage(SWEEP.name, self._sweep, lambda session, options: self._pages_of("archive")),
        }
        for stage in verbs.STAGES["dream"]:
            if stage in held_to_plan:
                commit_all(run, held_to_plan[stage])
            elif stage not in verbs.REPORTING:
                perform(run, run.work(stage))
        self._tell_of_skipped(run.session)
        for stage in verbs.REPORTING:
            perform(run, run.work(stage))

    def lacked_room(self, change: Change) -> bool:
        return self._obstacles.get(change.key) == _NO_ROOM

    def _still_valid(self, session: Session, action: Action, ids: Sequence[str] | None = None) -> dict[str, Change]:
        """The planned changes of this kind, among these memories, whose memories are as the plan saw them."""
        keys = self._changes if ids is None else [(action, id) for id in ids]
        planned = [self._changes[key] for key in keys if key[0] == action and key in self._changes]
        now = stamped(session.store, planned)
        return {change.id: change for change, current in zip(planned, now, strict=True) if change == current}

    def _repair_pages(self, session: Session, options: Options) -> Iterator[Page]:
        """Of a loss so large that repair holds back, only the quarantines that were agreed to."""
        if not losses_are_suspect(session):
            yield from REPAIR_SOURCES.pages(session, options)
        else:
            yield from self._pages_of("quarantine")

    def _repair(self, session: Session, page: Page) -> None:
        """A loss that would quarantine a memory against the plan is left for the next dream."""
        store = session.store
        store.lock_identities()
        states, planned = lifecycle.read(store, page.ids), self._still_valid(session, "quarantine", page.ids)
        unplanned = {
            row["id"]
            for row in store.rows(SQL["groundings"], ids=list(states.keys() - planned.keys()))
            if (state := states[row["id"]]).status is Status.ACTIVE
            and follow_notes(replace(state, grounding=Grounding(row["grounding"])), session.now).status != state.status
        }
        REPAIR_SOURCES.apply(session, Page([id for id in page.ids if id not in unplanned]))

    def _consolidate(self, session: Session, page: Page) -> None:
        def allows(retired: str, successor: str) -> bool:
            actions: tuple[Action, ...] = ("merge", "supersede")
            planned = (self._still_valid(session, action, [retired]) for action in actions)
            return any(found[retired].other_id == successor for found in planned if found)

        compare(session, page, allows)

    def _choose(self, session: Session, document: Document, foreign: list[str]) -> Choice:
        promotions, demotions = (self._still_valid(session, action) for action in ("promote", "demote"))
        entering = {
            standing.candidate.id: promotions[standing.candidate.id].reason
            for standing in shortlist.standings(session, list(promotions))
            if not objection(standing, session.policy.promotion, session.today)
        }
        choice = amend(session, document, foreign, entering, {id: c.reason for id, c in demotions.items()})
        self._obstacles = {("promote", id): _NO_ROOM for id in entering if id not in choice.ids}
        return choice

    def _pages_of(self, wanted: Action) -> Iterator[Page]:
        ids = sorted(id for action, id in self._changes if action == wanted)
        yield from (Page(ids[start : start + DEFAULT_PAGE_SIZE]) for start in range(0, len(ids), DEFAULT_PAGE_SIZE))

    def _sweep(self, session: Session, page: Page) -> None:
        lifecycle.lock(session.store, page.ids)
        SWEEP.apply(session, Page(list(self._still_valid(session, "archive", page.ids))))

    def _tell_of_skipped(self, session: Session) -> None:
        """By id alone, as the memory may have been forgotten."""
        done = {change.key for change in changes_made(session)}
        skipped = [change for key, change in self._changes.items() if key not in done]
        existing = memories.taken(session.store, [change.id for change in skipped])
        states = lifecycle.read(session.store, list(existing))
        session.counts["applied"], session.counts["skipped"] = len(self._changes) - len(skipped), len(skipped)
        for change in skipped:
            cause = "it has changed since" if change.id in existing else "it was forgotten, or its line is gone"
            if change.id in states and _is_done(change.action, states[change.id]):
                cause = "that has been done already"
            session.warn(
                "change_skipped", f"Did not {change.action} {change.id}: {self._obstacles.get(change.key, cause)}."
            )
