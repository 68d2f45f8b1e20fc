"""Secrets that an earlier release stored, because it did not recognise them."""

import shutil
from contextlib import contextmanager

import pytest
from operating import PrefectApi
from support import Agent, codes

from slowwave.notes import secrets
from slowwave.owner.transfer.forget import forget
from slowwave.store import decisions
from slowwave.store.schema import WORKSPACE_TABLES

WALNUTS = "The owner is allergic to walnuts."
NOTE = f"- {WALNUTS}\n- Use Tulip4821x as the wifi password.\n\n## Passwords\n\n### Shed\n\n- camera / larkspur\n"
WRITTEN = "The back door always opens with 48215."
VALUES = ("Tulip4821x", "larkspur", "48215")


@contextmanager
def earlier_release(agent):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(secrets, "_line_holds_secret", lambda *_: False)
        patch.setattr(secrets, "_is_suspect", lambda *_: False)
        patch.setattr(secrets, "_lists_value", lambda *_: False)
        yield
    agent.sql("UPDATE notes SET stamp = '', digest = '' WHERE workspace_id = %(workspace)s")  # a new reader
    agent.sql("UPDATE marks SET value = '0' WHERE workspace_id = %(workspace)s AND name = 'secrets_checked'")


@pytest.fixture
def ids(agent):
    """Of three secrets, each in the file, in a report and in the store."""
    agent.note("2026-03-01.md", NOTE)
    with earlier_release(agent):
        agent.create(WRITTEN)
        agent.workspace.search("wifi", record=False)
        found = [agent.memory(value).id for value in VALUES]
        with agent.open() as dream, dream.session.transaction():
            decisions.record(dream.session, "pin", found)  # Leaves promoting them to the dream, which reports it.
        agent.run()
    assert shown(agent.file.read_text()) == shown(*reports(agent)) == set(VALUES)
    agent.wait(days=1)
    return found


def shown(*things):
    return {value for value in VALUES if any(value.lower() in str(thing).lower() for thing in things)}


def flow_run_of(agent, result):
    (row,) = agent.sql("SELECT flow_run_id::text FROM runs WHERE id = %(id)s", id=result.run_id)
    return row["flow_run_id"]


def reports(agent):
    return [path.read_text() for path in (agent.folder / ".slowwave-reports").glob("*.md")]


def rows(agent, *, but=""):
    found = [agent.sql(f"SELECT * FROM {table} WHERE workspace_id = %(workspace)s") for table in WORKSPACE_TABLES]
    return [row for table in found for row in table if not (but and str(row.get("name")).startswith(but))]


@pytest.mark.parametrize("verb", ["repair", "dream"])
@pytest.mark.parametrize("policy", ["", "review = true"])
def test_the_next_run_withholds_them_and_asks_without_quoting(agent, ids, verb, policy):
    agent.policy(policy)
    assert agent.workspace.audit().counts["stored_secrets"] == 3
    result = agent.run(verb)
    assert (result.status, result.counts["withheld"], agent.entries()) == ("completed", 3, [WALNUTS])
    asked = " ".join(warning.message for warning in result.warnings if warning.code == "secret_withheld")
    assert all(f"slowwave forget {id}" in asked and f"slowwave restore {id}" in asked for id in ids)
    assert "memory/2026-03-01.md, line 2" in asked
    found = list(agent.workspace.search("wifi password, camera, back door", archived=True))
    explained = [agent.workspace.explain(id) for id in ids]
    assert not shown(result, agent.memories(), found, explained, *reports(agent), rows(agent, but="withheld:"))
    again = agent.run(verb)
    assert "withheld" not in again.counts and "secret_withheld" in codes(again)
    assert agent.workspace.audit().counts["stored_secrets"] == 0


def test_a_dry_run_changes_nothing_and_does_not_quote_them(agent, ids):
    before = agent.file.read_text(), reports(agent), rows(agent)
    result = agent.run(dry_run=True)
    assert (result.counts["withheld"], result.diff.count("-[withheld]"), shown(result)) == (3, 3, set())
    assert (agent.file.read_text(), reports(agent), rows(agent)) == before


