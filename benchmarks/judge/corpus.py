"""Load the judge's training data as labelled workspaces: real ones, invented ones, and notes of plain sentences."""

import random
import re
from collections.abc import Iterator
from pathlib import Path

from benchmarks.real_notes import samples
from benchmarks.real_notes.samples import Sample

HERE = Path(__file__).parent

_KEY = re.compile(r" <<([kr])(?: (.+))?$")
_LABELS = {"k": "keep", "r": "reference"}
_NOTE_TITLES = ("Office", "Studio", "Household", "Farm", "Team", "Shop", "Handover", "Lab", "Büro", "Taller", "Дом")
_NOTE_SIZES = (1, 1, 2, 3, 4, 6, 8, 12, 20)


def real(stores: Path, kind: str) -> Iterator[Sample]:
    return filter(None, (samples.read(stores, name, kind) for name in samples.names()))


def invented() -> Iterator[Sample]:
    """`=== PATH` starts a note. A line ends in `<<k` (keep) or `<<r` (reference), then the subject that it needs."""
    for file in sorted(HERE.glob("invented/*.txt")):
        _, *parts = re.split(r"(?m)^=== (.+)\n", file.read_text(encoding="utf-8"))
        notes, labels = {}, {}
        for path, text in zip(parts[::2], parts[1::2], strict=True):
            lines = [_KEY.sub("", line) for line in text.split("\n")]
            notes[path] = "\n".join(lines)
            for number, line in enumerate(text.split("\n"), 1):
                if mark := _KEY.search(line):
                    at = f"{path}:{number}"
                    labels[at] = {"at": at, "label": _LABELS[mark[1]], **_subject(mark[2], lines[:number])}
        yield Sample(file.stem, notes, labels)


def plain() -> Iterator[Sample]:
    """The single sentences of `lines/`, dealt into short notes. Some notes are mostly lasting, some mostly not."""
    for file in sorted(HERE.glob("lines/*.txt")):
        chance = random.Random(file.stem)
        listed = file.read_text(encoding="utf-8").removeprefix("[lasting]\n").split("[passing]\n")
        lasting, passing = (chance.sample(part.splitlines(), len(part.splitlines())) for part in listed)
        notes, labels = {}, {}
        while lasting or passing:
            path, share = f"memory/2026-01-01-{len(notes)}.md", chance.choice((0.2, 0.5, 0.8))
            lines = [chance.choice(("", "", "# 2026-01-01", "## Notes", f"# {chance.choice(_NOTE_TITLES)}")), ""]
            layout = chance.choice(("- {}", "- {}", "- {}", "{}\n"))
            dropped = chance.choice(("", "", "", ".。"))
            for _ in range(chance.choice(_NOTE_SIZES)):
                pile = lasting if lasting and (chance.random() < share or not passing) else passing
                if pile:
                    if pile is lasting:
                        at = f"{path}:{len(lines) + 1}"
                        labels[at] = {"at": at, "label": "keep"}
                    lines += layout.format(pile.pop().rstrip(dropped)).split("\n")
            notes[path] = "\n".join([*lines, ""])
        yield Sample(file.stem, notes, labels)


def _subject(words: str | None, lines: list[str]) -> dict:
    for number, line in reversed(list(enumerate(lines, 1))):
        if words and (start := line.find(words)) >= 0:
            return {"subject": [number, start, start + len(words)]}
    return {}
