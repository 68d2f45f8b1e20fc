"""An office's notes, and short ways to answer as its editor."""

import json

NOTE = """# 2026-03-01

## Printer heron

- It listens on port 9100.

## Office

- The owner prefers the morning summary as a short list, never as a table.
- Refunds over 50 euros always need the owner's approval.
- Never deploy the web shop on a Friday.
- Invoices must always go out on the 5th of the month.
- The owner is allergic to walnuts.
- Marta keeps the spare key of the bakery.
- Fixed the flaky checkout test and pushed the branch.
"""
WORDING = "The printer heron listens on port 9100."


def keep(*pieces, **fields):
    return {"action": "keep", "ids": list(pieces), **fields}


def drop(*pieces, **fields):
    return {"action": "drop", "ids": list(pieces), **fields}


def edit(agent, *rules):
    memories = agent.memories()

    def id_of(piece):
        (id,) = [memory.id for memory in memories if piece == memory.id or piece in memory.text]
        return id

    def resolved(rule):
        by = {"by": id_of(rule["by"])} if "by" in rule else {}
        return json.dumps(rule | {"ids": list(map(id_of, rule["ids"]))} | by)

    return agent.workspace.edit("\n".join(rule if isinstance(rule, str) else resolved(rule) for rule in rules))


def holds(agent, piece):
    return any(piece in entry for entry in agent.entries())
