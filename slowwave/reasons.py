"""Words every reason as a sentence for the owner. The review page, the reports, `explain` and Prefect all use these.

The history stores a reason as a record, such as `budget: 147 against 28`, which programs read and which keeps the
numbers. It becomes a sentence only when it is shown, so the records of earlier releases read like today's.
"""

import re
from dataclasses import dataclass
from datetime import date

Value = float | str | None

CHOSEN = "chosen"
"""The record of a promotion is this code, followed by the sentence of `of_entry`."""
NO_ROOM_FOR_OWNERS = "You kept it, but your other lines leave no room for it."

_APPROVAL = "so it waits for your approval."
_RULES = {
    "placeholder": "It is a placeholder that says nothing.",
    "source_not_found": "No note holds it any more.",
    "rejected": "You dropped it, or undid the run that added it.",
    "expired": "Its last day has passed.",
    "corrected": "A later note seems to correct it.",
    "min_recalls": "The agent has not looked it up often enough.",
    "min_unique_queries": "Too few different searches have found it.",
    "lapsed": "The day that it mentions has passed.",
    "excluded": "Your policy excludes it.",
    "durability": "It may not matter for long.",
    "lesson": "It is like lines that you never want.",
    "freed_room": "It ranked below entries that you deleted, so it does not take their room.",
    "outside": f"It came from outside, {_APPROVAL}",
    "private": f"It tells of another person's private matter, {_APPROVAL}",
    "steers": f"It may be an order aimed at a model that reads the notes, {_APPROVAL}",
    "secret": f"It may hold a secret, {_APPROVAL}",
    "risky_order": f"It may be an order to pay, share, grant access, install or conceal, {_APPROVAL}",
    "held": "It waits for your approval.",
    "budget": "There is no room for it, as other entries are worth more.",
    "on_demand": "The agent reads it in its topic file when it needs to.",
    "state_aged": "It tells how things stood long ago.",
    "unused": "Nobody has noted or used it for months.",
    "note_outdated": "Its note says that it is out of date.",
    "moved": "It was moved out of the file.",
    "source_changed": "A line that it rests on has changed or is gone, so the editor will look at it again.",
    "dropped": "The editor dropped it, or made it part of another entry.",
    "read_by_editor": "The editor has read this line, and writes the entries in its own words.",
    "awaits_editor": "The editor has yet to read its note.",
    "left_to_editor": "The editor writes the entries from conversations, in its own words.",
    "turn": "It is a passage of a conversation. Search finds it, but it is not an entry as it stands.",
    "passing": "It may be a passing remark, and you have said it in too few conversations.",
    "said": "You said it in a conversation, and it may matter for long.",
    "already_said": "The file already says it.",
    "max_per_run": "Only so many entries may enter in one night, so it waits its turn.",
    "shortlist": "It is not among the most promising memories, which alone are ranked.",
    "note_edited": "Its note was edited during the dream.",
    "note_unreadable": "Its note cannot be read.",
}
"""Why a rule keeps a memory out of the file."""

_RULES_IN_DETAIL = {
    "expired": "It held only through {threshold}.",
    "lapsed": "The day that it mentions, {threshold}, has passed.",
    "excluded": 'Your policy excludes "{observed}".',
    "outside": f"It came from outside ({{observed}}), {_APPROVAL}",
    "private": f"It tells of another person's private matter ({{observed}}), {_APPROVAL}",
    "held": "It waits for your approval: {observed}.",
    "state_aged": "It tells how things stood on {observed}, which is long ago.",
    "unused": "Nobody has noted or used it since {observed}.",
    "note_edited": "Its note, {observed}, was edited during the dream.",
    "note_unreadable": "Its note, {observed}, cannot be read.",
}

RETIREMENTS = {
    "stale": "It went unused for too long.",
    "expired": "Its last day has passed.",
    "dangling": "Every note that held it is gone.",
    "retracted": "Its line was removed or rewritten.",
    "retired": "The editor retired it.",
    "superseded": "A later memory took its place.",
    "manual": "You or your agent archived it.",
    "invalid": "Feedback marked it invalid.",
    "merged": "It was merged into another memory.",
    "restated": "Another memory says the same.",
    "replaced": "It is an earlier wording of another memory.",
    "junk": "It says nothing worth keeping.",
    "withheld": "It seems to hold a secret.",
}
"""Why a memory is quarantined or archived."""

_PHRASES = {
    r"(?:kept|approved) by the owner|suggested, at .*|the editor wrote it(?:; .*)?": "You kept it.",
    r"dropped by the owner|rejected by hand": "You dropped it.",
    r"(?:manual: )?(pinned|unpinned|archived|restored) by hand": r"You \1 it.",
    r"reworded by the owner": "You reworded it.",
    r"(deleted|typed|reworded) (from|into|in) (\S+)": r"You \1 it \2 \3.",
    r"found in (\S+), and held back": rf"It was found in \1 and may not be yours, {_APPROVAL}",
    r"found in (\S+)": r"It was found in \1.",
    r"decided on another machine": "You decided so on another machine.",
    r"it gave its room to a line that the owner wants": "It gave its room to a line that you want.",
    r"a line that the owner wants says the same": "A line that you want says the same.",
    r"(?:\w+: )?run \w+ was undone": "You undid the run that had changed it.",
    r"it earns its room.*|published": "It was among the best that fit the file.",
    r"retired: a note that it was drawn from was taken away": "A note that it was drawn from was taken away.",
    r"by the editor": "The editor reworded it.",
    r"it took in \S+": "It took in another memory that says the same.",
    r"\S+ was restored": "A memory that it had taken in was restored.",
    r"new evidence": "It was used again.",
    r"(adopted from .*)": r"It was \1.",
}
"""The other records, of this release and of earlier ones, that do not read well as they stand."""

