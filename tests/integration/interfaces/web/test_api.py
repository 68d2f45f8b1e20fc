"""One `slowwave serve`, whose Prefect does not answer."""

import json
import socket
import uuid
from types import SimpleNamespace
from urllib.parse import quote

import httpx
import pytest
from editing import answer_to, write
from serving import serving
from support import slowwave

from slowwave import Workspace
from slowwave.chain import ChainRun
from slowwave.dream import open_dream
from slowwave.interfaces.web.limits import MAX_BATCH, MAX_BODY_BYTES
from slowwave.links import DREAM
from slowwave.services.processes import wait_until
from slowwave.store import tokens, workspaces
from slowwave.store.access import open_database

PER_MINUTE = 400


@pytest.fixture(scope="module")
def server(module_environment):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        prefect = f"http://127.0.0.1:{silent.getsockname()[1]}/api"
        with (
            serving(SLOWWAVE_PREFECT_API_URL=prefect, SLOWWAVE_SERVE_REQUESTS_PER_MINUTE=str(PER_MINUTE)) as url,
            httpx.Client(base_url=url, timeout=120, trust_env=False) as client,
        ):
            yield client


@pytest.fixture
def operator(server):
    with open_database() as connection:
        return bearer(tokens.create(connection, None).token)


@pytest.fixture
def user(server, operator):
    names = []

    def user():
        names.append(f"auth0|{uuid.uuid4().hex[:8]} ü%?#")
        path = f"/v1/workspaces/{quote(names[-1], safe='')}"
        assert server.put(path, headers=operator).json()["name"] == names[-1]
        made = server.post(f"{path}/tokens", headers=operator).json()

        def call(method, route, status=200, headers=None, **options):
            reply = server.request(method, path + route, headers=bearer(made["token"]) | (headers or {}), **options)
            assert reply.status_code == status, reply.text
            return reply

        return SimpleNamespace(name=names[-1], path=path, call=call, **{key: made[key] for key in ("token", "id")})

    yield user
    with open_database() as connection:
        for name in names:
            workspaces.remove(connection, workspaces.find(connection, name))


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def create(*texts):
    return [{"action": "create", "text": text, "rationale": "test"} for text in texts]


def test_an_application_writes_searches_and_loads_its_context(server, user):
    alice = user()
    sent = [*create("Alice is allergic to peanuts.", "Alice lives in Porto."), "/etc/hostname"]
    first, again = (alice.call("POST", "/write", json=sent, headers={"Idempotency-Key": "k"}).json() for _ in range(2))
    assert (first["counts"]["created"], again["counts"]["duplicate"]) == (2, 2)
    assert [(failure["line"], failure["code"]) for failure in first["failures"]] == [(3, "malformed")]
    alice.call("PUT", "/notes/bees.md", json={"text": "Alice keeps bees on the roof."})
    (found,) = alice.call("GET", "/search", params={"query": "food allergy", "limit": 1}).json()
    assert (found["id"], found["recalls"]) == (first["written"][0]["id"], 1)
    with open_dream(alice.name, changes=True, for_run=True) as dream:
        ChainRun(dream, DREAM).walk()
    context = alice.call("GET", "/context").json()
    assert "- Alice is allergic to peanuts." in context["text"]
    assert context == json.loads(slowwave("context", "-w", alice.name, "--json").stdout)
    assert alice.call("GET", "/explain", params={"query": found["id"]}).json()["promoted"]
    for _ in range(2):
        helped = {"id": found["id"], "kind": "helpful"}
        reply = alice.call("POST", "/feedback", json=helped, headers={"Idempotency-Key": "k"})
        assert reply.json()["memory"]["helpful"] == 1
    alice.call("POST", "/feedback", json={"id": found["id"], "kind": "invalid"})
    assert "peanuts" not in alice.call("GET", "/context").json()["text"]
    page = alice.call("GET", "/memories", params={"limit": 2})
    rest = server.get(page.links["next"]["url"], headers=bearer(alice.token))
    assert "next" not in rest.links
    assert [row["id"] for row in page.json() + rest.json()] == [memory.id for memory in Workspace(alice.name).list()]
    assert json.loads(alice.call("GET", "/export").text.splitlines()[-1])["end"]["memories"] == 3


