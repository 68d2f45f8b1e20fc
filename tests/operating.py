"""For tests of schedules and notifications: servers of their own, and Prefect's API."""

import json
import os
import shutil
import tempfile
import threading
import time
import uuid
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import quote, urlencode

import httpx
import psycopg
import pytest
from psycopg.conninfo import conninfo_to_dict

from slowwave import Workspace, services
from slowwave.deployments.connection import prefect_connection
from slowwave.settings import load_settings

NEVER_SOON = 'schedule = "0 0 29 2 *"'


@contextmanager
def own_home(shared_home):
    """For what concerns every workspace. It borrows the programs and the model, and nothing else."""
    home = Path(tempfile.mkdtemp(prefix="slowwave-test-", dir="/tmp")).resolve()
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(("SLOWWAVE_", "PREFECT_", "OPENCLAW_")):
                patch.delenv(name)
        patch.setenv("OPENCLAW_STATE_DIR", str(home / "no-openclaw"))
        patch.setenv("SLOWWAVE_HOME", str(shared_home))
        Workspace.all()  # installs PostgreSQL there
        if (shared_home / "programs").exists():
            patch.setenv("SLOWWAVE_PROGRAMS_FOLDER", str(shared_home / "programs"))
        patch.setenv("SLOWWAVE_MODEL_FOLDER", str(shared_home / "models"))
        patch.setenv("SLOWWAVE_HOME", str(home))
        try:
            yield home
        finally:
            Workspace.down()
            shutil.rmtree(home)


@contextmanager
def as_own_servers(home):
    """The shared servers pose as the user's own, with an empty database, for a new home that starts none."""
    settings, name = load_settings(), f"own_{uuid.uuid4().hex[:8]}"
    with (
        services.database(settings) as url,
        services.prefect(settings) as prefect,
        psycopg.connect(url, autocommit=True) as admin,
        pytest.MonkeyPatch.context() as patch,
    ):
        if admin.info.parameter_status("is_superuser") != "on":
            pytest.skip("needs a role that can create databases")
        admin.execute(f"CREATE DATABASE {name}")
        patch.setenv("SLOWWAVE_HOME", str(home))
        patch.setenv("SLOWWAVE_MODEL_FOLDER", str(settings.model_folder))
        query = urlencode(conninfo_to_dict(url) | {"dbname": name}, quote_via=quote)
        patch.setenv("SLOWWAVE_DATABASE_URL", f"postgresql://?{query}")
        patch.setenv("PREFECT_HOME", str(home.with_name("prefect")))
        for variable in ("PREFECT_API_URL", "PREFECT_API_AUTH_STRING", "DO_NOT_TRACK"):
            patch.setenv(variable, prefect[variable])
        api = PrefectApi(prefect)
        api.delete_deployments()  # An earlier test's would count as another database's, and keep their names.
        try:
            yield api
        finally:
            Workspace.down()
            api.delete_deployments()
            admin.execute(f"DROP DATABASE {name} WITH (FORCE)")


def eventually(look, seconds=180):
    """The first true value that it gives."""
    deadline = time.monotonic() + seconds
    while not (found := look()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.5)
    return found


@contextmanager
def held_in_a_page(agent):
    """The agent's dream waits in the page that promotes, until the block ends. Yields a wait for that moment."""
    waiting = "SELECT pid FROM pg_locks WHERE locktype = 'advisory' AND objid = 616161 AND NOT granted"
    with (
        agent.fault("lifecycle", "NEW.promoted", then="PERFORM pg_advisory_xact_lock(616161)"),
        agent.open(for_run=True) as gate,
    ):
        gate.store.execute("SELECT pg_advisory_lock(616161)")
        yield lambda: eventually(lambda: gate.store.rows(waiting))


@contextmanager
def hanging(folder):
    """In this process, each look at the folder or into it blocks until the block ends, as on a dead network mount."""
    back = threading.Event()

    def blocking(real):
        def call(path=".", *arguments, **options):
            if isinstance(path, str | Path) and Path(path).is_relative_to(folder):
                assert back.wait(120), "something waited for the mount"
            return real(path, *arguments, **options)

        return call

    with pytest.MonkeyPatch.context() as patch:
        for name in ("stat", "lstat", "open", "access", "scandir", "listdir"):
            patch.setattr(os, name, blocking(getattr(os, name)))
        try:
            yield
        finally:
            back.set()


