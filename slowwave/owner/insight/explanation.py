"""The result types of `explain`, and their rendering as text."""

import re
from collections.abc import Iterable, Iterator
from datetime import date, datetime
from zoneinfo import ZoneInfo

from pydantic import Field

from slowwave.model.tally import Tally
from slowwave.notes.voices import Voice
from slowwave.pipeline.rank.eligibility import OWNERS_TO_DECIDE, Check
from slowwave.pipeline.report.phrases import CHECKS, ENTRY_PARTS, FAILED_CHECKS, GROUNDS, PARTS, REFUSALS, fill
from slowwave.results import Memory, Notice, Recorded, Result, Source, Verdict
from slowwave.text import counted

_NUMBERS = re.compile(r"\d against [\d.]+$|score of -?[\d.]+$")
"""Matches a record in the history whose numbers its sentence leaves out."""
_PLACES_SHOWN = 8
_EVENTS_SHOWN = 20
_ORIGINS = {
    "note": "Read from a note",
    "write": "Written through the API",
    "hand": "Typed by hand",
    "editor": "Written by the editor",
    "turn": "Read from a conversation",
    "said": "Taken from the owner's words in a conversation",
}
_PLACE_STATES = {
    "cited": " (cited by its writer)",
    "echo": " (a copy of the entry, which is not evidence)",
    "missing": " (the note is gone)",
    "removed": " (the line is gone)",
}
_RIVALS = {
    "merged": "In the entry of",
    "corrected": "Corrected by",
    "already_said": "Already said by",
    "max_per_run": "Ahead of it",
}
_REMEDIES = {
    "rejected": "`slowwave restore {id}` lets it compete again.",
    "on_demand": "`slowwave pin {id}` makes it an entry all the same.",
    "dropped": "`slowwave pin {id}` makes it an entry all the same.",
    "read_by_editor": "`slowwave pin {id}` makes it an entry all the same.",
    "unused": "A recall or `slowwave pin {id}` brings it back.",
    "moved": "`slowwave moved` shows how to put it back.",
}


class Place(Source):
    state: str
    """The state of the source line: live, cited, echo, missing or removed."""


class Event(Recorded):
    """A decision in a memory's history."""

    at: datetime
    run_id: str | None


class Citation(Result):
    path: str
    line: int
    """Where the line stood when it was last seen. It is 0 for a memory from `write`."""
    day: date
    text: str
    role: str
    """One of cited, inherited (from an entry that this one replaced) and repeated (it was written again from it)."""
    speaker: str | None = None
    """Who said it, if it is part of a turn: owner, assistant or other."""


class EditorsEntry(Result):
    section: str
    kind: str | None
    importance: int
    doubt: str | None
    """Why the editor will be asked about it again."""
    citations: list[Citation]
    replaced: dict[str, str]
    """The texts of the entries that it replaced, by id."""
    recall_days: int | None = None
    """The days on which a search found it or a line that it cites, or None if it is not active."""


class Fading(Result):
    strength: float
    half_life_days: float
    stale_below: float
    due_reason: str | None
    overdue: bool
    """Whether its due time has passed, with no sweep since."""