def test_searches_and_lists_take_filters_over_http_and_mcp(user):
    alice, stated = user(), {"time": "2026-01-15T09:00:00Z", "metadata": {"chat": "a&b", "turn": 7}}
    alice.call("POST", "/write", json=create("Alice drinks tea."))

    def tool(name, **arguments):
        call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": name, "arguments": arguments}}
        reply = alice.call("POST", "/mcp", json=call, headers={"Accept": "application/json, text/event-stream"})
        return reply.json()["result"]["structuredContent"]

    tool("remember", text="Alice drinks coffee.", **stated)
    found = tool("search", query="drinks", metadata={"turn": 7})["results"]
    found += tool("search", query="drinks", until="2026-01-15")["results"]
    for route, query in (("/search", {"query": "drinks"}), ("/memories", {})):
        for filters in ({"metadata.chat": "a&b", "metadata.turn": 7}, {"until": "2026-01-15T10:00:00+01:00"}):
            found += alice.call("GET", route, params=query | filters).json()
        for wrong in ({"metadata": "chat=a"}, {"metadata.chat": ["a", "b"]}, {"since": "soon"}):
            alice.call("GET", route, 400, params=query | wrong)
    assert [{key: each[key] for key in stated} for each in found] == [stated] * 6
    assert alice.call("GET", "/search", params={"query": "drinks", "min_score": 1}).json() == []


def test_every_route_refuses_every_wrong_token(server, user, operator):
    alice, bob, revoked = user(), user(), user()
    server.delete(f"/v1/tokens/{revoked.id}", headers=operator).raise_for_status()
    paths = server.get("/openapi.json").json()["paths"] | {"/v1/workspaces/{name}/mcp": {"post": {}}}
    routes = [(method, path) for path in paths.keys() - {"/health"} for method in paths[path]]
    assert len(routes) > 30

    def ask(method, path, name, headers):
        url = path.format(name=quote(name, safe=""), note="a.md", conversation="c1", id=alice.id)
        reply = server.request(method, url, headers=headers)
        return reply.status_code, reply.json()["error"]["message"].replace(name, "NAME")

    for method, path in routes:
        for headers in ({}, bearer("slw_wrong"), bearer(revoked.token), {"Authorization": f"Basic {alice.token}"}):
            assert ask(method, path, alice.name, headers)[0] == 401, path
        theirs = ask(method, path, alice.name, bearer(bob.token))
        assert theirs[0] in (403, 404) and theirs == ask(method, path, "nobody", bearer(bob.token)), path
        if path == "/metrics" or paths[path][method].get("tags") == ["operator"]:
            assert ask(method, path, alice.name, bearer(alice.token))[0] == 403, path
    alice.call("GET", "/memories")


def test_no_token_leads_to_a_path(server, user, operator, tmp_path):
    alice, actions = user(), tmp_path / "actions.jsonl"
    actions.write_text(json.dumps(create("Alice lives in Porto.")[0]))
    alice.call("POST", "/write", 400, json=str(actions))
    alice.call("POST", "/record", 400, json=str(actions))
    alice.call("GET", "/explain", 400, params={"query": f"{tmp_path}/a.md:1"})
    for name, status in ((quote(str(tmp_path), safe=""), 400), ("%2E", 404), ("~", 404), ("tests", 404)):
        assert server.get(f"/v1/workspaces/{name}/memories", headers=operator).status_code == status
    assert server.get(f"{alice.path}%2Fmemories", headers=operator).status_code == 400
    assert server.put(alice.path, headers=operator, json={"policy": {"notes": {"folder": "x"}}}).status_code == 400


def test_refusals_have_one_shape(server, user):
    alice = user()
    large = b" " * (MAX_BODY_BYTES + 1)
    replies = {
        "bad_input": [alice.call("GET", "/search", 400), alice.call("POST", "/write", 400, content=b"[{")],
        "not_found": [alice.call("POST", "/pin", 404, json={"id": "none"}), alice.call("GET", "/none", 404)],
        "method_not_allowed": [alice.call("GET", "/write", 405)],
        "too_large": [
            alice.call("POST", "/write", 413, json=[{}] * (MAX_BATCH + 1)),
            alice.call("POST", "/write", 413, content=large),
            alice.call("POST", "/write", 413, content=iter([large])),
        ],
    }
    for code, refused in replies.items():
        assert all(reply.json()["error"].keys() == {"code", "message"} for reply in refused)
        assert {reply.json()["error"]["code"] for reply in refused} == {code}


def test_a_token_past_its_rate_holds_up_no_other(server, user):
    alice, bob = user(), user()
    replies = (server.get("/none", headers=bearer(alice.token)) for _ in range(2 * PER_MINUTE + 2))
    refused = next(reply for reply in replies if reply.status_code == 429)
    assert int(refused.headers["Retry-After"]) >= 1
    bob.call("GET", "/context")


def test_a_dream_that_cannot_start_says_why(user):
    alice = user()
    assert alice.call("POST", "/dream", 202).json()["state"] in ("waiting", "running")
    assert wait_until(lambda: alice.call("GET", "/dream").json()["state"] == "idle", 120)
    assert alice.call("GET", "/dream").json()["error"]["code"] == "service_unavailable"


