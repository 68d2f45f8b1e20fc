"""Gathers what the owner has to review: the latest dream's changes, proposals, suggestions and conflicts."""

from collections.abc import Sequence
from datetime import date

from slowwave import reasons
from slowwave.dream import Dream
from slowwave.owner.insight.excerpts import SourcedMemory, with_sources
from slowwave.pipeline.report import markdown as dream_report
from slowwave.results import Notice, Result
from slowwave.store import catalogue
from slowwave.store.queries import queries_beside
from slowwave.store.runs import proposals
from slowwave.store.runs.changes import Change, changes_made, with_texts

SQL = queries_beside(__file__)


class Item(Result):
    action: str
    """The kind of change, named as in a plan, or `conflict`."""
    reason: str
    memory: SourcedMemory
    other: SourcedMemory | None
    """The memory that this one is merged into, or that supersedes or seems to correct it."""
    wording: str | None
    """The new wording that the editor proposes for the memory."""


class Section(Result):
    items: list[Item]
    total: int


class Night(Result):
    run_id: str
    day: date
    status: str
    changed: int
    warnings: list[Notice]


class Agenda(Result):
    night: Night | None
    """A summary of the latest dream, or None if there has been none."""
    changes: Section
    """The latest dream's changes on which nothing has been decided since."""
    proposals: Section
    suggestions: Section
    conflicts: Section
    warnings: list[Notice]


def agenda(dream: Dream, limit: int) -> Agenda:
    store, night, changes = dream.store, None, []
    if runs := store.rows(SQL["last_dream"]):
        run = runs[0]
        made, settled = changes_made(dream.session, run["id"]), set(store.column(SQL["settled"], run=run["id"]))
        changes = [change for change in made if change.id not in settled]
        day = dream.session.local_day(run["started_at"])
        night = Night(run_id=run["id"], day=day, status=run["status"], changed=len(made), warnings=run["warnings"])
    conflicts = [
        Change(action="supersede", id=row["earlier_id"], other_id=row["later_id"], reason="")
        for row in store.rows(dream_report.SQL["conflicts"])
    ]
    return Agenda(
        night=night,
        changes=_section(dream, changes, limit),
        proposals=_section(dream, with_texts(store, proposals.waiting(store)), limit),
        suggestions=suggestions(dream, limit),
        conflicts=_section(dream, conflicts, limit, "conflict"),
        warnings=dream.session.warnings,
    )


def suggestions(dream: Dream, limit: int) -> Section:
    proposed = {change.id for change in proposals.waiting(dream.store)}
    changes = [
        Change(action="promote", id=row["id"], reason=row["reason"])
        for row in catalogue.suggestions(dream.store)
        if row["id"] not in proposed
    ]
    return _section(dream, changes, limit)


def _section(dream: Dream, changes: Sequence[Change], limit: int, action: str = "") -> Section:
    ids = [id for change in changes[:limit] for id in (change.id, change.other_id) if id]
    found = {memory.id: memory for memory in with_sources(dream.session, dream.notebook, ids)}
    items = [
        Item(
            action=action or change.action,
            reason=reasons.of_record(change.reason),
            memory=found[change.id],
            other=found.get(change.other_id or ""),
            wording=change.other_text if change.action == "reword" else None,
        )
        for change in changes[:limit]
        if change.id in found
    ]
    return Section(items=items, total=len(changes))
