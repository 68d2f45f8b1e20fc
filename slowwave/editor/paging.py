"""Choosing the unread lines that go into the next request."""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import accumulate, chain, groupby, pairwise

from slowwave.editor.desk import Desk
from slowwave.model.line import Line
from slowwave.store import readings
from slowwave.text import tokens_in

_TOKENS_PER_KEY = 3
_SHORT_NOTE_CHARS = 500

_Unread = tuple[list[Line], Callable[[list[Line]], list[Line]]]
"""The unread lines of a note or a conversation, and a function that adds their context to some of them."""


def unread_notes(desk: Desk) -> list[str]:
    """Return the paths of the notes that may have unread lines: newest first, and last those that have failed."""
    read, notes = readings.of_all_notes(desk.store), desk.notes
    paths = [path for path, version in notes.versions.items() if read.get(path) != readings.Reading(version, True)]
    troubled = {path for path, _ in desk.setbacks.set_aside}
    return sorted(paths, key=lambda path: (path not in troubled, notes.day(path), path), reverse=True)


@dataclass(slots=True)
class LinesToSend:
    unread: list[Line] = field(default_factory=list)
    shown: list[Line] = field(default_factory=list)
    """The unread lines and their context."""


def next_page(desk: Desk, tokens: int, most_lines: int) -> LinesToSend:
    """Return a page of unread lines from the newest notes, and then from the newest conversations.

    Only a note or a conversation that is too long for a page is cut.
    """
    page = LinesToSend()
    for unread, with_context in chain(_unread_in_notes(desk), _unread_in_conversations(desk)):
        costs = list(accumulate(tokens_in(line.text) + _TOKENS_PER_KEY for line in unread))
        taken = unread[: min(max(bisect_right(costs, tokens), 1), most_lines - len(page.unread))]
        if not taken or (page.unread and (costs[-1] > tokens or taken != unread)):
            break
        page.unread += taken
        page.shown += [it for it in with_context(taken) if it in taken or not desk.is_set_aside(it)]
        if taken != unread:
            break
        tokens -= costs[-1]
    return page


def _unread_in_conversations(desk: Desk) -> Iterator[_Unread]:
    for unread in desk.conversations.unread():
        yield unread, lambda taken: [*desk.conversations.before(taken[0]), *taken]


def _unread_in_notes(desk: Desk) -> Iterator[_Unread]:
    for path in unread_notes(desk):
        if (lines := desk.notes.lines(path)) is None:
            continue
        read = readings.keys_read(desk.store, path)
        unread = [line for line in lines if line.key not in read]
        if all(line.is_heading for line in unread):
            readings.record(desk.store, path, desk.notes.versions[path], lines, [line.key for line in unread])
        else:
            yield unread, partial(_with_context, lines=lines, read=read)


def _with_context(unread: list[Line], lines: list[Line], read: set[str]) -> list[Line]:
    """Return the unread lines with what they stand under and the read line before each. A short note goes whole."""
    wanted = set(unread)
    if sum(len(line.text) for line in lines) <= _SHORT_NOTE_CHARS:
        return [line for line in lines if line in wanted or line.key in read]
    before = {earlier for earlier, line in pairwise(lines) if line in wanted}
    wanted |= {line for line in before if line.key in read}
    runs = groupby((line for line in lines if line in wanted), key=lambda line: line.context)
    wanted.update(*[lines_above(next(run), lines) for _, run in runs])
    return [line for line in lines if line in wanted]


def lines_above(line: Line, lines: Sequence[Line]) -> list[Line]:
    """Return the note's lines that this one stands under."""
    earlier = [other for other in reversed(lines) if other.number < line.number]
    found = (next((it for it in earlier if it.text.strip().startswith(text)), None) for text in line.context)
    return [other for other in found if other]