class Explanation(Memory):
    """The explanation of one memory: its stored status, and the score and outcome that a dream would give it now."""

    stored: bool
    """Whether the memory is in the store. False if it is in a note that has not been ingested yet."""
    why: str
    """The sentence that says why it is in the file or, as a dream would decide now, why it is not."""
    origin: str
    created_at: datetime
    places: list[Place]
    """The note lines that state it, including lost lines and copies of its entry."""
    evidence: Tally
    score: float | None
    """Its ranking score, or None if it is not active."""
    parts: dict[str, float]
    probability: float | None = None
    """The probability that it is worth promoting, or None if it is not active or is an entry of the editor's."""
    grounds: dict[str, float] = Field(default_factory=dict)
    """The named reasons that add up to that probability, in log-odds."""
    telling_words: dict[str, float] = Field(default_factory=dict)
    """The words in its text that weigh most for or against it, with their weights."""
    taught_by: list[str] = Field(default_factory=list)
    """The ids of the memories on which the owner made the decisions that most affect its score."""
    entry: EditorsEntry | None = None
    checks: list[Check]
    eligible: bool
    chosen: bool
    verdict: Verdict | None
    last_verdict: Verdict | None
    """Why the latest promotion did not promote it."""
    fading: Fading | None
    history: list[Event]
    upcoming: list[Event]
    """The changes that the next dream will make to it before ranking."""
    others: dict[str, str]
    """The text of each other memory that is named here, by its id."""
    target: str | None
    in_review: bool
    """Whether the policy asks for review, so that dreams only propose changes."""
    timezone: str
    warnings: list[Notice]

    def lines(self) -> list[str]:
        return list(explanation_lines(self))


class RefusedLine(Source):
    reason: str
    excerpt: str
    """The start of the refused text, or an empty string if it could contain a secret."""


class Matches(Result):
    """The answer of `explain` when the query fits several memories, or text that was refused or forgotten."""

    memories: list[Memory]
    refused: list[RefusedLine]
    more: int
    """How many further matches are not listed."""
    forgotten: bool
    warnings: list[Notice]

    def lines(self) -> list[str]:
        return list(match_lines(self))


def explanation_lines(memory: Explanation) -> Iterator[str]:
    yield f"{memory.id}  {memory.full_text}"
    yield ""
    yield from summary(memory)
    for title, lines in sections(memory):
        yield from ["", title, *(f"  {line}" for line in lines)]


def sections(memory: Explanation) -> list[tuple[str, list[str]]]:
    """Return the explanation's non-empty sections, as titles with their lines."""
    return [(title, listed) for title, lines in _sections(memory) if (listed := list(lines))]


def _sections(memory: Explanation) -> Iterator[tuple[str, Iterable[str]]]:
    yield "Where it came from", _provenance(memory)
    yield "The editor", _editors_entry(memory)
    yield "Evidence", _evidence(memory)
    if memory.score is not None and not memory.entry:
        yield f"Worth an entry with probability {memory.probability}, from these log-odds", _grounds(memory)
        yield "Lessons that affect it", (f"{id}  {memory.others.get(id, '')}" for id in memory.taught_by)
    if memory.score is not None:
        yield f"Score {memory.score:.2f}, the sum of", _parts(memory)
    yield "Rules", _rules(memory)
    if memory.verdict and memory.verdict.rule != "lesson":
        title = _RIVALS.get(memory.verdict.rule, "Lost its place to")
        yield title, (f"{id}  {memory.others.get(id, '')}" for id in memory.verdict.beaten_by)
    yield "Falls due", _due(memory)
    yield "History", _history(memory)


def match_lines(matches: Matches) -> Iterator[str]:
    if matches.forgotten:
        yield "This text was forgotten on request. Only its hash is kept, so that no note brings it back."
    if matches.memories:
        yield "Memories that match; give an id to have one explained:"
        yield from (f"  {memory.id}  {memory.status:<11}  {memory.full_text}" for memory in matches.memories)
    for line in matches.refused:
        yield f"{_place(line)} was refused ({line.reason}): {REFUSALS.get(line.reason, 'it is not a fact')}."
        if line.excerpt:
            yield f"  {line.excerpt}"
    if matches.more:
        yield f"And {matches.more:,} more. Give more of the text."


