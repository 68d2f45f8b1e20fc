"""A user runs their own PostgreSQL, Prefect and worker."""

import json
import os
import pwd
import shutil
import socket
import subprocess
import sys
import sysconfig
import tempfile
import uuid
from contextlib import suppress
from pathlib import Path

import httpx
import psutil
import psycopg
import pytest
from operating import NEVER_SOON, PrefectApi, as_own_servers, eventually, webhook

from slowwave import Workspace
from slowwave.services.programs import ensure_installed
from slowwave.settings import load_settings

WALNUTS = "The owner is allergic to walnuts."


class User:
    """Whoever runs the tests; for root, `nobody`."""

    def __init__(self, folder):
        self.folder, self.started = folder, []
        self.environment = {"HOME": str(folder), "PATH": os.defpath, "LANG": "C.UTF-8", "DO_NOT_TRACK": "1"}
        self.identity, self.python = {}, sys.executable
        if os.geteuid() == 0:
            nobody = pwd.getpwnam("nobody")
            self.identity = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
            os.chown(folder, nobody.pw_uid, nobody.pw_gid)
            self._copy_python()

    def _copy_python(self):
        """Root's own may lie in a folder that is closed to others."""
        copy, stdlib = self.folder / "python", Path(sysconfig.get_path("stdlib"))
        shutil.copytree(stdlib, copy / "lib" / stdlib.name, ignore=shutil.ignore_patterns("site-packages", "test"))
        for library in stdlib.parent.glob("libpython*.so*"):
            shutil.copy(library, copy / "lib")
        (copy / "bin").mkdir()
        self.environment["LD_LIBRARY_PATH"] = str(copy / "lib")
        self.run(shutil.copy(sys.executable, copy / "bin"), "-m", "venv", "--without-pip", "venv")
        (packages,) = self.folder.glob("venv/lib/*/site-packages")
        (packages / "tested.pth").write_text(f"import site; site.addsitedir({sysconfig.get_path('purelib')!r})")
        self.python = self.folder / "venv/bin/python"
        try:
            self.run(self.python, "-c", "import slowwave")
        except subprocess.CalledProcessError:
            pytest.skip("no other user can read this checkout")

    def run(self, *command):
        options = {"env": self.environment, "cwd": self.folder, **self.identity}
        return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, timeout=300, **options).stdout

    def start(self, *command):
        self.started.append(psutil.Popen(command, env=self.environment, cwd=self.folder, **self.identity))

    def slowwave(self, *arguments):
        return json.loads(self.run(self.python, "-m", "slowwave", *arguments, "--json"))


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def answers(attempt):
    with suppress(psycopg.OperationalError, httpx.HTTPError):
        return attempt()


@pytest.fixture
def user(agent):
    folder, settings = Path(tempfile.mkdtemp(prefix="slowwave-test-", dir="/tmp")), load_settings()
    folder.chmod(0o755)
    user = None
    try:
        user = User(folder)
        agent.create(WALNUTS)
        agent.run()  # fetches the model, if no test has
        shutil.copytree(settings.model_folder, folder / "models", symlinks=True)
        user.programs = ensure_installed(folder / "programs")
        (folder / "agent/memory").mkdir(parents=True)
        (folder / "agent/slowwave.toml").write_text(NEVER_SOON)
        (folder / "agent/memory/facts.md").write_text(f"- {WALNUTS}\n")
        for path in folder.rglob("*") if user.identity else ():
            os.lchown(path, user.identity["user"], user.identity["group"])
        yield user
    finally:
        for server in reversed(user.started if user else []):
            for process in [*server.children(recursive=True), server]:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
            server.wait()
        shutil.rmtree(folder)


