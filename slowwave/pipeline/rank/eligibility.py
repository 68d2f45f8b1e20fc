"""The rules that decide whether a memory may be an entry at all, however much room the file has."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date

import regex

from slowwave.errors import InputError
from slowwave.model.candidate import Candidate
from slowwave.model.state import Grounding
from slowwave.notes.judge.odds import SUGGESTED_FROM, durability, probability
from slowwave.notes.judge.speech import CONVERSATIONS_NEEDED, Worth
from slowwave.notes.language.ageing import describes_state, lasts
from slowwave.notes.language.dates import last_day
from slowwave.notes.language.privacy import private_matter
from slowwave.notes.language.risky_orders import is_risky_order
from slowwave.notes.language.steering import steers_editor
from slowwave.notes.placeholder import is_placeholder
from slowwave.notes.secrets import may_hold_secret
from slowwave.notes.voices import Voice
from slowwave.pipeline.memory_file.layout import entry_text
from slowwave.policy import MOVED_NOTE, Promotion
from slowwave.results import Verdict
from slowwave.text import fold

_PATTERN_SECONDS = 1
_UNUSED_DAYS = 90
_STATE_DAYS = 30
_NOTICE_DAYS = 30
"""A line from an old note may be an entry for this long, so that its owner can see it and keep it."""
OWNERS_TO_DECIDE = frozenset({"outside", "private", "steers", "held", "secret", "risky_order", "said"})
"""Only an approval or a pin satisfies these rules. Recalls and feedback do not."""
_SUGGESTING = OWNERS_TO_DECIDE | {"durability", "freed_room"}
_ABOUT_WORTH = frozenset(
    {"durability", "lesson", "min_recalls", "min_unique_queries", "freed_room", "moved", "on_demand"}
    | {"lapsed", "state_aged", "unused", "turn"}
)
"""These rules only say that a memory is not worth room in every prompt."""


@dataclass(frozen=True, slots=True)
class CandidateRecord:
    """A candidate, together with the further facts about it that the eligibility rules read."""

    candidate: Candidate
    grounding: Grounding = Grounding.LIVE
    paths: tuple[str, ...] = ()
    typed: bool = False
    """Whether a person typed it into the block."""
    is_turn: bool = False
    """Whether it is a passage of a conversation, just as it was said."""
    conversations: int | None = None
    """If it is a saying of the owner's, in how many conversations they said it."""
    rejected: bool = False
    expires_on: date | None = None
    corrected_by: tuple[str, ...] = ()
    """The ids of later, active memories that seem to contradict it."""
    outranked: bool = False
    """Whether it ranked below entries that the owner then deleted, and has not been used or written again since."""
    voice: str | None = None
    section: str | None = None
    """Its section, if the editor wrote it."""
    held: str | None = None
    """Why the editor's entry waits for the owner."""
    suspended: bool = False
    """A line that the editor's entry cited has changed, so it may be false."""
    is_on_demand: bool = False
    """It stands in a topic file, which the agent reads whole when it needs to."""
    used_on: date = date.max
    """The last day on which it was written down, recalled, marked helpful or restored."""
    stored_on: date = date.max

    @property
    def entry_text(self) -> str:
        return entry_text(self.candidate.text, self.candidate.day, typed=self.typed, is_editors=bool(self.section))


@dataclass(frozen=True, slots=True)
class Check:
    rule: str
    passed: bool
    observed: float | str | None = None
    threshold: float | str | None = None


def checks(record: CandidateRecord, limits: Promotion, today: date, *, thorough: bool = False) -> Iterator[Check]:
    """Yield the result of each rule that applies to a memory. A pinned memory need only pass the first three.

    The slow rules are skipped for a memory that is far from being an entry anyway, unless `thorough` is set.
    """
    candidate, tally = record.candidate, record.candidate.tally
    is_entry = candidate.promoted or candidate.pinned
    grounded = record.grounding is Grounding.LIVE or (record.grounding is Grounding.NOTE_GONE and is_entry)
    yield Check("placeholder", not is_placeholder(candidate.text))
    yield Check("source_not_found", grounded, record.grounding.value, Grounding.LIVE.value)
    yield Check("rejected", not record.rejected)
    if candidate.pinned:
        return
    if record.expires_on:
        yield Check("expired", today <= record.expires_on, today.isoformat(), record.expires_on.isoformat())
    if record.suspended:
        yield Check("source_changed", False)
    yield Check("corrected", not record.corrected_by, len(record.corrected_by), 0)
    if day := _lapses_after(record, limits):
        yield Check("lapsed", today <= day, today.isoformat(), day.isoformat())
    if candidate.approved:
        return
    if record.voice == Voice.OUTDATED:
        yield Check("note_outdated", False)
        return
    if record.paths and all(path.endswith(MOVED_NOTE) for path in record.paths):
        yield Check("moved", False)
    if record.is_on_demand:
        yield Check("on_demand", candidate.vouched)
    if excluded := exclusion([candidate.text, candidate.fact.body], candidate.headings, limits):
        yield Check("excluded", False, excluded)
    yield Check("min_recalls", tally.recalls >= limits.min_recalls, tally.recalls, limits.min_recalls)
    asked = tally.unique_queries
    yield Check("min_unique_queries", asked >= limits.min_unique_queries, asked, limits.min_unique_queries)
    if record.conversations is not None and Worth.LASTING not in candidate.cues:
        yield Check("passing", record.conversations >= CONVERSATIONS_NEEDED, record.conversations, CONVERSATIONS_NEEDED)
    if record.voice:
        yield Check("outside", False, record.voice)
    if record.held:
        yield Check("held", False, record.held)
    if record.section:
        return
    if record.is_turn:
        yield Check("turn", False)
    if candidate.earlier_verdict == "drop":
        yield Check("dropped", False)
    if (
        candidate.earlier_verdict == "hold"
        or steers_editor(candidate.text)
        or any(map(steers_editor, candidate.headings))
    ):
        yield Check("steers", False)
    if thorough or _is_in_reach(candidate, limits):
        if not candidate.written and (matter := private_matter(candidate.text)):
            yield Check("private", False, matter)
        if danger := _danger(candidate.text):
            yield Check(danger, False)
    if record.conversations is not None:
        yield Check("said", False)
    if tally.helpful <= tally.unhelpful and (not candidate.written or (limits.judge_written and not record.typed)):
        yield _judgement(candidate, limits.min_probability)
    if record.outranked:
        yield Check("freed_room", False)
    is_past, is_unused = age_limits(record, today)
    if is_past and describes_state(candidate.text):
        yield Check("state_aged", False, candidate.day.isoformat(), _STATE_DAYS)
    # Rules and people stay, but old ones do not move into the room that others leave.
    if is_unused and not (candidate.promoted and lasts(candidate.text)):
        yield Check("unused", False, record.used_on.isoformat(), _UNUSED_DAYS)


