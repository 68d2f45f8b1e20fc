"""Find what a machine wrote: status snapshots, logs and pasted data. In doubt, a line is none of these."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import regex

from slowwave.notes.blocks import Block, Kind
from slowwave.notes.markup import CLOCK, CODE_SPAN, LABEL, TIMESTAMP
from slowwave.notes.subjects import is_sentence, size
from slowwave.text import normalise, template_hash

MANY_REPEATS = 6

_DATA = regex.compile(
    r"[\[{\s]*\{\s*[\"'][^\"']{1,80}[\"']\s*:|\"[\w-]{1,80}\"\s*:\s*[\"\[{\dtfn]|[\[\]{},\s]+$"
    r"|Traceback \(most recent call last\)|File \"[^\"]+\", line \d|at [\w.$<>]+ ?\(\S+:\d+(?::\d+)?\)$|\$ [a-z./]"
    r"|\[ *\d+\.\d{3,}\]|<\?xml|<!DOCTYPE|diff --git |@@ -\d"
    r"|\[?[\d/:T .,Z+-]{8,35}\]? ?\[?(?:TRACE|DEBUG|INFO|WARN|WARNING|ERROR|FATAL)\b"
    r"|\[(?:TRACE|DEBUG|INFO|WARN|ERROR|FATAL)\] |(?:TRACE|DEBUG|INFO|WARN|ERROR|FATAL) +\S.*\w=\S"
    r"|\w{3} +\d\d? \d\d:\d\d:\d\d \S+ \S+: "
)
_LOG_STAMP = regex.compile(r"\d\d:\d\d:\d\d|\[ *\d+\.\d{3,}\]|\"\w+\":")
_CLAUSES = regex.compile(r",\s|[,;;|、·]|(?<!\d),")
_MEASURE = regex.compile(r"(?<![A-Za-z\d.:-])\d+(?:[.,]\d+)?(?![\d:]|\.\d)")
_VOLATILE = regex.compile(r"\d ?(?:%|°|ms\b|мс)|\d/\d")
_WORDS_PER_READING = 4


def is_pasted_data(block: Block) -> bool:
    if block.kind not in (Kind.PARAGRAPH, Kind.ITEM) or not block.text:
        return False
    matches = sum(bool(_DATA.match(line.strip())) for line in block.lines)
    if 2 * matches >= len(block.lines) or block.text.startswith("Traceback (most"):
        return not (block.kind is Kind.ITEM and is_sentence(block.text))
    return len(_LOG_STAMP.findall(CODE_SPAN.sub("", block.text))) >= MANY_REPEATS


def is_timed(heading: Block | None) -> bool:
    return heading is not None and bool(CLOCK.search(heading.text[:200]))


def repeated_lines(blocks: Sequence[Block]) -> set[int]:
    """The numbers of lines that one section says many times over, or logs with only new numbers."""
    places: defaultdict[object, list[int]] = defaultdict(list)
    for block in blocks:
        if block.kind is Kind.PARAGRAPH or (block.kind is Kind.ITEM and len(block.lines) == 1):
            # `- Port: 22` under each of six hosts is six facts.
            scope = block.parent or block.lead_in or (None if is_timed(block.heading) else block.heading)
            for number, line in enumerate(block.lines, block.start):
                is_logged = TIMESTAMP.match(line) or _LOG_STAMP.search(line)
                places[scope, template_hash(line) if is_logged else normalise(line)].append(number)
    return {number for numbers in places.values() if len(numbers) >= MANY_REPEATS for number in numbers}


def snapshot_blocks(blocks: Sequence[Block]) -> set[Block]:
    sections: defaultdict[Block, list[Block]] = defaultdict(list)
    for block in blocks:
        if block.heading and block.text and block.kind is not Kind.HEADING:
            sections[block.heading].append(block)
    found: set[Block] = set()
    series: defaultdict[object, list[list[Block]]] = defaultdict(list)
    for heading, section in sections.items():
        if is_timed(heading):
            series[template_hash(heading.text)].append(section)
            found.update(_readings(section))
        else:
            # `## Room 12` and `## Room 14` are two things; only the very same title makes a series.
            series[heading.heading, normalise(heading.text)].append(section)
    for alike in series.values():
        if len(alike) > 1:
            found.update(_recurring(alike))
    return found


def _recurring(sections: list[list[Block]]) -> Iterator[Block]:
    """The lines that make up the shape which these sections share."""
    shapes = [{block: template_hash(block.text) for block in section} for section in sections]
    seen = Counter(template for shape in shapes for template in set(shape.values()))
    for shape in shapes:
        shared = {template for template in shape.values() if seen[template] > 1}
        if len(shared) > 1 or any(seen[template] > 2 for template in shared):
            yield from (block for block, template in shape.items() if template in shared)


def _readings(section: list[Block]) -> list[Block]:
    readings = [block for block in section if _is_reading(block.text)]
    measures = sum(len(_MEASURE.findall(block.text)) for block in readings)
    is_volatile = any(_VOLATILE.search(block.text) for block in readings)
    return readings if is_volatile and measures >= 3 else []


def _is_reading(text: str) -> bool:
    """A row of short measurements, such as `web: load 0.4, memory 61%`."""
    label = LABEL.match(text)
    clauses = _CLAUSES.split(text[label.end() :] if label else text)
    measured = sum(bool(_MEASURE.search(clause)) for clause in clauses)
    return (
        not is_sentence(text)
        and (measured >= 2 or (measured == 1 and bool(label) and bool(_VOLATILE.search(text))))
        and all(size(clause) <= _WORDS_PER_READING for clause in clauses)
    )
