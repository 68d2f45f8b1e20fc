"""Storing checked entries and marking retired ones, within the share of the file that may leave in a day."""

from collections.abc import Sequence

from slowwave.editor.checks import may_give_orders
from slowwave.editor.desk import Desk
from slowwave.editor.limits import Size, Usage
from slowwave.editor.round import Draft
from slowwave.pipeline.rank.entries import goes_first
from slowwave.store import entries, memories
from slowwave.store.entries import DEFAULT_IMPORTANCE, Entry
from slowwave.store.memories import ID_LENGTH
from slowwave.text import digest

_WOULD_EMPTY = "it would take more out of the file than a day allows (SLOWWAVE_EDITOR_MAX_DROP_SHARE)"


class Storing:
    def __init__(self, desk: Desk, usage: Usage, drop_share: float) -> None:
        self.desk, self.usage, self.drop_share = desk, usage, drop_share
        self._session, self._store, self._round = desk.session, desk.store, desk.round
        usage.note_size(self._size())

    def add(self, draft: Draft, replaced: Sequence[Entry], held: str | None) -> None:
        """Store an entry that has passed its checks. A later stage archives the entries that it replaces."""
        held = "; ".join(filter(None, [held, *map(self._contest, replaced)])) or None
        leaving = [entry for entry in replaced if entry.id in self.desk.present]
        lasting = Size(0, 0) if draft.until else Size(1, len(draft.text))
        if replaced and not held and not self._may_shrink(leaving, lasting):
            self._session.warn("editor_overreach", f"A replacement by the editor was refused: {_WOULD_EMPTY}.")
            return
        self._round.chars_to_fill -= 0 if held else len(draft.text)
        others = [entry.id for entry in replaced]
        inherited = [line for lines in entries.citations(self._store, others).values() for line in lines]
        if (twin := self.desk.twin_of(draft)) and (twin.held or not held):
            id = twin.id
            others = [other for other in dict.fromkeys([*twin.replaces, *others]) if other != id]
            entries.update(self._store, [id], doubt=None, suspended=False, replaces=others)
        else:
            id = self._create(draft, replaced, held)
        entries.cite(self._store, id, draft.lines, "cited")
        entries.cite(self._store, id, inherited, "inherited")

    def _contest(self, entry: Entry) -> str | None:
        """Return why a replacement of this entry must wait for the owner, if it must."""
        if not self.desk.is_locked(entry):
            return None
        if entry.is_editors and not entry.pinned:
            return f"it would replace {entry.id}, which you kept"
        return f"it would change your own line {entry.id}, which stays until you archive it"

    def _create(self, draft: Draft, replaced: Sequence[Entry], held: str | None) -> str:
        section, text = draft.section, draft.text
        # The id follows from the text, so that a plan and the run that applies it agree.
        id = digest(self._session.workspace.salt, "editor", section, text)[:ID_LENGTH]
        while memories.taken(self._store, [id]):
            id = digest(id)[:ID_LENGTH]
        position = entries.next_position(self._store)
        day = max([line.day for line in draft.lines] + [entry.day for entry in replaced])
        memory = memories.Draft(text, text, "editor", day, id, section, position, expires=draft.until)
        why = f"it waits for the owner: {held}" if held else "the editor wrote it, and it passed both checks"
        memories.add(self._session, [memory], "written", {id: why})
        kind, importance = _standing(draft, max(replaced, key=lambda entry: entry.importance, default=None))
        row = {
            "memory_id": id,
            "section": section,
            "kind": kind,
            "importance": importance,
            "held": held,
            "suspended": False,
            "replaces": draft.replaces,
            "run_id": self._session.run_id,
        }
        self._store.insert("entries", [row])
        self._session.counts["editor_held"] += bool(held)
        return id

    def retire(self) -> None:
        """Mark the retired entries for the stage that archives them: all of them, or none if too little would stay."""
        reasons, self._round.retirements = self._round.retirements, {}
        leaving = [entry for id, entry in self.desk.present.items() if id in reasons and not self.desk.is_locked(entry)]
        if not self._may_shrink(leaving, Size(0, 0)):
            self._session.warn(
                "editor_overreach",
                f"The editor's retirement of {len(leaving):,} entries was refused: {_WOULD_EMPTY}. A note may be "
                "giving it orders, so read the latest ones. If the entries are outdated, delete them by hand.",
            )
            leaving = [entry for entry in leaving if entry.suspended]
        for entry in leaving:
            entries.update(self._store, [entry.id], retiring=reasons[entry.id])
        self.desk.reload()

    def _counts_as_file(self, entry: Entry) -> bool:
        return not (entry.suspended or entry.expires) and (entry.promoted or entry.created_on == self._session.today)

    def _size(self, without: Sequence[Entry] = ()) -> Size:
        """Return the size of the lasting entries that are in the file, or were accepted today and may enter it."""
        counted = [e for e in self.desk.present.values() if self._counts_as_file(e) and e not in without]
        return Size(len(counted), sum(len(entry.text) for entry in counted))

    def _may_shrink(self, leaving: Sequence[Entry], added: Size) -> bool:
        if not any(map(self._counts_as_file, leaving)):
            return True
        left = self._size(without=leaving)
        after = Size(left.entries + added.entries, left.chars + added.chars)
        return self.usage.allows(after, self.drop_share)


def _standing(draft: Draft, heir_of: Entry | None) -> tuple[str | None, int]:
    """Return a new entry's kind and importance. Rewording alone, or outside words, cannot demote a person or a rule."""
    if heir_of is None:
        return draft.kind, draft.importance or DEFAULT_IMPORTANCE
    kind, importance = draft.kind or heir_of.kind, draft.importance or heir_of.importance
    if goes_first(heir_of.kind, heir_of.importance, heir_of.text) and not any(map(may_give_orders, draft.lines)):
        return heir_of.kind, max(importance, heir_of.importance)
    return kind, importance
