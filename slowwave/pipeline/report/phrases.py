"""Plain-language phrases for slowwave's codes, shared by `explain` and the report."""

from slowwave.hosts.registry import PROMOTING_HOST
from slowwave.notes.secrets import may_hold_secret
from slowwave.pipeline.rank.eligibility import OWNERS_TO_DECIDE
from slowwave.results import Verdict
from slowwave.store.connections import Row

PARTS = {
    "importance": "the importance that the editor gave it",
    "text": "how much it reads like a lasting fact",
    "standing": "it is a rule, decision, habit or preference",
    "order": "it says what always or never to do",
    "frequency": "how often it was recalled",
    "relevance": "how well it fitted a search",
    "diversity": "how many different queries found it",
    "spread": "on how many days it was recalled or written down",
    "recency": "how new its latest evidence is",
    "feedback": "helpful feedback compared with unhelpful",
    "confidence": "its writer's confidence",
    "distinct": "how little it resembles other memories",
    "dated": "it names a weekday, a month or a span of time",
}

ENTRY_PARTS = {
    "importance": "the importance that the editor gave it",
    "standing": "the editor marked it as a person or a rule",
    "spread": "on how many days its cited lines were written",
    "frequency": "on how many days a search found it, or a line that it cites",
    "recency": "how lately it was cited or found, compared with the other entries",
}
"""What the parts of a score mean for an entry of the editor's."""

GROUNDS = {
    "wording": "its words",
    "form": "its length, markup and place in a list or paragraph",
    "titles": "the headings and lead-ins above it",
    "note": "the kind of note, and the low base rate of lasting lines",
    "company": "how the lines around it read",
    "subject": "the chance that it lacks a subject that it needs",
    "meaning": "what it is about",
    "recurrence": "whether it, or its pattern, recurs on other days",
    "editor": "the editor kept it",
    "lessons": "its likeness to what the owner deleted, reworded, pinned or approved",
    "recalls": "searches that found it",
}

CHECKS = {
    "placeholder": "it says something",
    "source_not_found": "its source is {observed}; a new entry's must be {threshold}",
    "rejected": "nobody has rejected it",
    "expired": "today is {observed}; it holds through {threshold}",
    "corrected": "later memories that contradict it: {observed}; {threshold} allowed",
    "min_recalls": "recalls {observed} of {threshold} needed",
    "min_unique_queries": "different queries {observed} of {threshold} needed",
    "lapsed": "today is {observed}; the date that it mentions is {threshold}",
    "excluded": "the policy excludes {observed}",
    "durability": "worth an entry with probability {observed}; {threshold} needed",
    "lesson": "the owner's lessons bring its probability down to {observed}; {threshold} needed",
    "outside": "it came from outside, by {observed}",
    "private": "it tells of another person's private matter ({observed})",
    "freed_room": "it ranked below entries that the owner deleted",
    "steers": "it may be an order aimed at the editor",
    "secret": "it may hold a secret",
    "risky_order": "it may be an order to pay, share, grant access, install or conceal",
    "on_demand": "it is in a topic file, so it needs a pin or helpful feedback",
    "state_aged": "it describes the state on {observed}, over {threshold} days ago",
    "unused": "it was last written or used on {observed}, over {threshold} days ago",
    "note_outdated": "its note says that it is out of date",
    "moved": "it was moved out of the file",
    "dropped": "the editor dropped it",
    "held": "it waits for the owner: {observed}",
    "source_changed": "a line that it cited has changed or is gone",
}

FAILED_CHECKS = {"placeholder": "it says nothing", "rejected": "a person rejected it"}
"""Phrases for failed checks, where the phrase in `CHECKS` is true only of a pass."""

