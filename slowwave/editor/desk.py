"""What the requests and the answers both work from: the notes, the present entries and the open round."""

from collections.abc import Sequence
from functools import cached_property

from slowwave.editor.conversations import Conversations
from slowwave.editor.notes import Notes
from slowwave.editor.round import Draft, Round, wording
from slowwave.editor.setbacks import Setbacks
from slowwave.model.line import Line, key_of
from slowwave.pipeline.ingest.stage import Ingest
from slowwave.store import entries, readings
from slowwave.store.decisions import kept_rooms
from slowwave.store.entries import Entry, Rejection
from slowwave.text import digest


class Desk:
    """A view for one request or one answer. The owner may decide anything between the two, so each has its own."""

    def __init__(self, ingest: Ingest) -> None:
        self.session, self.store, self.policy = ingest.session, ingest.session.store, ingest.notebook.policy
        self.notebook, self.notes = ingest.notebook, Notes(ingest)
        self.conversations = Conversations(self.store, self.policy, self.notes)
        self.round = Round.load(self.store)
        self.setbacks = Setbacks.load(self.store)

    @cached_property
    def stored(self) -> dict[str, Entry]:
        return entries.active(self.session)

    @cached_property
    def present(self) -> dict[str, Entry]:
        """The entries that stand: not rejected, not waiting for the owner, and not on their way out."""
        standing = {id: entry for id, entry in self.stored.items() if not (entry.rejected or entry.held)}
        replaced = {id for entry in standing.values() for id in entry.replaces}
        return {
            id: entry
            for id, entry in standing.items()
            if self.is_locked(entry) or not (entry.retiring or id in replaced)
        }

    @cached_property
    def _kept_rooms(self) -> dict[str, str]:
        return kept_rooms(self.session)

    @cached_property
    def rejections(self) -> list[Rejection]:
        return entries.rejections(self.store)

    @cached_property
    def _undone_lines(self) -> set[tuple[str, str]]:
        """The lines that undone entries cite, by path and words, which a renamed heading does not change."""
        cited = entries.citations(self.store, [it.id for it in self.rejections if it.is_undone])
        return {(line.path, key_of(line.text, ())) for lines in cited.values() for line in lines}

    def reload(self) -> None:
        """Read the entries again when they are next needed."""
        for name in ("stored", "present"):
            self.__dict__.pop(name, None)

    def is_locked(self, entry: Entry) -> bool:
        """Return whether the owner has decided on the entry, so that no answer may touch it.

        Under review an approval locks nothing: every entry has one, and every change comes before the owner anyway.
        """
        is_kept = entry.approved and not self.policy.review
        return entry.pinned or not entry.is_editors or (is_kept and not entry.suspended)

    def is_brought_back(self, entry: Entry) -> bool:
        """Return whether the owner has lately restored the entry or undone its removal, so only news may change it."""
        return (entry.restored or entry.id in self._kept_rooms) and not entry.suspended

    def news_among(self, lines: Sequence[Line]) -> list[Line]:
        """Return the lines that state something, and that no earlier round has read or written an undone entry from."""
        read = {path: readings.keys_read(self.store, path) for path in {line.path for line in lines}}
        heard = self.conversations.keys_read(lines)
        unread = (it for it in lines if not (it.is_heading or it.key in read[it.path] or it.key in heard))
        return [line for line in unread if (line.path, key_of(line.text, ())) not in self._undone_lines]

    def owners_words(self, replaced: Sequence[Entry]) -> set[str]:
        """Return a digest for each of these entries that is locked. It changes when the entry is reworded."""
        return {digest(entry.id, entry.text) for entry in replaced if self.is_locked(entry)}

    def is_set_aside(self, line: Line) -> bool:
        return line.place in self.setbacks.set_aside

    def doubted(self) -> list[Entry]:
        return [entry for entry in self.present.values() if entry.doubt and not self.is_locked(entry)]

    def stands(self, line: Line) -> bool:
        """Return whether a line that was read earlier is still there. That of a vanished note counts as there."""
        if line.is_of_conversation:
            return bool(self.conversations.at([line.place]))
        lines = self.notes.lines(line.path)
        return not self.notes.is_excluded(line.path) and (lines is None or any(line.key == it.key for it in lines))

    def replaced_by(self, draft: Draft) -> list[Entry]:
        """Return the entries that a draft replaces. Another entry of the same round may be replacing them too."""
        return [self.stored[id] for id in draft.replaces if id in self.stored and not self.stored[id].rejected]

    def twin_of(self, draft: Draft) -> Entry | None:
        """Return the stored entry that says just what the draft says, in its section or as a line of the owner's."""
        for entry in self.stored.values():
            is_same = wording(entry.section or draft.section, entry.text) == wording(draft.section, draft.text)
            if is_same and ((entry.held and not entry.rejected) or entry.id in self.present):
                return entry
        return None

    def drop_outdated_drafts(self) -> None:
        """Drop each draft whose lines or replaced entries have changed since, and have its lines read again."""
        for draft in list(self.round.drafts):
            replaced = self.replaced_by(draft)
            is_as_seen = len(replaced) == len(draft.replaces) and self.owners_words(replaced) <= set(draft.contests)
            if not (is_as_seen and all(map(self.stands, draft.lines))):
                self.round.drafts.remove(draft)
                places = {line.place for line in draft.lines}
                self.round.read = [place for place in self.round.read if place not in places]