class PrefectApi:
    def __init__(self, environment=None):
        """Of the local server, unless another's variables are given."""
        if environment is None:
            with services.prefect(load_settings()) as local:
                environment = local
        self.environment = environment
        self.url = environment["PREFECT_API_URL"]
        self.login = environment["PREFECT_API_AUTH_STRING"]

    def call(self, method, path, body=None):
        auth = tuple(self.login.split(":"))
        response = httpx.request(method, self.url + path, json=body, auth=auth, timeout=60, trust_env=False)
        return response.raise_for_status().json() if response.content else None

    def find(self, kind, **filters):
        return self.call("POST", f"/{kind}/filter", filters)

    def deployment(self, name):
        return next(iter(self.find("deployments", deployments={"name": {"any_": [name]}})), None)

    def delete_deployments(self):
        for deployment in self.find("deployments"):
            self.call("DELETE", f"/deployments/{deployment['id']}")

    def new_work_pool(self):
        return self.call("POST", "/work_pools/", {"name": f"night-{uuid.uuid4().hex[:8]}", "type": "process"})["name"]

    def start(self, full_name, **body):
        deployment = self.call("GET", f"/deployments/name/{full_name}")
        return self.call("POST", f"/deployments/{deployment['id']}/create_flow_run", body)["id"]

    def state(self, flow_run_id):
        return self.call("GET", f"/flow_runs/{flow_run_id}")["state"]["name"]

    def cancel(self, flow_run_id):
        """What the UI's Cancel button sends."""
        self.call("POST", f"/flow_runs/{flow_run_id}/set_state", {"state": {"type": "CANCELLING"}, "force": True})

    def pause(self, flow_run_id):
        """What the UI's Pause button sends."""
        details = {"pause_timeout": (datetime.now(UTC) + timedelta(hours=1)).isoformat(), "pause_reschedule": True}
        state = {"type": "PAUSED", "name": "Suspended", "state_details": details}
        self.call("POST", f"/flow_runs/{flow_run_id}/set_state", {"state": state, "force": True})

    def retry(self, flow_run_id):
        """What the UI's Retry button sends."""
        state = {"type": "SCHEDULED", "name": "AwaitingRetry"}
        self.call("POST", f"/flow_runs/{flow_run_id}/set_state", {"state": state, "force": True})

    def carry_out(self, flow_run_id):
        """Run a deployment's flow run as Prefect's engine does in a runner, and return the state that it ends in."""
        self.call("POST", f"/flow_runs/{flow_run_id}/set_state", {"state": {"type": "PENDING"}, "force": True})
        with prefect_connection():
            from prefect.exceptions import Pause
            from prefect.flow_engine import load_flow, load_flow_run, run_flow

            flow_run = load_flow_run(flow_run_id)
            with suppress(Pause):
                run_flow(load_flow(flow_run), flow_run=flow_run, return_type="state")
        return self.state(flow_run_id)

    def switch(self, deployment_name, *, on):
        """The switch on a deployment's schedule."""
        deployment = self.deployment(deployment_name)
        for schedule in deployment["schedules"]:
            self.call("PATCH", f"/deployments/{deployment['id']}/schedules/{schedule['id']}", {"active": on})

    def logs(self, flow_run_ids):
        return [log["message"] for log in self.find("logs", logs={"flow_run_id": {"any_": flow_run_ids}})]

    def reports(self, flow_run_id):
        """Its Markdown artifacts, as pairs of description and text."""
        found = self.find("artifacts", artifacts={"flow_run_id": {"any_": [flow_run_id]}})
        return sorted((a["description"], a["data"]) for a in found if a["type"] == "markdown")

    def tagged(self, kind, tag):
        return self.find(kind, flow_runs={"tags": {"all_": [tag]}})

    def events(self, workspace):
        found = self.find("events", filter={"resource": {"id": [f"slowwave.workspace.{workspace}"]}})
        return {event["event"]: event["payload"] for event in found["events"]}


@contextmanager
def webhook(status=200, hang=False):
    """Yields its address, and the list of what it is sent."""
    received, closing = [], threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            received.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            if hang:
                closing.wait()
            else:
                self.send_response(status)
                self.end_headers()

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/private-token", received
        finally:
            closing.set()
            server.shutdown()


def dream_in_the_runner(folder):
    """Start a run of the workspace's nightly deployment, and wait until it has completed."""
    api, name = PrefectApi(), f"{Workspace(folder).info().name}-nightly"
    eventually(lambda: api.deployment(name))
    run = api.start(f"dream/{name}")
    eventually(lambda: api.state(run) not in ("Scheduled", "Late", "Pending", "Submitting", "Running"), seconds=600)
    assert api.state(run) == "Completed"
