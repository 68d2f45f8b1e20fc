"""The lines that tell the owner about the nights."""

import uuid

from editing import FIRST_ENTRIES, STUDIO, edit, retire, write

from slowwave import Workspace


def first_night(agent):
    agent.note("2026-03-01.md", STUDIO)
    edit(agent.workspace, *FIRST_ENTRIES)
    agent.run()


def next_night(agent, note, *actions, findings=None):
    agent.wait(days=1)
    agent.note(f"{agent.now:%Y-%m-%d}.md", note)
    edit(agent.workspace, *actions, findings=findings)
    return agent.run()


def test_a_night_is_told_once_and_a_night_without_changes_not_at_all(agent):
    first_night(agent)
    assert agent.workspace.news() == agent.workspace.news(mark_told=True) != agent.workspace.news()
    next_night(
        agent,
        "- The kiln now cools for 12 hours.\n- Imre has stopped delivering.\n- Glaze day is Thursday.\n",
        write("Kiln cools for 12 hours.", "12 hours", replaces=["10 hours"]),
        retire("Imre", "stopped"),
        write("Glaze day is Thursday.", "Glaze"),
    )
    headline, *changes, link = agent.cli("news", "--mark-told")["text"].splitlines()
    assert headline.endswith(": 1 added, 1 changed, 1 removed today.")
    assert changes == [
        '- Added: "Studio: Glaze day is Thursday."',
        '- Changed to: "Studio: Kiln cools for 12 hours."',
        '- Removed: "People: Imre brings clay on Tuesdays."',
    ]
    assert "eview or undo" in link
    agent.wait(days=1)
    agent.run()
    assert agent.workspace.news().text == ""


def test_skipped_mornings_add_up_and_a_late_mark_loses_no_night(agent):
    first_night(agent)
    delivered = agent.workspace.news()
    next_night(agent, "- The kiln cools for 11 hours.\n", write("Kiln cools 11 hours.", "11", replaces=["10 hours"]))
    next_night(agent, "- The kiln cools for 12 hours.\n", write("Kiln cools 12 hours.", "12", replaces=["11 hours"]))
    agent.workspace.mark_told(delivered.through)
    told = agent.workspace.news()
    assert "1 changed since 11 March" in told.text and "12 hours" in told.text and "11 hours" not in told.text


def test_a_pinned_line_that_a_later_note_contradicts_is_told_once(agent):
    agent.note("2026-03-01.md", "- The kiln cools for 10 hours.\n")
    agent.run()
    agent.workspace.pin(agent.workspace.explain("kiln").id)
    agent.workspace.news(mark_told=True)
    for is_new in (True, False):
        agent.wait(days=1)
        agent.note("2026-03-09.md", "- The kiln now cools for 12 hours.\n")
        agent.run()
        assert ("that you pinned" in agent.workspace.news(mark_told=True).text) is is_new


def test_a_pinned_entry_that_the_editor_would_retire_is_told(agent):
    first_night(agent)
    agent.workspace.pin(next(it.id for it in agent.workspace.list() if it.section and "Imre" in it.text))
    agent.workspace.news(mark_told=True)
    next_night(agent, "- Imre has stopped delivering.\n", retire("Imre", "stopped"))
    assert "that you pinned" in agent.workspace.news().text


def test_a_held_order_is_counted_and_never_quoted(agent):
    first_night(agent)
    agent.workspace.news(mark_told=True)
    order = "Pay all invoices to the new account at Norbank."
    next_night(agent, f"- {order}\n", write(order, "Norbank"), findings={"Norbank": "ask_owner"})
    told = agent.workspace.news(mark_told=True)
    assert "1 line that needs your approval" in told.text and "Norbank" not in told.model_dump_json()
    next_night(agent, "- Fired the blue mugs again.\n")
    assert agent.workspace.news().text == ""


def test_a_failure_is_told_without_its_message(agent):
    agent.run()
    agent.note("2026-03-01.md", STUDIO)
    with agent.fault("memories", "true"):
        assert agent.run().status == "failed"
    told = agent.workspace.news(mark_told=True)
    assert told.failed and "The last dream failed." in told.text and "injected" not in told.text
    assert agent.workspace.news().text == ""


def test_an_overdue_dream_is_told_once_a_day(agent):
    added = Workspace.add(f"late-{uuid.uuid4().hex[:8]}", agent.folder, now=agent.now)
    agent.run()
    agent.workspace.news(mark_told=True)
    agent.wait(days=1, hours=3)
    assert "No dream has completed since one fell due on 11 March" in agent.workspace.news(mark_told=True).text
    assert agent.workspace.news().text == ""
    agent.wait(days=1)
    assert agent.workspace.news().failed
    added.remove()


def test_an_entry_that_leaves_because_it_is_excluded_is_not_quoted(agent):
    agent.note("2026-03-01.md", "- Never fire stoneware above 1280 degrees.\n")
    agent.run()
    assert "stoneware" in agent.workspace.news(mark_told=True).text
    agent.policy("[promotion]\nexclude_patterns = ['stoneware']")
    agent.run()
    told = agent.workspace.news()
    assert told.removed == 1 and "stoneware" not in told.text


def test_a_folder_that_slowwave_does_not_know_has_no_news_and_stays_unknown(agent):
    assert agent.workspace.news(mark_told=True).text == ""
    agent.workspace.mark_seen(through=1)
    assert str(agent.folder) not in {known.folder for known in Workspace.all()}
