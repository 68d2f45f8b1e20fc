"""How much of a LoCoMo question's evidence is in the top five, by text, by meaning and by both?

Each conversation's observations become the memories of a workspace, which is removed afterwards. A question scores the
share of its evidence turns that the five results cite. Adversarial questions, which have no answer, are left out.
The benchmark fails unless both halves together beat each alone.

usage: python benchmarks/search_quality.py LOCOMO.json
"""

import argparse
import json
import re
import sys
import uuid
from pathlib import Path
from statistics import mean

from slowwave import Workspace
from slowwave.agent.search.fusion import Scope, fuse
from slowwave.agent.search.terms import ByWording
from slowwave.agent.search.vectors import ByMeaning
from slowwave.dream import open_dream
from slowwave.pipeline.ingest.embeddings import embed_page, pending_pages

TOP = 5
ADVERSARIAL = 5


def turns(cited):
    return set(re.findall(r"D\d+:\d+", str(cited)))


def shares_found(sample, name):
    """For each question, the share of its evidence that each way of searching finds."""
    workspace = Workspace(name)
    facts = [fact for day in sample["observation"].values() for facts in day.values() for fact in facts]
    actions = [{"action": "create", "id": f"m{i}", "text": text, "rationale": "-"} for i, (text, _) in enumerate(facts)]
    workspace.write(actions)
    cited = {f"m{i}": turns(source) for i, (_, source) in enumerate(facts)}
    with open_dream(name) as dream:
        for page in pending_pages(dream.store, dream.embedder.models, 256):
            with dream.session.transaction():
                embed_page(dream.session, dream.embedder, page)
        scope, model = Scope(dream.store, dream.session.today), dream.embedder.models[0]
        for item in sample["qa"]:
            question, evidence = item["question"], turns(item["evidence"])
            if item["category"] == ADVERSARIAL or not evidence:
                continue
            (vector,) = dream.embedder.embed([question])
            found = {
                "text": fuse([ByWording(scope, question)], TOP),
                "meaning": fuse([ByMeaning(scope, model, vector.tolist())], TOP),
                "hybrid": [match.id for match in workspace.search(question, limit=TOP, record=False)],
                "at most": cited,
            }
            yield {
                way: len(evidence & {turn for id in ids for turn in cited[id]}) / len(evidence)
                for way, ids in found.items()
            }


def summary(label, questions):
    shares = {way: mean(question[way] for question in questions) for way in questions[0]}
    print(f"{label:8} {len(questions):4} questions  " + "  ".join(f"{way} {x:.3f}" for way, x in shares.items()))
    return shares


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    questions = []
    for sample in json.loads(parser.parse_args().data.read_text(encoding="utf-8")):
        name = f"locomo-{uuid.uuid4().hex[:8]}"
        workspace = Workspace.add(name)
        try:
            own = list(shares_found(sample, name))
        finally:
            workspace.remove()
        summary(sample["sample_id"], own)
        questions += own
    shares = summary("all", questions)
    return 0 if shares["hybrid"] > max(shares["text"], shares["meaning"]) else 1


if __name__ == "__main__":
    sys.exit(main())
