"""A person's word on the proposals and the suggestions."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial

from slowwave.dream import Dream
from slowwave.errors import InputError, NotFoundError
from slowwave.model import state as states
from slowwave.owner.review.application import Application
from slowwave.pipeline.memory_file.published import keep_rooms
from slowwave.pipeline.report.phrases import standing_of
from slowwave.results import RunResult
from slowwave.store import catalogue, edits, lessons, lifecycle
from slowwave.store.queries import queries_beside
from slowwave.store.runs import proposals
from slowwave.store.runs.changes import Change, stamped
from slowwave.store.runs.run import Run
from slowwave.store.runs.stage import Page, Stage, pages_of
from slowwave.store.session import Session
from slowwave.store.store import Store, as_json
from slowwave.text import one_line

SQL = queries_beside(__file__)

_PAGE_SIZE = 1000


def review(dream: Dream, approve: Collection[str], reject: Collection[str], *, approve_rest: bool) -> RunResult:
    """A memory's id stands for every proposal about it. What is not named goes on waiting."""
    proposed = proposals.waiting(dream.store)
    ids = {change.id for change in proposed}
    waiting = [*proposed, *(change for change in suggested(dream.store) if change.id not in ids)]
    rejected, approved = _resolve(waiting, reject), _resolve(waiting, approve)
    for id in sorted(approved & rejected):
        raise InputError(f"{id} is both approved and rejected. Nothing was changed; name it once.")
    if approve_rest:
        approved |= ids - rejected
    run = Run(dream.session, "review")
    with run.recorded():
        run.perform([_rejection_stage(dream.session, [change for change in waiting if change.id in rejected])])
        dream.tidy.keep([change.id for change in waiting if change.id in rejected and change.is_of_passage])
        application = Application(dream, [change for change in waiting if change.id in approved])
        if approved:
            with dream.session.transaction():
                promotions = [change.id for change in waiting if change.id in approved and change.action == "promote"]
                lessons.teach(dream.session, promotions, "approved")
            application.carry_out(run)
        with dream.session.transaction():
            decided = approved | rejected
            left = [c for c in proposals.waiting(dream.store) if c.id not in decided or application.lacked_room(c)]
            proposals.replace_all(dream.store, left)
        dream.session.counts["undecided"] = len(left)
    return run.result()


def _resolve(waiting: Sequence[Change], prefixes: Collection[str]) -> set[str]:
    ids, found = {change.id for change in waiting}, set()
    for prefix in map(one_line, prefixes):
        matches = [prefix] if prefix in ids else sorted(id for id in ids if prefix and id.startswith(prefix))
        if not matches:
            raise NotFoundError(
                f"No proposal or suggestion has the id '{prefix}'. `slowwave review --list` shows what waits."
            )
        if len(matches) > 1:
            raise InputError(
                f"Several proposals start with '{prefix}': {', '.join(matches[:10])}. Give more of the id."
            )
        found.add(matches[0])
    return found


def _rejection_stage(session: Session, changes: Sequence[Change]) -> Stage:
    def reject(page: Page) -> None:
        ids = set(page.ids)
        _reject(session, [change for change in changes if change.id in ids])

    pages = partial(pages_of, sorted({change.id for change in changes}), _PAGE_SIZE)
    return Stage("reject", reject, pages, essential=True)


def _reject(session: Session, changes: Sequence[Change]) -> None:
    """Each leaves the store such that a dream has no cause to decide the same again."""

    def ids(*actions: str) -> list[str]:
        return [change.id for change in changes if change.action in actions]

    def retain(state: states.State) -> states.State:
        if state.status is states.Status.ARCHIVED:
            return state
        needs_note = state.needs_note and state.memory_id not in lost
        return replace(states.restore(replace(state, needs_note=needs_note), session.now), rejected=state.rejected)

    why, lost = "in a review", set(ids("quarantine"))
    session.store.lock_identities()
    lifecycle.lock(session.store, [change.id for change in changes])
    lifecycle.change(session, ids("promote"), lambda state: replace(state, rejected=True), why=why)
    lifecycle.change(session, ids("archive", "quarantine"), retain, why=why)
    lessons.teach(session, ids("promote"), "rejected")
    keep_rooms(session, ids("demote"))
    edits.overrule(session, ids("demote", "reword", "supersede"))
    pairs = [change.model_dump(include={"id", "other_id", "action"}) for change in changes if change.other_id]
    session.store.execute(SQL["dismiss"], rows=as_json(pairs))
    session.counts["declined"] += len(changes)


def suggested(store: Store, limit: int | None = None) -> list[Change]:
    """Best first."""
    changes = [
        Change(action="promote", id=row["id"], text=row["text"], reason=f"suggested, at {standing_of(row)}")
        for row in catalogue.suggestions(store, limit)
    ]
    return stamped(store, changes)
