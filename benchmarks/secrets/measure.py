r"""Measure how many secrets are recognised, and how many harmless look-alikes are refused.

A FILE has the sections [secret] and [harmless], and one note on each line, with \n for a line break.

usage: python benchmarks/secrets/measure.py [--show] FILE...
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

from slowwave.model.statement import Refused
from slowwave.notes.reader import read_note
from slowwave.notes.secrets import holds_secret


def labelled_notes(path: Path) -> Iterator[tuple[str, str]]:
    label = ""
    for line in path.read_text(encoding="utf-8").splitlines():
        if line in ("[secret]", "[harmless]"):
            label = line.strip("[]")
        elif label and line.strip():
            yield label, line.replace("\\n", "\n")


def is_refused(note: str) -> bool:
    """As `write` would, or for a secret in any part of it that is read as a note."""
    return holds_secret(note) or any(refusal.reason is Refused.SECRET for refusal in read_note(note).refusals)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--show", action="store_true", help="print each note that was judged wrongly")
    arguments = parser.parse_args()
    for path in arguments.files:
        judged = [(label, note, is_refused(note)) for label, note in labelled_notes(path)]
        for wanted in ("secret", "harmless"):
            refused = [verdict for label, _, verdict in judged if label == wanted]
            print(f"{path.name}, {wanted}: {sum(refused)} of {len(refused)} refused, {sum(refused) / len(refused):.1%}")
        for label, note, verdict in judged:
            if arguments.show and verdict != (label == "secret"):
                print(f"  {label}: {note!r}")


if __name__ == "__main__":
    main()
