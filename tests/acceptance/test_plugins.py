"""Each plugin's own code against a real server. The slow tests run them inside their hosts."""

import json
import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import httpx
import pytest
from auto_memory import AutoMemory
from host_programs import REAL_HOSTS
from serving import serving

from slowwave import Workspace
from slowwave.hosts import spool
from slowwave.hosts.claude_code import connection
from slowwave.hosts.claude_code.plugin import bridge
from slowwave.hosts.openclaw.plugin_folder import SOURCE
from slowwave.services import http_server
from slowwave.services.processes import wait_until
from slowwave.settings import load_settings

FACT = "The kiln in the studio cools for twelve hours before it is opened."
RULE = "Refunds over 50 euros are always paid back within ten days."
QUESTION = "How long does the kiln cool?"
NODE = shutil.which("node", path=f"{REAL_HOSTS}:{os.environ['PATH']}")

ASK_FROM_NODE = """
import { text } from "node:stream/consumers";
const [module, config, folder, message] = JSON.parse(await text(process.stdin));
const { context, news, markTold } = await (await import(module)).additionFor(config, folder, message);
if (news) await markTold();
console.log(JSON.stringify([context ?? "", news ?? ""]));
"""


class Plugin:
    """A connected project. Where the plugin would start slowwave, it writes the command's arguments to `started`."""

    def __init__(self, folder, home):
        self.folder, self.started = folder, folder / "started"
        self.memory = AutoMemory(bridge.usual_folder(folder, folder / "config"))
        self.memory.now = None
        self.memory.topic("refunds", "Who approves", RULE)
        self.memory.file.write_text(self.memory.topic("kiln", "The kiln", FACT))
        for step in spool.prepare(self.memory.folder):
            step.do()
        command = [sys.executable, "-c", f"import sys; open({str(self.started)!r}, 'w').write(sys.argv[1])"]
        self.server = {"command": command, "home": str(home), "socket": str(http_server.plugin_socket(home))}

    def claude_code(self, message, entrypoint="cli", **event):
        shutil.copy(bridge.__file__, self.folder)
        (self.folder / bridge.SERVER_FILE).write_text(json.dumps(self.server))
        variables = {"CLAUDE_CONFIG_DIR": str(self.folder / "config"), "CLAUDE_CODE_ENTRYPOINT": entrypoint}
        given = json.dumps({"hook_event_name": "UserPromptSubmit", "prompt": message, **event})
        command = [sys.executable, "-IS", "bridge.py", "context"]
        output = json.loads(
            subprocess.check_output(command, input=given.encode(), env=variables, cwd=self.folder) or "{}"
        )
        return output.get("hookSpecificOutput", {}).get("additionalContext", ""), output.get("systemMessage", "")

    def openclaw(self, message):
        given = json.dumps([(SOURCE / "server.js").as_uri(), self.server, str(self.memory.folder), message])
        command = [NODE, "--input-type=module", "-e", ASK_FROM_NODE]
        return tuple(json.loads(subprocess.check_output(command, input=given, text=True)))


@pytest.fixture(scope="module")
def server(module_environment):
    with serving() as address:
        yield address


@pytest.fixture
def plugin(environment, home, tmp_path):
    return Plugin(tmp_path, home)


@pytest.fixture
def connected(plugin, server):
    workspace = Workspace.add(plugin.folder.name, plugin.memory.folder)
    plugin.memory.run()
    yield plugin
    workspace.remove()


@pytest.fixture(params=["claude_code", pytest.param("openclaw", marks=pytest.mark.skipif(not NODE, reason="no Node"))])
def ask(request, plugin):
    return getattr(plugin, request.param)


def in_time(ask, message):
    """On a busy machine, the server can be later than the plugin waits."""
    answers = []
    assert wait_until(lambda: answers.append(ask(message)) or answers[-1][0], 30)
    return answers[-1]


def test_a_message_gets_what_bears_on_it_and_the_news_once(connected, ask):
    context, news = in_time(ask, QUESTION)
    assert FACT in context and RULE not in context and RULE in news
    assert wait_until(lambda: not connected.memory.workspace.news().text, 60)
    assert in_time(ask, f"{QUESTION} \ud83d" + " " * 2_000_000)[1] == ""
    assert ask("Thanks, bye!") == ("", "")
    assert not any(memory.recalls for memory in connected.memory.memories()) and not connected.started.exists()


def test_a_script_takes_no_news_and_a_scheduled_prompt_gets_nothing(connected):
    assert in_time(lambda message: connected.claude_code(message, "sdk-cli"), QUESTION)[1] == ""
    assert connected.claude_code(QUESTION, source="schedule_wakeup") == ("", "")
    assert RULE in connected.memory.workspace.news().text


def test_the_socket_serves_only_plugins_and_the_network_never_does(connected, server, tmp_path):
    assert httpx.post(f"{server}/turn", json={"folder": str(connected.memory.folder)}).status_code == 404
    path = Path(connected.server["socket"])
    assert path.stat().st_mode & 0o077 == 0
    with httpx.Client(transport=httpx.HTTPTransport(uds=str(path)), base_url="http://localhost") as client:
        assert client.get("/v1/workspaces").status_code == 404
        assert client.post("/turn", json={"folder": str(tmp_path), "message": "Hi"}).status_code == 404


def test_a_new_project_is_set_up_when_its_first_conversation_starts(plugin, server, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(plugin.folder / "config"))
    for step in connection.connect(load_settings()).steps:
        step.do()
    (project := plugin.folder / "garden").mkdir()
    folder = bridge.memory_folder(project)
    hook = [sys.executable, "-IS", plugin.folder / "config/slowwave/bridge.py", "context"]
    assert subprocess.check_output(hook, input=b'{"hook_event_name": "SessionStart"}', cwd=project) == b""
    assert wait_until(lambda: Workspace(folder).info().scheduled, 60)
    Workspace.disconnect("claude-code")


def test_while_slowwave_is_down_the_plugin_starts_it_and_says_so_once(plugin, ask):
    plugin.server["socket"] = str(plugin.folder / "missing")
    context, news = ask(QUESTION)
    assert not context and "slowwave is not running" in news
    assert wait_until(lambda: plugin.started.exists() and plugin.started.read_text() == "autostart", 60)
    assert ask(QUESTION) == ("", "")


def test_a_server_that_hangs_is_left_behind_also_in_a_home_with_a_long_path(plugin, ask):
    (home := plugin.folder / ("long" * 30)).joinpath("services").mkdir(parents=True)
    plugin.server["socket"] = str(http_server.plugin_socket(home))
    with http_server.listening_for_plugins(home) as listener:
        assert ask(QUESTION) == ("", "") and not plugin.started.exists()
        with listener.accept()[0] as caller:
            assert QUESTION.encode() in caller.recv(10_000, socket.MSG_WAITALL)
