"""Following the notes: an entry whose cited line is gone is doubted until the editor has been asked about it."""

from collections import defaultdict
from collections.abc import Mapping, Sequence, Set
from dataclasses import replace

from slowwave.editor.notes import Notes
from slowwave.model.line import Line, key_of
from slowwave.store import catalogue, entries, readings
from slowwave.store.session import Session
from slowwave.text import normalise


def follow_notes(session: Session, notes: Notes) -> None:
    """Bring the citations and the record of read lines up to date with the notes that have changed.

    A note that has vanished changes nothing, since people delete old notes once their gist is in the file.
    """
    store = session.store
    changed: dict[str, list[Line]] = {}
    for path, reading in readings.of_all_notes(store).items():
        if notes.is_excluded(path):
            changed[path] = []
            store.table("readings").where(path=path).delete()
        elif notes.versions.get(path, reading.version) != reading.version and (lines := notes.lines(path)) is not None:
            changed[path] = lines
            readings.record(store, path, notes.versions[path], lines, followed=True)
    if not changed:
        return
    cited = store.table("citations").where(path=list(changed))
    rows = cited.read(*cited.columns)
    cited.delete()
    search, lost = _Search(session, notes, changed), defaultdict(list)
    excluded = set()
    for row in rows:
        line = entries.line_of(row)
        if found := search.find(line):
            entries.cite(store, row["memory_id"], [found], row["role"])
            if found.path not in changed:  # From now on, the note that it moved to is followed too.
                readings.record(store, found.path, notes.versions[found.path], notes.lines(found.path) or ())
        elif not line.is_heading:
            lost[row["memory_id"]].append(row["role"])
            if notes.excludes(line):
                excluded.add(row["memory_id"])
    _doubt(session, lost, excluded)


def _doubt(session: Session, lost: Mapping[str, Sequence[str]], excluded: Set[str]) -> None:
    """Doubt the entries that have lost citations of these roles. One that lost only a repetition is still true."""
    for entry in entries.active(session).values():
        if entry.id in excluded and (entry.pinned or entry.rejected):  # The owner's word stands, but it is never sent.
            entries.update(session.store, [entry.id], doubt=entries.EXCLUDED, suspended=True)
        if entry.id not in lost or not entry.is_editors or entry.rejected:
            continue
        if entry.pinned:
            session.warn(
                "pinned_entry_outdated",
                f"A line behind your pinned entry {catalogue.name_of(session.store, entry.id)} has changed or is gone. "
                "The entry stays. "
                f"If it is outdated, edit it, or run `slowwave archive {entry.id}`.",
            )
            continue
        suspended = entry.suspended or set(lost[entry.id]) != {"repeated"}
        is_barred = entry.doubt == entries.EXCLUDED or (suspended and entry.id in excluded)
        doubt = entries.EXCLUDED if is_barred else entries.CHANGED
        entries.update(session.store, [entry.id], doubt=doubt, suspended=suspended)
        session.counts["entries_doubted"] += 1


class _Search:
    """Finds a cited line again after it has moved."""

    def __init__(self, session: Session, notes: Notes, changed: Mapping[str, list[Line]]) -> None:
        self._session, self._notes, self._changed = session, notes, changed
        self._elsewhere: dict[str, Line] | None = None

    def find(self, cited: Line) -> Line | None:
        if self._notes.is_excluded(cited.path):
            return None
        lines = self._changed[cited.path]
        for line in lines:
            if line.key == cited.key:
                return _dated_as(cited, line)
        same = [line for line in lines if key_of(line.text, ()) == key_of(cited.text, ())]
        # The same words under another heading are another fact, unless the line's own heading was renamed.
        heading_stands = cited.context and any(normalise(cited.context[-1]) == normalise(line.text) for line in lines)
        if len(same) == 1 and not heading_stands:
            return _dated_as(cited, same[0])
        moved = self._in_other_notes().get(_moving_key(cited))
        return _dated_as(cited, moved) if moved and moved.path != cited.path else None

    def _in_other_notes(self) -> dict[str, Line]:
        """Return the lines of the notes that are new or have changed, to which a line may have moved."""
        if self._elsewhere is None:
            known = readings.of_all_notes(self._session.store)
            paths = [path for path in self._notes.versions if path in self._changed or path not in known]
            self._elsewhere = {_moving_key(line): line for path in paths for line in self._notes.lines(path) or ()}
        return self._elsewhere


def _moving_key(line: Line) -> str:
    """Return a line's identity without its note's title, which a move to another note changes."""
    return key_of(line.text, tuple(text for text in line.context[-1:] if not text.startswith("# ")))


def _dated_as(cited: Line, line: Line) -> Line:
    """Return the line with the day on which it was cited. An undated note's day moves with each edit."""
    return replace(line, day=cited.day)
