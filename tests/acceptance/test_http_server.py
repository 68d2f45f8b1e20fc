"""The server that `up` starts, with a real Prefect."""

import json
from urllib.parse import quote

import httpx
import pytest
from operating import PrefectApi, eventually, own_home
from support import slowwave

pytestmark = pytest.mark.slow

NAMES = ["auth0|1 <b>&%s {{ x }} #?", "-rf $(x) 名", "slowwave:disabled", "ß" * 256]


def test_from_up_to_down(home):
    with own_home(home):
        status = json.loads(slowwave("up", "--json").stdout)
        url = status["server_url"]
        assert status["sign_in_url"].startswith(f"{url}/sign-in#")
        token = json.loads(slowwave("token", "create", "--all", "--json").stdout)["token"]

        prefect = PrefectApi()
        client = httpx.Client(base_url=url, headers={"Authorization": f"Bearer {token}"}, timeout=300, trust_env=False)

        def call(method, name, route="", **options):
            path = f"/v1/workspaces/{quote(name, safe='')}{route}"
            return client.request(method, path, **options).raise_for_status().json()

        def scheduled():
            return {each["parameters"].get("workspace") for each in prefect.find("deployments")}

        for number, name in enumerate(NAMES):
            call("PUT", name)
            call(
                "POST",
                name,
                "/write",
                json=[{"action": "create", "text": f"Zorba owns {number} cats.", "rationale": "x"}],
            )
            call("POST", name, "/dream")
        eventually(lambda: scheduled() >= set(NAMES))
        eventually(lambda: all(call("GET", name, "/dream") == {"state": "idle", "error": None} for name in NAMES))
        assert all("Zorba" in call("GET", name, "/context")["text"] for name in NAMES)

        call("DELETE", NAMES[0])
        call("POST", NAMES[1], "/forget", json={"id": call("GET", NAMES[1], "/memories")[0]["id"]})
        artifacts = json.dumps(prefect.find("artifacts"))
        assert [f"owns {number} cats" in artifacts for number in range(4)] == [False, False, True, True]
        eventually(lambda: NAMES[0] not in scheduled())

        call("POST", NAMES[2], "/dream")
        assert "server" in json.loads(slowwave("down", "--json").stdout)["stopped"]
        with pytest.raises(httpx.TransportError):
            client.get("/health")
