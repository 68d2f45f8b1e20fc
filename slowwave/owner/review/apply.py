"""Make the changes that the owner agreed to, in a plan or a review, and no others."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from graphlib import TopologicalSorter

from slowwave.dream import Dream
from slowwave.model.state import Grounding, Reason, State, Status, follow_notes
from slowwave.owner.review.decide import write_file
from slowwave.pipeline.consolidate.stage import retire
from slowwave.pipeline.repair import stage as repair
from slowwave.pipeline.repair.losses import losses_are_suspect
from slowwave.pipeline.report.markdown import report_stage
from slowwave.pipeline.sweep import sweep
from slowwave.store import catalogue, decisions, lifecycle, memories
from slowwave.store.queries import queries_beside
from slowwave.store.runs import proposals
from slowwave.store.runs.changes import Action, Change, changes_made, stamped
from slowwave.store.runs.run import Run
from slowwave.store.runs.stage import Options, Page, Stage, pages_of

SQL = queries_beside(__file__)


def apply_changes(dream: Dream, run: Run, changes: Sequence[Change], *, one_by_one: bool = False) -> dict[str, str]:
    """Make the changes whose memories are still as they were, warn of the others, and write the report.

    If the owner approved them `one_by_one`, each promotion also counts as the decision to keep that memory.
    Returns why each promotion that was still valid did not reach the file.
    """
    session, agreed = dream.session, _Agreed(dream, changes, one_by_one)
    stages = [
        repair.rows_stage(session, Options()),
        Stage("quarantine", agreed.settle_sources, agreed.unsettled_pages),
        dream.editor.replacing_stage(agreed.allows_edit),
        Stage("merge", agreed.merge),
        Stage("archive", agreed.archive, lambda: agreed.pages_of("archive")),
        dream.tidy.stage({change.id for change in changes if change.is_of_passage}.__contains__),
        Stage("write", agreed.write, writes_files=True),
    ]
    # A failure ends the run, since `retry` would redo the page without knowing what was agreed.
    run.perform(replace(stage, essential=True) for stage in stages)
    agreed.warn_of_skipped()
    run.perform([report_stage(session, dream.policy, dream.notebook)])
    return agreed.left_out


class _Agreed:
    """The agreed changes, with a method that makes each kind."""

    def __init__(self, dream: Dream, changes: Sequence[Change], one_by_one: bool) -> None:
        self.dream, self.session, self.store = dream, dream.session, dream.store
        self._changes, self._one_by_one = {change.key: change for change in changes}, one_by_one
        self._repair = repair.sources_stage(self.session, dream.notebook, Options())
        self.left_out: dict[str, str] = {}

    def _valid(self, action: Action, among: Collection[str] | None = None) -> dict[str, Change]:
        """Return the changes of this kind whose memories have not changed since they were proposed, by id."""
        keys = self._changes if among is None else [(action, id) for id in among]
        agreed = [self._changes[key] for key in keys if key[0] == action and key in self._changes]
        return {old.id: old for old, new in zip(agreed, stamped(self.store, agreed), strict=True) if old == new}

    def pages_of(self, action: Action) -> Iterator[Page]:
        return pages_of(sorted(id for kind, id in self._changes if kind == action), sweep.DEFAULT_PAGE_SIZE)

    def unsettled_pages(self) -> Iterator[Page]:
        """Page through the memories whose notes changed. After a suspect loss, take only the agreed quarantines."""
        if losses_are_suspect(self.session, self.dream.notebook):
            return self.pages_of("quarantine")
        return iter(self._repair.pages())

    def settle_sources(self, page: Page) -> None:
        """Follow the notes as repair does, but leave any quarantine that was not agreed for the next dream."""
        self.store.lock_identities()
        states = lifecycle.read(self.store, page.ids)
        not_agreed = {
            row["id"]
            for row in self.store.rows(SQL["groundings"], ids=list(states.keys() - self._valid("quarantine", page.ids)))
            if (state := states[row["id"]]).status is Status.ACTIVE
            and follow_notes(replace(state, grounding=Grounding(row["grounding"])), self.session.now).status
            is not Status.ACTIVE
        }
        self._repair.apply(Page([id for id in page.ids if id not in not_agreed]))

    def allows_edit(self, id: str, successor: str | None) -> bool:
        actions: tuple[Action, ...] = ("supersede",) if successor else ("archive", "reword")
        return any(change.other_id == successor for action in actions for change in self._valid(action, [id]).values())

    def merge(self, page: Page) -> None:
        """Make the merges and supersessions. A memory takes in others before it gives way in its turn."""
        self.store.lock_identities()
        pairs = self._valid("supersede") | self._valid("merge")
        order = TopologicalSorter[str]()
        for change in pairs.values():
            order.add(change.other_id or "", change.id)
        for change in (pairs[id] for id in order.static_order() if id in pairs):
            retire(self.session, change.id, change.other_id or "", merge=change.action == "merge")

    def archive(self, page: Page) -> None:
        """Archive those that are still due."""
        lifecycle.lock(self.store, page.ids)
        sweep.sweep_stage(self.session, self.dream.policy, Options()).apply(
            Page(list(self._valid("archive", page.ids)))
        )

    def write(self, page: Page) -> None:
        entering, leaving = ({id: c.reason for id, c in self._valid(kind).items()} for kind in ("promote", "demote"))
        suggested = set[str]()
        if self._one_by_one:
            # A proposal comes with the demotions that make its room. A suggestion has to take some.
            suggested = entering.keys() - {change.id for change in proposals.waiting(self.store)}
            entering |= dict.fromkeys(suggested, decisions.EFFECTS["keep"].why)
            with self.session.transaction():
                active = [id for id, s in lifecycle.read(self.store, entering).items() if s.status is Status.ACTIVE]
                decisions.record(self.session, "keep", active)
        self.left_out = write_file(self.dream, entering, leaving, suggested)

    def warn_of_skipped(self) -> None:
        """Count what was done, and say why the rest was not.

        Texts come from the store, as a plan may hold forgotten ones.
        """
        done = {change.key for change in (*changes_made(self.session), *self.dream.tidy.made)}
        done |= {("demote", id) for action, id in done if action == "archive"}
        skipped = [change for key, change in self._changes.items() if key not in done]
        existing = memories.taken(self.store, [change.id for change in skipped])
        states = lifecycle.read(self.store, existing)
        self.session.counts["applied"] = len(self._changes) - len(skipped)
        self.session.counts["skipped"] = len(skipped)
        for change in skipped:
            if change.is_of_passage:
                cause = "the file has changed since, and no longer calls for it"
            elif change.id not in existing:
                cause = "it was forgotten, or its line is gone"
            elif change.id in states and _is_done(change.action, states[change.id]):
                cause = "that has been done already"
            else:
                cause = self.left_out.get(change.id, "it has changed since")
            name = f"the passage {change.id}" if change.is_of_passage else catalogue.name_of(self.store, change.id)
            self.session.warn("change_skipped", f"Did not {change.action} {name}: {cause}.")


def _is_done(action: Action, state: State) -> bool:
    return {
        "promote": state.promoted,
        "demote": not state.promoted,
        "merge": state.reason is Reason.RESTATED,
        "supersede": state.reason is Reason.SUPERSEDED,
        "quarantine": state.status is Status.QUARANTINED,
        "archive": state.status is Status.ARCHIVED,
    }.get(action, False)