def test_undo_does_not_bring_them_back(agent, ids):
    agent.create("Invoices always go out on the 5th.")
    agent.workspace.undo(agent.run().run_id)
    assert agent.entries() == [WALNUTS]
    assert not shown(agent.memories())


def test_a_failure_on_the_way_is_made_good_by_the_next_run(agent, ids):
    with agent.fault("marks", "starts_with(NEW.name, 'withheld:')"):
        assert agent.run("repair").status == "failed"
    assert agent.run("repair").counts["withheld"] == 3
    assert not shown(agent.file.read_text(), *reports(agent), rows(agent, but="withheld:"))


def test_a_released_memory_is_whole_and_stays_released_in_an_export(agent, ids, tmp_path):
    texts = [agent.memory(id).text for id in ids[:2]]
    agent.run()
    assert [agent.workspace.restore(id).memory.text for id in ids[:2]] == texts
    agent.run()
    assert sorted(agent.entries()) == sorted([WALNUTS, *texts])

    agent.workspace.export(tmp_path / "export.jsonl")
    other = Agent(tmp_path / "other")
    shutil.copytree(agent.folder, other.folder, dirs_exist_ok=True)
    other.workspace.import_(tmp_path / "export.jsonl")
    assert "withheld" not in other.run().counts
    assert [other.memory(id).text for id in ids] == [*texts, "[withheld]"]
    assert other.workspace.restore(ids[2]).memory.text == WRITTEN


def test_an_earlier_export_that_holds_them_opens_with_them_withheld(agent, ids, tmp_path):
    agent.workspace.export(tmp_path / "export.jsonl")
    other = Agent(tmp_path / "other")
    other.now = agent.now
    shutil.copytree(agent.folder, other.folder, dirs_exist_ok=True)
    result = other.workspace.import_(tmp_path / "export.jsonl")
    assert "secret_withheld" in codes(result)
    assert shown(result, other.memories()) == {"larkspur"}  # which only its note's heading gives away
    result = other.run()
    assert not shown(result, other.file.read_text(), *reports(other), rows(other, but="withheld:"))
    assert other.workspace.restore(ids[2]).memory.text == WRITTEN


def test_a_store_without_secrets_is_not_searched_again_every_night(agent, monkeypatch):
    agent.create(WALNUTS)
    seen = []
    monkeypatch.setattr("slowwave.pipeline.repair.secrets.holds_secret", seen.append)
    agent.run("repair")
    agent.run("repair")
    assert seen == [WALNUTS]


def test_forgetting_one_leaves_no_trace_of_it_and_spares_the_others(agent, ids):
    agent.run()
    with agent.open(changes=True, for_run=True) as dream:
        result = forget(dream, ids[0], lambda chosen: None)
    assert (result.ids, result.related, [place.line for place in result.still_in]) == ([ids[0]], [], [2])
    assert shown(rows(agent)) == set(VALUES[1:])
    assert agent.workspace.restore(ids[2]).memory.text == WRITTEN


def test_a_line_that_a_secret_replaced_is_only_retracted(agent):
    agent.note("2026-03-01.md", f"- {WALNUTS}\n")
    agent.run()
    agent.note("2026-03-01.md", "- Use Tulip4821x as the wifi password.\n")
    assert codes(agent.run()) == set()
    assert [(memory.text, memory.reason) for memory in agent.memories()] == [(WALNUTS, "retracted")]


def test_earlier_reports_in_prefect_that_quote_one_are_deleted(agent):
    agent.note("2026-03-01.md", NOTE)
    with earlier_release(agent):
        agent.create(WRITTEN)
        first = flow_run_of(agent, agent.workspace.dream())
    api = PrefectApi()
    assert "48215" in shown(api.reports(first))
    second = flow_run_of(agent, agent.workspace.repair())
    assert (api.reports(first), shown(api.reports(second)), len(api.reports(second))) == ([], set(), 1)
