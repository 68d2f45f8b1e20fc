"""Gathers what the owner has to review: the nights' changes, proposals, suggestions and conflicts."""

from collections.abc import Sequence
from typing import NamedTuple

from slowwave import reasons
from slowwave.dream import Dream
from slowwave.owner.insight.excerpts import SourcedMemory, with_sources
from slowwave.owner.insight.nights import Night, nights
from slowwave.owner.insight.unseen import unseen_changes
from slowwave.pipeline.report import markdown as dream_report
from slowwave.results import Notice, Result
from slowwave.store import catalogue
from slowwave.store.runs import proposals
from slowwave.store.runs.changes import with_texts

_ACTIONS = {"added": "promote", "changed": "replace", "removed": "demote"}


class Item(Result):
    action: str
    """The kind of change, named as in a plan; `replace` for an entry that took the place of others; or `conflict`."""
    reason: str
    """The reason, as a sentence."""
    memory: SourcedMemory
    other: SourcedMemory | None
    """The memory that this one is merged into, or that supersedes or seems to correct it."""
    replaces: list[SourcedMemory]
    """The entries whose place it took, or would take."""
    wording: str | None
    """The new wording that the editor proposes for the memory."""


class Section(Result):
    items: list[Item]
    total: int


class Agenda(Result):
    night: Night | None
    """A summary of the latest dream, or None if there has been none."""
    changes: Section
    """The changes to the file, of any night, that the owner has neither marked as seen nor decided on."""
    through: int
    """Pass this to `mark_seen` to mark all of those changes, and none that a later night makes."""
    proposals: Section
    suggestions: Section
    conflicts: Section
    warnings: list[Notice]


class _Matter(NamedTuple):
    """An item whose memories have not been looked up yet."""

    action: str
    id: str
    reason: str = ""
    other_id: str | None = None
    replaces: Sequence[str] = ()
    wording: str | None = None


def agenda(dream: Dream, limit: int) -> Agenda:
    store = dream.store
    unseen, through = unseen_changes(store)
    changes = [_Matter(_ACTIONS[c.kind], c.id, reasons.of_record(c.reason), replaces=c.replaced) for c in unseen]
    proposed = [
        _Matter(c.action, c.id, reasons.of_record(c.reason), c.other_id, wording=None if c.other_id else c.other_text)
        for c in with_texts(store, proposals.waiting(store))
    ]
    conflicts = store.rows(dream_report.SQL["conflicts"])
    return Agenda(
        night=next(iter(nights(dream, 1, ["dream"])), None),
        changes=_section(dream, changes, limit),
        through=through,
        proposals=_section(dream, proposed, limit),
        suggestions=suggestions(dream, limit),
        conflicts=_section(dream, [_Matter("conflict", c["earlier_id"], "", c["later_id"]) for c in conflicts], limit),
        warnings=dream.session.warnings,
    )


def suggestions(dream: Dream, limit: int) -> Section:
    """Return the suggestions that are not proposed as well: the editor's entries first, and then the best."""
    proposed = {change.id for change in proposals.waiting(dream.store)}
    rows = sorted(catalogue.suggestions(dream.store), key=lambda row: row["rule"] not in ("budget", "held"))
    matters = (_Matter("promote", row["id"], row["reason"], replaces=row["replaces"]) for row in rows)
    return _section(dream, [matter for matter in matters if matter.id not in proposed], limit)


def _section(dream: Dream, matters: Sequence[_Matter], limit: int) -> Section:
    ids = [id for matter in matters[:limit] for id in (matter.id, matter.other_id, *matter.replaces) if id]
    found = {memory.id: memory for memory in with_sources(dream.session, dream.notebook, ids)}
    items = [
        Item(
            action=matter.action,
            reason=matter.reason,
            memory=found[matter.id],
            other=found.get(matter.other_id or ""),
            replaces=[found[id] for id in matter.replaces if id in found],
            wording=matter.wording,
        )
        for matter in matters[:limit]
        if matter.id in found
    ]
    return Section(items=items, total=len(matters))
