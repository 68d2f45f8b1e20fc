"""Explain, undo, dry runs, plans, review, forget and export all cover the editor's entries."""

import io
import shutil

import pytest
from editing import FIRST_ENTRIES, IMRE, KILN, STUDIO, edit, retire, write
from support import Agent, codes

from slowwave.settings import load_settings

NEWS = "- The kiln now cools for 12 hours.\n- Imre has stopped delivering.\n"
TWELVE = write("Kiln cools for 12 hours.", "12 hours", replaces=["10 hours"])


@pytest.fixture
def news(studio, editor):
    studio.note("2026-03-10.md", NEWS)
    editor.says(TWELVE, retire("Imre", "stopped"))
    return studio


def is_edited(agent):
    return {TWELVE["text"], KILN["text"], IMRE["text"]} & set(agent.entries()) == {TWELVE["text"]}


def everything_stored(agent):
    agent.workspace.export(export := io.BytesIO())
    written = [*load_settings().cache_folder.rglob("answer-*"), *agent.folder.rglob("dreaming/**/*.md"), agent.file]
    return export.getvalue().decode() + "".join(path.read_text() for path in written)


def test_explain_shows_an_entrys_lines_and_what_it_replaced(news):
    news.run()
    text = "\n".join(news.workspace.explain(news.memory(TWELVE["text"]).id).lines())
    assert "cited memory/2026-03-10.md:1  - The kiln now cools for 12 hours." in text
    assert "inherited memory/2026-03-01.md:4" in text and KILN["text"] in text


def test_undo_gives_the_file_back_for_good_and_can_be_undone(news):
    before, run = news.file.read_bytes(), news.run()
    after, undone = news.file.read_bytes(), news.workspace.undo(run.run_id)
    assert news.file.read_bytes() == before != after
    news.run()
    assert news.file.read_bytes() == before
    news.workspace.undo(undone.run_id)
    assert news.file.read_bytes() == after


def test_undo_also_takes_back_the_entries_that_found_no_room(studio, editor):
    studio.policy(f"[promotion]\nbudget_chars = {len(studio.file.read_text())}")
    studio.note("2026-03-10.md", "- The wheel squeaks a lot.\n")
    editor.says(write("The wheel squeaks.", "wheel", importance=1))
    studio.workspace.undo(studio.run().run_id)
    studio.policy()
    studio.run()
    assert "wheel" not in studio.file.read_text()


def test_a_dry_run_changes_nothing_and_the_real_run_does_not_pay_again(news, editor):
    assert f"+- {TWELVE['text']}" in news.run(dry_run=True).diff and not is_edited(news)
    news.run()
    assert editor.tasks == ["write", "check"] and is_edited(news)


def test_a_plan_carries_the_answers_even_if_another_note_has_come(news, editor, tmp_path):
    news.workspace.plan(tmp_path / "plan.json")
    news.note("2026-03-11.md", "- Swept the floor.\n")
    editor.fails_on = "write"
    result = news.workspace.apply(tmp_path / "plan.json")
    assert (result.warnings, result.counts["skipped"]) == ([], 0) and is_edited(news)
    assert list(news.workspace.edit_request().notes[0].lines.values()) == ["- Swept the floor."]


def test_a_plans_entry_whose_line_has_changed_is_skipped(news, tmp_path):
    news.workspace.plan(tmp_path / "plan.json")
    news.note("2026-03-10.md", NEWS.replace("12", "14"))
    assert "change_skipped" in codes(news.workspace.apply(tmp_path / "plan.json"))
    assert KILN["text"] in news.entries() and TWELVE["text"] not in news.entries()


def test_in_review_nothing_changes_until_it_is_approved_and_approval_locks_nothing(news, editor):
    news.policy("review = true")
    before = news.file.read_bytes()
    news.run()
    assert sorted(change.action for change in news.workspace.proposals()) == ["archive", "promote", "supersede"]
    assert news.file.read_bytes() == before
    assert news.workspace.review(approve_all=True).warnings == [] and is_edited(news)
    news.note("2026-03-11.md", "- Swept the floor.\n")
    assert not any(entry.locked for entry in news.workspace.edit_request().entries)


def test_in_review_the_owner_says_no_once(news, editor):
    news.policy("review = true")
    before = news.file.read_bytes()
    news.run()
    news.workspace.review(reject=[change.id for change in news.workspace.proposals()])
    news.run()
    assert (news.workspace.proposals(), news.file.read_bytes(), editor.tasks) == ([], before, ["write", "check"])


def test_keeping_an_entry_that_waited_replaces_the_old_one_at_once(news, editor):
    editor.findings = {"12": "ask_owner"}
    news.run()
    news.workspace.give_verdict("keep", [news.memory(TWELVE["text"]).id])
    assert is_edited(news)


@pytest.mark.parametrize("named", ["belongs to Odile", "Locker: Odile"])
def test_forget_leaves_no_trace_in_entries_citations_open_requests_or_kept_replies(studio, editor, named):
    studio.note("2026-03-10.md", "- The locker by the door belongs to Odile.\n")
    editor.says(write("Locker: Odile's.", "Odile"))
    studio.run(dry_run=True)
    studio.run()
    studio.note("2026-03-11.md", "- The locker has a new hinge.\n")
    editor.says(write("Locker of Odile has a hinge.", "hinge", replaces=["Odile"]))
    editor.fails_on = "check"
    studio.run()
    studio.workspace.forget(studio.memory(named).id)
    assert "Odile" not in everything_stored(studio)
    request = studio.workspace.edit_request().model_dump_json()
    assert "hinge" in request and "Odile" not in request
    assert len(studio.entries()) == 4


def test_the_rest_of_an_entry_that_drew_on_a_forgotten_line_is_asked_again(studio):
    studio.note("2026-03-10.md", "- The locker belongs to Odile.\n- The wheel squeaks.\n")
    edit(studio.workspace, write("Odile has a locker; squeaky wheel.", "Odile", "wheel"))
    assert len(studio.workspace.forget(studio.memory("belongs to Odile").id).ids) == 2
    edit(studio.workspace, write("Squeaky wheel.", "wheel"))
    assert "Squeaky wheel." in studio.entries() and "Odile" not in everything_stored(studio)


def test_forgetting_an_entry_from_a_transcript_keeps_its_line_out_of_later_requests(studio):
    talk = "user: My locker is next to Odile's locker.\n\nassistant: Noted.\n"
    studio.note("2026-03-10.md", talk)
    edit(studio.workspace, write("Locker is beside Odile's.", "Odile"))
    studio.workspace.forget(studio.memory("beside Odile").id)
    studio.note("2026-03-10.md", talk + "\nuser: Thanks.\n")
    assert "Odile" not in studio.workspace.edit_request().model_dump_json() + everything_stored(studio)


def test_an_export_holds_the_entries_and_what_has_been_read(agent, editor, tmp_path):
    agent.note("2026-03-01.md", STUDIO)
    editor.says(*FIRST_ENTRIES)
    agent.run()
    agent.workspace.export(export := tmp_path / "export.jsonl")
    other = Agent(tmp_path / "other")
    other.note("2026-03-01.md", STUDIO)
    shutil.copy(agent.file, other.file)
    other.workspace.import_(export)
    assert other.memories() == agent.memories()
    other.run()
    assert editor.tasks == ["write", "check"] and other.file.read_bytes() == agent.file.read_bytes()
    other.note("2026-03-01.md", STUDIO.replace("10 hours", "12 hours"))
    other.run("promote")
    assert KILN["text"] not in other.entries()
