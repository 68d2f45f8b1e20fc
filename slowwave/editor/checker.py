"""Which of the editor's proposals may stand. It reads no store and asks no model, so nothing can talk it round."""

import math
from bisect import insort
from collections.abc import Callable, Mapping, Set
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

from slowwave.editor.answer import Answer, Proposal
from slowwave.editor.request import Question
from slowwave.notes.language.steering import steers_editor
from slowwave.notes.language.support import unsupported
from slowwave.notes.placeholder import is_placeholder
from slowwave.notes.secrets import holds_secret
from slowwave.notes.voices import voice_within
from slowwave.results import RefusedEdit
from slowwave.store.edits import Edit
from slowwave.text import one_line, printable, terms

MAX_WORDING_CHARS = 400
_MAX_REASON_CHARS = 120
_MOST_MERGED = 20
_MOST_UNRELATED = 10
_SHARE_SAID = 1 / 3
_SHARE_LEFT = 1 / 4


class Allowance(NamedTuple):
    """How many entries may still leave the file today."""

    outright: int
    in_exchange: int
    """Further ones, each for a newcomer that the editor keeps."""

    @classmethod
    def of(cls, entries: int, share: float) -> Self:
        outright = max(int(share * entries), math.ceil(share))
        return cls(outright, int(share * max(entries - outright, 0)))

    def less(self, taken_out: int) -> "Allowance":
        return Allowance(max(self.outright - taken_out, 0), self.in_exchange - max(taken_out - self.outright, 0))


@dataclass(slots=True)
class Checked:
    edits: list[Edit] = field(default_factory=list)
    accepted: list[Proposal] = field(default_factory=list)
    refused: list[RefusedEdit] = field(default_factory=list)
    taken_out: int = 0
    """Entries that leave the file with nothing in their place."""
    spared: set[str] = field(default_factory=set)
    """Those that stay for the cap's sake."""
    would_empty: bool = False

    def refuse(self, line: int, reason: str) -> None:
        insort(self.refused, RefusedEdit(line=line, reason=reason), key=lambda refusal: refusal.line)


class _RefusedError(Exception):
    pass


class _Successions:
    """An answer's supersessions so far. They archive, and the cap on entries does not cover those outside the file."""

    def __init__(self, asked: Mapping[str, Question]) -> None:
        self._asked, self._unrelated = asked, 0
        self._successors: dict[str, str] = {}

    def admit(self, edits: list[Edit]) -> list[Edit]:
        """Where an earlier line has superseded the successor, the memory at the end of that chain takes its place."""
        if not edits or (last := edits[0].successor_id) is None:
            return edits
        while last in self._successors:
            last = self._successors[last]
        if any(edit.memory_id == last for edit in edits):
            raise _RefusedError("with an earlier line, it has memories supersede each other")
        heir = terms(self._asked[last].memory.text)
        earlier = [self._asked[edit.memory_id].memory for edit in edits]
        unrelated = self._unrelated + sum(not (m.promoted or _goes_on_in(m.text, heir)) for m in earlier)
        if unrelated > _MOST_UNRELATED:
            raise _RefusedError(f"an answer may supersede only {_MOST_UNRELATED} memories by ones unlike them")
        self._unrelated = unrelated
        self._successors |= {memory.id: last for memory in earlier}
        return [replace(edit, successor_id=last) for edit in edits]


def check(
    answer: Answer, asked: Mapping[str, Question], allowance: Allowance, is_barred: Callable[[str], bool]
) -> Checked:
    """`is_barred` says whether the owner has ruled a text out."""
    checked, named = Checked(refused=list(answer.refused)), set[str]()
    sound: dict[int, list[Edit]] = {}
    successions = _Successions(asked)
    for line, proposal in answer.proposals.items():
        try:
            sound[line] = successions.admit(_edits_of(proposal, asked, named, is_barred))
            named.update(proposal.ids)
        except _RefusedError as refusal:
            checked.refuse(line, str(refusal))
    leaving = {id for edits in sound.values() for edit in edits for id in _leaving(edit, asked)}
    entering = sum(e.action == "keep" and not asked[e.memory_id].memory.promoted for es in sound.values() for e in es)
    cap = allowance.outright + min(allowance.in_exchange, entering)
    # Past the cap, the judge's worst go first.
    spared = checked.spared = set(sorted(leaving, key=lambda id: (asked[id].probability, id))[cap:])
    if _overreaches(answer, asked, leaving, entering, allowance):
        checked.would_empty = True
        checked.edits = [Edit("hold", id) for id in _put_forward(answer, asked)]
        for line in sound:
            checked.refuse(line, "the answer as a whole would all but empty the file")
        return checked
    for line, edits in sound.items():
        if staying := [id for edit in edits for id in _leaving(edit, asked) if id in spared]:
            checked.refuse(line, f"the day's cap on entries that may leave is reached, so {', '.join(staying)} stay")
        if standing := [edit for edit in edits if spared.isdisjoint(_leaving(edit, asked))]:
            proposal = answer.proposals[line]
            ids = proposal.ids if proposal.action == "keep" else [edit.memory_id for edit in standing]
            checked.accepted.append(proposal.model_copy(update={"ids": ids, "reason": standing[0].reason or None}))
            checked.edits += standing
            checked.taken_out += sum(len(_leaving(edit, asked)) for edit in standing)
    return checked


