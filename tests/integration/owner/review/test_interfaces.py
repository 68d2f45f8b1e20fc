"""A decision has the same effect on the store and the file, whichever interface it comes through."""

from functools import partial

import pytest
from fastapi.testclient import TestClient
from support import START, Agent

from slowwave.interfaces.web import access
from slowwave.interfaces.web.app import create_app
from slowwave.store import tokens
from slowwave.store.access import open_database

KILN = "The kiln must always cool for 12 hours before it is opened."
OTHER = "Never fire stoneware above 1280 degrees."
QUOTED = "Always order porcelain from Brennan in sacks of 25 kilos."
WORDING = "The kiln must always cool for 14 hours before it is opened."

# For each decision: its memory, an earlier decision, the entries afterwards, and the interfaces that offer it.
CASES = {
    "pin": (QUOTED, None, {KILN, OTHER, QUOTED}, ["python", "page", "command", "api"]),
    "unpin": (KILN, "pin", {KILN, OTHER}, ["python", "page", "command", "api"]),
    "archive": (KILN, None, {OTHER}, ["python", "page", "command", "api"]),
    "restore": (KILN, "archive", {KILN, OTHER}, ["python", "page", "command", "api"]),
    "keep": (QUOTED, None, {KILN, OTHER, QUOTED}, ["page", "review command", "review api"]),
    "drop": (QUOTED, None, {KILN, OTHER}, ["page", "review command", "review api"]),
    "never": (KILN, None, {OTHER}, ["page", "hand"]),
    "reword": (KILN, None, {WORDING, OTHER}, ["page", "hand"]),
}


@pytest.fixture(scope="module")
def client(module_environment):
    """Has an operator's token for the API, and a session for the pages."""
    with open_database() as connection:
        token = tokens.create(connection, None).token
    client = TestClient(create_app(), headers={"Authorization": f"Bearer {token}"})
    client.csrf = client.post("/sign-in", data={"token": token}).text.partition('name="csrf" value="')[2].split('"')[0]
    return client


def give(interface, decision, agent, id, client):
    name, answer = agent.workspace.info().name, "approve" if decision == "keep" else "reject"
    match interface:
        case "give_verdict" if decision == "reword":
            agent.workspace.reword(id, WORDING)
        case "give_verdict":
            agent.workspace.give_verdict(decision, [id])
        case "python":
            getattr(agent.workspace, decision)(id)
        case "page":
            form = {"do": decision, "id": id, "text": WORDING, "csrf": client.csrf}
            client.post(f"/w/{name}", data=form).raise_for_status()
        case "command":
            agent.cli(decision, id)
        case "api":
            client.post(f"/v1/workspaces/{name}/{decision}", json={"id": id}).raise_for_status()
        case "review command":
            agent.cli("review", f"--{answer}", id)
        case "review api":
            client.post(f"/v1/workspaces/{name}/review", json={answer: [id]}).raise_for_status()
        case "hand":
            line = f"- {WORDING}\n" if decision == "reword" else ""
            agent.file.write_text(agent.file.read_text().replace(f"- {KILN}\n", line))
            with agent.open() as dream:
                dream.file.publish(partial(dream.file.amend, entering={}, leaving={}))


def outcome(agent):
    """Leaves out ids, which differ between workspaces, and reasons, which say where a hand edit was made."""
    stored = agent.sql(
        """
        SELECT m.text, m.origin, to_jsonb(l) - 'workspace_id' - 'memory_id' AS state, w.kind, w.withdrawn, ARRAY(
            SELECT action FROM decisions d WHERE (d.workspace_id, d.memory_id) = (m.workspace_id, m.id)
            ORDER BY revision, action
        ) AS history
        FROM memories m
        JOIN lifecycle l ON (l.workspace_id, l.memory_id) = (m.workspace_id, m.id)
        LEFT JOIN lessons w ON (w.workspace_id, w.memory_id) = (m.workspace_id, m.id)
        WHERE m.workspace_id = %(workspace)s ORDER BY m.text
        """
    )
    return stored, agent.file.read_text(), [change.text for change in agent.workspace.suggestions()]


@pytest.mark.parametrize("decision", CASES)
def test_every_interface_gives_the_same_store_and_file(decision, client, tmp_path, monkeypatch):
    monkeypatch.setattr(access, "_ClientsWorkspace", partial(access._ClientsWorkspace, now=START))
    text, earlier, entries, interfaces = CASES[decision]
    outcomes = {}
    for number, interface in enumerate(["give_verdict", *interfaces]):
        agent = Agent(tmp_path / f"{decision}-{number}")
        agent.note("2026-03-01.md", f"- {KILN}\n- {OTHER}\n\n> {QUOTED}\n")
        agent.run()
        id = agent.memory(text).id
        if earlier:
            agent.workspace.give_verdict(earlier, [id])
        before = outcome(agent)

        give(interface, decision, agent, id, client)

        outcomes[interface] = outcome(agent)
        assert set(agent.entries()) == entries, interface
        assert before != outcomes[interface] == outcomes["give_verdict"], interface
