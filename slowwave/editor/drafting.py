"""Taking in the answer to a request to write: its actions become drafts and retirements of the open round."""

import re
from collections.abc import Iterable, Sequence
from datetime import date

from slowwave.editor import choice
from slowwave.editor.answer import Answer, Keep, Retire, Write
from slowwave.editor.checks import Checks, is_rule, lose, may_give_orders, reason_to_hold, refuse
from slowwave.editor.desk import Desk
from slowwave.editor.round import Draft, Place, Ticket, wording
from slowwave.model.line import Line
from slowwave.pipeline.memory_file.imports import without_imports
from slowwave.results import RefusedEdit
from slowwave.store import entries, left_out, readings
from slowwave.store.entries import Entry
from slowwave.text import normalise, terms

_DEFAULT_SECTION = "General"
_LINES_OFFERED = 3
_COPIED_OPENING = re.compile(r"^(?:- |\[(?:owner|assistant|other)\] )+")
_LOCKED = "it touches an entry that the owner has pinned, kept or reworded"
_NO_NEWS = "it changes an entry that the owner brought back, and no new line bears that out"


class _Refused(Exception):
    """A line of the answer is refused for good. The message says why."""


class Drafting:
    def __init__(self, desk: Desk, ticket: Ticket) -> None:
        self.desk, self.ticket = desk, ticket
        self.refused: list[RefusedEdit] = []
        self._session, self._store, self._round = desk.session, desk.store, desk.round
        self._checks = Checks(desk)
        self._lines: dict[Place, Line] = {}

    def take(self, answer: Answer) -> list[RefusedEdit]:
        """Take the answer in, and return its lines that were refused."""
        earlier = [draft for draft in self._round.drafts if draft.key in self.ticket.retried]
        standing = entries.citations(self._store, self.ticket.doubted)
        kept = [line for lines in (*standing.values(), *(draft.lines for draft in earlier)) for line in lines]
        self._lines = {line.place: line for line in kept if self.desk.stands(line)}
        self._lines |= {line.place: line for line in self.desk.conversations.at(self.ticket.lines.values())}
        for path in {path for path, _ in self.ticket.lines.values()}:
            if lines := self.desk.notes.lines(path):
                self._lines |= {line.place: line for line in lines}
                # From now on the note is followed, as an entry may cite it before the round ends.
                readings.record(self._store, path, self.desk.notes.versions[path], lines)
        self._round.drafts = [draft for draft in self._round.drafts if self.ticket.is_retry and draft not in earlier]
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
                    case Keep():
                        choice.keep(self.desk, self.ticket, action)
                    case _:
                        raise _Refused("it is no answer to a request to write")
            except _Refused as refusal:
                self.refused.append(RefusedEdit(line=number, reason=str(refusal)))
                lose(self.desk, str(refusal))
        if self.ticket.opens_round:
            choice.note_left_out(self.desk, self.ticket, answer, self._page())
        self._recheck_doubted()
        return self.refused

    def _entry(self, name: str) -> Entry:
        """Return the entry that the request showed under this name."""
        known = self.desk.stored if self.ticket.is_retry else self.desk.present
        if (entry := known.get(self.ticket.entries.get(name, ""))) is None or entry.rejected:
            raise _Refused("it names an entry that the request did not show, or that has left since")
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
            text=_tidied(_COPIED_OPENING.sub("", write.text.strip())),
            lines=lines,
            replaces=[entry.id for entry in replaced],
            contests=sorted(self.desk.owners_words(replaced)),
            importance=write.importance,
            kind=write.kind,
            until=write.until if isinstance(write.until, date) else None,
            is_last_try=self.ticket.is_retry,
        )
        if reason := self._checks.barred(draft):
            raise _Refused(reason)
        twin = self.desk.twin_of(draft)
        if twin in replaced and twin and self.desk.is_locked(twin):
            draft.replaces.remove(twin.id)
        if twin and not twin.doubt and set(draft.replaces) <= {twin.id}:
            self._repeat(twin, draft)
            return
        if twin and twin.id in self.desk.present and not self.desk.is_locked(twin) and twin not in replaced:
            draft.replaces.append(twin.id)
        changed = [entry for entry in replaced if entry != twin]
        if any(map(self.desk.is_locked, changed)) and not _stating(lines):
            raise _Refused(_LOCKED)
        if any(map(self.desk.is_brought_back, changed)) and not self._checks.rests_on_news(draft):
            raise _Refused(_NO_NEWS)
        self._add_standing_lines(draft)
        fault = (
            self._checks.fault(draft, self._page())
            if all_found
            else "it cites a line that is not in the request's notes"
        )
        if isinstance(write.until, str) and any(map(str.isdigit, write.until)):
            fault = fault or 'its "until" must be a day in the form YYYY-MM-DD'
        if fault:
            self.refused.append(RefusedEdit(line=number, reason=fault))
            self._offer_lines(draft)
            refuse(self.desk, draft, fault)
        else:
            self._add_draft(draft)

    def _add_draft(self, draft: Draft) -> None:
        """Queue a draft for the second reading. One that the answer has written twice is read once."""
        for other in self._round.unchecked:
            if wording(other.section, other.text) == wording(draft.section, draft.text):
                other.lines += [line for line in draft.lines if line not in other.lines]
                other.replaces += [id for id in draft.replaces if id not in other.replaces]
                other.contests += draft.contests
                return
        self._round.drafts.append(draft)

    def _section(self, named: str, replaced: Sequence[Entry]) -> str:
        """Return the section's name, spelled as the file has it."""
        inherited = next((entry.section for entry in replaced if entry.section), _DEFAULT_SECTION)
        name = _tidied(named.strip().lstrip("#")) or inherited
        sections = [it.section for it in self.desk.present.values()] + [it.section for it in self._round.drafts]
        return next((section for section in dict.fromkeys(sections) if normalise(section) == normalise(name)), name)

    def _repeat(self, entry: Entry, draft: Draft) -> None:
        """Count a new day for an entry that was written again. Its words have had their second reading."""
        if entry.is_editors and not self._checks.fault(draft) and not reason_to_hold(draft, []):
            entries.cite(self._store, entry.id, draft.lines, "repeated")
            left_out.take_back(self._store, [entry.id])
            if draft.importance and draft.importance > entry.importance and not self.desk.is_locked(entry):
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
        if self.desk.is_locked(entry):
            self._pass_on_retirement(entry, retire, _stating(lines))
            raise _Refused(_LOCKED)
        if self.desk.is_brought_back(entry) and not (lines := self.desk.news_among(lines)):
            raise _Refused(_NO_NEWS)
        if not (entry.doubt or entry.id in self.ticket.reviewed):
            lines = _stating(lines) or _stating(self._page())  # Citing nothing is no way round the next two rules.
        if lines and not entry.doubt and max(line.day for line in lines) < entry.day:
            raise _Refused("it retires an entry that is newer than the lines that it cites")
        if lines and all(line.voice for line in lines):
            raise _Refused("it retires an entry on the word of someone outside")
        if lines and is_rule(entry.kind, entry.text) and not any(map(may_give_orders, lines)):
            raise _Refused("it retires a rule on the assistant's word")
        self._round.retirements[entry.id] = self._checks.reason(retire.reason, "no reason was given")

    def _pass_on_retirement(self, entry: Entry, retire: Retire, lines: Sequence[Line]) -> None:
        """Tell the owner that the editor would retire a line of theirs, and why."""
        reason = self._checks.reason(retire.reason, "no reason was given")
        places = "".join(f"; see {line.path}:{line.number}" for line in lines[:_LINES_OFFERED] if line.number)
        self._session.warn(
            "pinned_entry_outdated",
            f'The editor would retire your entry "{entry.text}" ({reason}{places}). The entry stays. '
            f"If it is outdated, edit it, or run `slowwave archive {entry.id}`.",
        )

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


def _tidied(text: str) -> str:
    """Return the text with plain single spaces, and with each @word in a form that loads no file."""
    return without_imports(re.sub(r"[^\S\r\n]+", " ", text).strip())


def _stating(lines: Iterable[Line]) -> list[Line]:
    return [line for line in lines if not line.is_heading]
