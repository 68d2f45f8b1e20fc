"""Building the editor's requests. Every character costs tokens, so each holds only what its task needs."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta
from importlib.resources import files as package_files
from itertools import groupby, pairwise

from slowwave import files
from slowwave.editor.desk import Desk
from slowwave.editor.notes import forgotten_among
from slowwave.editor.round import Draft, Numbers, Ticket
from slowwave.errors import FileError
from slowwave.hosts import registry
from slowwave.model.line import Line
from slowwave.notes.language.privacy import private_matter
from slowwave.notes.secrets import holds_secret, secret_lines
from slowwave.pipeline.memory_file import layout
from slowwave.pipeline.memory_file.document import Document, without_block
from slowwave.pipeline.memory_file.file import MemoryFile
from slowwave.pipeline.rank.eligibility import exclusion
from slowwave.results import CheckItem, EditRequest, RefusedEntry, ShownEntry, ShownNote, ShownRoom
from slowwave.store import entries, readings
from slowwave.store.entries import DEFAULT_IMPORTANCE, Entry
from slowwave.text import terms

OUTSIDE = "[outside] "
"""It opens each line that holds someone else's words."""

REVIEW_AFTER = timedelta(days=90)

_BYTES_PER_TOKEN = 3
_TOKENS_PER_KEY = 3
_MOST_KNOWN_CHARS = 16_000
_MOST_CHARS_OUTSIDE_FILE = 8_000
_MOST_REJECTED_CHARS = 2_000
_MOST_DOUBTED = 50
_SHORT_NOTE_CHARS = 500


@dataclass(frozen=True, slots=True)
class Asked:
    request: EditRequest
    ticket: Ticket


def tokens_in(text: str) -> int:
    """Estimate the tokens in a text, for limits and for editors that give no count."""
    return math.ceil(len(text.encode()) / _BYTES_PER_TOKEN)


def unread_notes(desk: Desk) -> list[str]:
    """Return the paths of the notes that may have unread lines, newest first."""
    read, notes = readings.of_all_notes(desk.store), desk.notes
    paths = [path for path, version in notes.versions.items() if read.get(path) != readings.Reading(version, True)]
    return sorted(paths, key=lambda path: (notes.day(path), path), reverse=True)


def next_request(desk: Desk, file: MemoryFile, tokens: int, numbers: Numbers) -> Asked | None:
    """Return the request that is next, with about this many tokens of notes, or None if nothing is left to ask."""
    if desk.round.unchecked:
        return _check_request(desk, numbers)
    if desk.round.drafts:
        return _retry_request(desk, numbers)
    lines, doubted = _unread_lines(desk, tokens), desk.doubted()[:_MOST_DOUBTED]
    return _write_request(desk, file.read(), lines, doubted, numbers) if lines or doubted else None


def _instructions(name: str) -> str:
    return package_files(__package__).joinpath(f"{name}.md").read_text(encoding="utf-8").strip()


def _write_request(desk: Desk, document: Document, lines: list[Line], doubted: list[Entry], numbers: Numbers) -> Asked:
    standing = entries.citations(desk.store, [entry.id for entry in doubted])
    shown = _entries_to_show(desk, lines, doubted)
    quiet = _quiet_sections(shown, lines, desk)
    ticket = Ticket(
        task="write",
        doubted=[entry.id for entry in doubted],
        reviewed=[entry.id for entry in shown if entry.section in quiet],
    )
    request = EditRequest(
        task="write",
        instructions=_instructions("write"),
        known=_known(desk, document),
        room=_room(desk, document),
        entries=_named_entries(desk, shown, lines, ticket, numbers),
        rejected=_rejected(desk) or None,
        review=quiet or None,
        notes=_numbered_notes([*lines, *(line for own in standing.values() for line in own)], ticket, numbers),
    )
    return Asked(request, ticket)


def _retry_request(desk: Desk, numbers: Numbers) -> Asked:
    """Ask once more for the refused drafts. It shows only their lines, and the entries that they were to replace."""
    drafts, ticket = desk.round.drafts, Ticket(task="write", is_retry=True)
    replaced = {entry.id: entry for draft in drafts for entry in desk.replaced_by(draft)}
    cited = [line for draft in drafts for line in draft.lines]
    shown = _named_entries(desk, list(replaced.values()), cited, ticket, numbers)
    above = [other for line in cited for other in _above(line, desk.notes.lines(line.path) or [])]
    notes = _numbered_notes([*cited, *above], ticket, numbers)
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
    return Asked(request, ticket)


