"""Building the editor's requests. Every character costs tokens, so each holds only what its task needs."""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta
from importlib.resources import files as package_files
from itertools import groupby

from slowwave.editor.background import entries_to_show, known_text, rejected_to_show
from slowwave.editor.desk import Desk
from slowwave.editor.paging import LinesToSend, lines_above, next_page
from slowwave.editor.round import Draft, Numbers, Ticket
from slowwave.model.line import Line
from slowwave.pipeline.memory_file import layout
from slowwave.pipeline.memory_file.document import Document
from slowwave.pipeline.memory_file.file import MemoryFile
from slowwave.pipeline.rank.entries import SPARE_IMPORTANCE
from slowwave.results import CheckItem, EditRequest, RefusedEntry, ShownEntry, ShownNote, ShownRoom
from slowwave.store import entries
from slowwave.store.entries import Entry

OUTSIDE = "[outside] "
"""It opens each line that holds someone else's words."""

REVIEW_AFTER = timedelta(days=90)

_MOST_DOUBTED = 50
_OUTSIDE_FILE = 3_000
"""The characters of stored entries that a request shows beside those in the file."""


@dataclass(frozen=True, slots=True)
class Asked:
    request: EditRequest
    ticket: Ticket
    size: int
    """How many lines, doubted entries or drafts it asks about."""
    lines: Sequence[Line] = ()
    """The lines that are lost to the file if it is never answered."""

    def without_content(self) -> EditRequest:
        """Return the same request with nothing to read or check, which any working editor answers."""
        if self.request.task == "check":
            return self.request.model_copy(update={"items": []})
        entries = [entry for entry in self.request.entries or () if not entry.doubt]
        return self.request.model_copy(update={"entries": entries, "notes": [], "refused": None, "review": None})


def next_request(desk: Desk, file: MemoryFile, tokens: int, numbers: Numbers, most: int = sys.maxsize) -> Asked | None:
    """Return the request that is next, or None if nothing is left to ask.

    It has about this many tokens of notes, and asks about at most `most` lines, doubted entries or drafts.
    """
    if desk.round.unchecked:
        return _check_request(desk, desk.round.unchecked[:most], numbers)
    if desk.round.drafts:
        return _retry_request(desk, desk.round.drafts[:most], numbers)
    doubted = desk.doubted()[: min(most, _MOST_DOUBTED)]
    page = next_page(desk, tokens, most - len(doubted))
    return _write_request(desk, file.read(), page, doubted, numbers) if page.unread or doubted else None


def _instructions(name: str) -> str:
    return package_files(__package__).joinpath(f"{name}.md").read_text(encoding="utf-8").strip()


def _write_request(desk: Desk, document: Document, page: LinesToSend, doubted: list[Entry], numbers: Numbers) -> Asked:
    lines = page.shown
    standing = entries.citations(desk.store, [entry.id for entry in doubted])
    shown = entries_to_show(desk, lines, doubted, _OUTSIDE_FILE)
    quiet, room = _quiet_sections(shown, lines, desk), _room(desk, document)
    ticket = Ticket(
        task="write",
        doubted=[entry.id for entry in doubted],
        reviewed=[entry.id for entry in shown if entry.section in quiet],
        room=room.chars,
    )
    request = EditRequest(
        task="write",
        instructions=_instructions("write"),
        known=known_text(desk, document),
        room=room,
        entries=_named_entries(desk, shown, lines, ticket, numbers),
        rejected=rejected_to_show(desk) or None,
        review=quiet or None,
        notes=_numbered_notes([*lines, *(line for own in standing.values() for line in own)], ticket, numbers),
    )
    return Asked(request, ticket, len(page.unread) + len(doubted), page.unread)


def _retry_request(desk: Desk, drafts: list[Draft], numbers: Numbers) -> Asked:
    """Ask once more for the refused drafts. It shows only their lines, and the entries that they were to replace."""
    ticket = Ticket(task="write", retried=[draft.key for draft in drafts])
    replaced = {entry.id: entry for draft in drafts for entry in desk.replaced_by(draft)}
    cited = [line for draft in drafts for line in draft.lines]
    shown = _named_entries(desk, list(replaced.values()), cited, ticket, numbers)
    above = [other for line in cited for other in lines_above(line, desk.notes.lines(line.path) or [])]
    notes = _numbered_notes([*cited, *(line for line in above if not desk.is_set_aside(line))], ticket, numbers)
    keys, names = {place: key for key, place in ticket.lines.items()}, {id: n for n, id in ticket.entries.items()}
    refused = [
        RefusedEntry(
            section=draft.section,
            text=draft.text,
            cites=[keys[line.place] for line in draft.lines],
            replaces=[names[id] for id in draft.replaces] or None,
            importance=draft.importance,
            kind=draft.kind,
            until=draft.until,
            reason=draft.refusal or "",
        )
        for draft in drafts
    ]
    instructions = _instructions("retry")
    request = EditRequest(
        task="write", instructions=instructions, known="", entries=shown, refused=refused, notes=notes
    )
    return Asked(request, ticket, len(drafts), cited)


