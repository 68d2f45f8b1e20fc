"""A program that calls slowwave keeps its own environment and its own Prefect server to itself."""

import json
import subprocess
import sys
import threading
from socketserver import BaseRequestHandler, ThreadingTCPServer

import pytest
from operating import PrefectApi, eventually

# In a new process, as Prefect reads the profile on import. The hook also sees a change that is taken back.
PROGRAM = """
import json, os, sys
from slowwave import Workspace

changed = []
sys.addaudithook(lambda event, given: event in ("os.putenv", "os.unsetenv") and changed.append(os.fsdecode(given[0])))
result = Workspace(sys.argv[1]).dream()

from prefect.settings import get_current_settings
print(json.dumps([result.status, changed, get_current_settings().api.url]))
"""


@pytest.fixture
def users_server(tmp_path, monkeypatch):
    """The active profile names it. Yields its address, and the connections that it gets."""
    connections = []

    class Handler(BaseRequestHandler):
        def handle(self):
            connections.append(self.request.recv(200))

    with ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url, profiles = f"http://127.0.0.1:{server.server_address[1]}/api", tmp_path / "user/.prefect/profiles.toml"
        profiles.parent.mkdir(parents=True)
        profiles.write_text(f'active = "work"\n[profiles.work]\nPREFECT_API_URL = "{url}"\nPREFECT_API_KEY = "mine"\n')
        monkeypatch.setenv("HOME", str(tmp_path / "user"))
        yield url, connections
        server.shutdown()


def test_a_dream_changes_no_variable_and_sends_nothing_to_the_server_of_the_users_profile(agent, users_server):
    (url, connections), api = users_server, PrefectApi()
    agent.note("2026-03-01.md", "- Always lock the side gate.\n")

    printed = subprocess.check_output([sys.executable, "-c", PROGRAM, agent.folder], timeout=300)

    assert json.loads(printed) == ["completed", [], url]
    assert connections == []
    name = agent.workspace.info().name
    (flow_run,) = api.tagged("flow_runs", name)
    eventually(lambda: api.logs([flow_run["id"]]) and "slowwave.dream.completed" in api.events(name), seconds=60)