def _check_request(desk: Desk, numbers: Numbers) -> Asked:
    drafts = {f"c{number}": draft for number, draft in enumerate(desk.round.unchecked, numbers.item)}
    items = [
        CheckItem(
            id=name, section=draft.section, text=draft.text, until=draft.until, sources=list(_sources(desk, draft))
        )
        for name, draft in drafts.items()
    ]
    ticket = Ticket(task="check", items={name: draft.key for name, draft in drafts.items()})
    return Asked(EditRequest(task="check", instructions=_instructions("check"), items=items), ticket)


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
    return OUTSIDE + line.text if line.voice else line.text


def _numbered_notes(lines: Sequence[Line], ticket: Ticket, numbers: Numbers) -> list[ShownNote]:
    """Return the lines as notes in the order of days, and enter their keys in the ticket."""
    notes = []
    in_order = sorted({(line.place, line.number): line for line in lines}.values(), key=_order)
    for (day, path), own in groupby(in_order, key=lambda line: (line.day, line.path)):
        numbered = {str(number): line for number, line in enumerate(own, numbers.line + len(ticket.lines))}
        ticket.lines |= {key: line.place for key, line in numbered.items()}
        notes.append(ShownNote(path=path, day=day, lines={key: _marked(line) for key, line in numbered.items()}))
    return notes


def _unread_lines(desk: Desk, tokens: int) -> list[Line]:
    """Return a page of unread lines with their context, from the newest notes. Only an overlong note is cut."""
    page: list[Line] = []
    for path in unread_notes(desk):
        if (lines := desk.notes.lines(path)) is None:
            continue
        read = readings.keys_read(desk.store, path)
        unread = [line for line in lines if line.key not in read]
        if all(line.is_heading for line in unread):
            readings.record(desk.store, path, desk.notes.versions[path], lines, [line.key for line in unread])
            continue
        if page and _tokens_of(unread) > tokens:
            break
        taken = unread[:1]
        for line in unread[1:]:
            if (tokens := tokens - _tokens_of(taken[-1:])) < _tokens_of([line]):
                return [*page, *_with_context(taken, lines, read)]
            taken.append(line)
        tokens -= _tokens_of(taken[-1:])
        page += _with_context(taken, lines, read)
    return page


def _tokens_of(lines: Iterable[Line]) -> int:
    return sum(tokens_in(line.text) + _TOKENS_PER_KEY for line in lines)


def _with_context(unread: list[Line], lines: list[Line], read: set[str]) -> list[Line]:
    """Return the unread lines with what they stand under and the read line before each. A short note goes whole."""
    wanted = set(unread)
    if sum(len(line.text) for line in lines) <= _SHORT_NOTE_CHARS:
        return [line for line in lines if line in wanted or line.key in read]
    before = {earlier for earlier, line in pairwise(lines) if line in wanted}
    wanted |= {line for line in before if line.key in read}
    runs = groupby((line for line in lines if line in wanted), key=lambda line: line.context)
    wanted.update(*[_above(next(run), lines) for _, run in runs])
    return [line for line in lines if line in wanted]


def _above(line: Line, lines: Sequence[Line]) -> list[Line]:
    """Return the note's lines that this one stands under."""
    earlier = [other for other in reversed(lines) if other.number < line.number]
    found = (next((it for it in earlier if it.text.strip().startswith(text)), None) for text in line.context)
    return [other for other in found if other]


def _may_be_sent(desk: Desk, texts: Sequence[str]) -> list[str]:
    """Return the texts that may leave the machine. A pin lets a text into the file, but gives no leave to send it."""
    forgotten, limits = forgotten_among(desk.store, texts), desk.policy.promotion
    return [
        t for t in texts if not (t in forgotten or holds_secret(t) or private_matter(t) or exclusion([t], [], limits))
    ]


def _entries_to_show(desk: Desk, lines: Sequence[Line], doubted: Sequence[Entry]) -> list[Entry]:
    """Return the entries in the file, the doubted ones, and as many of those that bear on the notes as fit."""
    present = list(desk.present.values())
    sendable = set(_may_be_sent(desk, [entry.text for entry in present])) - _from_excluded_notes(desk)
    wanted = {entry.id for entry in present if (entry.promoted and not entry.doubt) or entry in doubted}
    others = {entry.id: terms(f"{entry.section} {entry.text}") for entry in present if not entry.promoted}
    holders = Counter(term for own in others.values() for term in own)
    in_notes = terms(" ".join(line.text for line in lines))

    def bearing(id: str) -> float:
        return sum(1 / holders[term] for term in sorted(others[id] & in_notes)) / math.sqrt(len(others[id]) + 1)

    room = _MOST_CHARS_OUTSIDE_FILE
    for id in sorted(others, key=bearing, reverse=True):
        if not desk.present[id].doubt and (room := room - len(desk.present[id].text)) >= 0:
            wanted.add(id)
    sections = list(dict.fromkeys(entry.section for entry in present))
    shown = (entry for entry in present if entry.id in wanted and entry.text in sendable)
    return sorted(shown, key=lambda entry: sections.index(entry.section))


