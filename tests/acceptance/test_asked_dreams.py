"""A dream that `POST /dream` has accepted outlasts the server."""

import signal

import httpx
import pytest
from operating import as_own_servers, eventually
from serving import serving

from slowwave import Workspace
from slowwave.store import tokens
from slowwave.store.access import open_database

IDLE = {"state": "idle", "error": None}


@pytest.mark.slow
@pytest.mark.parametrize("end", [signal.SIGKILL, signal.SIGTERM], ids=["killed", "stopped"])
def test_the_next_server_takes_up_one_that_ran_and_one_that_waited(environment, tmp_path, end):
    with as_own_servers(tmp_path / "home"):
        users = {name: Workspace.add(name) for name in ("alice", "bob")}
        with open_database() as connection:
            headers = {"Authorization": f"Bearer {tokens.create(connection, None).token}"}

        def dream(method, url, name):
            reply = httpx.request(method, f"{url}/v1/workspaces/{name}/dream", headers=headers, trust_env=False)
            return reply.raise_for_status().json()

        with serving(end, SLOWWAVE_CONCURRENCY="1") as url:
            for name, user in users.items():
                user.write([{"action": "create", "text": f"Never call {name} before noon.", "rationale": "test"}])
                dream("POST", url, name)
            eventually(lambda: dream("GET", url, "alice")["state"] == "running")
        assert users["bob"].runs() == []

        with serving(SLOWWAVE_CONCURRENCY="1") as url:
            assert dream("GET", url, "bob")["state"] != "idle"
            eventually(lambda: all(dream("GET", url, name) == IDLE for name in users))

        for name, user in users.items():
            assert f"Never call {name}" in user.context().text
            assert [run.status for run in user.runs()].count("completed") == 1