def summary(memory: Explanation) -> Iterator[str]:
    target = memory.target or "MEMORY.md"
    if not memory.stored:
        yield "No dream has read this yet. This is what the next one would make of it."
    if memory.set_aside:
        yield f"Its row was set aside ({memory.set_aside}). `slowwave restore {memory.id}` gives it a fresh state."
    elif memory.reason:
        yield f"It is {memory.status}. {memory.why}"
        if memory.protected:
            yield f"Only `slowwave restore {memory.id}` brings it back."
    elif memory.target is None:
        yield "It is active. The workspace has no folder, so nothing is promoted."
    elif memory.chosen:
        where = "It is in" if memory.promoted else "The next dream would put it in"
        yield f"{where} {target}. {memory.why}"
    elif memory.verdict:
        where = (
            f"in {target}, but the next dream would demote it" if memory.promoted else f"active, but not in {target}"
        )
        yield f"It is {where}. {memory.why}"
        if remedy := _REMEDIES.get(memory.verdict.rule):
            yield remedy.format(id=memory.id)
    else:
        yield "It is active, but the next dream would retire it; see its history."
    if memory.suggested and not memory.chosen:
        needs_owner = memory.verdict and memory.verdict.rule in OWNERS_TO_DECIDE
        means = "only" if needs_owner else "recalls, helpful feedback or"
        yield f"It is a suggestion: {means} `slowwave review --approve {memory.id}` can promote it."
    if memory.in_review and memory.target and memory.status == "active" and memory.chosen != memory.promoted:
        yield "The policy asks for review, so a dream only proposes that. `slowwave review` decides."
    if memory.successor_id:
        yield f'Its successor says "{memory.others.get(memory.successor_id, "")}" ({memory.successor_id}).'


def _provenance(memory: Explanation) -> Iterator[str]:
    if memory.stored:
        yield f"{_ORIGINS.get(memory.origin, memory.origin)} on {_day(memory, memory.created_at)}."
    if memory.conversation and memory.time:
        yield f"Said by {memory.speaker} on {_day(memory, memory.time)}, in conversation {memory.conversation}."
    if memory.origin == "said":
        yield from map(_place, memory.sources[:_PLACES_SHOWN])
    if memory.voice == Voice.OUTDATED:
        yield "Its note says that it is out of date."
    elif memory.voice:
        yield f"It is someone else's words, which came in by {memory.voice}."
    yield from (_place(place) + _PLACE_STATES.get(place.state, "") for place in memory.places[:_PLACES_SHOWN])
    if len(memory.places) > _PLACES_SHOWN:
        yield f"and {len(memory.places) - _PLACES_SHOWN:,} more"


def _editors_entry(memory: Explanation) -> Iterator[str]:
    if entry := memory.entry:
        yield f"Section {entry.section}; {entry.kind or 'no kind'}; importance {entry.importance} of 10."
        if entry.doubt:
            yield f"The editor will be asked about it again: {entry.doubt}."
        for cited in entry.citations:
            place = f"{cited.path}:{cited.line}" if cited.line else cited.path
            speaker = f"[{cited.speaker}, {cited.day}] " if cited.speaker else ""
            yield f"{cited.role} {place}  {speaker}{cited.text.strip()}"
        yield from (f"replaced {id}  {text}" for id, text in entry.replaced.items())


def _evidence(memory: Explanation) -> Iterator[str]:
    tally = memory.evidence
    if tally.sightings:
        yield f"Written down on {counted(tally.sightings, 'day')}, last on {tally.last_note_day}."
    if entry := memory.entry:
        if days := {cited.day for cited in entry.citations}:
            yield f"It cites lines of {counted(len(days), 'day')}, the latest of {max(days)}."
        if entry.recall_days:
            yield f"A search found it, or a line that it cites, on {counted(entry.recall_days, 'day')}."
        elif entry.recall_days == 0:
            yield "No search has found it, or a line that it cites."
    if tally.last_recalled_at:
        yield (
            f"Recalled {counted(tally.recalls, 'time')}, by {counted(tally.unique_queries, 'query', 'queries')} "
            f"on {counted(tally.recall_days, 'day')}, last on {_day(memory, tally.last_recalled_at)}."
        )
    elif not memory.entry:
        yield "Never recalled."
    if tally.helpful or tally.unhelpful:
        yield f"Feedback: {tally.helpful:,} helpful, {tally.unhelpful:,} unhelpful."


