"""What the faults break into: a night, the editor's work, an application's requests, and a fleet's night."""

import os
import signal
import socket
import uuid
from datetime import UTC, datetime, timedelta
from functools import cache, partial
from itertools import takewhile
from types import SimpleNamespace

import httpx
import numpy as np
import uvicorn
from editing import FIRST_ENTRIES, STUDIO, answer_to, command_for, retire, write
from editing import edit as edit_until_done
from fastapi.testclient import TestClient
from ordeals import Ordeal, Story
from support import START, Agent, codes, dream_of_job
from two_nights import before_the_second_night
from victims import Victim, kill

from slowwave import Workspace
from slowwave.chain import ChainRun
from slowwave.dream import open_dream
from slowwave.errors import ServiceError
from slowwave.interfaces.web import access
from slowwave.interfaces.web.app import create_app
from slowwave.links import DREAM
from slowwave.notes.embedding import Embedder
from slowwave.scheduling import queue
from slowwave.scheduling.due import queue_due_dreams
from slowwave.scheduling.quiet import whole_dream
from slowwave.scheduling.worker import Worker
from slowwave.settings import load_settings
from slowwave.store import tokens
from slowwave.store.access import open_database

CHANGES = [
    write("Kiln cools for 12 hours.", "12 hours", replaces=["10 hours"]),
    write("Ines has the spare key.", "Ines", section="People"),
    retire("Imre", "stopped"),
]
FACTS = {"nuts": "Alice is allergic to peanuts.", "home": "Alice lives in Lisbon.", "tea": "Alice never drinks tea."}


def ordeal_of(story, folder, patch):
    # The victims inherit the vectors of the undisturbed run, as the model would take most of their time.
    patch.setattr("slowwave.store.runs.retries.DELAYS", [0.1] * 3)
    vector = cache(lambda embedder, text, model, embed=Embedder.embed: embed(embedder, [text], model)[0])
    patch.setattr(Embedder, "embed", lambda own, texts, model=None: np.array([vector(own, t, model) for t in texts]))
    patch.setattr(
        "slowwave.pipeline.ingest.notes._SETTLING_NANOSECONDS", 0
    )  # Or the steps would depend on a note's age.
    same_salt = SimpleNamespace(token_hex=lambda size: "5a" * size)
    patch.setattr("slowwave.pipeline.memory_file.rejections.secrets", same_salt)
    return Ordeal(story(folder, patch))


def night(folder, patch):
    agent = before_the_second_night(folder)
    return Story([lambda: _went_well(agent.run())], [agent.workspace])


def night_with_editor(folder, patch):
    agent = _studio(folder)
    patch.setenv("SLOWWAVE_EDITOR_COMMAND", command_for(CHANGES))
    return Story([lambda: _went_well(agent.run())], [agent.workspace], partial(_require_edited, agent))


def edit(folder, patch):
    agent = _studio(folder)
    answer = _last_answer(agent)
    return _by_day(agent, partial(agent.workspace.edit, answer), partial(_require_edited, agent))


def undo(folder, patch):
    agent = _studio(folder)
    answer = _last_answer(agent)
    before, run_id = agent.entries(), agent.workspace.edit(answer).run_id

    def check():
        assert agent.entries() == before

    return _by_day(agent, partial(agent.workspace.undo, run_id), check)


def writes(folder, patch):
    actions = [
        {"action_id": "1", "rationale": "test", "action": "create", "text": "Alice keeps bees."},
        {"action_id": "2", "rationale": "test", "action": "update", "id": "home", "text": "Alice lives in Porto."},
        {"action_id": "3", "rationale": "test", "action": "archive", "id": "tea"},
    ]
    events = [
        {"id": "1", "time": START.isoformat(), "query": "where", "hits": [{"id": "home"}]},
        {"id": "2", "time": START.isoformat(), "feedback": "invalid", "ids": ["nuts"]},
    ]
    return _Served([("POST", "/write", actions), ("POST", "/record", events)], patch)


def notes_and_verdicts(folder, patch):
    requests = [
        ("DELETE", "/notes/2026-03-01.md", None),
        ("PUT", "/notes/2026-03-09.md", {"text": "- Alice's boat is called Mira.\n"}),
        ("POST", "/pin", {"id": "home"}),
        ("POST", "/feedback", {"id": "tea", "kind": "invalid", "event_id": "1"}),
        ("POST", "/archive", {"id": "nuts"}),
    ]
    return _Served(requests, patch)