def _check_request(desk: Desk, unchecked: list[Draft], numbers: Numbers) -> Asked:
    drafts = {f"c{number}": draft for number, draft in enumerate(unchecked, numbers.item)}
    items = [
        CheckItem(
            id=name, section=draft.section, text=draft.text, until=draft.until, sources=list(_sources(desk, draft))
        )
        for name, draft in drafts.items()
    ]
    ticket = Ticket(task="check", items={name: draft.key for name, draft in drafts.items()})
    request = EditRequest(task="check", instructions=_instructions("check"), items=items)
    return Asked(request, ticket, len(items), [line for draft in unchecked for line in draft.lines])


def _sources(desk: Desk, draft: Draft) -> Iterator[str]:
    """Yield the replaced entries, then each note's cited lines under its day and their headings."""
    for entry in desk.replaced_by(draft):
        if not entry.suspended:
            yield f"Earlier entry ({entry.day}), {entry.section}: {entry.text}"
    for (day, _), lines in groupby(sorted(draft.lines, key=_order), key=lambda line: (line.day, line.path)):
        passage: list[str] = []
        for line in lines:
            passage += [text for text in line.context if not any(text in said for said in passage)]
            passage.append(_marked(line).strip())
        yield "\n".join(passage if str(day) in passage[0] else [str(day), *passage])


def _order(line: Line) -> tuple[object, ...]:
    return line.day, line.path, line.number


def _marked(line: Line) -> str:
    speaker = f"[{line.speaker}] " if line.speaker else ""
    return (OUTSIDE if line.voice else "") + speaker + line.text


def _numbered_notes(lines: Sequence[Line], ticket: Ticket, numbers: Numbers) -> list[ShownNote]:
    """Return the lines as notes in the order of days, and enter their keys in the ticket."""
    notes = []
    in_order = sorted({(line.place, line.number): line for line in lines}.values(), key=_order)
    for (day, path), own in groupby(in_order, key=lambda line: (line.day, line.path)):
        numbered = {str(number): line for number, line in enumerate(own, numbers.line + len(ticket.lines))}
        ticket.lines |= {key: line.place for key, line in numbered.items()}
        notes.append(ShownNote(path=path, day=day, lines={key: _marked(line) for key, line in numbered.items()}))
    return notes


def _named_entries(
    desk: Desk, shown: Sequence[Entry], lines: Sequence[Line], ticket: Ticket, numbers: Numbers
) -> list[ShownEntry]:
    named = {f"e{number}": entry for number, entry in enumerate(shown, numbers.entry)}
    ticket.entries = {name: entry.id for name, entry in named.items()}
    return [
        ShownEntry(
            id=name,
            section=entry.section,
            text=entry.text,
            locked=desk.is_locked(entry),
            day=entry.day if any(line.day < entry.day for line in lines) else None,
            until=entry.expires,
            in_file=None if entry.doubt or _has_room(desk, entry) else False,
            doubt=entry.doubt if entry.id in ticket.doubted else None,
        )
        for name, entry in named.items()
    ]


def _has_room(desk: Desk, entry: Entry) -> bool:
    """Return whether the entry is in the file, or was written for it tonight."""
    is_wanted = entry.importance > SPARE_IMPORTANCE and not entry.is_left_out
    return entry.promoted or (entry.created_on == desk.session.today and is_wanted)


def _quiet_sections(shown: Sequence[Entry], lines: Sequence[Line], desk: Desk) -> list[str]:
    """Return the sections of the file that had not come up or been reviewed in the months before these lines."""
    if not lines:
        return []
    since = max(line.day for line in lines) - REVIEW_AFTER
    lively = {e.section for e in desk.present.values() if max(e.last_used_on, e.reviewed_on or e.day) > since}
    open_ones = (e.section for e in shown if e.promoted and not (desk.is_locked(e) or desk.is_brought_back(e)))
    return [section for section in dict.fromkeys(open_ones) if section not in lively]


def _room(desk: Desk, document: Document) -> ShownRoom:
    others = [f"- {entry.text}" for entry in desk.present.values() if not entry.section]
    room = layout.room_for_sections(document, others, desk.policy.promotion)
    own = [entry for entry in desk.present.values() if entry.section and not entry.suspended]
    lines = [*{layout.heading(entry.section) for entry in own}, *(f"- {entry.text}" for entry in own)]
    return ShownRoom(chars=max(room.chars, 0), needed=sum(len(line + document.newline) for line in lines))
