import json
import os
import subprocess

import pytest
from auto_memory import AutoMemory
from host_logs import Transcript

from slowwave.errors import NotFoundError
from slowwave.hosts.claude_code import connection
from slowwave.hosts.claude_code.plugin import bridge
from slowwave.settings import load_settings

FACT = "Refunds over 50 euros are always paid back within ten days."


@pytest.fixture
def config(environment, tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "config"))
    monkeypatch.delenv("CLAUDE_CODE_PROJECT_DIR_NAME", raising=False)
    monkeypatch.delenv("CLAUDE_CODE_DISABLE_AUTO_MEMORY", raising=False)
    return tmp_path / "config"


def hook(config, project, event, **given):
    (command,) = json.loads((config / "slowwave/hooks/hooks.json").read_text())["hooks"][event][0]["hooks"]
    arguments = [each.replace("${CLAUDE_PLUGIN_ROOT}", str(config / "slowwave")) for each in command["args"]]
    variables = os.environ | {"CLAUDE_PROJECT_DIR": str(project)}
    return subprocess.check_output(
        [command["command"], *arguments],
        input=json.dumps({"hook_event_name": event, **given}),
        env=variables,
        text=True,
    )


def test_the_plugin_is_installed_feeds_the_dream_and_is_taken_out_again(config, tmp_path):
    with pytest.raises(NotFoundError, match="Talk to it once"):
        connection.connect(load_settings())
    (project := tmp_path / "shop" / "src").mkdir(parents=True)
    (project.parent / ".git").mkdir()
    memory = AutoMemory(bridge.memory_folder(project.parent))
    memory.topic("refunds", "Who approves", FACT)
    read = {"type": "tool_use", "id": "t1", "name": "Read", "input": {"file_path": str(memory.folder / "refunds.md")}}
    transcript = json.dumps({"timestamp": "2026-03-02T09:00:00Z", "message": {"content": [read]}})
    (memory.folder.parent / "earlier.jsonl").write_text(f"{transcript}\n{transcript[:-9]}")
    (config / "settings.json").write_text(before := '{\n\t"permissions": {"allow": ["Read"]} }')

    for step in connection.connect(load_settings()).steps:
        step.do()
    assert not connection.connect(load_settings()).steps
    grep = {"tool_name": "Bash", "tool_input": {"command": f"grep -ri euros {memory.folder}"}}
    hook(config, project, "PostToolUse", **grep, tool_response={"stdout": f"refunds.md:{FACT}"}, tool_use_id="t2")
    hook(config, project, "PostToolUse", **grep, tool_response={"stdout": ""}, tool_use_id="t3")
    memory.now = None
    memory.run()
    assert memory.memory(FACT).recalls == 2
    assert FACT in json.loads(hook(config, project, "SessionStart"))["hookSpecificOutput"]["additionalContext"]
    assert hook(config, tmp_path, "SessionStart") == ""

    for step in connection.disconnect(load_settings()).steps:
        step.do()
    assert (config / "settings.json").read_text() == before
    assert not (config / "slowwave").exists() and not (memory.folder / "slowwave.toml").exists()


def test_disconnect_removes_nothing_of_the_owners_from_a_folder_with_the_plugins_name(config):
    AutoMemory(config / "projects/shop/memory")
    (config / "slowwave").mkdir()
    (mine := config / "slowwave/mine.md").write_text(FACT)
    assert not connection.disconnect(load_settings()).steps
    for verb in (connection.connect, connection.disconnect):
        for step in verb(load_settings()).steps:
            step.do()
    assert list(mine.parent.iterdir()) == [mine]


def test_memories_that_were_attached_unasked_count_once_and_a_background_agents_reads_never(config, tmp_path):
    memory = AutoMemory(bridge.memory_folder(tmp_path))
    memory.topic("refunds", "Who approves", FACT)
    path, log = str(memory.folder / "refunds.md"), Transcript(memory.folder.parent, tmp_path)

    def turn(id):
        log.typed("Hello.", promptId=id)
        log.add("attachment", attachment={"type": "relevant_memories", "memories": [{"path": path, "content": FACT}]})

    turn("before-connect")
    for step in connection.connect(load_settings()).steps:
        step.do()
    turn("after-connect")
    for id in ("after-connect", "after-connect", "not-written-yet"):
        hook(config, tmp_path, "Stop", transcript_path=str(log.path), prompt_id=id)
    hook(config, tmp_path, "PostToolUse", tool_name="Read", tool_input={"file_path": path}, agent_id="a1")
    memory.now = None
    memory.run()
    assert memory.memory(FACT).recalls == 2
    for step in connection.disconnect(load_settings()).steps:
        step.do()
