"""OpenClaw's side is files here. The slow acceptance test has the program itself."""

import hashlib
import json
import sqlite3
from contextlib import closing

import pytest
from host_logs import AgentDatabase
from support import Agent, codes, slowwave

from slowwave import Workspace
from slowwave.errors import InputError
from slowwave.hosts import spool
from slowwave.hosts.claude_code.plugin import bridge
from slowwave.hosts.openclaw import connection, profiles
from slowwave.owner.transfer.connection import connect
from slowwave.settings import load_settings

FACT = "Refunds over 50 euros are always paid back within ten days."
OTHER = "Invoices must always go out on the 5th."


@pytest.fixture
def state(environment, tmp_path, monkeypatch):
    folder = tmp_path / ".openclaw"
    (folder / "state").mkdir(parents=True)
    monkeypatch.setenv("OPENCLAW_STATE_DIR", str(folder))
    return folder


def agent_writes(agent, state, path, text, origin="agent"):
    (agent.folder / path).write_text(text)
    folder, name, content = (hashlib.sha256(str(each).encode()).hexdigest() for each in (agent.folder, path, text))
    value = json.dumps({"version": 1, "relativePath": path, "fileHash": content, "originClass": origin})
    with closing(sqlite3.connect(state / "state/openclaw.sqlite")) as database, database:
        database.execute(
            "CREATE TABLE IF NOT EXISTS plugin_state_entries (plugin_id, namespace, entry_key PRIMARY KEY, value_json)"
        )
        row = ["core:memory-artifact-provenance", "workspace-files", f"{folder}:{name}", value]
        database.execute("REPLACE INTO plugin_state_entries VALUES (?, ?, ?, ?)", row)


def connected(agent, **options):
    return connect("openclaw", lambda name: agent.run(), lambda: None, **{"dry_run": False, "editor": False} | options)


def test_nothing_is_promoted_from_a_quarantined_or_imported_note(agent, state):
    agent.note("imports/codex/2026-03-01.md", "- Backups must always run at 02:00 on the basement server.\n")
    agent_writes(agent, state, "memory/2026-03-09.md", f"- {FACT}\n")
    assert "openclaw_at_risk" in codes(agent.run())
    assert agent.entries() == [FACT]

    agent_writes(agent, state, "memory/2026-03-09.md", f"- {FACT}\n- {OTHER}\n", "untrusted")
    assert agent.workspace.search("invoices", limit=1)[0].voice == "quarantine"
    agent.run("promote")
    assert agent.entries() == []

    database = state / "state/openclaw.sqlite"
    database.write_text("broken" * 100)
    agent.note("2026-03-09.md", f"- {OTHER}\n- {FACT}\n")
    assert "openclaw_trust_unknown" in codes(agent.run("promote"))
    assert agent.entries() == []
    database.unlink()
    agent.run("promote")
    assert sorted(agent.entries()) == [OTHER, FACT]


def test_a_quarantine_outlasts_a_move_of_the_folder(agent, state):
    agent_writes(agent, state, "memory/2026-03-09.md", f"- {FACT}\n", "untrusted")
    agent.run()
    agent.folder = agent.folder.rename(agent.folder.with_name("moved"))
    agent.file = agent.folder / "MEMORY.md"
    agent.run()
    assert (agent.entries(), agent.memory(FACT).voice) == ([], "quarantine")


