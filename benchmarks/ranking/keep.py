"""Keep rate on LoCoMo without a database: fitted weights, leave-one-out, ablations and a plot.

It runs the note reader and the ranking rules in one process, without restatements or corrections. Each conversation is
ranked with weights fitted to the other four, but the choice of parts was made on all five. Only the weights of
`distinct` and `dated` are fitted. The judge is not, though its training lines include invented observations about
people, which are the same kind of text. An ablation leaves one part out, and fits the rest again.

LoCoMo (Maharana et al., 2024, CC BY-NC 4.0) is not part of this project. Its authors publish it as `data/locomo10.json`
in the GitHub repository `snap-research/locomo`. The manual's figures are for conv-26, conv-41, conv-43, conv-47 and
conv-49, as found in `dial481/locomo-audit` at 9493fb4, and its plot is docs/images/keep-rate.png.

usage: python -m benchmarks.ranking.keep DATA.json [--seeds N] [--plot FILE]
"""

import argparse
import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import mean
from unittest.mock import patch

import numpy as np

from benchmarks import keep_rate
from benchmarks.ranking import harness
from slowwave.model.candidate import Candidate
from slowwave.notes.judge.odds import durability
from slowwave.pipeline.rank.score import WEIGHTS, Score, score
from slowwave.policy import Promotion

FITTED = ("distinct", "dated")
RECALL_PARTS = ("frequency", "relevance", "diversity", "spread")
BUDGETS = (1000, 2000, 3500, 5000, 7500, 10000, 15000)


@dataclass
class Case:
    conversation: int
    seed: int
    trial: keep_rate.Trial
    eligible: list[Candidate]
    signals: list[dict[str, float]]
    later_use: np.ndarray


def prepare(conversation: int, seed: int, trial: keep_rate.Trial, candidates: list[Candidate]) -> Case:
    eligible = [candidate for candidate in candidates if durability(candidate) >= Promotion().min_probability]
    signals = [each.parts for each in score(eligible, dict.fromkeys(WEIGHTS, 1.0))]
    turns = {fact.text: fact.turns for fact in trial.facts}
    use = np.array(
        [sum(len(turns.get(c.text, set()) & asked) / len(asked) for asked in trial.asked_later) for c in eligible]
    )
    return Case(conversation, seed, trial, eligible, signals, use / use.mean())


def fit(cases: list[Case], without: tuple[str, ...] = ()) -> dict[str, float]:
    """Poisson regression of later use on the fitted parts, the other weights held as they are."""
    held = {name: weight for name, weight in WEIGHTS.items() if name not in FITTED + without}
    free = [name for name in FITTED if name not in without]
    rows = [row for case in cases for row in case.signals]
    table = np.array([[1, *(row[name] for name in free)] for row in rows])
    offset = np.array([sum(weight * row[name] for name, weight in held.items()) for row in rows])
    use = np.concatenate([case.later_use for case in cases])
    weights = np.zeros(table.shape[1])
    for _ in range(12):
        expected = np.exp(table @ weights + offset)
        weights += np.linalg.solve((table.T * expected) @ table, table.T @ (use - expected))
    return held | dict(zip(free, weights[1:].tolist(), strict=True))


def rate(case: Case, weights: dict[str, float], budget: int) -> float:
    scores = [Score({name: weight * row[name] for name, weight in weights.items()}) for row in case.signals]
    with patch.object(keep_rate, "BUDGET", budget):
        return keep_rate.keep_rate(case.trial, "\n".join(harness.promote(case.eligible, scores, budget)))


def leave_one_out(cases: list[Case], without: tuple[str, ...] = (), budget: int = 5000) -> list[float]:
    """Each conversation's keep rate, with weights fitted to the others."""
    rates = []
    for conversation in sorted({case.conversation for case in cases}):
        weights = fit([case for case in cases if case.conversation != conversation], without)
        rates.append(mean(rate(case, weights, budget) for case in cases if case.conversation == conversation))
    return rates


def baselines(cases: list[Case], budget: int) -> dict[str, float]:
    with patch.object(keep_rate, "BUDGET", budget):
        rates = [
            {name: keep_rate.keep_rate(c.trial, text) for name, text in keep_rate.baselines(c.trial, c.seed).items()}
            for c in cases
        ]
    return {name: mean(each[name] for each in rates) for name in rates[0]}


def plot(cases: list[Case], path: Path) -> None:
    from matplotlib.figure import Figure

    points = [baselines(cases, b) | {"slowwave": mean(leave_one_out(cases, budget=b))} for b in BUDGETS]
    styles = {
        "sees the future": {"color": "#888888", "linestyle": ":"},
        "slowwave": {"color": "#1f5fbf", "linewidth": 2.5, "marker": "o"},
        "most recalled": {"color": "#d9822b"},
        "random": {"color": "#555555", "linestyle": "--"},
        "newest first": {"color": "#2e8b6b", "linestyle": "-."},
    }
    figure = Figure(figsize=(7.5, 4.2), layout="constrained")
    axes = figure.subplots()
    for name, style in styles.items():
        axes.plot(BUDGETS, [point[name] for point in points], label=name, **style)
    axes.set(xlabel="Budget of MEMORY.md (characters)", ylabel="Keep rate", xlim=(0, None), ylim=(0, 1))
    axes.set_title("Share of later-needed evidence that MEMORY.md holds", loc="left")
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(axis="y", alpha=0.25)
    figure.legend(loc="outside right center", frameon=False)
    figure.savefig(path, dpi=130)


def load(data: Path, seeds: int) -> Callable[..., list[Case]]:
    """A function that gives the cases, with the given fields of every candidate replaced."""
    samples = json.loads(data.read_text(encoding="utf-8"))
    trials = [(n, seed, keep_rate.build(sample, seed)) for n, sample in enumerate(samples) for seed in range(seeds)]
    read = [harness.candidates(trial.notes, trial.recalls) for _, _, trial in trials]
    return lambda **changes: [
        prepare(*trial, [replace(candidate, **changes) for candidate in candidates])
        for trial, candidates in zip(trials, read, strict=True)
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--plot", type=Path)
    args = parser.parse_args()
    cases_with = load(args.data, args.seeds)
    cases = cases_with()
    rates = leave_one_out(cases)
    print("fitted to all:", {name: round(fit(cases)[name], 2) for name in FITTED})
    print(f"leave-one-out: {mean(rates):.3f}", [round(each, 3) for each in rates])
    print(f"shipped weights: {mean(rate(case, dict(WEIGHTS), 5000) for case in cases):.3f}")
    print("baselines:", {name: round(each, 3) for name, each in baselines(cases, 5000).items()})
    for without in [*((name,) for name in WEIGHTS), RECALL_PARTS, FITTED]:
        print(f"without {', '.join(without)}: {mean(leave_one_out(cases, without)):.3f}")
    print(f"without embeddings: {mean(leave_one_out(cases_with(embedding=None))):.3f}")
    if args.plot:
        plot(cases, args.plot)


if __name__ == "__main__":
    main()