def _from_excluded_notes(desk: Desk) -> set[str]:
    """Return the texts of the entries that rest on excluded notes or headings alone, and so may not be sent."""
    found = set()
    for id, places in entries.origins(desk.store, desk.present).items():
        limits = desk.policy.promotion
        if places and all(desk.notes.is_excluded(path) or exclusion([], above, limits) for path, above in places):
            found.add(desk.present[id].text)
    return found | {entry.text for entry in desk.present.values() if entry.doubt == entries.EXCLUDED}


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
            importance=None if entry.importance == DEFAULT_IMPORTANCE else entry.importance,
            in_file=None if entry.promoted or entry.doubt or entry.created_on == desk.session.today else False,
            doubt=entry.doubt if entry.id in ticket.doubted else None,
        )
        for name, entry in named.items()
    ]


def _quiet_sections(shown: Sequence[Entry], lines: Sequence[Line], desk: Desk) -> list[str]:
    """Return the sections of the file that had not come up or been reviewed in the months before these lines."""
    if not lines:
        return []
    since = max(line.day for line in lines) - REVIEW_AFTER
    lively = {e.section for e in desk.present.values() if max(e.last_used_on, e.reviewed_on or e.day) > since}
    open_ones = (entry.section for entry in shown if entry.promoted and not desk.is_locked(entry))
    return [section for section in dict.fromkeys(open_ones) if section not in lively]


def _room(desk: Desk, document: Document) -> ShownRoom:
    own = [entry for entry in desk.present.values() if entry.section and not entry.suspended]
    others = [f"- {entry.text}" for entry in desk.present.values() if not entry.section]
    lines = [*{layout.heading(entry.section) for entry in own}, *(f"- {entry.text}" for entry in own)]
    room = layout.room_for_sections(document, others, desk.policy.promotion)
    return ShownRoom(chars=max(room.chars, 0), needed=sum(len(line + document.newline) for line in lines))


def _rejected(desk: Desk) -> list[str]:
    shown, room = [], _MOST_REJECTED_CHARS
    latest = entries.rejected_texts(desk.store, limit=_MOST_REJECTED_CHARS // 10)
    limits = desk.policy.promotion
    origins = entries.origins(desk.store, latest)
    allowed = [
        text
        for id, text in latest.items()
        if not any(desk.notes.is_excluded(path) or exclusion([], above, limits) for path, above in origins[id])
    ]
    barred = {entry.text for entry in desk.stored.values() if entry.doubt == entries.EXCLUDED}
    for text in _may_be_sent(desk, [text for text in allowed if text not in barred]):
        if (room := room - len(text)) >= 0:
            shown.append(text)
    return shown


def _known(desk: Desk, document: Document) -> str:
    """Return the text of the other files that the agent loads. Short ones go whole, and long ones share the rest."""
    sources = {desk.policy.promotion.target: document.own_lines, **document.beside}
    folder = desk.notebook.folder
    for name in registry.LOADED_FILES:
        if folder and name not in sources and not desk.notebook.excludes(name) and (folder / name).is_file():
            try:
                content = files.read_bytes(folder / name) or b""
            except FileError:  # It is the agent's file, and no fault in it stops a dream.
                continue
            sources[name] = without_block(content.decode("utf-8-sig", errors="replace"))
    texts, room = {}, _MOST_KNOWN_CHARS
    for place, name in enumerate(sorted(sources, key=lambda name: sum(map(len, sources[name])))):
        lines = [line.rstrip() for line in sources[name]]
        hidden = {lines[index] for index in secret_lines(lines)} | forgotten_among(desk.store, lines)
        text = "\n".join(line for line in lines if line and line not in hidden)
        texts[name] = text[: room // (len(sources) - place)]
        room -= len(texts[name])
    return "\n".join(f"[{name}]\n{texts[name]}" for name in sources if texts[name])
