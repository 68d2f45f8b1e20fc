"""What the editor may not see, may not overrule, and is not asked twice."""

import json
import os

from answers import NOTE, WORDING, drop, edit, holds, keep
from support import codes

from slowwave.interfaces.mcp.server import Tools
from slowwave.owner.transfer.forget import forget


def test_no_heading_wording_or_pin_carries_hidden_text_into_a_request(office):
    office.note("private/2026-03-02.md", "- Marta always prefers lavender soap.\n")
    office.note("2026-03-02.md", "- Checked the logs today, and Ivo's mother is in hospital.\n")
    office.run("promote")
    merged = "Marta keeps the spare key of the bakery. Marta always prefers lavender soap."
    assert not edit(office, keep("spare key", "lavender", text=merged)).refused
    office.workspace.pin(office.memory("Refunds").id)
    with office.open(changes=True, for_run=True) as dream:
        forget(dream, office.memory("walnuts").id, lambda chosen: None)
    office.policy('[notes]\nexclude = ["private"]\n[promotion]\nexclude_patterns = ["refunds"]')
    office.note(
        "2026-03-03.md",
        "## The owner is allergic to walnuts\n\n- Never bake with the blue whisk.\n\n"
        "## Lena's divorce\n\n### Van\n\n- Always park the van behind the mill.\n",
    )
    asked = office.workspace.edit_request().model_dump_json()
    assert "Invoices" in asked and "behind the mill" in asked
    assert not [word for word in ("lavender", "hospital", "Refunds", "walnuts", "divorce") if word in asked]


def test_restoring_or_retyping_overrules_the_editor(office):
    (original,) = [entry for entry in office.entries() if "morning" in entry]
    shorter = "The owner prefers the morning summary as a list, never as a table."
    assert not edit(office, keep("morning", text=shorter), drop("Friday")).refused
    office.file.write_text(office.file.read_text().replace(shorter, original))
    office.workspace.restore(office.memory("Friday").id)
    office.run("promote")
    assert original in office.entries() and holds(office, "Friday")


def test_a_later_page_does_not_decide_again_on_an_entry(office, editor, monkeypatch):
    monkeypatch.setenv("SLOWWAVE_EDITOR_PAGE_TOKENS", "100")
    office.note("2026-03-02.md", "- Ivo runs the mill.\n- Lena owns the van.\n- The oven is a Miwe Condo.\n")
    editor.says([keep("9100", text=WORDING), drop("Friday"), drop("Refunds")])
    command = os.environ["SLOWWAVE_EDITOR_COMMAND"]
    later_rules = json.dumps([keep("9100"), keep("Friday"), drop("Refunds")])
    monkeypatch.setenv("SLOWWAVE_EDITOR_COMMAND", f"{command}; echo '{later_rules}' > {editor.folder}/rules")
    result = office.run()
    assert len(editor.requests) > 1
    assert (codes(result), result.counts["editor_dropped"]) == (set(), 2)
    assert WORDING in office.entries() and not holds(office, "Friday")


def test_a_quiet_night_asks_nothing_where_no_entry_may_leave_and_old_answers_go(office, editor, monkeypatch):
    monkeypatch.setenv("SLOWWAVE_EDITOR_MAX_DROP_SHARE", "0")
    office.run(dry_run=True)
    office.run()
    with office.open() as dream:
        (kept,) = dream.cache.glob("answer-*")
    os.utime(kept, (0, 0))
    office.wait(days=1)
    office.run()
    assert (len(editor.requests), holds(office, "Friday"), kept.exists()) == (1, True, False)


def test_a_verdict_that_cannot_be_carried_out_does_not_pass_for_the_owners(office):
    office.policy("review = true")
    assert not edit(office, {"action": "supersede", "ids": ["Marta"], "by": "walnuts"}).refused
    office.workspace.archive(office.memory("walnuts").id)
    office.policy()
    office.run("promote")
    assert [memory.locked for memory in office.workspace.edit_request().memories if "Marta" in memory.text] == [False]


def test_undoing_a_rejection_is_no_approval(office):
    office.policy("review = true")
    edit(office, keep("9100", text=WORDING))
    office.workspace.undo(office.workspace.review(reject=[office.memory("9100").id]).run_id)
    office.run("promote")
    assert WORDING not in office.entries()
    assert [change.other_text for change in office.workspace.proposals() if change.action == "reword"] == [WORDING]


def test_an_agent_that_leaves_memories_unnamed_comes_to_the_last_page(agent):
    agent.note("2026-03-01.md", NOTE)
    agent.policy("[promotion]\nmax_per_run = 0")
    tools = Tools(agent.workspace)
    first, second, *_ = tools.edit_request().memories
    tools.edit(json.dumps(drop(first.id)))
    assert tools.edit_request().memories == []
    assert second in tools.edit_request().memories
