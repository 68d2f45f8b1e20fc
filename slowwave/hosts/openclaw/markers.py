"""Recognise the text that OpenClaw's own dreams write into notes and into MEMORY.md."""

import re
from collections.abc import Iterator, Sequence

BLOCK_NAME = r"openclaw:dreaming:[\w-]+"
ANNOTATIONS = re.compile(r"\s*(\[score=|Source: memory/|<!--).*")
ENTRY_MARKER = re.compile(r"\s*<!--\s*openclaw-memory-(?:promotion|lineage):")
_SCORED = re.compile(
    r"\[(?:score|confidence)=[\d.]+ [^\]]{0,120}(?:source|evidence)=|\sSource: \S{1,200}#L\d+-L\d+"
    r"|^- (?:(?:Ranked|Promoted|Not promoted:) \d+ candidate\(s\)|Repaired recall artifacts:"
    r"|No (?:notable updates|durable changes|strong (?:patterns|candidate truths) surfaced)\.$)"
)
_FIELD = re.compile(r"\s+- (?:(confidence: [\d.]+$)|(evidence: \S+:\d+-\d+)|recalls: \d|status: |note: )")


def generated_lines(lines: Sequence[str]) -> Iterator[int]:
    """Yield the indexes of the lines that OpenClaw generated, as their markers, scores or fields show."""
    for index, line in enumerate(lines):
        if ENTRY_MARKER.match(line):
            yield index
            if index + 1 < len(lines) and lines[index + 1].startswith("- "):
                yield index + 1
        elif _SCORED.search(line):
            yield index
        elif line.lstrip().startswith("- ") and not _FIELD.match(line):
            fields: list[re.Match[str]] = []
            for below in lines[index + 1 : index + 6]:
                if not (field := _FIELD.match(below)):
                    break
                fields.append(field)
            if (len(fields) >= 3 and any(field[1] for field in fields)) or any(field[2] for field in fields):
                yield from range(index, index + len(fields) + 1)


def advice_on_room(text: str) -> str:
    """Return a sentence to append to the warning about a full file, if the file has entries that `adopt` would take."""
    has_entries = "<!-- openclaw-memory-promotion:" in text
    return " `slowwave adopt` frees the room that OpenClaw's promoted sections take." if has_entries else ""
