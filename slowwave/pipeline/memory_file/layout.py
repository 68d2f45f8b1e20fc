"""Lays out the managed block, and measures it against the size budget."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import date
from itertools import groupby
from typing import TypeVar

from slowwave.model.room import Room
from slowwave.notes.language.ageing import could_change
from slowwave.notes.language.dates import dated
from slowwave.notes.language.topics import TOPICS, topic_of
from slowwave.pipeline.memory_file import stamps
from slowwave.pipeline.memory_file.block import HEADINGS, Item, look
from slowwave.pipeline.memory_file.document import MEMORY_MARKERS, Document, split_lines
from slowwave.pipeline.memory_file.imports import without_imports
from slowwave.pipeline.memory_file.places import interleaved
from slowwave.policy import Promotion

T = TypeVar("T")

HIGHEST_IMPORTANCE = 10

_FEWEST_TO_GROUP = 12
_SMALLEST_ROOM_TO_GROUP = Room(chars=1500, lines=30, bytes=1500)
_UNLIMITED = 10**12


@dataclass(frozen=True, slots=True)
class Entry:
    memory_id: str
    text: str
    """The entry's text, as it appears after the bullet."""
    place: tuple[date, int] = (date.min, 0)
    section: str = ""
    importance: int = HIGHEST_IMPORTANCE
    """The editor's rating. A line that it did not write counts as highest, so that no new entry goes above it."""


def entry_text(text: str, day: date, *, typed: bool, is_editors: bool = False) -> str:
    """Return a memory's text as an entry. One that could change shows its day, unless an editor keeps it current."""
    return text if typed else without_imports(dated(text, day, always=not is_editors and could_change(text)))


def lay_out(entries: Sequence[Entry], foreign: Sequence[str], document: Document, limits: Promotion) -> list[str]:
    """Return the block's lines. The same entries always give the same lines, so a diff shows only real changes."""
    ordered = sorted(entries, key=lambda e: (TOPICS.index(topic_of(e.text)), e.place, e.text))
    if len(ordered) >= _FEWEST_TO_GROUP:
        grouped = [
            line
            for topic, group in groupby(ordered, key=lambda entry: topic_of(entry.text))
            for line in [f"## {topic}", *(f"- {entry.text}" for entry in group)]
        ]
        if size_of(document.text_with([*grouped, *foreign])).fits_in(budget(limits)):
            return [*grouped, *foreign]
    return [*(f"- {entry.text}" for entry in ordered), *foreign]


def lay_out_sections(
    entries: Sequence[Entry],
    items: Sequence[Item],
    order: Sequence[str],
    foreign: Sequence[str],
    document: Document,
    limits: Promotion,
) -> list[str]:
    """Return the lines of a block with sections.

    The entries among the `items` of the present block keep their bytes. Those whose ids are in `order` follow it. A new
    entry or section goes after the last one that is at least as important, so that who and what come before details.
    Lines without a section come first, or they would seem to belong to one.
    """
    present = {(item.section, look(item.text)): place for place, item in enumerate(items)}
    places = {entry: present.get((entry.section, look(entry.text)), len(items)) for entry in entries}
    ranks = {id: rank for rank, id in enumerate(order)}
    in_order = sorted(entries, key=lambda entry: (ranks.get(entry.memory_id, len(ranks)), entry.place[1], entry.text))
    known = interleaved([item.section for item in items], [e.section for e in in_order if e.memory_id in ranks])
    members = {name: [entry for entry in in_order if entry.section == name] for name in (e.section for e in in_order)}
    sections = _by_importance(
        [name for name in known if name and name in members],
        [name for name in members if name and name not in known],
        lambda name: max(entry.importance for entry in members[name]),
    )
    in_order = [
        entry
        for own in (members.get(name, []) for name in ["", *sections])
        for entry in _by_importance(
            [it for it in own if it.memory_id in ranks],
            [it for it in own if it.memory_id not in ranks],
            lambda it: it.importance,
        )
    ]

    def lines(*, as_they_stand: bool) -> list[str]:
        laid = []
        for section, own in groupby(in_order, key=lambda entry: entry.section):
            laid += [heading(section)] if section else []
            for entry in own:
                is_kept = as_they_stand and places[entry] < len(items) and items[places[entry]].indent == 0
                laid += items[places[entry]].lines if is_kept else [f"- {entry.text}"]
        return [*laid, *foreign]

    kept = lines(as_they_stand=True)
    return kept if size_of(document.text_with(kept)).fits_in(budget(limits)) else lines(as_they_stand=False)


def _by_importance(placed: list[T], new: Sequence[T], importance: Callable[[T], int]) -> list[T]:
    """Insert each new item after the last one that is at least as important."""
    for item in new:
        after = (place for place, other in enumerate(placed, 1) if importance(other) >= importance(item))
        placed.insert(max(after, default=0), item)
    return placed


def heading(section: str) -> str:
    return f"## {section}"


def room_for_sections(document: Document, fixed_lines: Sequence[str], limits: Promotion, beyond_cap: int = 0) -> Room:
    """Return the space for the editor's entries and their headings, with `beyond_cap` characters for the owner's."""
    room = budget(limits) - size_of(document.text_with(fixed_lines))
    return replace(room, chars=min(room.chars, limits.editor_cap + beyond_cap)) if limits.editor_cap else room


def room_for_entries(document: Document, fixed_lines: Sequence[str], limits: Promotion, beyond_cap: int = 0) -> Room:
    """Return the space for the judge's entries, with `beyond_cap` characters for the owner's.

    Space for topic headings is reserved only if there is ample room.
    """
    room = budget(limits) - size_of(document.text_with(fixed_lines))
    if limits.judge_cap is not None:
        markers = size_of("".join(marker + document.newline for marker in (*MEMORY_MARKERS, stamps.BLANK)))
        room = replace(room, chars=min(room.chars, limits.judge_cap - markers.chars + beyond_cap))
    if _SMALLEST_ROOM_TO_GROUP.fits_in(room):
        room -= size_of("".join(heading + document.newline for heading in HEADINGS))
    return room


def cost_of(text: str, document: Document) -> Room:
    return size_of(f"- {text}{document.newline}")


def budget(limits: Promotion) -> Room:
    return Room(limits.budget_chars, limits.budget_lines or _UNLIMITED, limits.budget_bytes or _UNLIMITED)


def size_of(text: str) -> Room:
    return Room(len(text), len(split_lines(text)), len(text.encode()))