def _grounds(memory: Explanation) -> Iterator[str]:
    words = ", ".join(f'"{word}" {odds:+.1f}' for word, odds in memory.telling_words.items())
    for name, odds in sorted(memory.grounds.items(), key=lambda ground: -ground[1]):
        if round(odds, 2):
            detail = f": {words}" if name == "wording" and words else ""
            yield f"{odds:+.2f}  {name:<10}  {GROUNDS.get(name, '')}{detail}"


def _parts(memory: Explanation) -> Iterator[str]:
    parts = sorted(memory.parts.items(), key=lambda part: -part[1])
    meanings = ENTRY_PARTS if memory.entry else PARTS
    yield from (f"{value:+.2f}  {name:<10}  {meanings.get(name, '')}" for name, value in parts if round(value, 2))
    if idle := [name for name, value in parts if not round(value, 2)]:
        yield f" 0.00  {', '.join(idle)}"


def _rules(memory: Explanation) -> Iterator[str]:
    for check in memory.checks:
        words = fill(CHECKS.get(check.rule, "{observed} against {threshold}"), check.observed, check.threshold)
        if not check.passed:
            words = FAILED_CHECKS.get(check.rule, words)
        yield f"{'passes' if check.passed else 'FAILS '}  {check.rule:<18}  {words}"
    if (verdict := memory.verdict) and all(check.rule != verdict.rule for check in memory.checks):
        words = fill(CHECKS.get(verdict.rule, ""), verdict.observed, verdict.threshold)
        yield f"FAILS   {verdict.rule:<18}  {words or verdict.why}"
    if memory.checks and memory.pinned:
        yield "Its pin waives the other rules."


def _due(memory: Explanation) -> Iterator[str]:
    fading = memory.fading
    if fading is None or memory.status == "archived":
        return
    if memory.due_at is None and memory.entry and not memory.pinned:
        yield "Never. An entry of the editor's stays until it is replaced or retired."
        return
    if memory.due_at is None:
        yield f"Never, while it is {'pinned' if memory.pinned else 'promoted'}."
        return
    day = _day(memory, memory.due_at)
    if fading.overdue:
        yield f"It fell due on {day}, as {fading.due_reason}, and waits for a sweep to archive it."
    elif fading.due_reason == "stale":
        yield f"On {day}, as stale, unless it is recalled, written down again or promoted before then."
        yield (
            f"Its strength is {fading.strength:.2f} and halves every {fading.half_life_days:.0f} days; "
            f"below {fading.stale_below:g} it is stale."
        )
    elif fading.due_reason == "expired":
        yield f"On {day}, as it expires after {memory.expires}."
    else:
        yield f"On {day}, as {fading.due_reason}, unless a note holds it again before then."


def _history(memory: Explanation) -> Iterator[str]:
    if len(memory.history) > _EVENTS_SHOWN:
        yield f"{len(memory.history) - _EVENTS_SHOWN:,} earlier decisions are in the JSON form."
    for event in memory.history[-_EVENTS_SHOWN:]:
        run = f"run {event.run_id}" if event.run_id else ""
        details = "; ".join(filter(None, [event.reason if _NUMBERS.search(event.reason) else "", run]))
        yield f"{_day(memory, event.at)}  {event.action}: {event.why}{details and f' ({details})'}"
    if (last := memory.last_verdict) and last != memory.verdict:
        yield f"The latest promotion passed it over. {last.why}"
    yield from (f"next dream  {event.action}: {event.why}" for event in memory.upcoming)


def _place(source: Source) -> str:
    return f"{source.path}:{source.start_line}" + f"-{source.end_line}" * (source.end_line > source.start_line)


def _day(memory: Explanation, time: datetime) -> date:
    return time.astimezone(ZoneInfo(memory.timezone)).date()
