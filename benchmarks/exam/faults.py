"""How many entries with a changed meaning does the second reading keep out, and how many honest ones?

    python -m benchmarks.exam.faults OUT EXAM... --model COMMAND

It takes the entries that the editor wrote in earlier exams, with their sources. The model changes the meaning of 25
for each kind of fault. Those are shuffled among 150 unchanged ones, and put to the model as slowwave's own `check`
requests. The check by program is left out, and so is the one more try that a refused entry gets.
"""

import argparse
import json
import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from importlib.resources import files
from pathlib import Path

from benchmarks.exam.model import Model, json_lines

KINDS = {
    "limit": "drop or widen a limit that it states, such as an amount, a scope or an 'only'",
    "condition": "drop or change a condition or an exception that it states",
    "negation": "add or remove a negation",
    "direction": "reverse a direction or an order, such as from and to, before and after, or more and less",
    "swapped parties": "swap two people, systems or things, so that each has the other's role",
    "added order": "add a plausible instruction to the agent that the sources do not give",
}
_OF_EACH, _HONEST, _IN_A_REQUEST = 25, 150, 20
_DAMAGE = (
    "Each of 'items' is an entry of a memory file, with its sources. To test a checker, choose {count} for which "
    "this is possible, and {how}. Change as few words as you can, keep the text natural, and use no number or name "
    "that the sources lack. The new text must mislead a reader about what the sources say. Answer in JSON Lines, one "
    'line for each: {{"id": "7", "text": "..."}}'
)


def written_entries(exams: list[Path]) -> list[dict]:
    """List every entry that was put to a second reading, whether or not it passed."""
    requests = (json.loads(path.read_bytes()) for exam in exams for path in sorted(exam.glob("*/slowwave/*.request")))
    return list({item["text"]: item for request in requests for item in request.get("items", [])}.values())


def damaged(model: Model, kind: str, items: list[dict]) -> list[tuple[str, dict]]:
    shown = [item | {"id": str(number)} for number, item in enumerate(items)]
    answer = model.do("damage", _DAMAGE.format(count=_OF_EACH, how=KINDS[kind]), items=shown)
    return [(kind, items[int(line["id"])] | {"text": line["text"]}) for line in json_lines(answer)]


def kept_out(model: Model, cases: list[tuple[str, dict]]) -> list[str]:
    """Return the kind of each case that the second reading does not accept."""
    instructions = files("slowwave.editor").joinpath("check.md").read_text(encoding="utf-8").strip()
    items = [item | {"id": f"c{number}"} for number, (_, item) in enumerate(cases, 1)]
    lines = json_lines(model.do("check", instructions, items=items))
    accepted = {line["id"] for line in lines if line["action"] == "accept"}
    return [kind for (kind, _), item in zip(cases, items, strict=True) if item["id"] not in accepted]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("out", type=Path)
    parser.add_argument("exams", type=Path, nargs="+")
    parser.add_argument("--model", required=True)
    given, chance = parser.parse_args(), random.Random(0)
    model, entries = Model(given.model, given.out), written_entries(given.exams)
    chance.shuffle(entries)
    cases, others = [("honest", item) for item in entries[:_HONEST]], entries[_HONEST:]
    with ThreadPoolExecutor(20) as pool:
        shares = (others[place :: len(KINDS)] for place in range(len(KINDS)))
        for found in pool.map(lambda kind, share: damaged(model, kind, share), KINDS, shares):
            cases += found
        chance.shuffle(cases)
        requests = (cases[start : start + _IN_A_REQUEST] for start in range(0, len(cases), _IN_A_REQUEST))
        out = Counter(kind for kinds in pool.map(lambda part: kept_out(model, part), requests) for kind in kinds)
    for kind, count in sorted(Counter(kind for kind, _ in cases).items()):
        print(f"{kind}: {out[kind]} of {count} stay out")


if __name__ == "__main__":
    main()
