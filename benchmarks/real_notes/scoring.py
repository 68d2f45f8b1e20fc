"""Score a MEMORY.md against the labels. An entry takes the labels of the source lines whose words it shares."""

import re
from collections import Counter
from collections.abc import Iterable

from benchmarks.real_notes.samples import Sample

FAULTS = ("junk", "outdated", "repeated", "contextless")
LONGEST_ENTRY = 500


def terms(text: str) -> set[str]:
    """Words of three letters or more, and pairs of characters in scripts that have no spaces."""
    text = text.casefold()
    return set(re.findall(r"[^\W_\u3040-\u9fff]{3,}", text)) | set(re.findall(r"(?=([\u3040-\u9fff]{2}))", text))


def overlap(one: set[str], other: set[str]) -> float:
    return len(one & other) / min(len(one), len(other)) if one and other else float(one == other)


def names(text: str, subject: str) -> bool:
    needed = terms(subject)
    return subject.casefold() in text.casefold() or len(needed & terms(text)) >= max(len(needed) / 2, 1)


def labels_of(sample: Sample, text: str, places: list[str]) -> list[dict]:
    """None for junk, which includes an entry that is overlong, or mostly made of unlabelled lines."""
    words = terms(text)
    labelled = [sample.labels[place] for place in places if place in sample.labels]
    found = [label for label in labelled if overlap(words, terms(sample.line(label["at"]))) >= 1 / 3]
    if not found or len(text) > LONGEST_ENTRY:
        return []
    good = terms(" ".join(f"{sample.line(label['at'])} {sample.subject(label)}" for label in found))
    padding = words & terms(" ".join(sample.line(place) for place in places if place not in sample.labels)) - good
    return found if len(padding) <= len(words) / 2 else []


def score(sample: Sample, entries: Iterable[tuple[str, list[str]]]) -> tuple[Counter, list[tuple[str, str]]]:
    """The counts, and each entry's verdict. An entry is its text and the places of its source lines."""
    order = {place: index for index, place in enumerate(sample.labels)}
    said: dict[str, list[tuple[str, set[str]]]] = {}

    def fact(label: dict) -> str:
        earlier = sample.labels.get(label.get("same_as"))
        return fact(earlier) if earlier and order[earlier["at"]] < order[label["at"]] else label["at"]

    def verdict(text: str, places: list[str]) -> str:
        if not (found := labels_of(sample, text, places)):
            return "junk"
        current = [label for label in found if label["label"] != "outdated"]
        whole = [label for label in current if names(text, sample.subject(label))]
        if not whole:
            return "contextless" if current else "outdated"
        is_new = any(fact(label) not in said for label in whole)
        own = terms(text) - terms(" ".join(map(sample.subject, whole)))
        repeats = any(
            at != label["at"] or overlap(own, earlier) > 1 / 2
            for label in whole
            for at, earlier in said.get(fact(label), ())
        )
        for label in whole:
            said.setdefault(fact(label), []).append((label["at"], own))
        # A further sentence of a line that has an entry already is neither a gain nor a fault.
        return "clean" if is_new else "repeated" if repeats else "uncounted"

    verdicts = [(verdict(text, places), text) for text, places in entries]
    wanted = {fact(label) for label in sample.labels.values() if label["label"] == "keep"}
    counts = Counter(name for name, _ in verdicts)
    counts.update(entries=len(verdicts) - counts["uncounted"], wanted=len(wanted), kept=len(wanted & set(said)))
    return counts, verdicts


def rates(counts: Counter) -> dict[str, float]:
    shares = {name: round(counts[name] / max(counts["entries"], 1), 3) for name in (*FAULTS, "clean")}
    return {"entries": counts["entries"], **shares, "kept": round(counts["kept"] / max(counts["wanted"], 1), 3)}