def test_connect_leaves_the_file_to_the_agent_and_disconnect_puts_the_settings_back(agent, state):
    settings = {
        state
        / "openclaw.json": f"{{agents: {{defaults: {{workspace: '{agent.folder}'}}}}, plugins: {{$include: 'p'}}}}",
        state / "p": "// mine\n{\n  allow: ['other'],\n}\n",
        agent.folder / "slowwave.toml": 'timezone = "UTC" # mine\n',
    }
    for path, text in settings.items():
        path.write_text(text)
    agent.note("2026-03-09.md", f"- {FACT}\n")
    agent.run()
    agent_writes(agent, state, "MEMORY.md", f"- {OTHER}\n\n{agent.file.read_text()}")
    own = agent.file.read_text()
    agent.note("2026-03-08.md", f"- {OTHER}\n")

    assert connected(agent, dry_run=True).steps
    assert {path: path.read_text() for path in settings} == settings
    assert codes(connected(agent)) == {"openclaw_stale_block"}
    assert [step for step in connected(agent).steps if "slowwave up" not in step] == []
    context = (agent.folder / "SLOWWAVE.md").read_text()
    assert FACT in context and OTHER not in context and agent.file.read_text() == own
    with agent.open() as dream:  # The budget that connect sets is the host's limit, and lifts neither cap.
        assert (dream.policy.promotion.judge_cap, dream.policy.promotion.editor_cap) == (3000, 6000)
    assert profiles.selected(load_settings()).config()["plugins"]["allow"] == ["slowwave", "other"]
    assert (state / "openclaw.json").read_text() == settings[state / "openclaw.json"]

    agent.file.write_text("- Edited by the owner.\n")
    (state / "extensions/slowwave/index.js").write_text("")
    (status,) = agent.workspace.status().workspaces
    assert codes(status) == {"openclaw_at_risk", "openclaw_plugin_off"}
    assert (status.connection.notes_read, status.connection.context_loaded) == (2, None)
    agent_writes(agent, state, "MEMORY.md", "- Edited again.\n", "untrusted")
    assert "openclaw_untrusted" in codes(agent.workspace.status())

    bridge.spool(agent.folder, [{"time": agent.now.isoformat(), "hits": [{"text": FACT}]}])
    assert Workspace.disconnect("openclaw").steps and not Workspace.disconnect("openclaw").steps
    assert agent.memory(FACT).recalls == 1 and not spool.spooled(agent.folder)
    assert {path: path.read_text() for path in settings} == settings
    assert not (agent.workspace.info().scheduled or (agent.folder / "SLOWWAVE.md").exists())
    agent.run("promote")
    assert FACT in agent.entries()
    agent.workspace.remove()


def test_an_unconnected_dream_leaves_a_file_alone_that_openclaw_would_stop_trusting(agent, state):
    agent.note("2026-03-09.md", f"- {FACT}\n")
    agent_writes(agent, state, "MEMORY.md", text := f"- {OTHER}\n" * 9)
    agent.policy("promotion.budget_chars = 400\ntidy.automatic = true")
    assert any("slowwave connect openclaw" in warning.message for warning in agent.run("promote").warnings)
    assert "stop trusting" in agent.workspace.pin(agent.memory(FACT).id).warnings[0].message
    assert agent.file.read_text() == text
    agent.policy("promotion.risk_trust = true")
    agent.run("promote")
    assert agent.entries() == [FACT]


def test_no_command_ends_openclaws_trust_without_asking(agent, state):
    agent.note("2026-03-09.md", f"- {FACT}\n- {OTHER}\n")
    night = agent.run()
    fact, other = (agent.memory(text).id for text in (FACT, OTHER))
    agent_writes(agent, state, "MEMORY.md", text := f"- Mine.\n{agent.file.read_text()}")
    for refused in (lambda: agent.workspace.undo(night.run_id), lambda: agent.workspace.forget(fact)):
        with pytest.raises(InputError, match="risk_trust"):
            refused()
    assert "change_skipped" in codes(agent.workspace.archive(other))
    assert "change_skipped" in codes(agent.workspace.feedback(fact, "invalid"))
    asked = slowwave("forget", fact, "-w", agent.folder, stdin="y\nn\n", status=2)
    assert "Go on anyway?" in asked.stderr and agent.file.read_text() == text
    assert "trust_risked" in codes(agent.workspace.forget(fact, risk_trust=True))
    assert FACT not in agent.file.read_text()


def test_the_agents_of_every_profile_are_found(state, tmp_path, monkeypatch):
    monkeypatch.delenv("OPENCLAW_STATE_DIR")
    monkeypatch.setenv("OPENCLAW_HOME", str(tmp_path))
    folders = [Agent(tmp_path / name).folder for name in (".openclaw/workspace", "b", ".openclaw-w/workspace-c", "d")]
    (state / "openclaw.json").write_text("{}")
    work = tmp_path / ".openclaw-w"
    (work / "openclaw.json").write_text("{agents: {$include: ['one', 'two'], entries: {new: {}}}}")
    (work / "one").write_text("{entries: {b: {workspace: '~/b'}, C: {}}}")
    (work / "two").write_text("{entries: {d: {workspace: '${OPENCLAW_HOME}/d', bootstrapMaxChars: 777}}}")
    result = Workspace.connect("openclaw", dry_run=True, editor=False)
    assert [each.folder for each in result.workspaces] == list(map(str, folders))
    assert [each.name for each in result.workspaces[1:]] == ["openclaw-w-b", "openclaw-w-c", "openclaw-w-d"]
    assert codes(result) == {"folder_missing"} and "budget_chars = 777" in "".join(result.steps)

    for text, cause in [("{$include: 'one'}", "includes itself"), ("{", "cannot be read")]:
        (work / "one").write_text(text)
        with pytest.raises(InputError, match=cause):
            Workspace.connect("openclaw", dry_run=True)