def may_be_shown_unasked(record: CandidateRecord, limits: Promotion, today: date) -> bool:
    """Return whether a memory may go into a prompt that it bears on. It need not be worth room in the file."""
    return all(check.passed or check.rule in _ABOUT_WORTH for check in checks(record, limits, today, thorough=True))


def age_limits(record: CandidateRecord, today: date) -> tuple[bool, bool]:
    """Return whether the memory is too old to describe a present state, and whether it has gone unused too long."""
    is_unused = (today - record.used_on).days > _UNUSED_DAYS and (today - record.stored_on).days > _NOTICE_DAYS
    return (today - record.candidate.day).days > _STATE_DAYS, is_unused


def objection(record: CandidateRecord, limits: Promotion, today: date) -> Verdict | None:
    """Return a verdict that names the first rule which the memory fails, or None if it is eligible."""
    rivals = {
        "corrected": record.corrected_by,
        "lesson": record.candidate.teachers,
    }
    for check in checks(record, limits, today):
        if not check.passed:
            beaten_by = list(rivals.get(check.rule, ()))
            return Verdict(rule=check.rule, observed=check.observed, threshold=check.threshold, beaten_by=beaten_by)
    return None


def is_dated(record: CandidateRecord, limits: Promotion) -> bool:
    """Return whether the memory has a date after which its checks give another result."""
    return bool(record.expires_on or _lapses_after(record, limits))


def suggestion(candidate: Candidate, verdict: Verdict) -> float | None:
    """Return the judge's probability if the memory should be suggested to the owner, and otherwise None."""
    chance = round(durability(candidate), 3)
    is_in_reach = chance >= SUGGESTED_FROM or (candidate.vouched and verdict.rule in OWNERS_TO_DECIDE)
    is_in_reach |= verdict.rule == "said"  # Its words were judged when it was stored.
    return chance if verdict.rule in _SUGGESTING and is_in_reach else None


def _is_in_reach(candidate: Candidate, limits: Promotion) -> bool:
    return candidate.vouched or durability(candidate) >= min(SUGGESTED_FROM, limits.min_probability)


def _danger(text: str) -> str | None:
    """Return the rule that a text fails if it may be a secret or a planted order."""
    return "secret" if may_hold_secret(text) else "risky_order" if is_risky_order(text) else None


def _lapses_after(record: CandidateRecord, limits: Promotion) -> date | None:
    candidate = record.candidate
    if candidate.written or record.expires_on or not _is_in_reach(candidate, limits):
        return None
    return last_day(candidate.text, candidate.tally.first_note_day or candidate.day)


def _judgement(candidate: Candidate, needed: float) -> Check:
    chance, untaught = durability(candidate), probability({**candidate.grounds, "lessons": 0})
    return Check("lesson" if chance < needed <= untaught else "durability", chance >= needed, round(chance, 3), needed)


def exclusion(texts: Sequence[str], headings: Sequence[str], limits: Promotion) -> str | None:
    """Return the policy's words or pattern that excludes one of these headings or texts, if any does."""
    for words in limits.exclude_headings:
        if any(fold(words) in fold(heading) for heading in headings):
            return words
    for pattern in limits.exclude_patterns:
        try:
            if any(regex.search(pattern, text, regex.IGNORECASE, timeout=_PATTERN_SECONDS) for text in texts):
                return pattern
        except TimeoutError:
            raise InputError(
                f"The pattern {pattern!r} in promotion.exclude_patterns takes too long to match. Simplify it."
            ) from None
    return None
