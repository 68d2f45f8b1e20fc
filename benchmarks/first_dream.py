"""Time a first dream from the command line against the embedding model alone, and measure the space that it stores.

The notes are in English, so only the English model runs. It is timed as slowwave runs it, with each core on a text of
its own. The benchmark fails above 1.5 times that.

usage: python -m benchmarks.first_dream [--notes N]
"""

import argparse
import random
import sys
from pathlib import Path

from benchmarks.harness import BORN, seconds, verb, workspace_of
from slowwave.dream import Dream, open_dream
from slowwave.notes import embedding
from slowwave.settings import DEFAULT_MODEL, load_settings

LINES = Path(__file__).parent / "judge" / "lines"


def write_notes(folder: Path, notes: int, lines: int = 5, *, language: str = "") -> list[str]:
    """Write notes whose lines have twelve random words each, of one language or of several, and return those lines."""
    words = {word for path in LINES.glob(f"{language}*") for word in path.read_text().split()}
    vocabulary, chance = sorted(word for word in words if word.isalpha() and word.isascii()), random.Random(0)
    texts = [" ".join(chance.choices(vocabulary, k=12)).capitalize() + "." for _ in range(lines * notes)]
    for note in range(notes):
        (folder / f"memory/{note}.md").write_text("".join(f"- {text}\n" for text in texts[note::notes]))
    return texts


def model_alone(texts: list[str]) -> float:
    """Return the seconds that embedding takes. Call it last, as a child's peak memory includes its parent's."""
    folder = load_settings().model_folder
    embedding.load(DEFAULT_MODEL, folder)
    return seconds(lambda: embedding.embed(texts, DEFAULT_MODEL, folder))


def database_size(dream: Dream) -> int:
    return dream.store.value("SELECT pg_database_size(current_database())")


def footprint(dream: Dream, folder: Path, size_before: int, memories: int) -> str:
    """What sizing needs: the disk that a memory takes, and the cost of a quiet night in a process of its own."""
    grown = database_size(dream) - size_before
    (folder / "memory/new.md").write_text("- The side gate is always locked at dusk.\n")
    night, peak = verb("dream", folder)
    return f"{grown / memories / 1000:.1f} kB a memory; a quiet night {night:.1f} s and {peak:.0f} MB"


def first_dream(notes: int) -> bool:
    with workspace_of(0) as folder:
        verb("dream", folder)  # starts the services
    with workspace_of(0) as folder, open_dream(folder, BORN) as dream:
        dream.store.execute("VACUUM FULL")
        size_before, texts = database_size(dream), write_notes(folder, notes, language="en")
        took, peak = verb("dream", folder)
        room = footprint(dream, folder, size_before, len(texts))
        baseline = model_alone(texts)
        print(f"A first dream on {len(texts):,} lines: {took:.1f} s and {peak:.0f} MB")
        print(f"{took / baseline:.2f} times the model alone ({baseline:.1f} s)")
        print(room)
    return took <= 1.5 * baseline


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--notes", type=int, default=1000)
    sys.exit(0 if first_dream(parser.parse_args().notes) else 1)