@pytest.fixture
def api(user):
    """Sets the servers up as the manual says, as an ordinary user. That Prefect gives three items to a page."""
    programs, port, prefect_port = user.programs, free_port(), free_port()
    (user.folder / "password").write_text("root-word")
    user.run(programs / "initdb", "-D", "data", "-U", "admin", "-A", "scram-sha-256", "--pwfile", "password")
    user.start(programs / "postgres", "-D", "data", "-h", "127.0.0.1", "-p", str(port), "-k", "")
    admin = f"postgresql://admin:root-word@127.0.0.1:{port}"
    with eventually(lambda: answers(lambda: psycopg.connect(f"{admin}/postgres", autocommit=True))) as connection:
        connection.execute("CREATE ROLE memory LOGIN PASSWORD 'choose-one'")
        connection.execute("CREATE DATABASE memory OWNER memory ENCODING 'UTF8' TEMPLATE template0")
    with psycopg.connect(f"{admin}/memory") as connection:
        connection.execute("CREATE EXTENSION vector")
    user.environment |= {
        "SLOWWAVE_DATABASE_URL": f"postgresql://memory:choose-one@127.0.0.1:{port}/memory",
        "SLOWWAVE_MODEL_FOLDER": str(user.folder / "models"),
        "PREFECT_API_URL": f"http://127.0.0.1:{prefect_port}/api",
        "PREFECT_API_AUTH_STRING": "admin:choose-one",
        "PREFECT_SERVER_API_AUTH_STRING": "admin:choose-one",
        "PREFECT_SERVER_API_DEFAULT_LIMIT": "3",
        "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
        "PREFECT_SERVER_UI_ENABLED": "false",
    }
    user.start(user.python, "-m", "prefect", "server", "start", "--host", "127.0.0.1", "--port", str(prefect_port))
    api = PrefectApi(user.environment)
    eventually(lambda: answers(lambda: api.call("GET", "/admin/version")), 90)
    return api


@pytest.mark.slow
def test_a_worker_dreams_the_webhook_hears_and_nothing_is_left_behind(user, api):
    user.slowwave("workspace", "add", "assistant", "agent")
    api.call("POST", "/work_pools/", {"name": "night", "type": "process"})
    assert len(user.slowwave("deploy", "night")["deployments"]) == 6
    dream = api.start("dream/assistant-nightly")
    with webhook() as (address, received):
        user.environment["SLOWWAVE_WEBHOOK_URL"] = address
        user.run(user.python, "-m", "prefect", "worker", "start", "--pool", "night", "--run-once")
    del user.environment["SLOWWAVE_WEBHOOK_URL"]

    assert (api.state(dream), [message["status"] for message in received]) == ("Completed", ["completed"])
    assert WALNUTS in (user.folder / "agent/MEMORY.md").read_text()
    report = dict(api.reports(dream))["Report"]
    assert ("| Promoted | 1 |" in report, "walnuts" in report) == (True, False)

    api.switch("assistant-nightly", on=False)
    assert user.slowwave("status", "--all", "--check")["workspaces"][0]["switched_off"]

    for _ in range(7):
        api.call("POST", "/artifacts/", {"type": "markdown", "flow_run_id": dream, "data": WALNUTS})
    user.slowwave("forget", user.slowwave("list", "-w", "assistant")[0]["id"], "-w", "assistant", "--yes")
    assert [name for name, _ in api.reports(dream)] == ["Ranking", "Report"]
    assert dict(api.reports(dream))["Report"] == report

    user.slowwave("workspace", "remove", "assistant", "--yes")
    assert [api.find(kind) for kind in ("flow_runs", "artifacts", "logs")] == [[], [], []]
    assert list(user.folder.glob(".local/share/slowwave/postgres")) == []


def test_the_same_on_servers_that_are_already_running(agent, tmp_path):
    name, home = f"assistant-{uuid.uuid4().hex[:8]}", tmp_path / "home"
    agent.policy(NEVER_SOON)
    agent.note("facts.md", f"- {WALNUTS}\n")
    with as_own_servers(home) as api, webhook() as (address, received):
        workspace, pool = Workspace.add(name, agent.folder), api.new_work_pool()
        assert len(Workspace.deploy(pool).deployments) == 6
        dream = api.start(f"dream/{name}-nightly")
        worker = [sys.executable, "-m", "prefect", "worker", "start", "--pool", pool, "--run-once"]
        subprocess.run(worker, env=os.environ | {"SLOWWAVE_WEBHOOK_URL": address}, check=True, timeout=300)

        assert (api.state(dream), [message["status"] for message in received]) == ("Completed", ["completed"])
        assert agent.entries() == [WALNUTS]
        report = dict(api.reports(dream))["Report"]
        assert ("| Promoted | 1 |" in report, "walnuts" in report) == (True, False)

        api.switch(f"{name}-nightly", on=False)
        assert workspace.status().workspaces[0].switched_off

        api.call("POST", "/artifacts/", {"type": "markdown", "flow_run_id": dream, "data": WALNUTS})
        workspace.forget(workspace.list()[0].id)
        assert [name for name, _ in api.reports(dream)] == ["Ranking", "Report"]
        assert dict(api.reports(dream))["Report"] == report

        workspace.remove()
        assert (api.tagged("flow_runs", name), api.reports(dream), api.logs([dream])) == ([], [], [])
    assert not (home / "postgres").exists()
