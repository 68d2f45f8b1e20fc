"""Entries show their age and leave when they are no longer current, and search still finds them."""

import pytest

RULE = "Never deploy on a Friday."


@pytest.mark.parametrize("status", ["deprecated", "superseded"])
def test_a_note_that_calls_itself_outdated_gives_no_entry_and_search_marks_it(agent, status):
    agent.note("2026-03-01.md", f"- {RULE}\n")
    agent.run()
    assert agent.entries() == [RULE]
    agent.note("2026-03-01.md", f"---\nstatus: {status}\n---\n- {RULE}\n")
    agent.run()
    (found,) = agent.workspace.search("deploy")
    assert (agent.entries(), found.old, found.suggested) == ([], True, False)
    agent.note("2026-03-02.md", f"- {RULE}\n")
    agent.run()
    assert (agent.entries(), agent.workspace.search("deploy")[0].old) == ([RULE], False)


def test_search_finds_what_only_aged_and_that_use_revives_it(agent):
    agent.note("2026-03-01.md", "- Saw the boiler leak at the valve today.\n")
    agent.run()
    agent.wait(days=200)
    agent.run()
    assert agent.memory("boiler").reason == "stale"
    assert [match.old for match in agent.workspace.search("boiler", record=False)] == [True]
    assert agent.memory("boiler").status == "archived"
    assert [match.old for match in agent.workspace.search("boiler")] == [True]
    agent.run()
    assert [(match.status, match.old) for match in agent.workspace.search("boiler")] == [("active", False)]


def test_search_does_not_find_what_aged_and_was_then_taken_out_of_its_note(agent):
    agent.note("2026-03-01.md", f"- Saw the boiler leak at the valve today.\n- {RULE}\n")
    agent.run()
    agent.wait(days=200)
    agent.run()
    agent.note("2026-03-01.md", f"- {RULE}\n")
    assert agent.workspace.search("boiler") == []


def test_the_file_shows_which_of_two_entries_is_later(agent):
    agent.create("Deploys always go through Heroku.", RULE)
    agent.run()
    agent.wait(days=31)
    agent.create("We moved hosting from Heroku to Fly.io.")
    agent.run()
    assert {line for line in agent.file.read_text().splitlines() if line.startswith("- ")} == {
        "- Deploys always go through Heroku. (as of 2026-03-10)",
        "- We moved hosting from Heroku to Fly.io. (as of 2026-04-10)",
        f"- {RULE}",
    }


def test_rules_and_people_stay_while_the_rest_lapses_until_it_is_used(agent):
    lasting = {RULE, "Mira is allergic to peanuts.", "Sarah gets migraines from red wine."}
    lasting |= {"Refunds need the owner's approval.", "Large orders require a deposit."}
    work, state, kept = "The importer reads from port 6543.", "Current state: two shops are live.", "Rent is 900 euros."
    agent.create(*lasting, work, state, kept)
    agent.run()
    agent.workspace.pin(agent.memory(kept).id)
    for days, expected in [(30, {work, state}), (1, {work}), (59, {work}), (1, set()), (450, set())]:
        agent.wait(days=days)
        agent.run()
        assert set(agent.entries()) == {*lasting, kept, *expected}
    assert agent.workspace.search("importer port", limit=1)[0].old
    agent.run()
    assert set(agent.entries()) == {*lasting, kept, work}


def test_a_line_from_an_old_note_is_an_entry_for_a_month(agent):
    agent.note("2025-01-01.md", "- Backups run at 02:00 every night.\n")
    agent.run()
    assert agent.entries() == ["Backups run at 02:00 every night."]
    agent.wait(days=31)
    agent.run()
    assert (agent.entries(), agent.workspace.explain("Backups").last_verdict.rule) == ([], "unused")


def test_an_entry_with_a_day_can_be_reworded_or_struck_out_by_hand(agent):
    rent, _ = agent.create("Rent is 900 euros.", "Deploys always go through Heroku.")
    agent.run()
    text = agent.file.read_text().replace("900", "950").replace("Deploys", "~~Deploys").replace("Heroku.", "Heroku.~~")
    agent.file.write_text(text)
    agent.run()
    assert [(memory.id, memory.text) for memory in agent.memories() if memory.promoted] == [
        (rent, "Rent is 950 euros.")
    ]


def test_an_unused_rule_does_not_move_into_room_that_becomes_free(agent):
    agent.policy("promotion.budget_lines = 4")
    agent.create(RULE, "Always lock the shed at night.")
    agent.run()
    (entry,) = agent.entries()
    agent.wait(days=100)
    agent.policy()
    agent.run()
    assert agent.entries() == [entry]
