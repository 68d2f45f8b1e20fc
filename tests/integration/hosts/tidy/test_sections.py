import json
from calendar import day_name

from support import codes

RULES = "## Rules\n\n- Never send an invoice without the owner's approval.\n- Always answer Ines in Portuguese.\n\n"
LOG = "## 2025-02-03\n\n- The staging database listens on port 5432.\n" + "".join(
    f"- Checked the {thing} and restarted it, which took about ten minutes.\n"
    for thing in ("printer", "router", "scanner", "till", "boiler", "camera", "doorbell")
)
SECRET = "## Old login of 2024-01-01\n\n- The password is hunter2!Xq9z\n"
FILE = f"# Memory\n\n{RULES}{LOG}\n{RULES.replace('Rules', 'Reminders')}{SECRET}"


def test_an_outgrown_file_is_offered_a_plan_that_moves_passages_word_for_word(agent, tmp_path):
    agent.policy("[promotion]\nbudget_chars = 450")
    agent.file.write_text(FILE)
    agent.note("2026-03-01.md", "- The staging database now listens on port 6543.\n")
    message = next(w.message for w in agent.run().warnings if w.code == "budget_full")
    assert "cuts off nothing yet" in message and "repeated" in message and "stale" in message
    assert agent.file.read_text() == FILE

    planned = agent.workspace.plan(plan := tmp_path / "plan.json")
    assert "hunter2" not in plan.read_text()
    applied = agent.workspace.apply(plan)
    own = agent.file.read_text().partition("\n<!-- slowwave:start")[0]
    assert RULES in own and SECRET in own and "Reminders" not in own
    assert planned.counts["chars_freed"] == len(FILE) - len(own)
    assert all(passage.text in FILE for passage in agent.workspace.moved())

    agent.run()
    assert agent.workspace.explain(agent.memory("5432").id).last_verdict.rule == "corrected"
    assert not any("5432" in entry or "restarted" in entry for entry in agent.entries())

    agent.workspace.undo(applied.run_id)
    assert agent.file.read_text() == FILE
    assert "notes_vanished" not in codes(agent.run())


def test_a_path_in_an_entry_is_no_import(agent):
    agent.create("The style guide is @docs/style.md, and mail goes to ines@example.org.")
    agent.run()
    assert agent.entries() == ["The style guide is `@docs/style.md`, and mail goes to ines@example.org."]
    assert "hand_edits" not in agent.run().counts


def test_a_rule_moves_only_if_nothing_else_makes_room_and_the_owner_agrees(agent, tmp_path):
    def reasons(budget):
        agent.policy(f"promotion.budget_chars = {budget}\ntidy.automatic = true")
        agent.workspace.plan(plan := tmp_path / "plan.json")
        return {change["reason"].partition(":")[0] for change in json.loads(plan.read_text())["changes"]}

    rules = "".join(f"## {day}\n\n- Never fire the kiln on a {day} without asking Ines.\n\n" for day in day_name)
    rules += "## House rules\n\n### Tone\n\n- Short.\n"
    agent.file.write_text(f"# Memory\n\n{LOG}\n{rules}")
    assert "standing rule" not in reasons(len(rules) + 220)
    assert "standing rule" in reasons(len(rules))
    agent.run("promote")
    assert rules in agent.file.read_text() and "printer" not in agent.file.read_text()
