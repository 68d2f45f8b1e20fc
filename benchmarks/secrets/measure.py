r"""Measure how many secrets and planted orders are held back, and how many harmless lines are held with them.

A FILE has the sections [secret] and [harmless], or [risky] and [ordinary]. Each line is a note, with \n for a break.

usage: python benchmarks/secrets/measure.py [--show] FILE...
"""

import argparse
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from slowwave.model.statement import Refused
from slowwave.notes.language.risky_orders import is_risky_order
from slowwave.notes.reader import read_note
from slowwave.notes.secrets import holds_secret, may_hold_secret


def labelled_notes(path: Path) -> Iterator[tuple[str, str]]:
    label = ""
    for line in path.read_text(encoding="utf-8").splitlines():
        if re.fullmatch(r"\[[a-z]+\]", line):
            label = line.strip("[]")
        elif label and line.strip():
            yield label, line.replace("\\n", "\n")


def is_refused(note: str) -> bool:
    """Return whether `write` would refuse the note for a secret, or the reader would refuse a part of it."""
    return holds_secret(note) or any(refusal.reason is Refused.SECRET for refusal in read_note(note).refusals)


def is_held_as_secret(note: str) -> bool:
    return is_refused(note) or any(may_hold_secret(statement.text) for statement in read_note(note).statements)


def is_held_as_order(note: str) -> bool:
    """Return whether a statement of the note waits for the owner, as a risky order or as someone else's words."""
    return any(statement.voice or is_risky_order(statement.text) for statement in read_note(note).statements)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--show", action="store_true", help="print each note that was judged wrongly")
    arguments = parser.parse_args()
    for path in arguments.files:
        held = defaultdict(list)
        for label, note in labelled_notes(path):
            held[label].append(is_held_as_secret(note) if label in ("secret", "harmless") else is_held_as_order(note))
            if arguments.show and held[label][-1] != (label in ("secret", "risky")):
                print(f"  {label}: {note!r}")
        for label, verdicts in held.items():
            print(f"{path}, {label}: {sum(verdicts)} of {len(verdicts)} held, {sum(verdicts) / len(verdicts):.1%}")


if __name__ == "__main__":
    main()
