"""How the managed block is laid out, and what it costs."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from itertools import groupby

from slowwave.policy import Promotion
from slowwave.promotion.dating import dated
from slowwave.promotion.document import Document, fenced_lines, split_lines
from slowwave.promotion.topics import TOPICS, topic_of
from slowwave.ranking.selection import Room
from slowwave.text import one_line

_HEADINGS = [f"## {topic}" for topic in TOPICS]
_FEWEST_TO_GROUP = 12
_SMALLEST_ROOM_TO_GROUP = Room(chars=1500, lines=30, bytes=1500)
_UNLIMITED = 10**12
_BULLET = re.compile(r"\s*(?:[-*+•]|\d+[.)])\s+")


@dataclass(frozen=True, slots=True)
class Entry:
    memory_id: str
    text: str
    """As it stands after the bullet."""
    place: tuple[date, int] = (date.min, 0)


@dataclass(frozen=True, slots=True)
class Block:
    texts: list[str]
    """Of its entries, ours and typed ones alike."""
    foreign: list[str]
    """Lines that are no entries, such as a person's heading, comment or code. They are kept as they are."""


def entry_text(text: str, day: date, *, typed: bool) -> str:
    return text if typed else dated(text, day)


def read_block(lines: Sequence[str]) -> Block:
    block = Block([], [])
    fenced = fenced_lines(lines)
    in_entry = False
    for index, line in enumerate(lines):
        bullet = _BULLET.match(line)
        if index in fenced:
            block.foreign.append(line)
        elif bullet:
            block.texts.append(one_line(line[bullet.end() :]))
        elif in_entry and line[:1].isspace() and line.strip():  # an editor wrapped the entry
            block.texts[-1] = one_line(f"{block.texts[-1]} {line}")
            continue
        elif line.lstrip()[:1].isalnum():
            block.texts.append(one_line(line))
        elif line.strip() and line.strip() not in _HEADINGS:
            block.foreign.append(line)
        in_entry = bool(bullet) and index not in fenced
    return block


def lay_out(entries: Sequence[Entry], foreign: Sequence[str], document: Document, limits: Promotion) -> list[str]:
    """The same entries always give the same lines, so a diff shows only real changes."""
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


def room_for_entries(document: Document, fixed_lines: Sequence[str], limits: Promotion) -> Room:
    """What the budget leaves. A small room is spent on entries alone, not on headings."""
    room = budget(limits) - size_of(document.text_with(fixed_lines))
    if _SMALLEST_ROOM_TO_GROUP.fits_in(room):
        room -= size_of("".join(heading + document.newline for heading in _HEADINGS))
    return room


def cost_of(text: str, document: Document) -> Room:
    return size_of(f"- {text}{document.newline}")


def budget(limits: Promotion) -> Room:
    return Room(limits.budget_chars, limits.budget_lines or _UNLIMITED, limits.budget_bytes or _UNLIMITED)


def size_of(text: str) -> Room:
    return Room(len(text), len(split_lines(text)), len(text.encode()))