def test_mcp_refuses_a_page_of_another_site(user):
    alice, message = user(), {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}

    for origin, host, status in [
        ("http://localhost:4218", "localhost:4218", 200),
        ("https://a.example", "a.example", 200),
        ("https://b.example", "a.example", 403),
        ("http://rebound.example", "rebound.example", 403),
    ]:
        headers = {"Accept": "application/json, text/event-stream", "Origin": origin, "Host": host}
        alice.call("POST", "/mcp", status, json=message, headers=headers)


def test_mcp_takes_the_same_token_and_an_editor_comes_to_the_last_page(user):
    alice = user()

    def tool(name, **arguments):
        message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": name, "arguments": arguments}}
        reply = alice.call("POST", "/mcp", json=message, headers={"Accept": "application/json, text/event-stream"})
        return reply.json()["result"]["structuredContent"]

    assert tool("remember", text="Alice lives in Porto.")["id"] == alice.call("GET", "/memories").json()[0]["id"]
    alice.call("PUT", "/notes/bees.md", json={"text": "- Alice keeps bees on the roof.\n- Alice never drinks coffee."})
    request = tool("edit_request")
    assert request == alice.call("GET", "/edit").json()
    tool("edit", answer=answer_to(request, [write("Keeps bees.", "bees", section="Alice")]))
    check = alice.call("GET", "/edit").json()
    assert check.keys() == {"task", "instructions", "items"}
    alice.call("POST", "/edit", json=list(map(json.loads, answer_to(check).splitlines())))
    assert alice.call("GET", "/context").json()["text"] == "## Alice\n- Keeps bees."
    assert tool("edit_request")["task"] == "none"


def test_metrics_count_requests_and_name_nobody(server, user, operator):
    user().call("GET", "/context")
    text = server.get("/metrics", headers=operator).text
    assert 'slowwave_request_seconds_count{route="context",status="200"}' in text
    assert "slowwave_workspaces " in text and "auth0" not in text


def test_a_token_is_listed_without_itself_and_revoked(user):
    alice = user()
    listed = slowwave("token", "list", "--json").stdout
    assert alice.id in listed and alice.token not in listed
    slowwave("token", "revoke", alice.id)
    alice.call("GET", "/context", 401)


def test_a_key_that_was_used_for_another_write_or_feedback_is_refused(user):
    alice, key = user(), {"Idempotency-Key": "once"}
    bees, tea = (
        [{"action": "create", "text": f"Alice likes {what}.", "rationale": "said"}] for what in ("bees", "tea")
    )
    id = alice.call("POST", "/write", headers=key, json=bees).json()["written"][0]["id"]
    assert alice.call("POST", "/write", headers=key, json=bees).json()["counts"]["duplicate"] == 1
    assert alice.call("POST", "/write", 409, headers=key, json=tea).json()["error"]["code"] == "key_reused"

    result = alice.call("POST", "/write", json=[action | {"action_id": "a1"} for action in (*tea, *bees)]).json()
    assert [(failure["line"], failure["code"]) for failure in result["failures"]] == [(2, "key_reused")]

    for kind, status in (("helpful", 200), ("helpful", 200), ("invalid", 400)):
        alice.call("POST", "/feedback", status, headers=key, json={"id": id, "kind": kind})


def test_refused_lines_of_a_note_are_named_with_their_reason(user):
    (warning,) = user().call("PUT", "/notes/run.md", json={"text": "```\nmake clean\n```\n"}).json()["warnings"]
    assert warning == {"code": "text_refused", "message": "Lines 1 to 3 give no memory. The reason is 'code'."}


def test_posted_messages_are_found_at_once_and_only_in_their_workspace(user):
    alice, bob = user(), user()
    said = {"role": "user", "content": "My daughter is allergic to peanuts.", "time": "2026-03-02T09:00:00Z"}
    body = {"conversation": "chats/7", "messages": [said, {"role": "robot"}], "metadata": {"app": "kitchen"}}
    first, again = (alice.call("POST", "/messages", json=body).json() for _ in range(2))
    assert (first["counts"]["stored"], again["counts"]["repeated"], first["failures"][0]["line"]) == (1, 1, 2)
    (hit,) = alice.call("GET", "/search", params={"query": "peanuts", "metadata.app": "kitchen"}).json()
    assert (hit["speaker"], hit["conversation"], hit["time"][:10]) == ("owner", "chats/7", "2026-03-02")
    assert [each["id"] for each in alice.call("GET", "/conversations").json()] == ["chats/7"]
    assert bob.call("GET", "/conversations").json() == []
    bob.call("POST", "/forget-conversation", 404, json={"conversation": "chats/7"})
    alice.call("POST", "/messages", 400, json={"messages": [said]})


def test_an_unknown_query_parameter_is_refused_with_the_known_ones(user):
    alice = user()
    message = alice.call("GET", "/memories", 400, params={"staus": "archived"}).json()["error"]["message"]
    assert "'staus'" in message and "status" in message
    alice.call("GET", "/memories", params={"status": "archived", "limit": 5})