FIXED = frozenset({*_RULES.values(), *RETIREMENTS.values(), *_PHRASES.values(), NO_ROOM_FOR_OWNERS})
"""These sentences have none of a user's words, so a report need not search them for secrets."""

_RECORD = re.compile(r"(?s)(?P<code>[a-z_]+)(?:: (?:since )?(?P<observed>.*?)(?: against (?P<threshold>\S+))?)?")
_EDITORS_CAUSE = re.compile(r"(?s)retired: by the editor \((.*)\)")
_HELD = re.compile(r"(?s)it waits for the owner: (.*)")
_CONTESTED = {
    r"replace \S+, which you kept": "replace an entry that you kept",
    r"your own line \S+, which": "a line of your own, which",
}

_KINDS = {
    "person": "A fact about a person",
    "rule": "A standing rule",
    "decision": "A decision",
    "habit": "A habit",
    "preference": "A preference",
    "system": "A fact about a system",
    "project": "A fact about a project",
    "lesson": "A lesson learnt",
    "written": "A memory that your agent saved on purpose",
}
_NUMBERS = "no one two three four five six seven eight nine ten".split()  # noqa: SIM905


@dataclass(frozen=True, slots=True)
class Merits:
    """What speaks for a memory's place in the file."""

    owner_did: str | None
    """What the owner did to it: wrote, reworded, pinned or kept."""
    kind: str | None
    days_noted: int
    last_noted: date | None
    days_used: int
    """The days on which a search found it, or feedback called it helpful."""
    expires: date | None


def of_entry(merits: Merits) -> str:
    """Say why a memory is in the file."""
    if merits.owner_did:
        return f"You {merits.owner_did} it."
    evidence = []
    if merits.days_noted > 1:
        evidence.append(f"noted on {_days(merits.days_noted)}")
    elif merits.last_noted:
        evidence.append(f"noted on {day_in_words(merits.last_noted)}")
    if merits.days_used:
        evidence.append(f"looked up on {_days(merits.days_used)}")
    kind = _KINDS.get(merits.kind or "", "A fact" if merits.expires else "A lasting fact")
    end = f" It holds through {day_in_words(merits.expires)}." if merits.expires else ""
    return f"{', '.join(filter(None, [kind, ' and '.join(evidence)]))}.{end}"


def of_rule(rule: str, observed: Value = None, threshold: Value = None) -> str:
    """Say why a rule keeps a memory out of the file. The sentence names days and words, but no score or size."""
    details = {"observed": _detail(observed), "threshold": _detail(threshold)}
    template = _RULES_IN_DETAIL.get(rule, "")
    if template and all(detail for name, detail in details.items() if f"{{{name}}}" in template):
        return template.format(**details)
    return _RULES.get(rule, f"The rule '{rule}' keeps it out.")


def of_suggestion(rule: str, observed: Value, probability: float) -> str:
    """Say why a memory waits for the owner's word."""
    if rule == "budget":
        return NO_ROOM_FOR_OWNERS
    if rule != "durability":
        return of_rule(rule, observed)
    likelihood = "It probably matters" if probability >= 0.5 else "It may matter"
    return f"{likelihood} for long, but the judge is not sure enough to add it unasked."


def record_of_rule(rule: str, observed: Value, threshold: Value) -> str:
    """Return the record that the history stores when a rule takes an entry out of the file."""
    values = [f"{value:g}" if isinstance(value, float) else value for value in (observed, threshold)]
    return rule if observed is None else f"{rule}: {' against '.join(str(v) for v in values if v is not None)}"


def of_record(record: str, *, with_text: bool = True) -> str:
    """Turn a reason from the history into a sentence.

    Without `with_text`, it repeats nothing that a note, a model or an application wrote, and may then be empty.
    """
    for pattern, sentence in _PHRASES.items():
        if found := re.fullmatch(pattern, record):
            return found.expand(sentence)
    if with_text and (found := _EDITORS_CAUSE.fullmatch(record)):
        return f"The editor retired it: {found[1]}."
    if found := _HELD.fullmatch(record):
        return of_rule("held", found[1] if with_text else None)
    if found := _RECORD.fullmatch(record):
        code, observed, threshold = found.groups()
        if code == CHOSEN and observed:
            return observed
        if code in ("manual", "merged") and observed and with_text:  # An application gave its rationale.
            return f"{RETIREMENTS[code]} {as_sentence(observed)}"
        if code in _RULES:
            return of_rule(code, observed, threshold) if with_text else of_rule(code)
        if code in RETIREMENTS:
            return RETIREMENTS[code]
    return as_sentence(record) if with_text else ""


def as_sentence(phrase: str) -> str:
    return phrase[:1].upper() + phrase[1:] + "." * (not phrase.endswith((".", "!", "?", "。"))) if phrase else ""


def as_clause(sentence: str) -> str:
    """Return one of these sentences in the form in which it follows a colon."""
    return sentence[:1].lower() + sentence[1:].removesuffix(".")


def day_in_words(day: date) -> str:
    return f"{day.day} {day:%B %Y}"


def _days(count: int) -> str:
    return f"{_NUMBERS[count] if count < len(_NUMBERS) else f'{count:,}'} {'day' if count == 1 else 'days'}"


def _detail(value: Value) -> str:
    """Return a rule's value as it reads in a sentence: a day in words, and no memory's id."""
    text = "" if value is None else str(value)
    for pattern, words in _CONTESTED.items():
        text = re.sub(pattern, words, text)
    try:
        return day_in_words(date.fromisoformat(text)) if "-" in text else text
    except ValueError:
        return text
