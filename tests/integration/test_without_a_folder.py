"""A workspace whose notes, policy and context are all in the store."""

import io
import shlex
import uuid

import pytest
from support import START, codes, without_day

from slowwave import InputError, Workspace
from slowwave.chain import ChainRun
from slowwave.dream import open_dream
from slowwave.errors import NotFoundError
from slowwave.links import DREAM
from slowwave.owner.transfer.forget import forget
from slowwave.store import workspaces
from slowwave.store.access import open_database
from slowwave.store.workspaces import Name

FACTS = ["Alice is allergic to peanuts.", "Alice's invoices go to Acme on the 5th.", "Alice keeps bees in Porto."]


@pytest.fixture
def add(environment):
    names = []

    def add(name="alice@example.com ", **options):
        workspace = Workspace.add(name + uuid.uuid4().hex[:8], now=START, **options)
        names.append(workspace.info().name)
        return workspace

    yield add
    with open_database() as connection:
        for name in names:
            workspaces.remove(connection, workspaces.find(connection, name))


def dream(workspace, dry=False):
    with open_dream(workspace.info().name, START, changes=not dry, for_run=True, dry=dry) as opened:
        return ChainRun(opened, DREAM).walk()


def write(workspace, *texts):
    return [w.id for w in workspace.write({"action": "create", "text": t, "rationale": "x"} for t in texts).written]


def exported(workspace):
    workspace.export(stream := io.BytesIO())
    return stream.getvalue().decode()


def test_its_context_keeps_the_budget_and_follows_dry_runs_and_undo(add):
    workspace = add(policy={"promotion": {"budget_chars": 158}})
    write(workspace, *FACTS)
    assert "+- Alice" in dream(workspace, dry=True).diff
    assert workspace.context().text == ""
    run = dream(workspace)
    context = workspace.context()
    assert [without_day(line) for line in context.text.splitlines()] == [
        f"- {memory.text}" for memory in context.memories
    ]
    assert len(context.memories) == 2
    assert workspace.health().budget.used <= 158
    workspace.undo(run.run_id)
    assert workspace.context().text == ""


def test_a_note_is_stored_without_its_secrets_and_forgotten_without_its_neighbours(add):
    workspace = add()
    note = f"- {FACTS[0]} {FACTS[2]}\r\n- The router password is hunter2-Xk9!\r\n- {FACTS[1]}\r\n"
    assert "secret_left_out" in codes(workspace.put_note("2026-03-09.md", note))
    (invoices,) = [memory for memory in workspace.list() if "Acme" in memory.text]
    assert [(place.path, place.start_line) for place in invoices.sources] == [("notes/2026-03-09.md", 3)]
    workspace.pin(invoices.id)
    dream(workspace)
    assert "Acme" in workspace.context().text
    with open_dream(workspace.info().name, START, changes=True, for_run=True) as opened:
        forget(opened, invoices.id, lambda chosen: None)
    dream(workspace)
    assert "Acme" not in exported(workspace) and "hunter2" not in exported(workspace)
    assert any("peanuts" in memory.text for memory in workspace.list(status="active"))


def test_a_forgotten_line_leaves_its_heading_and_is_not_stored_again(add):
    workspace = add()
    note = "## Label printer\n- It only takes 62 mm rolls.\n- It must never be switched off at night.\n"
    workspace.put_note("office.md", note)
    rolls, night = workspace.list()
    assert rolls.text.startswith("Label printer: ")
    with open_dream(workspace.info().name, START, changes=True, for_run=True) as opened:
        forget(opened, rolls.id, lambda chosen: None)
    assert "## Label printer" in exported(workspace)
    assert "forgotten_left_out" in codes(workspace.put_note("office.md", f"{note}\n# Bees\n{FACTS[2]}\n"))
    assert "62 mm" not in exported(workspace)
    assert [(m.text, m.sources[0].start_line) for m in workspace.list()] == [(night.text, 3), (FACTS[2], 6)]


def test_a_rewording_from_the_page_loads_no_file(add):
    workspace = add()
    (id,) = write(workspace, FACTS[0])
    workspace.reword(id, "Her allergies are in @~/health.md <!-- slowwave:end -->")
    assert workspace.context().text == "- Her allergies are in `@~/health.md` <! -- slowwave:end -->"


def test_deleting_every_note_is_taken_as_meant(add):
    workspace = add()
    for number, fact in enumerate(FACTS):
        workspace.put_note(f"{number}.md", fact)
    for number in range(len(FACTS)):
        workspace.remove_note(f"{number}.md")
    assert "notes_vanished" not in codes(dream(workspace))
    assert {memory.status for memory in workspace.list()} == {"quarantined"}


def test_an_export_carries_policy_notes_and_context_but_no_token(add, tmp_path):
    workspace, copy = add(policy={"timezone": "Asia/Tokyo"}), add()
    workspace.put_note("bees.md", FACTS[2])
    write(workspace, FACTS[0])
    dream(workspace)
    token = workspace.create_token()
    workspace.export(tmp_path / "export.jsonl")
    assert token.id not in (tmp_path / "export.jsonl").read_text()
    copy.import_(tmp_path / "export.jsonl")
    assert dream(copy).counts["demoted"] == 0
    assert (copy.policy(), copy.context().text) == (workspace.policy(), workspace.context().text)
    assert "peanuts" in copy.context().text and {memory.status for memory in copy.list()} == {"active"}


def test_its_policy_lies_over_the_operators_defaults(add, monkeypatch):
    monkeypatch.setenv("SLOWWAVE_DEFAULT_POLICY", '{"promotion": {"budget_chars": 500, "exclude_patterns": ["^x"]}}')
    workspace = add(policy={"promotion": {"budget_chars": 900}})
    assert add().policy()["promotion"]["budget_chars"] == 500
    assert workspace.policy()["promotion"].items() >= {"budget_chars": 900, "exclude_patterns": ["^x"]}.items()


@pytest.mark.parametrize(
    "policy",
    [
        {"notes": {"folder": "elsewhere"}},
        {"promotion": {"target": "OTHER.md"}},
        {"promotion": {"loaded_beside": ["OTHER.md"]}},
        {"layout": "claude-code"},
        {"promotion": {"exclude_patterns": ["a+"]}},
        {"promotion": {"exclude_headings": ["\0"]}},
        {"embedding": {"max_seconds": float("inf")}},
        {"promotoin": {}},
    ],
)
def test_a_refused_policy_creates_nothing(add, policy):
    with pytest.raises(InputError):
        add("refused", policy=policy)
    assert not any(each.name.startswith("refused") for each in Workspace.all())


@pytest.mark.parametrize("name", ["", " ", ".", "..", "a/b", "~alice", "a\nb", "a\0b", "x" * 257])
def test_what_is_no_name(environment, name):
    with pytest.raises(InputError, match="cannot name"):
        Workspace.add(name)


def test_a_name_stays_text(add, tmp_path, monkeypatch):
    name = add("auth0|1 '$(x)' %s <名> ").info().name
    assert shlex.split(workspaces.in_shell(name, "-w")) == ["-w", name]
    monkeypatch.chdir(tmp_path)
    (tmp_path / "folder").mkdir()
    with pytest.raises(NotFoundError):
        Workspace(Name("folder")).list()
