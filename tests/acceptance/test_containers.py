"""compose.yaml, without a container engine: each service's command runs as a process of its own, on the loopback."""

import os
import re
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import httpx
import psycopg
import pytest
import yaml
from operating import eventually
from support import COMMAND, REPOSITORY

from slowwave import Client, services
from slowwave.services.account import database_account
from slowwave.settings import load_settings

COMPOSE = (REPOSITORY / "compose.yaml").read_text()


@pytest.fixture
def passwords(tmp_path):
    shutil.copytree(REPOSITORY / "docker", tmp_path / "docker")
    subprocess.run([tmp_path / "docker" / "passwords.sh"], check=True)
    return dict(line.split("=") for line in (tmp_path / ".env").read_text().splitlines())


def test_every_password_is_random_private_and_required(passwords, tmp_path):
    assert {name + ":?" for name in passwords} == set(re.findall(r"\$\{(\w+\W{0,2})", COMPOSE))
    assert len(set(passwords.values())) == 4
    assert all(re.fullmatch("[0-9a-f]{48}", password) for password in passwords.values())
    assert (tmp_path / ".env").stat().st_mode & 0o077 == 0
    assert subprocess.run([tmp_path / "docker" / "passwords.sh"], capture_output=True).returncode == 1
    assert passwords["POSTGRES_PASSWORD"] in (tmp_path / ".env").read_text()


def test_no_service_is_root_or_listens_beyond_the_loopback():
    assert re.findall(r"(?m)^USER (.+)", (REPOSITORY / "Dockerfile").read_text()) == ["10001"]
    for service in yaml.safe_load(COMPOSE)["services"].values():
        assert service.get("user") == (None if "build" in service else "postgres")
        assert service["cap_drop"] == ["ALL"]
        assert all(port.startswith("127.0.0.1:") for port in service.get("ports", []))


class Stack:
    """The services, with free ports and folders of their own in place of the containers' hosts and paths."""

    def __init__(self, folder, passwords, settings):
        self.folder, self.ports = folder, {port: free_port() for port in ("5432", "4217", "4218")}
        text = re.sub(r"\b(?:postgres|prefect):(?=\d{4}/)", "127.0.0.1:", COMPOSE).replace("0.0.0.0", "127.0.0.1")
        text = re.sub(rf"\b({'|'.join(self.ports)})\b", lambda port: self.ports[port[1]], text)
        text = re.sub(r"\$\{(\w+).*?\}", lambda name: passwords[name[1]], text.replace("/home/slowwave", str(folder)))
        self.services = yaml.safe_load(text)["services"]
        programs = [Path(COMMAND).parent, max(settings.programs_folder.glob("postgresql-*/bin")), os.defpath]
        self.variables = {"PATH": os.pathsep.join(map(str, programs)), "DO_NOT_TRACK": "1"}
        self.variables["SLOWWAVE_MODEL_FOLDER"] = str(settings.model_folder)
        self.account = database_account(folder / "none")

    def options(self, name):
        (home := self.folder / name).mkdir(exist_ok=True)
        variables = self.variables | {"HOME": str(home), "SLOWWAVE_HOME": str(home / "state")}
        options = {"cwd": home, "env": variables | self.services[name]["environment"], "text": True}
        if name == "postgres":
            self.account.give(home)
            options["env"] |= {"PGDATA": str(home / "data"), "PGPORT": self.ports["5432"], "PGHOST": str(home)}
            options |= self.account.process_options()
        return options

    def run(self, name, *command, **more):
        command = command or self.services[name]["command"]
        done = subprocess.run(command, capture_output=True, **self.options(name), **more)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    @contextmanager
    def running(self, name, *arguments):
        service, options = self.services[name], self.options(name)
        with subprocess.Popen([*service["command"], *arguments], **options) as process:
            try:
                if check := service.get("healthcheck"):
                    probe = check["test"][1:]
                    eventually(
                        lambda: process.poll() or not subprocess.run(probe, capture_output=True, **options).returncode
                    )
                assert process.poll() is None
                yield
            finally:
                process.terminate()
                with suppress(subprocess.TimeoutExpired):
                    process.wait(10)
                process.kill()  # As a container engine does. Prefect's worker sometimes outlives the first signal.


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return str(probe.getsockname()[1])


@pytest.fixture
def stack(environment, passwords):
    with services.database(settings := load_settings()):  # This installs PostgreSQL.
        pass
    with tempfile.TemporaryDirectory(dir="/tmp") as folder, ExitStack() as started:
        Path(folder).chmod(0o711)
        stack = Stack(Path(folder), passwords, settings)
        # These three steps do what the entrypoint of PostgreSQL's image does.
        stack.run("postgres", "initdb", "--username=postgres", "--auth-local=trust", "--auth-host=scram-sha-256")
        started.enter_context(stack.running("postgres", "-k", f"{folder}/postgres"))
        script = (REPOSITORY / "docker" / "databases.sql").read_text()
        stack.run("postgres", "psql", "--username=postgres", "-v", "ON_ERROR_STOP=1", input=script)
        started.enter_context(stack.running("prefect"))
        stack.run("setup")
        started.enter_context(stack.running("worker"))
        started.enter_context(stack.running("api"))
        yield stack


@pytest.mark.slow
def test_the_services_dream_for_an_application_and_need_a_login(stack):
    api, prefect = (f"http://127.0.0.1:{stack.ports[port]}" for port in ("4218", "4217"))
    assert httpx.get(f"{api}/v1/workspaces", trust_env=False).status_code == 401
    assert httpx.post(f"{prefect}/api/flow_runs/filter", trust_env=False).status_code == 401
    url = stack.services["api"]["environment"]["SLOWWAVE_DATABASE_URL"]
    with pytest.raises(psycopg.OperationalError, match="permission denied"):
        psycopg.connect(url, dbname="prefect")

    with Client(api, stack.run("api", "slowwave", "token", "create", "--all").strip()) as client:
        for name in ("alice", "bob"):
            client.add_workspace(name, policy={"schedule": "* * * * *"})
            id = client.remember(name, f"{name.title()} is allergic to peanuts.")
        falls_due = (time.time() // 60 + 1) * 60
        assert client.dream("bob").status == "completed"
        stack.run("setup")  # It runs again at each `docker compose up`.
        eventually(lambda: time.time() > falls_due)
        stack.run("worker", "prefect", "deployment", "run", "roll-call/fleet")
        eventually(lambda: "peanuts" in client.context("alice").text, 300)
        assert client.forget("bob", id).ids == [id]
        client.remove_workspace("bob")
        assert [each.name for each in client.workspaces()] == ["alice"]
