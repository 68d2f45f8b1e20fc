"""Phrases that explain the numbers behind a reason: the parts of a score, the judge's grounds and the rules' values."""

from slowwave.hosts.registry import PROMOTING_HOST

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
    "budget": "it needs {observed}, and {threshold} of the budget was left at its turn",
    "max_per_run": "it is number {observed} in the queue; {threshold} new entries may enter in one run",
    "shortlist": "only the {threshold} most promising memories are ranked",
    "turn": "it is a passage of a conversation",
    "passing": "said in {observed} conversations of {threshold} needed",
    "said": "the owner said it in a conversation",
}

FAILED_CHECKS = {"placeholder": "it says nothing", "rejected": "a person rejected it"}
"""Phrases for failed checks, where the phrase in `CHECKS` is true only of a pass."""

REFUSALS = {
    "placeholder": "it says nothing by itself",
    "generated": f"slowwave or {PROMOTING_HOST} generated it",
    "code": "it is code or pasted data",
    "transcript": "it is part of a chat, so its turns are stored as a conversation, and not as lines of the note",
    "snapshot": "it is a status line that repeats or holds only passing numbers",
    "secret": "it seems to hold a secret, so it is neither stored nor shown",
    "too_long": "it is too long to be one fact",
    "echo": "it copies a line of MEMORY.md, so it is not new evidence",
    "forgotten": "it was forgotten on request",
}


def fill(template: str, observed: float | str | None, threshold: float | str | None) -> str:
    return template.format(observed=_value(observed), threshold=_value(threshold))


def _value(value: float | str | None) -> str:
    return f"{value:g}" if isinstance(value, float) else str(value).replace("note_gone", "gone")
