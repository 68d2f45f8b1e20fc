"""Taking an answer in: from actions to drafts, and from checked drafts to stored entries."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from slowwave.editor.answer import Answer, Finding, Rate, Retire, Write
from slowwave.editor.checks import LONGEST_ENTRY, LONGEST_SECTION, Checks, reason_to_hold
from slowwave.editor.desk import Desk
from slowwave.editor.limits import Size, Usage
from slowwave.editor.round import Draft, Place, Ticket, wording
from slowwave.model.line import Line
from slowwave.pipeline.memory_file.imports import without_imports
from slowwave.results import RefusedEdit
from slowwave.store import entries, memories, readings
from slowwave.store.entries import DEFAULT_IMPORTANCE, Entry
from slowwave.store.memories import ID_LENGTH
from slowwave.text import digest, normalise, one_line, terms

_DEFAULT_SECTION = "General"
_LINES_OFFERED = 3
_STRICTNESS = ("accept", "ask_owner", "refuse")
_WOULD_EMPTY = "it would take more out of the file than a day allows (SLOWWAVE_EDITOR_MAX_DROP_SHARE)"


class _Refused(Exception):
    """A line of the answer is refused for good. The message says why."""


@dataclass
class Intake:
    """Takes one answer in, inside the caller's transaction."""

    desk: Desk
    ticket: Ticket
    usage: Usage
    drop_share: float
    refused: list[RefusedEdit] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._session, self._store, self._round = self.desk.session, self.desk.store, self.desk.round
        self._checks = Checks(self.desk)
        self._lines: dict[Place, Line] = {}

    def take(self, answer: Answer) -> list[RefusedEdit]:
        """Take the answer in and save the round. Returns the answer's lines that were refused."""
        self.refused += answer.refused
        self.usage.note_size(self._size())
        if self.ticket.task == "write":
            self._take_writing(answer)
        else:
            self._take_findings(answer)
        if not self._round.unchecked:
            self._retire()
        self._round.ticket = None
        end_round_if_decided(self.desk)
        readings.note_answer(self._session)
        return sorted(self.refused, key=lambda refusal: refusal.line)

    def _take_writing(self, answer: Answer) -> None:
        earlier = self._round.drafts if self.ticket.is_retry else []
        standing = entries.citations(self._store, self.ticket.doubted)
        kept = [line for lines in (*standing.values(), *(draft.lines for draft in earlier)) for line in lines]
        self._lines = {line.place: line for line in kept if self.desk.stands(line)}
        for path in {path for path, _ in self.ticket.lines.values()}:
            if lines := self.desk.notes.lines(path):
                self._lines |= {line.place: line for line in lines}
                # From now on the note is followed, as an entry may cite it before the round ends.
                readings.record(self._store, path, self.desk.notes.versions[path], lines)
        self._round.drafts = []
        if not self.ticket.is_retry:
            self._round.read = [place for place in self.ticket.lines.values() if place in self._lines]
            self._session.counts["editor_lines_read"] += len(self._round.read)
            entries.update(self._store, self.ticket.reviewed, reviewed_on=self._session.today)
        for number, action in answer.actions.items():
            try:
                match action:
                    case Write():
                        self._write(number, action)
                    case Retire():
                        self._ask_to_retire(action)
                    case Rate():
                        entries.update(self._store, [self._entry(action.entry).id], importance=action.importance)
                    case _:
                        raise _Refused("it is no answer to a request to write")
            except _Refused as refusal:
                self.refused.append(RefusedEdit(line=number, reason=str(refusal)))
                self._lose(str(refusal))
        self._recheck_doubted()

    def _entry(self, name: str) -> Entry:
        """Return the entry that the request showed under this name, if an answer may touch it."""
        known = self.desk.stored if self.ticket.is_retry else self.desk.present
        if (entry := known.get(self.ticket.entries.get(name, ""))) is None or entry.rejected:
            raise _Refused("it names an entry that the request did not show, or that has left since")
        if self.desk.is_locked(entry):
            raise _Refused("it touches an entry that the owner has pinned, kept or reworded")
        return entry

    def _page(self) -> list[Line]:
        """Return the request's lines that still stand."""
        return [self._lines[place] for place in self.ticket.lines.values() if place in self._lines]

    def _cited(self, keys: Iterable[str]) -> tuple[list[Line], bool]:
        """Return the lines with these keys, and whether all of them were found."""
        found = [self._lines.get(self.ticket.lines.get(key, ("", ""))) for key in keys]
        return list({line.place: line for line in found if line}.values()), all(found)

    def _write(self, number: int, write: Write) -> None:
        if reason := self._checks.unrepeatable(write.section, write.text):
            raise _Refused(reason)
        lines, all_found = self._cited(write.cites)
        replaced = [self._entry(name) for name in dict.fromkeys(write.replaces)]
        draft = Draft(
            section=self._section(write.section, replaced),
            text=without_imports(write.text.strip().removeprefix("- ")),
            lines=lines,
            replaces=[entry.id for entry in replaced],
            importance=write.importance,
            kind=write.kind,
            until=write.until,
            is_last_try=self.ticket.is_retry,
        )
        if reason := self._checks.barred(draft):
            raise _Refused(reason)
        twin = self._twin(draft)
        if twin and not twin.doubt and set(draft.replaces) <= {twin.id}:
            self._repeat(twin, draft)
            return
        if twin and twin.id in self.desk.present and not self.desk.is_locked(twin) and twin not in replaced:
            draft.replaces.append(twin.id)
        self._add_standing_lines(draft)
        fault = (
            self._checks.fault(draft, self._page())
            if all_found
            else "it cites a line that is not in the request's notes"
        )
        if fault:
            self.refused.append(RefusedEdit(line=number, reason=fault))
            self._offer_lines(draft)
            self._refuse(draft, fault)
        else:
            self._add_draft(draft)

    def _add_draft(self, draft: Draft) -> None:
        """Queue a draft for the second reading. One that the answer has written twice is read once."""
        for other in self._round.unchecked:
            if wording(other.section, other.text) == wording(draft.section, draft.text):
                other.lines += [line for line in draft.lines if line not in other.lines]
                other.replaces += [id for id in draft.replaces if id not in other.replaces]
                return
        self._round.drafts.append(draft)

    def _section(self, named: str, replaced: Sequence[Entry]) -> str:
        """Return the section's name, spelled as the file has it."""
        inherited = next((entry.section for entry in replaced), _DEFAULT_SECTION)
        name = without_imports(named.strip().lstrip("#").strip()) or inherited
        sections = [it.section for it in self.desk.present.values()] + [it.section for it in self._round.drafts]
        return next((section for section in dict.fromkeys(sections) if normalise(section) == normalise(name)), name)

    def _twin(self, draft: Draft) -> Entry | None:
        """Return the stored entry that says just what the draft says, in its section or as a line of the owner's."""
        for entry in self.desk.stored.values():
            is_same = wording(entry.section or draft.section, entry.text) == wording(draft.section, draft.text)
            if is_same and (entry.held or entry.id in self.desk.present):
                return entry
        return None

    def _repeat(self, entry: Entry, draft: Draft) -> None:
        """Count a new day for an entry that was written again. Its words have had their second reading."""
        if entry.is_editors and not self._checks.fault(draft) and not reason_to_hold(draft):
            entries.cite(self._store, entry.id, draft.lines, "repeated")
            if draft.importance and not self.desk.is_locked(entry):
                entries.update(self._store, [entry.id], importance=draft.importance)

    def _add_standing_lines(self, draft: Draft) -> None:
        """A suspended entry's text proves nothing, so a draft that replaces it rests on its remaining lines instead."""
        suspended = [entry.id for entry in self.desk.replaced_by(draft) if entry.suspended]
        standing = [line for lines in entries.citations(self._store, suspended).values() for line in lines]
        draft.lines = list({line.place: line for line in (*standing, *draft.lines)}.values())

    def _offer_lines(self, draft: Draft) -> None:
        """Add the page's lines that are most like a refused draft, since it may only have cited the wrong ones."""
        own = terms(draft.text)
        shared = {line: len(own & terms(line.text)) for line in self._page() if line not in draft.lines}
        likest = sorted(shared, key=lambda line: -shared[line])[:_LINES_OFFERED]
        draft.lines += [line for line in likest if shared[line]]

    def _ask_to_retire(self, retire: Retire) -> None:
        entry = self._entry(retire.entry)
        lines, all_found = self._cited(retire.cites)
        if not all_found:
            raise _Refused("it cites a line that is not in the request's notes")
        if not (entry.doubt or entry.id in self.ticket.reviewed):
            lines = _stating(lines) or _stating(self._page())  # Citing nothing is no way round the next two rules.
        if lines and not entry.doubt and max(line.day for line in lines) < entry.day:
            raise _Refused("it retires an entry that is newer than the lines that it cites")
        if lines and all(line.voice for line in lines):
            raise _Refused("it retires an entry on the word of someone outside")
        self._round.retirements[entry.id] = self._checks.reason(retire.reason, "no reason was given")

    def _recheck_doubted(self) -> None:
        """Send each doubted entry that the answer left alone to the checks, with the lines that it still has."""
        named = {id for draft in self._round.drafts for id in draft.replaces} | self._round.retirements.keys()
        for entry in self.desk.doubted():
            if entry.id not in self.ticket.doubted or entry.id in named:
                continue
            draft = Draft(section=entry.section, text=entry.text, lines=[], replaces=[entry.id], is_last_try=True)
            self._add_standing_lines(draft)
            if not entry.suspended:
                entries.update(self._store, [entry.id], doubt=None)
            elif entry.id in self.ticket.entries.values() and not self._checks.fault(draft):
                self._round.drafts.append(draft)
        self._round.doubted += self.ticket.doubted

    def _take_findings(self, answer: Answer) -> None:
        findings: dict[str, Finding] = {}
        for number, action in answer.actions.items():
            if not isinstance(action, Finding) or action.id not in self.ticket.items:
                self.refused.append(RefusedEdit(line=number, reason="it names no item of the request"))
                continue
            key = self.ticket.items[action.id]
            findings[key] = max(findings.get(key, action), action, key=lambda it: _STRICTNESS.index(it.action))
        asked = [draft for draft in self._round.unchecked if draft.key in self.ticket.items.values()]
        self._round.drafts = [draft for draft in self._round.drafts if draft not in asked]
        # Additions go first, so that they count as what is left when a replacement takes entries out.
        for draft in sorted(asked, key=lambda draft: len(draft.replaces)):
            if draft.replaces:
                self.desk.reload()
            finding = findings.get(draft.key)
            replaced = self.desk.replaced_by(draft)
            if finding is None:
                self._refuse(draft, "the second reading did not accept it")
            elif finding.action == "refuse":
                self._refuse(draft, self._checks.reason(finding.reason, "the second reading refused it"))
            elif reason := self._checks.unrepeatable(draft.section, draft.text) or self._checks.barred(draft):
                self._lose(reason)
            elif finding.action == "ask_owner":
                self._add(draft, replaced, self._checks.reason(finding.reason, "the second reading left it to you"))
            else:
                self._add(draft, replaced, reason_to_hold(draft))
        self.desk.reload()

    def _refuse(self, draft: Draft, reason: str) -> None:
        if draft.is_last_try:
            self._lose(reason)
            return
        shortened = {"text": draft.text[: 2 * LONGEST_ENTRY], "section": draft.section[: 2 * LONGEST_SECTION]}
        clean = {name: one_line(text) for name, text in shortened.items()}
        self._round.drafts.append(draft.model_copy(update=clean | {"refusal": reason}))

    def _lose(self, reason: str) -> None:
        self._session.counts["editor_refused"] += 1
        self._session.warn("edit_refused", f"A change by the editor was refused: {reason}.")

    def _add(self, draft: Draft, replaced: Sequence[Entry], held: str | None) -> None:
        """Store an entry that has passed its checks. A later stage archives the entries that it replaces."""
        leaving = [entry for entry in replaced if entry.id in self.desk.present]
        lasting = Size(0, 0) if draft.until else Size(1, len(draft.text))
        if replaced and not held and not self._may_shrink(leaving, lasting):
            self._session.warn("editor_overreach", f"A replacement by the editor was refused: {_WOULD_EMPTY}.")
            return
        others = [entry.id for entry in replaced]
        inherited = [line for lines in entries.citations(self._store, others).values() for line in lines]
        if (twin := self._twin(draft)) and (twin.held or not held):
            id = twin.id
            others = [other for other in dict.fromkeys([*twin.replaces, *others]) if other != id]
            entries.update(self._store, [id], doubt=None, suspended=False, replaces=others)
        else:
            id = self._create(draft, replaced, held)
        entries.cite(self._store, id, draft.lines, "cited")
        entries.cite(self._store, id, inherited, "inherited")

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
        heir_of = max(replaced, key=lambda entry: entry.importance, default=None)
        row = {
            "memory_id": id,
            "section": section,
            "kind": draft.kind or (heir_of and heir_of.kind),
            "importance": draft.importance or (heir_of.importance if heir_of else DEFAULT_IMPORTANCE),
            "held": held,
            "suspended": False,
            "replaces": draft.replaces,
            "run_id": self._session.run_id,
        }
        self._store.insert("entries", [row])
        self._session.counts["editor_held"] += bool(held)
        return id

    def _retire(self) -> None:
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


def _stating(lines: Iterable[Line]) -> list[Line]:
    return [line for line in lines if not line.is_heading]


def end_round_if_decided(desk: Desk) -> None:
    """Save the round. If no draft is left, its lines now count as read, and what nothing bears out is retired."""
    round = desk.round
    if not round.drafts:
        desk.reload()
        unfounded = [entry for entry in desk.doubted() if entry.id in round.doubted]
        entries.update(desk.store, [e.id for e in unfounded if e.suspended], retiring="its sources no longer say it")
        entries.update(desk.store, [e.id for e in unfounded if not e.suspended], doubt=None)
        for path in {path for path, _ in round.read}:
            if (lines := desk.notes.lines(path)) is not None:
                keys = [key for other, key in round.read if other == path]
                readings.record(desk.store, path, desk.notes.versions[path], lines, keys)
        round.read, round.doubted, round.retirements = [], [], {}
        desk.reload()
    round.save(desk.store)