def fleet(folder, patch):
    """Three are in a quiet period. Then one gets a note, and one a write. It needs a home of its own."""
    with open_database() as connection:
        connection.execute("UPDATE workspaces SET scheduled = false; DELETE FROM jobs")
    tonight, settings = START + timedelta(days=1, hours=6), load_settings()
    noting, still = Agent(folder / "noting"), Agent(folder / "still")
    for agent in (noting, still):
        agent.note("2026-03-01.md", "- Never deploy on a Friday.\n")
        Workspace.add(_new_name(), agent.folder, now=START)
    writing = _user()
    names = [each.info().name for each in (noting.workspace, still.workspace, writing)]
    for name in names:
        _dream(name)
    noting.note("2026-03-10.md", "- Always lock the side gate.\n")
    writing.write([{"action": "create", "text": "Alice never eats fish.", "rationale": "test"}])

    def queue_due():
        with open_database() as connection:
            list(queue_due_dreams(connection, settings, tonight))

    def queue_and_dream():
        try:
            queue_due()
        except ServiceError:  # A fleet looks again a quarter of an hour later.
            queue_due()
        own = Worker(settings, partial(dream_of_job, now=tonight))
        statuses = {result.status for job in own.jobs() if (result := own.run(job))}
        with open_database() as connection:
            return statuses <= {"completed"} and not queue.count(connection, most=1)

    def check():
        dreams = [
            [r for r in Workspace(name).runs() if (r.started_at, r.status) == (tonight, "completed")] for name in names
        ]
        assert [["quiet" in run.counts for run in runs] for runs in dreams] == [[False], [True], [False]]
        assert "Always lock the side gate." in noting.entries() and "fish" in writing.context().text

    return Story([queue_and_dream], list(map(Workspace, names)), check)


def press_retry():
    """For a fleet's dreams that failed, which otherwise wait for the next night."""
    with open_database() as connection:
        failed = connection.execute("SELECT workspace_id FROM runs WHERE status = 'failed'").fetchall()
        queue.add(connection, {row["workspace_id"]: datetime.now(UTC) for row in failed})


def _went_well(result):
    return result.status == "completed" and "editor_failed" not in codes(result)


def _studio(folder):
    """An edited file, and a new note from which `CHANGES` replace an entry, add one and retire one."""
    agent = Agent(folder)
    agent.note("2026-03-01.md", STUDIO)
    edit_until_done(agent.workspace, *FIRST_ENTRIES)
    agent.wait(days=1)
    agent.note("2026-03-10.md", "- The kiln cools 12 hours now.\n- Ines took the key.\n- Imre has stopped coming.\n")
    agent.run("repair")
    return agent


def _last_answer(agent):
    """Answer the request to write, and return the answer to its check."""
    agent.workspace.edit(answer_to(agent.workspace.edit_request().model_dump(mode="json"), CHANGES))
    return answer_to(agent.workspace.edit_request().model_dump(mode="json"))


def _require_edited(agent):
    text = agent.file.read_text()
    assert "12 hours" in text and "Ines has" in text and "10 hours" not in text and "Imre" not in text


def _by_day(agent, verb, check):
    """It is the next night that deletes a killed writer's temporary file."""
    tidy_up = partial(agent.run_only, "repair", ["leftovers"])
    return Story([lambda: _went_well(verb()), lambda: _went_well(tidy_up())], [agent.workspace], check)


def _new_name():
    return f"user-{uuid.uuid4().hex[:8]}"


def _user():
    workspace = Workspace.add(_new_name(), now=START)
    workspace.write({"action": "create", "id": id, "text": text, "rationale": "test"} for id, text in FACTS.items())
    workspace.put_note("2026-03-01.md", "- Always call Alice before noon.\n")
    return workspace


def _dream(name):
    with open_dream(name, START, changes=True, for_run=True) as dream:
        assert whole_dream(ChainRun(dream, DREAM)).counts["promoted"]


class _Served(Story):
    """The victim is the HTTP server, and the test is its client."""

    def __init__(self, requests, patch):
        super().__init__(requests, [_user()])
        patch.setattr(access, "_ClientsWorkspace", partial(access._ClientsWorkspace, now=START))
        patch.setenv("SLOWWAVE_SERVE_REQUESTS_PER_MINUTE", "1000000")
        _dream(name := self.workspaces[0].info().name)
        with open_database() as connection:
            self._headers = {"Authorization": f"Bearer {tokens.create(connection, None).token}"}
        self._path, app = f"/v1/workspaces/{name}", create_app()
        self._successor, self._client = TestClient(app), httpx.Client(trust_env=False, timeout=120)
        self._config = uvicorn.Config(app, lifespan="off", ws="none", log_config=None)
        self._config.load()

    def tell(self, moment=None, fault=kill):
        with socket.create_server(("127.0.0.1", 0)) as listener:
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self._client.base_url = f"http://127.0.0.1:{listener.getsockname()[1]}"
            server = Victim(lambda _: uvicorn.Server(self._config).run([listener]), moment, fault)
        try:
            acknowledged = len(list(takewhile(self._send_to_victim, self.requests)))
        finally:
            os.kill(server.pid, signal.SIGKILL)
            steps = server.end()
        return steps, acknowledged

    def send(self, request):
        return self._send(self._successor, request)

    def _send_to_victim(self, request):
        """One that answers 503 gets a second chance."""
        try:
            return self._send(self._client, request) or self._send(self._client, request)
        except httpx.TransportError:
            return False

    def _send(self, client, request):
        method, route, body = request
        reply = client.request(method, self._path + route, json=body, headers=self._headers)
        assert reply.status_code in (200, 503) or (method, reply.status_code) == ("DELETE", 404), reply.text
        return reply.status_code != 503 and not reply.json().get("failures")