_VERDICTS = {
    "placeholder": "it is a placeholder that says nothing",
    "source_not_found": "source not found: no note holds it any more",
    "rejected": "a person rejected it; `slowwave restore` lets it compete again",
    "expired": "it expired after {threshold}",
    "corrected": "a later memory seems to correct it",
    "min_recalls": "it has too few recalls, {observed} of {threshold}",
    "min_unique_queries": "too few different queries found it, {observed} of {threshold}",
    "lapsed": "the date that it mentions, {threshold}, has passed",
    "excluded": "the policy excludes {observed}",
    "durability": "the judge is not sure that it lasts: {observed} against the {threshold} needed",
    "lesson": "it is like lines that the owner deleted: {observed} against the {threshold} needed",
    "freed_room": "it ranked below entries that the owner deleted, so it does not take their room",
    "outside": "it came from outside, by {observed}, so it waits for the owner's approval",
    "private": "it tells of another person's private matter ({observed}), so it waits for the owner's approval",
    "budget": "there is no room: it needs {observed}, and {threshold} of the budget was left at its turn",
    "on_demand": "the agent reads its topic file when it needs to; `slowwave pin` makes it an entry all the same",
    "state_aged": "it describes the state on {observed}, over {threshold} days ago",
    "unused": "it was last written or used on {observed}, over {threshold} days ago; a recall or a pin brings it back",
    "note_outdated": "the front matter of its note says that it is out of date",
    "moved": "it was moved out of the file; `slowwave moved` shows how to put it back",
    "held": "it waits for the owner's approval: {observed}",
    "source_changed": "a line that it cited has changed or is gone, so it waits until the editor is asked about it",
    "dropped": "the editor dropped it, or made it part of another entry; `slowwave pin` overrules that",
    "read_by_editor": "the editor has read its line, and writes the entries; `slowwave pin` overrules that",
    "awaits_editor": "its note waits for the editor",
    "steers": "it may be an order aimed at the editor, so it waits for the owner's approval",
    "secret": "it may hold a secret, so it waits for the owner's approval",
    "risky_order": "it may be an order to pay, share, grant access, install or conceal, so it waits for the owner's "
    "approval",
    "already_said": "the file already says it",
    "max_per_run": "it is number {observed} in the queue, and only {threshold} new entries may enter in one run",
    "shortlist": "it is not among the {threshold} most promising memories, which are the only ones ranked",
    "note_edited": "its note, {observed}, was edited during the dream",
    "note_unreadable": "its note, {observed}, cannot be read",
}

REASONS = {
    "stale": "it went unused for too long",
    "expired": "its expiry passed",
    "dangling": "every note that held it is gone",
    "retracted": "its line was removed or rewritten",
    "retired": "the editor retired it",
    "superseded": "a later memory corrected it",
    "manual": "someone archived it",
    "invalid": "feedback marked it invalid",
    "merged": "it was merged into another memory",
    "restated": "another memory says the same, and has its sources and evidence",
    "replaced": "it is an earlier wording of another memory",
    "junk": "it was found to be junk",
    "withheld": "it seems to hold a secret; forget it, or release it with restore",
}

REFUSALS = {
    "placeholder": "it says nothing by itself",
    "generated": f"slowwave or {PROMOTING_HOST} generated it",
    "code": "it is code or pasted data",
    "transcript": "it is part of a chat transcript",
    "snapshot": "it is a status line that repeats or holds only passing numbers",
    "secret": "it seems to hold a secret, so it is neither stored nor shown",
    "too_long": "it is too long to be one fact",
    "echo": "it copies a line of MEMORY.md, so it is not new evidence",
    "forgotten": "it was forgotten on request",
}


def fill(template: str, observed: float | str | None, threshold: float | str | None) -> str:
    return template.format(observed=_value(observed), threshold=_value(threshold))


def verdict_in_words(verdict: Verdict) -> str:
    return fill(_VERDICTS.get(verdict.rule, verdict.rule), verdict.observed, verdict.threshold)


def _value(value: float | str | None) -> str:
    return f"{value:g}" if isinstance(value, float) else str(value).replace("note_gone", "gone")


def standing_of(suggestion: Row, lead: str = "") -> str:
    """Say why a memory is suggested, with any caution that the owner should see before approving it.

    The judge's probability comes first, after `lead`. An entry of the editor's has none.
    """
    verdict = Verdict(**suggestion["verdict"])
    caution = f"; {verdict_in_words(verdict)}" if verdict.rule in OWNERS_TO_DECIDE else ""
    if verdict.rule == "budget":
        caution = "; you kept it, but your other lines leave no room for it"
    if suggestion["is_entry"]:
        return f"the editor wrote it{caution}"
    return f"{lead}{suggestion['probability']:.2f}{caution}"


def screened(text: str) -> str:
    """Return a memory's text as a report may quote it."""
    return "[may hold a secret]" if may_hold_secret(text) else text
