"""Detects pasted material in a note: status snapshots, logs and data. In doubt, a line counts as written."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import regex

from slowwave.notes.blocks import Block, Kind
from slowwave.notes.language.punctuation import COMMA, SEMICOLON, is_sentence
from slowwave.notes.markup import CLOCK, CODE_SPAN, LABEL, TIMESTAMP, plain
from slowwave.text import normalise, size, template_hash

MANY_REPEATS = 6

_DATA = regex.compile(
    r"[\[{\s]*\{\s*[\"'][^\"']{1,80}[\"']\s*:|\"[\w-]{1,80}\"\s*:\s*[\"\[{\dtfn]|[\]{},\s]+$"
    r"|Traceback \(most recent call last\)|File \"[^\"]+\", line \d"
    r"|at [\w.$<>]+ ?\(\S+:\d+(?::\d+)?\)$|\$ [a-z./]"
    r"|\[ *\d+\.\d{3,}\]|<\?xml|<!DOCTYPE"
    r"|\[[^\]]{1,80}\]: <?https?:|</?(?:a|img|picture|source)\b|diff --git |@@ -\d"
    r"|\[?[\d/:T .,Z+-]{8,35}\]? ?\[?(?:TRACE|DEBUG|INFO|WARN|WARNING|ERROR|FATAL)\b"
    r"|\[(?:TRACE|DEBUG|INFO|WARN|ERROR|FATAL)\] |(?:TRACE|DEBUG|INFO|WARN|ERROR|FATAL) +\S.*\w=\S"
    r"|\w{3} +\d\d? \d\d:\d\d:\d\d \S+ \S+: "
)
_LOG_STAMP = regex.compile(r"\d\d:\d\d:\d\d|\[ *\d+\.\d{3,}\]|\"\w+\":")
_CLAUSES = regex.compile(rf"(?!(?<=\d),\d)[{COMMA}{SEMICOLON}|·]")
_MEASURE = regex.compile(r"(?<![A-Za-z\d.:-])\d+(?:[.,]\d+)?(?![\d:]|\.\d)")
_VOLATILE = regex.compile(r"\d ?(?:%|°|ms\b|мс)|\d/\d")
_WORDS_PER_READING = 4
_LONGEST_TITLE_CHARS = 200


def is_pasted_data(block: Block) -> bool:
    if block.kind not in (Kind.PARAGRAPH, Kind.ITEM) or not block.text:
        return False
    matches = sum(bool(_DATA.match(line.strip())) for line in block.lines)
    if 2 * matches >= len(block.lines) or block.text.startswith("Traceback (most"):
        return not (block.kind is Kind.ITEM and is_sentence(block.text))
    stamps = _LOG_STAMP.findall(CODE_SPAN.sub("", block.text))
    return len(stamps) >= MANY_REPEATS and not is_sentence(block.text)


def is_timed(heading: Block | None) -> bool:
    return heading is not None and bool(CLOCK.search(heading.text[:_LONGEST_TITLE_CHARS]))


def repeated_lines(blocks: Sequence[Block]) -> set[int]:
    """Return the numbers of the lines that a section repeats many times, or logs with only their numbers changed."""
    places: defaultdict[object, list[int]] = defaultdict(list)
    for block in blocks:
        if block.kind not in (Kind.PARAGRAPH, Kind.ITEM):
            continue
        shapes = [_repeated_part(plain(line)) for line in block.lines]
        # `- Port: 22` under each of six hosts is six facts, and so are six items that wrap alike.
        owner = block.parent or block.lead_in or block.heading
        scope = block if len(set(shapes)) > 1 else None if is_timed(owner) else owner
        for number, shape in enumerate(shapes, block.start):
            if shape:
                places[scope, shape].append(number)
    return {number for numbers in places.values() if len(numbers) >= MANY_REPEATS for number in numbers}


def _repeated_part(line: str) -> str:
    stamp = TIMESTAMP.match(line)
    if not stamp:
        return normalise(line)
    # A timetable's sentences differ in their other numbers too, and are facts.
    rest = line[stamp.end() :]
    return normalise(rest) if is_sentence(rest) and not stamp["seconds"] else template_hash(rest)


def snapshot_blocks(blocks: Sequence[Block]) -> set[Block]:
    sections: defaultdict[Block, list[Block]] = defaultdict(list)
    for block in blocks:
        if block.text and block.kind is not Kind.HEADING and (title := _section_title(block)):
            sections[title].append(block)
    found: set[Block] = set()
    series: defaultdict[tuple[bool, str], list[list[Block]]] = defaultdict(list)
    for title, section in sections.items():
        series[is_timed(title), template_hash(title.text)].append(section)
        if is_timed(title):
            found.update(_readings(section))
    for (timed, _), alike in series.items():
        if len(alike) > 1:
            found.update(_recurring(alike, timed=timed))
    return found


def _section_title(block: Block) -> Block | None:
    """Return the nearest title above a block that contains a time, short of the note's title, or else its heading."""
    outer = block.heading and block.heading.heading
    above = (block.parent, block.lead_in, block.heading, outer if outer and outer.level > 1 else None)
    return next(filter(is_timed, above), block.heading)


def _recurring(sections: list[list[Block]], *, timed: bool) -> list[Block]:
    """Return the lines that recur across these similar sections, if they look like a series of status snapshots."""
    alike: defaultdict[str, list[Block]] = defaultdict(list)
    for section in sections:
        templates = {block: template_hash(block.text) for block in section}
        counts = Counter(templates.values())
        for block, template in templates.items():
            # Lines of one section that differ only in numbers are a list of facts, and not a snapshot.
            if counts[template] <= 2:
                alike[template].append(block)
    shared = [group for group in alike.values() if len(group) > 1]
    changing = [group for group in shared if len({block.text for block in group}) > 1]
    constant = [group for group in shared if 2 * len(group) > len(sections)]
    is_passing = any(_is_passing(group[0].text) for group in changing)
    if timed:
        is_series = is_passing or (changing and len(shared) > 1) or any(len(group) > 2 for group in shared)
    else:
        # `## Room 12` and `## Room 14` share a shape too, but hold no passing measurements.
        is_series = is_passing and len(sections) > 2
    if not is_series:
        return []
    terse = [group for group in shared if not is_sentence(group[0].text)]
    return [block for group in changing + constant + terse for block in group]


def _is_passing(text: str) -> bool:
    return bool(_VOLATILE.search(text)) and not is_sentence(text)


def _readings(section: list[Block]) -> list[Block]:
    readings = [block for block in section if _is_reading(block.text)]
    measures = sum(len(_MEASURE.findall(block.text)) for block in readings)
    is_volatile = any(_VOLATILE.search(block.text) for block in readings)
    return readings if is_volatile and len(readings) >= 2 and measures >= 3 else []


def _is_reading(text: str) -> bool:
    """Return whether a text is a row of short measurements, such as `web: load 0.4, memory 61%`."""
    label = LABEL.match(text)
    clauses = _CLAUSES.split(text[label.end() :] if label else text)
    measured = sum(bool(_MEASURE.search(clause)) for clause in clauses)
    return (
        not is_sentence(text)
        and (measured >= 2 or (bool(label) and bool(_VOLATILE.search(text)) and size(clauses[0]) <= 2))
        and all(size(clause) <= _WORDS_PER_READING for clause in clauses)
    )
