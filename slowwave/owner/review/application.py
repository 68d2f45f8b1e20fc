"""Applying a plan: the dream's own stages, each held to the changes that the plan lists."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from slowwave import links
from slowwave.chain import Chain, ChainRun
from slowwave.dream import Dream
from slowwave.editor.answer import Answer
from slowwave.editor.stage import verdicts_stage
from slowwave.errors import InputError
from slowwave.model.state import Grounding, Reason, State, Status, follow_notes
from slowwave.owner.review.plan import Plan
from slowwave.pipeline.consolidate.stage import consolidation_stage
from slowwave.pipeline.memory_file.document import Document
from slowwave.pipeline.memory_file.file import Choice
from slowwave.pipeline.rank import shortlist
from slowwave.pipeline.rank.eligibility import objection
from slowwave.pipeline.repair.losses import losses_are_suspect
from slowwave.pipeline.sweep.sweep import DEFAULT_PAGE_SIZE
from slowwave.results import RunResult
from slowwave.store import lifecycle, memories
from slowwave.store.queries import queries_beside
from slowwave.store.runs.changes import Action, Change, changes_made, stamped
from slowwave.store.runs.run import Run
from slowwave.store.runs.stage import Options, Page, Stage, pages_of
from slowwave.store.session import Session

SQL = queries_beside(__file__)

_NO_ROOM = "there is no room for it in the budget"


def require_own(session: Session, plan: Plan) -> None:
    if plan.workspace_key != session.workspace.salt:
        raise InputError(
            f"This plan was made for another workspace, '{plan.workspace}', not for '{session.workspace.name}'. "
            "Nothing was changed. Give -w that workspace, or make a plan for this one."
        )


def apply_plan(dream: Dream, plan: Plan) -> RunResult:
    run = Run(dream.session, "apply")
    with run.recorded():
        Application(dream, plan.changes, plan.editor.answer() if plan.editor else None).carry_out(run)
    return run.result()


def _is_done(action: Action, state: State) -> bool:
    return {
        "promote": state.promoted,
        "demote": not state.promoted,
        "merge": state.reason is Reason.RESTATED,
        "supersede": state.reason is Reason.SUPERSEDED,
        "quarantine": state.status is Status.QUARANTINED,
        "archive": state.status is Status.ARCHIVED,
    }.get(action, False)


class Application:
    def __init__(self, dream: Dream, changes: Sequence[Change], answer: Answer | None = None) -> None:
        self.dream, self.session, self._answer = dream, dream.session, answer
        self._changes = {change.key: change for change in changes}
        self._obstacles: dict[tuple[str, str], str] = {}

    def carry_out(self, run: Run) -> None:
        self.dream.editor.given = self._answer
        chain = Chain(
            "dream", [links.ingest, links.repair, links.consolidate, links.promote, links.sweep, links.report]
        )
        dream = ChainRun(self.dream, chain, Options(skip_review=True, ask_editor=False))
        *stages, report = (stage for link in chain.links for stage in link(dream))
        run.perform(map(self._held_to_plan, stages))
        self._tell_of_skipped()
        run.perform([report])

    def _held_to_plan(self, stage: Stage) -> Stage:
        match stage.name:
            case "repair":
                stage = replace(stage, apply=partial(self._repair, stage), pages=partial(self._repair_pages, stage))
            case "consolidate":
                stage = consolidation_stage(self.session, self.dream.policy, Options(), self._allows)
            case "verdicts":
                stage = verdicts_stage(self.session, self._allows)
            case "move":
                stage = self.dream.tidy.stage(lambda id: ("move", id) in self._changes or ("link", id) in self._changes)
            case "promote":
                stage = replace(stage, apply=lambda page: self.dream.file.publish(self._choose))
            case "sweep":
                stage = Stage(stage.name, partial(self._sweep, stage), partial(self._pages_of, "archive"))
            case _:
                return stage
        return replace(stage, essential=True)

    def lacked_room(self, change: Change) -> bool:
        return self._obstacles.get(change.key) == _NO_ROOM

    def _still_valid(self, action: Action, ids: Sequence[str] | None = None) -> dict[str, Change]:
        """The planned changes of this kind, among these memories, whose memories are as the plan saw them."""
        keys = self._changes if ids is None else [(action, id) for id in ids]
        planned = [self._changes[key] for key in keys if key[0] == action and key in self._changes]
        now = stamped(self.dream.store, planned)
        return {change.id: change for change, current in zip(planned, now, strict=True) if change == current}

    def _repair_pages(self, stage: Stage) -> Iterator[Page]:
        """Of a loss so large that repair holds back, only the quarantines that were agreed to."""
        if not losses_are_suspect(self.session, self.dream.notebook):
            yield from stage.pages()
        else:
            yield from self._pages_of("quarantine")

    def _repair(self, stage: Stage, page: Page) -> None:
        """A loss that would quarantine a memory against the plan is left for the next dream."""
        store = self.dream.store
        store.lock_identities()
        states, planned = lifecycle.read(store, page.ids), self._still_valid("quarantine", page.ids)
        unplanned = {
            row["id"]
            for row in store.rows(SQL["groundings"], ids=list(states.keys() - planned.keys()))
            if (state := states[row["id"]]).status is Status.ACTIVE
            and follow_notes(replace(state, grounding=Grounding(row["grounding"])), self.session.now).status
            != state.status
        }
        stage.apply(Page([id for id in page.ids if id not in unplanned]))

    def _allows(self, id: str, successor: str | None) -> bool:
        actions: tuple[Action, ...] = ("merge", "supersede") if successor else ("reword",)
        return any(c.other_id == successor for action in actions for c in self._still_valid(action, [id]).values())

    def _choose(self, document: Document, foreign: list[str]) -> Choice:
        promotions, demotions = (self._still_valid(action) for action in ("promote", "demote"))
        entering = {
            standing.candidate.id: promotions[standing.candidate.id].reason
            for standing in shortlist.standings(self.session, self.dream.judge, list(promotions))
            if not objection(standing, self.dream.file.limits, self.session.today)
        }
        choice = self.dream.file.amend(document, foreign, entering, {id: c.reason for id, c in demotions.items()})
        self._obstacles = {("promote", id): _NO_ROOM for id in entering if id not in choice.ids}
        return choice

    def _pages_of(self, wanted: Action) -> Iterator[Page]:
        ids = sorted(id for action, id in self._changes if action == wanted)
        return pages_of(ids, DEFAULT_PAGE_SIZE)

    def _sweep(self, stage: Stage, page: Page) -> None:
        lifecycle.lock(self.dream.store, page.ids)
        stage.apply(Page(list(self._still_valid("archive", page.ids))))

    def _tell_of_skipped(self) -> None:
        """By id alone, as the memory may have been forgotten."""
        done = {change.key for change in (*changes_made(self.session), *self.dream.tidy.made)}
        skipped = [change for key, change in self._changes.items() if key not in done]
        existing = memories.taken(self.dream.store, [change.id for change in skipped])
        states = lifecycle.read(self.dream.store, list(existing))
        self.session.counts["applied"] = len(self._changes) - len(skipped)
        self.session.counts["skipped"] = len(skipped)
        for change in skipped:
            cause = "it has changed since" if change.id in existing else "it was forgotten, or its line is gone"
            if change.is_of_passage:
                cause = "the file has changed since, and no longer calls for it"
            elif change.id in states and _is_done(change.action, states[change.id]):
                cause = "that has been done already"
            self.session.warn(
                "change_skipped", f"Did not {change.action} {change.id}: {self._obstacles.get(change.key, cause)}."
            )
