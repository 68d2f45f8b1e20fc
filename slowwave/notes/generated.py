"""Find what slowwave and OpenClaw wrote into a note, so that neither learns from its own output."""

import re
from collections.abc import Iterator, Sequence

MARKER = re.compile(
    r"\s*<!--\s*(?P<name>slowwave(?::[\w-]+)?|openclaw:dreaming:[\w-]+)\s*:\s*(?P<side>start|end)\s*-->\s*",
    re.IGNORECASE,
)
ENTRY_MARKER = re.compile(r"\s*<!--\s*openclaw-memory-(?:promotion|lineage):")
_SCORED = re.compile(
    r"\[(?:score|confidence)=[\d.]+ [^\]]{0,120}(?:source|evidence)=|\sSource: \S{1,200}#L\d+-L\d+"
    r"|^- (?:(?:Ranked|Promoted|Not promoted:) \d+ candidate\(s\)|Repaired recall artifacts:"
    r"|No (?:notable updates|durable changes|strong (?:patterns|candidate truths) surfaced)\.$)"
)
_FIELD = re.compile(r"\s+- (?:(confidence: [\d.]+$)|(evidence: \S+:\d+-\d+)|recalls: \d|status: |note: )")
_SECTION = re.compile(r"#{1,2}\s")

Span = tuple[int, int]


def generated_spans(lines: Sequence[str], markers: Sequence[int]) -> Iterator[tuple[Span, bool]]:
    """Each generated range of line indexes (end excluded), and whether its end marker is lost."""
    found = [(index, marker) for index in markers if (marker := MARKER.fullmatch(lines[index]))]
    entries = set(_entry_lines(lines))
    covered: set[int] = set()
    for position, (index, marker) in enumerate(found):
        if index in covered:
            continue
        limit, following = found[position + 1] if position + 1 < len(found) else (len(lines), None)
        if marker["side"].lower() == "end":
            end, lost = index + 1, False
        elif following and (following["name"] + following["side"]).lower() == f"{marker['name'].lower()}end":
            end, lost = limit + 1, False
        else:
            end, lost = _likely_end(lines, index + 1, limit, entries), True
        covered.update(range(index, end))
        yield (index, end), lost
    loose = entries - covered
    for start in sorted(loose):
        if start - 1 not in loose:
            end = start
            while end in loose:
                end += 1
            yield (start, end), False


def _entry_lines(lines: Sequence[str]) -> Iterator[int]:
    """Lines that show by their own scores and fields that they are generated."""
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


def _likely_end(lines: Sequence[str], start: int, limit: int, entries: set[int]) -> int:
    """Without its end marker, a block reaches only as far as it looks like one piece."""
    end = start
    has_body = has_entries = False
    for index in range(start, limit):
        line = lines[index]
        if not line.strip():
            continue
        is_entry = index in entries or (line.startswith("###") and index + 1 in entries)
        after_gap, is_section = index > end, bool(_SECTION.match(line))
        if not is_entry and (has_entries or has_body + after_gap + is_section >= 2):
            break
        has_entries = has_entries or is_entry
        has_body = has_body or not line.startswith("#")
        end = index + 1
    return end
