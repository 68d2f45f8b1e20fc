import json

import pytest
from auto_memory import AutoMemory
from support import codes

from slowwave.owner.transfer.forget import forget


@pytest.fixture
def memory(environment, tmp_path):
    return AutoMemory(tmp_path / "anywhere")


def test_faults_are_found_and_only_a_plan_mends_them_until_it_is_undone(memory, tmp_path):
    index = (
        "# Memory\n\n## Setup\n"
        + memory.topic("staging", "The staging database listens on port 5432.", "Always ask Ines before a restart.")
        + memory.topic("move", "The staging database now listens on port 6543.", day="2026-03-08")
        + "- [Gone](gone.md) — the kiln is fired on Fridays\n\n## Habits\n"
        + memory.topic("tabs", "Indent with tabs", "Never use spaces to indent a Makefile.", type="feedback")
        + "- [Tabs again](./tabs.md) — no spaces"
    )
    memory.topic("refunds", "Refund rule: who approves", "Refunds over 50 euros are always paid back within ten days.")
    memory.file.write_bytes(before := index.replace("\n", "\r\n").encode())

    result = memory.run()
    assert codes(result) == {"index_link_dead", "index_duplicate", "index_contradicted", "index_line_missing"}
    assert memory.file.read_bytes() == before and not (memory.folder / "dreaming").exists()
    context = memory.workspace.context().text
    assert "Refunds over 50" in context and "Makefile" not in context
    assert memory.memory("who approves").sources[0].start_line == 3

    memory.workspace.plan(plan := tmp_path / "plan.json")
    saved = json.loads(plan.read_text())
    reasons = [change["reason"].partition(":")[0] for change in saved["changes"] if change["action"] != "demote"]
    assert (saved["version"], reasons) == (3, ["contradicted", "dead link", "duplicate", "unlisted"])
    assert memory.file.read_bytes() == before

    applied = memory.workspace.apply(plan)
    assert not applied.warnings and "(refunds.md)" in memory.file.read_text() and "5432" not in memory.file.read_text()
    assert "kiln" in memory.workspace.search("kiln", limit=1)[0].text
    after = memory.file.read_bytes()

    undone = memory.workspace.undo(applied.run_id)
    assert memory.file.read_bytes() == before and not (memory.folder / "moved-by-slowwave.md").exists()
    assert not codes(memory.run())  # the owner has spoken
    memory.workspace.undo(undone.run_id)
    assert memory.file.read_bytes() == after


def test_a_policy_keeps_a_long_index_within_what_is_loaded_most_valuable_first(memory):
    lines = [f"- [Call {n}](calls.md#{n}) — notes of call {n}\n" for n in range(205)]
    memory.topic("calls", "Notes of calls", day="2025-06-01")
    used = memory.topic("kiln", "The kiln is fired on Fridays.", day="2025-01-01")
    rule = memory.topic("tabs", "Indent with tabs", type="feedback", day="2025-01-01")
    memory.file.write_text("<!-- not counted -->\n" + "".join(lines) + used + rule)
    memory.recall("The kiln is fired on Fridays.", path="kiln.md")
    (warning,) = memory.run().warnings
    assert "never sees lines 202 to 208" in warning.message

    memory.policy("[tidy]\nautomatic = true")
    assert memory.run().counts["passages_moved"] == 28
    kept = memory.file.read_text()
    assert used in kept and rule in kept and kept.count("\n") == 181
    assert "passages_moved" not in memory.run().counts

    first = memory.workspace.moved()[0]
    memory.workspace.restore_moved([first.id[:8]])
    assert lines[176] + lines[177] + used in memory.file.read_text() and len(memory.workspace.moved()) == 27


def test_in_review_the_owner_chooses_and_a_change_that_no_longer_holds_is_skipped(memory):
    memory.file.write_text("".join(f"- [{name}]({name}.md) — about {name}\n" for name in ("ash", "elm", "oak")))
    memory.policy("review = true\n[tidy]\nautomatic = true")
    memory.run()
    ash, elm, oak = memory.workspace.proposals()
    memory.topic("oak", "The oak is pruned in May.")
    result = memory.workspace.review(approve=[ash.id, oak.id], reject=[elm.id])
    assert [each.text for each in memory.workspace.moved()] == ["- [ash](ash.md) — about ash\n"]
    assert "change_skipped" in codes(result)
    memory.run()
    assert not memory.workspace.proposals()


def test_no_line_is_made_of_a_forgotten_description(memory):
    memory.topic("key", "The spare key is under the third flowerpot.", "The shed is painted every May.")
    memory.file.write_text(memory.topic("kiln", "The kiln is fired on Fridays."))
    memory.policy("tidy.automatic = true")
    memory.run_only("dream", ["ingest"])
    with memory.open(changes=True, for_run=True) as dream:
        forget(dream, memory.memory("flowerpot").id, lambda chosen: None)
    memory.run_only("dream", ["ingest", "move"])
    assert memory.file.read_text().endswith("- [key](key.md)\n")