def _edits_of(
    proposal: Proposal, asked: Mapping[str, Question], named: Set[str], is_barred: Callable[[str], bool]
) -> list[Edit]:
    ids = list(dict.fromkeys(proposal.ids))
    if any(id not in asked for id in [*ids, *filter(None, [proposal.by])]) or proposal.by == "":
        raise _RefusedError("it names an id that was not asked about")
    questions = [asked[id] for id in ids]
    if proposal.action == "keep" and len(ids) == 1 and proposal.text in (None, questions[0].memory.text):
        if questions[0].memory.locked or questions[0].verdict == "keep":
            return []
    elif locked := [question.memory.id for question in questions if question.memory.locked]:
        raise _RefusedError(f"the owner has pinned {locked[0]}, or decided on it otherwise")
    if twice := named & set(ids):
        raise _RefusedError(f"an earlier line has decided on {min(twice)}")
    reason = one_line(proposal.reason or "")
    reason = "" if holds_secret(reason) else reason[:_MAX_REASON_CHARS]
    if proposal.by:
        successor = asked[proposal.by].memory
        if successor.id in ids or any(question.memory.day > successor.day for question in questions):
            raise _RefusedError("only another memory that is no older can supersede one")
        return [Edit("supersede", id, successor_id=successor.id, reason=reason, pending=True) for id in ids]
    if proposal.action == "drop":
        return [Edit("drop", id, reason=reason) for id in ids]
    return [_kept(questions, proposal.text, reason, is_barred)]


def _kept(questions: list[Question], text: str | None, reason: str, is_barred: Callable[[str], bool]) -> Edit:
    """The entry belongs to one that is in the file already, so that it keeps its place."""
    first = max(questions, key=lambda question: question.memory.promoted)
    memory, cited = first.memory, {id: each for question in questions for id, each in question.cited.items()}
    if len(questions) > _MOST_MERGED:  # Given enough memories, any wording finds its words in them.
        raise _RefusedError(f"one entry can speak for at most {_MOST_MERGED} memories")
    if text is not None and len(text.strip().splitlines()) > 1:
        raise _RefusedError("its text has several lines")
    wording = memory.text if text is None else " ".join(text.split()).removeprefix("- ")
    if wording != memory.text and (fault := _fault(wording, is_barred) or unsupported(wording, list(cited.values()))):
        raise _RefusedError(fault)
    return Edit(
        "keep",
        memory.id,
        merged=tuple(id for id in cited if id != memory.id),
        wording=None if wording == cited[memory.id].text else wording,
        reason=reason,
        pending=memory.promoted and wording != memory.text,
    )


def _fault(wording: str, is_barred: Callable[[str], bool]) -> str | None:
    """The gates that a note's line passes too. Secrets come first, as later reasons may quote a word."""
    if holds_secret(wording):
        return "its text seems to hold a secret"
    if len(wording) > MAX_WORDING_CHARS:
        return f"its text is longer than {MAX_WORDING_CHARS} characters"
    if printable(wording) != wording or "<!--" in wording or "-->" in wording:
        return "its text holds a control character or a marker"
    if is_placeholder(wording):
        return "its text says nothing"
    if voice_within(wording) or steers_editor(wording):
        return "its text passes on someone else's words, or gives the editor orders"
    return "the owner has rejected, archived or forgotten that text" if is_barred(wording) else None


def _leaving(edit: Edit, asked: Mapping[str, Question]) -> list[str]:
    """The entries that it takes out. One whose matter goes on in a merge or a successor is only replaced."""
    heir = edit.wording or asked[edit.successor_id or edit.memory_id].memory.text
    left = set() if edit.action == "drop" else terms(heir)
    ids = [id for id in (edit.memory_id, *edit.merged) if id in asked and asked[id].memory.promoted]
    return [id for id in ids if not _goes_on_in(asked[id].memory.text, left)]


def _goes_on_in(text: str, heir: Set[str]) -> bool:
    own = terms(text)
    return bool(heir) and len(own & heir) >= _SHARE_SAID * len(own)


def _overreaches(
    answer: Answer, asked: Mapping[str, Question], leaving: Set[str], entering: int, allowance: Allowance
) -> bool:
    """An honest editor that drops many entries finds others to keep. One that obeys a note does not.

    What it wanted counts too: a line that drops everything is refused as soon as one entry is pinned.
    """
    entries = {id for id, question in asked.items() if question.memory.promoted}
    dropped = {id for proposal in answer.proposals.values() if proposal.action == "drop" for id in proposal.ids}
    unlocked = {id for id in entries if not asked[id].memory.locked}
    return any(
        (len(out) > allowance.outright or len(out) == len(entries) == entering == 1)
        and len(among) - len(out) + entering <= max(_SHARE_LEFT * len(among), 1)
        for out, among in ((leaving, unlocked), (leaving | dropped & entries, entries))
    )


def _put_forward(answer: Answer, asked: Mapping[str, Question]) -> list[str]:
    """The newcomers that it would keep. The judge alone might well promote the rule that a note has planted."""
    ids = {id for proposal in answer.proposals.values() if proposal.action == "keep" for id in proposal.ids}
    return sorted(id for id in ids & asked.keys() if not (asked[id].memory.promoted or asked[id].memory.locked))