def test_an_outgrown_file_that_is_the_agents_own_is_left_for_the_agent_to_tidy(agent, state, tmp_path):
    agent.policy('[promotion]\ntarget = "SLOWWAVE.md"\nloaded_beside = ["MEMORY.md"]\nbudget_chars = 400')
    agent_writes(agent, state, "MEMORY.md", text := f"- {FACT}\n" * 9)
    (warning,) = agent.workspace.plan(tmp_path / "plan.json").warnings
    assert "Ask the agent to move lines 2-9" in warning.message and "loads 20,000 characters" in warning.message
    agent.workspace.apply(tmp_path / "plan.json")
    assert agent.file.read_text() == text


@pytest.mark.parametrize("origin", ["agent", "untrusted"])
def test_an_earlier_block_moves_out_unless_openclaw_distrusts_the_file(agent, state, origin):
    (state / "openclaw.json").write_text(json.dumps({"agents": {"defaults": {"workspace": str(agent.folder)}}}))
    agent_writes(agent, state, "MEMORY.md", "- Mine.\n", origin)
    agent.file.write_text(f"- Mine.\n<!-- slowwave:start -->\n- {FACT}\n<!-- slowwave:end -->\n")
    for step in connection.connect(load_settings()).steps:
        step.do()
    holders = [file.name for file in agent.folder.glob("*.md") if FACT in file.read_text()]
    assert holders == ["SLOWWAVE.md" if origin == "agent" else "MEMORY.md"]
    Workspace.disconnect("openclaw")


def test_promotion_is_turned_off_under_the_plugin_that_serves_as_memory(agent, state):
    config = {
        "agents": {"defaults": {"workspace": str(agent.folder)}},
        "plugins": {"slots": {"memory": "memory-lancedb"}},
    }
    (state / "openclaw.json").write_text(json.dumps(config))
    agent.run()
    assert any("entries.memory-lancedb.config.dreaming" in each.message for each in agent.workspace.status().warnings)
    connected(agent)
    entries = json.loads((state / "openclaw.json").read_text())["plugins"]["entries"]
    assert entries["memory-lancedb"]["config"]["dreaming"]["phases"]["deep"] == {"enabled": False}
    assert "memory-core" not in entries and "openclaw_still_promoting" not in codes(agent.workspace.status())
    Workspace.disconnect("openclaw")

    (state / "openclaw.json").write_text(json.dumps(config).replace("memory-lancedb", "of-a-third-party"))
    connected(agent)
    entries = json.loads((state / "openclaw.json").read_text())["plugins"]["entries"]
    assert "of-a-third-party" not in entries and entries["memory-core"] == {"enabled": False}
    Workspace.disconnect("openclaw")


@pytest.mark.parametrize(
    ("name", "filler", "limits", "runtime", "is_loaded"),
    [
        ("USER.md", 1000, {}, "openclaw", True),
        ("USER.md", 4000, {}, "openclaw", False),
        ("MEMORY.md", 4000, {}, "openclaw", True),
        ("MEMORY.md", 4000, {"bootstrapTotalMaxChars": 5000}, "openclaw", False),
        ("MEMORY.md", 0, {}, "codex", False),
    ],
)
def test_a_line_that_the_host_does_not_load_keeps_no_entry_out(agent, state, name, filler, limits, runtime, is_loaded):
    (state / "openclaw.json").write_text(
        json.dumps({"agents": {"defaults": {"workspace": str(agent.folder), **limits}}})
    )
    database = AgentDatabase(state)
    database.start(agent_harness_id=runtime)
    database.connection.close()
    (agent.folder / "AGENTS.md").write_text("x" * 3000)
    (agent.folder / name).write_text(f"{'x' * filler}\n\n- {FACT}\n\n{'x' * filler}\n")
    agent.note("2026-03-09.md", f"- {FACT}\n- {OTHER}\n")
    connected(agent)
    assert (FACT in (agent.folder / connection.TARGET).read_text()) != is_loaded
    Workspace.disconnect("openclaw")
