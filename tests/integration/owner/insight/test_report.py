import pytest

from slowwave.errors import InputError
from slowwave.owner.insight import report, trends

KILN = "The kiln must always cool for 12 hours before it is opened."
LABELS = "Labels are printed in A6."


def test_the_plots_show_what_was_true_on_each_day(agent):
    agent.policy("[promotion]\nmin_recalls = 1\n[retention]\nhalf_life_days = 1\ngrace_days = 5", timezone="Asia/Tokyo")
    statuses, sizes = [], []
    for day in range(6):
        if day == 0:
            agent.note("2026-03-01.md", f"- {KILN}\n- {LABELS}\n- Glaze needs two coats.\n")
        elif day == 1:
            agent.recall(KILN)
            (id,) = agent.create("The van is serviced in May.")
        elif day == 2:
            agent.note("2026-03-01.md", f"- {KILN}\n- {LABELS}\n")
            agent.workspace.write([{"action": "update", "id": id, "text": "The van is blue.", "rationale": "test"}])
        agent.run()
        listed = [memory.status for memory in agent.memories()]
        statuses.append([listed.count(status) for status in ("active", "quarantined", "archived")])
        sizes.append(len(agent.file.read_text()) if agent.file.exists() else 0)
        agent.wait(days=1)
    agent.wait(days=-1)

    with agent.open() as dream:
        assert trends.statuses_by_day(dream.session, dream.policy).to_numpy().tolist() == statuses
        assert list(trends.budget_by_day(dream.session, dream.policy, sizes[-1])["used"]) == sizes
        due = trends.due_by_day(dream.session)
    assert all(statuses[-1])
    assert due.loc["2026-03-18", "retracted"] == due["retracted"].sum() == 1


def test_it_writes_beside_the_dream_reports_and_the_same_page_twice(agent):
    agent.create(KILN)
    agent.run()
    page = agent.folder / ".slowwave-reports/report.html"

    assert agent.workspace.report().path == str(page)
    first = page.read_bytes()
    agent.workspace.report()

    assert page.read_bytes() == first
    assert KILN.encode() in first


def test_it_overwrites_nothing_but_its_own_page(agent):
    agent.file.write_text("- Mine.\n")
    for taken in (agent.file, agent.folder):
        with pytest.raises(InputError, match="left alone"):
            agent.workspace.report(taken)
    assert agent.file.read_text() == "- Mine.\n"


def test_it_does_not_make_a_missing_notes_folder(agent):
    (agent.folder / "memory").rmdir()
    with pytest.raises(InputError, match="--out"):
        agent.workspace.report()
    assert not (agent.folder / "memory").exists()


def test_a_long_list_is_cut_and_says_so(agent, monkeypatch):
    monkeypatch.setattr(report, "_MOST_ENTRIES", 1)
    monkeypatch.setattr(report, "_MOST_CHANGES", 0)
    agent.create(KILN, LABELS)
    agent.run()
    with agent.open() as dream:
        page = report.render(dream)
    assert (KILN in page) != (LABELS in page)
    assert "And 1 more" in page


def test_its_own_names_and_ids_are_not_taken_for_secrets(agent):
    agent.note("2026-03-01.md", "- Standup is at 09:30.\n")
    agent.note("2026-03-02.md", "- Standup is now at 10:15.\n")
    result = agent.run()
    page = agent.workspace.report(agent.folder / "page.html").path
    text = (agent.folder / page).read_text()
    assert "A later memory took its place." in text and agent.memory("10:15").id in text
    assert (result.workspace in text, result.run_id in text, "[may hold a secret]" in text) == (True, True, False)
