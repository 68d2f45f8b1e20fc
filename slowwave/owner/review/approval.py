"""Approve or reject the changes that dreams propose, and the memories that they suggest."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from slowwave.dream import Dream
from slowwave.errors import InputError, NotFoundError
from slowwave.owner.review.apply import apply_changes
from slowwave.owner.review.decide import NO_ROOM
from slowwave.pipeline.memory_file.file import hand_edits_stage
from slowwave.results import RunResult
from slowwave.store import catalogue, decisions
from slowwave.store.runs import proposals
from slowwave.store.runs.changes import Change, stamped
from slowwave.store.runs.run import Run
from slowwave.store.runs.stage import Page, Stage
from slowwave.store.store import Store
from slowwave.text import one_line


def review(dream: Dream, approve: Collection[str], reject: Collection[str], *, approve_rest: bool) -> RunResult:
    """Decide on changes in a run that can be undone. An id stands for every proposal about that memory."""
    session, store = dream.session, dream.store
    proposed = proposals.waiting(store)
    ids = {change.id for change in proposed}
    offered = [*proposed, *(change for change in suggested(store) if change.id not in ids)]
    rejected, approved = _resolve(offered, reject), _resolve(offered, approve)
    for id in sorted(approved & rejected):
        raise InputError(f"{id} is both approved and rejected. Nothing was changed; name it once.")
    if approve_rest:
        approved |= ids - rejected

    def decline(page: Page) -> None:
        changes = [change for change in offered if change.id in rejected]
        decisions.decline(session, changes)
        dream.tidy.keep([change.id for change in changes if change.is_of_passage])
        session.counts["declined"] += len(changes)

    run, left_out = Run(session, "review"), dict[str, str]()
    with run.recorded():
        run.perform(
            replace(stage, essential=True) for stage in (hand_edits_stage(dream.file), Stage("reject", decline))
        )
        if approved:
            # A line that has left its note since must not be promoted, nor an entry that cites it.
            run.perform([dream.ingest.stage(), *dream.editor.stages(ask=False)])
            left_out = apply_changes(dream, run, [c for c in offered if c.id in approved], one_by_one=True)
        with session.transaction():
            # A promotion that found no room goes on waiting, since a demotion may still be approved.
            waiting = [c for c in proposed if c.action == "promote" and left_out.get(c.id) == NO_ROOM]
            waiting += [c for c in proposals.waiting(store) if c.id not in approved and c.id not in rejected]
            proposals.replace_all(store, waiting)
        session.counts["undecided"] = len(waiting)
    return run.result()


def suggested(store: Store, limit: int | None = None) -> list[Change]:
    """Return the suggestions as promotions that the owner can approve, best first."""
    changes = [
        Change(action="promote", id=row["id"], text=row["text"], reason=row["reason"])
        for row in catalogue.suggestions(store, limit)
    ]
    return stamped(store, changes)


def _resolve(offered: Sequence[Change], prefixes: Collection[str]) -> set[str]:
    """Return the whole id for each prefix."""
    ids, found = {change.id for change in offered}, set()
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
