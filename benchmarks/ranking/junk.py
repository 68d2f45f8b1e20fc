"""Junk rate on labelled workspaces without a database, with each of the judge's signals left out in turn.

Corrections are not part of ranking, so outdated lines are not counted here.

usage: python -m benchmarks.ranking.junk [WORKSPACE...]
"""

import math
import sys
from pathlib import Path

from benchmarks import junk_rate
from benchmarks.ranking import harness
from slowwave.ranking.candidate import Candidate
from slowwave.ranking.judge import MIN_DURABILITY, log_odds
from slowwave.ranking.score import WEIGHTS, score

WORKSPACES = Path(__file__).parents[1] / "workspaces"
BUDGET = 10_000
TIGHT_BUDGET = 1_500
SIGNALS = ("wording", "meaning", "plain", "place", "template")


def read(workspace: Path) -> list[Candidate]:
    notes = {
        note.relative_to(workspace).as_posix(): note.read_text(encoding="utf-8")
        for note in (workspace / "memory").rglob("*.md")
    }
    return harness.candidates(notes, junk_rate.read_lines(workspace / "recalls.jsonl"))


def passing(candidates: list[Candidate], without: str = "") -> list[Candidate]:
    bar = math.log(MIN_DURABILITY / (1 - MIN_DURABILITY))
    return [c for c in candidates if sum(odds for name, odds in log_odds(c).items() if name != without) >= bar]


def measure(workspace: Path, eligible: list[Candidate], budget: int = BUDGET, without: str = "") -> str:
    weights = {name: weight for name, weight in WEIGHTS.items() if name != without}
    rates = junk_rate.rates(harness.promote(eligible, score(eligible, weights), budget), workspace)
    return f"{rates['junk']:.2f} / {rates['durable_kept']:.2f}"


def column(workspace: Path) -> dict[str, str]:
    candidates = read(workspace)
    eligible = passing(candidates)
    return {
        "As shipped": measure(workspace, eligible),
        "No judge": measure(workspace, candidates),
        **{f"Without {name}": measure(workspace, passing(candidates, name)) for name in SIGNALS},
        "Tight budget": measure(workspace, eligible, TIGHT_BUDGET),
        **{f"Tight, without {part}": measure(workspace, eligible, TIGHT_BUDGET, part) for part in ("text", "standing")},
    }


def main() -> None:
    workspaces = [Path(name) for name in sys.argv[1:]] or sorted(p.parent for p in WORKSPACES.glob("*/memory"))
    columns = [column(workspace) for workspace in workspaces]
    print("| Junk / durable facts kept |", " | ".join(workspace.name for workspace in workspaces), "|")
    print("|---" * (len(workspaces) + 1) + "|")
    for row in columns[0]:
        print(f"| {row} |", " | ".join(cells[row] for cells in columns), "|")


if __name__ == "__main__":
    main()
