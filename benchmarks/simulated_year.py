#!/usr/bin/env python3
"""Simulate a year of nightly dreams, and check that MEMORY.md keeps its budget and standing rules, and changes little.

Each day's note is drawn from the English lines in judge/lines, few of which are orders. Each day has three searches,
which favour a few memories and recent ones. The standing rules are written once, on the first day, and searched for
twice a year. The dream's own stages run on the real store, and the workspace is removed at the end.

The score's `order` part was tuned on seed 1, so use another seed for a fair result. The exit status is 1 if a target is
missed.

usage: python benchmarks/simulated_year.py [--days N] [--budget CHARS] [--seed N]
"""

import argparse
import json
import random
import sys
import tempfile
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pandas as pd

from slowwave import Workspace
from slowwave.chain import ChainRun
from slowwave.dream import open_dream
from slowwave.links import DREAM
from slowwave.pipeline.memory_file.block import read_block
from slowwave.progress import progress

STANDING_RULES = [
    "Never print a parcel's label for the courier before the order is packed.",
    "Decision: amounts are stored in cents.",
    "Always ask before deleting anything under the shared drive's archive folder.",
]
CHURN_TARGET = 0.05

_FIRST_DAY = datetime(2025, 1, 1, tzinfo=UTC)
_LINES_A_DAY = 4
_SEARCHES_A_DAY = 3
_DAYS_BETWEEN_RULE_SEARCHES = 150
_INTEREST_HALF_LIFE_DAYS = 45


def labelled_lines() -> Iterator[tuple[str, bool]]:
    """Each line, and whether it is a lasting one."""
    for path in sorted((Path(__file__).parent / "judge" / "lines").glob("en-*.txt")):
        lasting = False
        for line in path.read_text(encoding="utf-8").splitlines():
            if line.startswith("[") and line.endswith("]"):
                lasting = line.startswith("[lasting")
            elif line.strip() and not line.startswith("#"):
                yield line, lasting


class Agent:
    def __init__(self, folder: Path, seed: int) -> None:
        self.folder, self.chance = folder, random.Random(seed)
        self.unwritten = list(labelled_lines())
        self.chance.shuffle(self.unwritten)
        self.facts: list[tuple[int, str, float]] = []

    def write_note(self, day: int) -> None:
        dealt, self.unwritten = self.unwritten[:_LINES_A_DAY], self.unwritten[_LINES_A_DAY:]
        self.facts += [(day, text, self.chance.paretovariate(1.2)) for text, lasting in dealt if lasting]
        status = f"Heartbeat at 08:{day % 60:02}: {self.chance.randrange(9)} unread, disk at {40 + day % 50}%"
        lines = [*(STANDING_RULES if day == 0 else []), *(text for text, _ in dealt), status]
        (self.folder / note_path(day)).write_text("".join(f"- {line}\n" for line in lines), encoding="utf-8")

    def searches(self, day: int) -> Iterator[dict]:
        interest = [appeal * 0.5 ** ((day - born) / _INTEREST_HALF_LIFE_DAYS) for born, _, appeal in self.facts]
        wanted = [fact[:2] for fact in self.chance.choices(self.facts, interest, k=_SEARCHES_A_DAY)] if interest else []
        if day and day % _DAYS_BETWEEN_RULE_SEARCHES == 0:
            wanted += [(0, rule) for rule in STANDING_RULES]
        for number, (born, text) in enumerate(wanted):
            words = text.split()
            yield {
                "id": f"{day}-{number}",
                "time": _FIRST_DAY + timedelta(days=day, hours=12),
                "query": " ".join(self.chance.sample(words, min(3, len(words)))),
                "hits": [{"path": note_path(born), "text": f"- {text}", "score": self.chance.uniform(0.5, 0.9)}],
            }


def note_path(day: int) -> str:
    return f"memory/{_FIRST_DAY + timedelta(days=day):%Y-%m-%d}.md"


def live_through(agent: Agent, days: int) -> Iterator[dict]:
    """A row for each night, measured on the file itself."""
    before: set[str] = set()
    for day in range(days):
        night = _FIRST_DAY + timedelta(days=day + 1, hours=3)
        agent.write_note(day)
        Workspace(agent.folder, now=night).record(agent.searches(day))
        with open_dream(agent.folder, night, changes=True, for_run=True) as dream:
            result = ChainRun(dream, DREAM).walk()
            document = dream.file.read()
        if result.failed_pages:
            raise RuntimeError(f"night {day}: {result.failed_pages[0].error}")
        entries = set(read_block(document.lines).texts)
        yield {
            "chars": len(document.content or ""),
            "entries": len(entries),
            "churn": sum(map(len, before - entries)) / max(sum(map(len, before)), 1),
            "archived": result.counts["archived"],
            **{rule: rule in entries for rule in STANDING_RULES},
        }
        before = entries


def simulate(days: int = 365, budget: int = 10_000, seed: int = 1) -> dict:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "year")
        (folder / "memory").mkdir(parents=True)
        (folder / "slowwave.toml").write_text(f'timezone = "UTC"\n[promotion]\nbudget_chars = {budget}\n')
        rows = []
        try:
            with progress("Nights", days) as advance:
                for row in live_through(Agent(folder, seed), days):
                    rows.append(row)
                    advance(1)
        finally:
            if rows:
                Workspace(folder).remove()
    nights = pd.DataFrame(rows)
    # Until the file is full nothing has to leave, and such nights would flatter the figures.
    full = nights[(nights.chars > 0.9 * budget).cummax()]
    return {
        "nights": days,
        "nights_with_a_full_file": len(full),
        "budget_chars": budget,
        "most_chars": int(nights.chars.max()),
        "entries_at_the_end": int(nights.entries.iloc[-1]),
        "archived": int(nights.archived.sum()),
        "churn_median": round(float(full.churn.median()), 4),
        "churn_95th_percentile": round(float(full.churn.quantile(0.95)), 4),
        "churn_worst": round(float(full.churn.max()), 4),
        "nights_without_the_rule": {rule: int((~nights[rule]).sum()) for rule in STANDING_RULES},
    }


def missed_targets(figures: dict) -> list[str]:
    met = {
        "budget": figures["most_chars"] <= figures["budget_chars"],
        "standing rules": not any(figures["nights_without_the_rule"].values()),
        "churn": figures["churn_median"] < CHURN_TARGET,
    }
    return [target for target, is_met in met.items() if not is_met]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--days", type=int, default=365)
    parser.add_argument("--budget", type=int, default=10_000)
    parser.add_argument("--seed", type=int, default=1)
    figures = simulate(**vars(parser.parse_args()))
    missed = missed_targets(figures)
    print(json.dumps(figures | {"missed": missed}, indent=2))
    return int(bool(missed))


if __name__ == "__main__":
    sys.exit(main())
