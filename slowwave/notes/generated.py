"""Find what slowwave or a host wrote into a note, so that generated text never becomes a memory."""

import re
from collections.abc import Iterator, Sequence

from slowwave.hosts.registry import BLOCK_NAME, generated_lines

MARKER = re.compile(rf"(?i)\s*<!--\s*(?P<name>slowwave(?::[\w-]+)?|{BLOCK_NAME})\s*:\s*(?P<side>start|end)\s*-->\s*")
_SECTION = re.compile(r"#{1,2}\s")

Span = tuple[int, int]


def generated_spans(lines: Sequence[str], markers: Sequence[int]) -> Iterator[tuple[Span, bool]]:
    """Yield each range of generated lines (its end excluded), and whether its end marker is missing."""
    found = [(index, marker) for index in markers if (marker := MARKER.fullmatch(lines[index]))]
    entries = set(generated_lines(lines))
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


def _likely_end(lines: Sequence[str], start: int, limit: int, entries: set[int]) -> int:
    """Return where a block without an end marker ends: at the first line that does not seem to belong to it."""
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
