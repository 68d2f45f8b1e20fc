import textwrap

import pytest
from support import codes

BACKUPS = "Backups run at 02:00."
LINT = "Always run `make lint` on every file_name before tagging a *stable* release."
INVOICES = "Invoices go out on the 5th of each month."
END = "<!-- slowwave:end -->"


@pytest.fixture
def dreamt(agent):
    agent.note("2026-03-01.md", f"- {BACKUPS}\n- {LINT}\n- {INVOICES}\n")
    agent.run()
    assert len(agent.entries()) == 3
    return agent


def edit(agent, old, new):
    text = agent.file.read_text()
    assert old in text
    agent.file.write_text(text.replace(old, new))


def add_a_fact_and_dream(agent):
    """So that the block has to be written anew."""
    agent.note("2026-03-02.md", "- The supplier needs 10 days' notice.\n")
    result = agent.run()
    assert "The supplier needs 10 days' notice." in agent.entries()
    return result


def test_a_deleted_line_stays_out_until_it_is_restored(dreamt):
    edit(dreamt, f"- {BACKUPS}\n", "")
    dreamt.run()
    dreamt.note("2026-03-03.md", f"- {BACKUPS}\n")
    dreamt.run()
    assert BACKUPS not in dreamt.entries()
    assert dreamt.memory(BACKUPS).status == "active"
    dreamt.workspace.restore(dreamt.memory(BACKUPS).id)
    dreamt.run()
    assert BACKUPS in dreamt.entries()


def test_a_reworded_line_keeps_its_id_its_evidence_and_the_wording(dreamt):
    dreamt.recall(BACKUPS, path="memory/2026-03-01.md")
    id = dreamt.memory(BACKUPS).id
    edit(dreamt, BACKUPS, "Backups run at 03:30 UTC.")
    dreamt.run()
    dreamt.note("2026-03-03.md", f"- {BACKUPS}\n")
    add_a_fact_and_dream(dreamt)
    memory = dreamt.memory("03:30")
    assert (memory.id, memory.recalls, memory.pinned) == (id, 1, True)
    assert [entry for entry in dreamt.entries() if "Backups" in entry] == ["Backups run at 03:30 UTC."]
    edit(dreamt, "Backups run at 03:30 UTC.", BACKUPS)
    dreamt.run()
    assert dreamt.memory(id).text == BACKUPS
    assert BACKUPS in dreamt.entries()


@pytest.mark.parametrize("typed", ["- ok thanks", "* ok thanks", "ok thanks", "7) ok\n   thanks"])
def test_an_added_line_is_pinned_whatever_its_worth_and_the_budget(dreamt, typed):
    edit(dreamt, END, f"{typed}\n{END}")
    dreamt.policy("[promotion]\nbudget_chars = 50")
    dreamt.run()
    assert dreamt.entries() == ["ok thanks"]
    assert dreamt.memory("ok thanks").pinned


def test_a_line_typed_back_is_its_own_memory_and_no_rewording_of_a_like_one(agent):
    a, b = "Depot A stores the paint.", "Depot B stores the timber and the paint rollers."
    first, second = agent.create(a, b)
    agent.run()
    edit(agent, f"- {b}\n", "")
    agent.run()
    edit(agent, a, b)
    agent.run()
    assert agent.entries() == [b]
    assert [(agent.memory(id).text, agent.memory(id).promoted) for id in (first, second)] == [(a, False), (b, True)]


def test_a_formatter_decides_nothing_and_is_not_fought(dreamt):
    start, *entries, end = dreamt.file.read_text().replace("*stable*", "_stable_").replace("e_n", r"e\_n").splitlines()
    wrapped = [
        line for entry in reversed(entries) for line in textwrap.wrap(f"*{entry[1:]}", 30, subsequent_indent="  ")
    ]
    dreamt.file.write_bytes("\r\n".join(["\ufeff" + start, "", *wrapped, "", end]).encode())
    formatted, memories = dreamt.file.read_bytes(), dreamt.memories()
    assert "hand_edits" not in dreamt.run().counts
    assert (dreamt.file.read_bytes(), dreamt.memories()) == (formatted, memories)
    add_a_fact_and_dream(dreamt)
    assert {BACKUPS, LINT, INVOICES} < set(dreamt.entries())


def test_what_is_no_memory_is_kept_and_a_secret_is_not_stored(dreamt):
    typed = [
        "- Printer admin password: EXAMPLE-not-real-123",
        "- [ ]",
        "### Mine",
        "<!--",
        "- not yet",
        "-->",
        "```sh",
        "make  all",
        "```",
    ]
    edit(dreamt, END, "\n".join([*typed, END]))
    add_a_fact_and_dream(dreamt)
    assert "\n".join(typed) in dreamt.file.read_text()
    assert len(dreamt.memories()) == 4
    assert "EXAMPLE" not in str(dreamt.sql("SELECT value FROM marks WHERE workspace_id = %(workspace)s"))
    written = dreamt.file.read_bytes()
    result = dreamt.run()
    assert ("hand_edits" not in result.counts, codes(result)) == (True, {"secret_in_block"})
    assert dreamt.file.read_bytes() == written


@pytest.mark.parametrize("struck", [f"- ~~{BACKUPS}~~", f"<!-- - {BACKUPS} -->", f"<!--\n- {BACKUPS}\n-->"])
def test_striking_or_commenting_out_rejects(dreamt, struck):
    edit(dreamt, f"- {BACKUPS}", struck)
    add_a_fact_and_dream(dreamt)
    assert not dreamt.memory(BACKUPS).promoted
    assert struck in dreamt.file.read_text()


@pytest.mark.parametrize("left", [None, "", "# Mine\n", f"<!-- slowwave:start -->\n\n{END}\n"])
def test_a_missing_or_emptied_file_rejects_nothing(dreamt, left):
    entries = dreamt.entries()
    dreamt.file.unlink()
    if left is not None:
        dreamt.file.write_text(left)
    result = dreamt.run()
    assert dreamt.entries() == entries
    assert ("block_emptied" in codes(result)) == (END in (left or ""))


def test_a_block_from_another_store_pins_only_what_no_note_holds(agent):
    agent.note("2026-03-01.md", f"- {BACKUPS}\n")
    agent.file.write_text(f"<!-- slowwave:start -->\n- {BACKUPS}\n- {INVOICES}\n{END}\n")
    agent.run()
    assert {m.text: (m.promoted, m.pinned) for m in agent.memories()} == {
        BACKUPS: (True, False),
        INVOICES: (True, True),
    }


def test_a_rewording_outlasts_the_same_nights_correction(agent):
    agent.note("2026-03-01.md", f"- Standup is at 09:30.\n- {INVOICES}\n")
    agent.run()
    edit(agent, "09:30.", "09:30 in room 4.")
    agent.note("2026-03-08.md", "- Standup is now at 10:15.\n")
    agent.run()
    assert "Standup is at 09:30 in room 4." in agent.entries()


def test_a_verb_that_withdraws_an_entry_keeps_what_was_typed(dreamt):
    edit(dreamt, END, f"- The spare key is at reception.\n{END}")
    dreamt.workspace.archive(dreamt.memory(BACKUPS).id)
    assert set(dreamt.entries()) == {LINT, INVOICES, "The spare key is at reception."}
