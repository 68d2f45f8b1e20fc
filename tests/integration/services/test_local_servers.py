import os
import pwd
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import httpx
import psycopg
import pytest

from slowwave import services
from slowwave.errors import InputError, ServiceError
from slowwave.home import Home
from slowwave.services import processes, programs
from slowwave.services.daemon import Daemon
from slowwave.services.processes import wait_until
from slowwave.settings import Settings

as_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs a second user")

PREAMBLE = """
import signal, sys, time
from slowwave import services
from slowwave.settings import load_settings
settings = load_settings()
"""


@pytest.fixture(scope="module")
def scratch():
    # Not under pytest's own folder, which is closed to the account that runs PostgreSQL for root.
    folder = Path(tempfile.mkdtemp(prefix="slowwave-test-", dir="/tmp")).resolve()
    folder.chmod(0o755)
    yield folder
    shutil.rmtree(folder)


@pytest.fixture
def settings(scratch, monkeypatch):
    """One cluster serves every test, in a home whose path is too long for a socket and has spaces."""
    for name in list(os.environ):
        if name.startswith(("SLOWWAVE_", "PREFECT_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("SLOWWAVE_HOME", str(scratch / ("a long name " * 9) / "home"))
    monkeypatch.setenv("SLOWWAVE_PROGRAMS_FOLDER", str(scratch / "programs"))
    settings = Settings()
    yield settings
    services.down(settings, patience=5)


def verb(code):
    command = [sys.executable, "-u", "-c", PREAMBLE + code]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def ask(url, query):
    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(query)
        return cursor.fetchone()[0] if cursor.description else None


def running(settings):
    daemons = [Daemon(settings.home, file.stem).process() for file in settings.home.glob("services/*.pid")]
    return [process for daemon in daemons if daemon for process in (daemon, *daemon.children(recursive=True))]


def test_two_first_commands_share_one_server_despite_an_interrupted_set_up(settings):
    (settings.programs_folder / f"postgresql-{programs.VERSION}/bin").mkdir(parents=True, exist_ok=True)
    (settings.home / "postgres/unfinished-1").mkdir(parents=True)
    both = [verb("with services.database(settings) as url: print(url)") for _ in range(2)]
    # This returns only if no daemon kept the pipes.
    (url, said), (same_url, also_said) = (command.communicate(timeout=300) for command in both)
    assert [command.returncode for command in both] == [0, 0], said + also_said
    assert url == same_url
    assert (said + also_said).count("Installing PostgreSQL") == 1
    assert (said + also_said).count("`slowwave down`") == 1
    assert not list(settings.home.glob("postgres/unfinished-*"))
    ask(url.strip(), "CREATE EXTENSION vector")


def test_the_cluster_knows_every_script_and_logs_no_text(settings):
    with services.database(settings) as url:
        ask(url, "CREATE EXTENSION pg_trgm")
        assert ask(url, "SELECT lower('ПРИВЕТ')") == "привет"
        assert ask(url, "SELECT similarity('東京都庁', '東京都')") > 0.3
        assert ask(url, "SHOW listen_addresses") == ""
        with pytest.raises(psycopg.DataError, match="my diary"):
            ask(url, "SELECT 'my diary'::int")
    log = Daemon(settings.home, "postgres").log_file.read_text()
    assert "ready to accept" in log
    assert "diary" not in log


@as_root
def test_only_the_owner_opens_the_database(settings):
    with services.database(settings) as url:
        command = [settings.programs_folder / f"postgresql-{programs.VERSION}/bin/psql", url, "-wc", "SELECT 1"]
        psql = partial(subprocess.run, command, capture_output=True, text=True, cwd="/")
        assert psql().returncode == 0
        for uid in (pwd.getpwnam("nobody").pw_uid, (settings.home / "postgres/data").stat().st_uid):
            refusal = psql(user=uid).stderr
            assert "Permission denied" in refusal or "Peer authentication failed" in refusal


@as_root
def test_a_folder_that_is_not_slowwaves_is_never_loosened(settings, scratch):
    closed = Path(tempfile.mkdtemp(dir=scratch))
    (closed / "diary.md").touch()
    for home in (closed, closed / "home"):
        with pytest.raises(InputError, match="Set SLOWWAVE_HOME"), services.database(Settings(home=home)):
            pass
        assert closed.stat().st_mode & 0o777 == 0o700
        services.down(Settings(home=home))


def test_a_killed_server_comes_back_and_a_reused_pid_is_left_alone(settings):
    daemon = Daemon(settings.home, "postgres")
    # Inside the block, or the idle watch would clear the stale pid file away first.
    with services.database(settings) as url, subprocess.Popen(["cat"], stdin=subprocess.PIPE) as bystander:
        ask(url, "CREATE TABLE kept AS SELECT 7 AS number")
        killed = daemon.process()
        killed.kill()
        assert wait_until(lambda: not processes.is_alive(killed), 10)
        for file in (daemon.pid_file, settings.home / "postgres/data/postmaster.pid"):
            file.write_text(file.read_text().replace(str(killed.pid), str(bystander.pid), 1))
        with services.database(settings) as url:
            assert ask(url, "SELECT number FROM kept") == 7
        assert bystander.poll() is None


def test_an_earlier_versions_cluster_runs_as_it_is_until_it_can_be_upgraded(settings, scratch, monkeypatch):
    old, current = settings.model_copy(update={"home": scratch / "old"}), programs.VERSION
    data = old.home / "postgres/data"

    def started():
        try:
            with services.database(old) as url:
                assert (ask(url, "SELECT v::text FROM kept"), ask(url, "SHOW work_mem")) == ("[1,2]", "5MB")
                return int(ask(url, "SHOW server_version_num")) // 10_000
        finally:
            services.down(old)

    monkeypatch.setattr(programs, "VERSION", current - 1)
    with services.database(old) as url:
        ask(url, "CREATE EXTENSION vector; CREATE TABLE kept AS SELECT '[1,2]'::vector(2) AS v")
        ask(url, "CREATE INDEX ON kept USING hnsw (v vector_l2_ops)")
        ask(url, "ALTER SYSTEM SET work_mem = '5MB'")
        ask(url, "CREATE TABLE obstacle (refused_by_pg_upgrade regproc)")
    services.down(old)
    monkeypatch.setattr(programs, "VERSION", current)
    assert started() == current - 1

    with services.database(old) as url:
        ask(url, "DROP TABLE obstacle")
    services.down(old)
    (old.home / "services/postgres.upgrade-tried").unlink()  # It is tried once a day.
    data.rename(data.with_name("replaced"))  # As if an upgrade had been killed between its two renames.
    assert started() == current
    assert {path.name for path in data.parent.iterdir() if path.is_dir()} <= {"data", "socket"}


def test_down_finds_a_server_that_lost_its_pid_file(settings):
    with services.database(settings):
        before = running(settings)
        Daemon(settings.home, "idle-watch").stop()  # Or it might find the server first.
    Daemon(settings.home, "postgres").pid_file.unlink()
    assert services.down(settings) == ["PostgreSQL"]
    assert not any(map(processes.is_alive, before))
    assert services.down(settings) == []


def test_idle_services_stop_but_not_in_use_or_after_up(settings):
    hasty = Settings(idle_minutes=0.001)
    with services.database(hasty) as url:
        time.sleep(2)
        assert ask(url, "SELECT 1") == 1
        services.keep_up(hasty)
    time.sleep(2)
    assert ask(url, "SELECT 1") == 1
    services.down(hasty)
    with services.database(hasty):
        before = running(settings)
    assert wait_until(lambda: not any(map(processes.is_alive, before)), 30)


def test_down_lets_a_run_finish_its_page_and_signals_no_one_else(settings):
    run = verb("""
import psycopg
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
with services.database(settings, stoppable=True) as url:
    print("working")
    signal.sigwait([signal.SIGTERM])
    time.sleep(0.5)
    with services.database(settings), psycopg.connect(url) as connection:
        print(connection.execute("SELECT 'committed'").fetchone()[0])
""")
    reader = verb("with services.database(settings): print('reading'); time.sleep(60)")
    try:
        assert (run.stdout.readline(), reader.stdout.readline()) == ("working\n", "reading\n")
        assert services.down(settings, patience=3) == ["PostgreSQL"]
        assert run.communicate(timeout=10)[0] == "committed\n"
        assert reader.poll() is None
    finally:
        for command in (run, reader):
            command.kill()
            command.communicate()


def test_down_stops_a_stubborn_runner_with_its_children(settings):
    runner = Daemon(settings.home, "runner")
    runner.start(["sh", "-c", "trap '' TERM; sleep 60 & pwd; wait"])
    assert wait_until(lambda: runner.log_file.read_text() == "/\n", 10)
    family = running(settings)
    assert len(family) == 2
    assert services.down(settings, patience=0.2) == ["runner"]
    assert not any(map(processes.is_alive, family))


def test_deleting_the_home_ends_its_processes(settings, scratch):
    doomed = Settings(home=scratch / "doomed")
    with services.database(doomed):
        before = running(doomed)
        time.sleep(1.5)
    doomed.home.rename(scratch / "deleted")
    assert wait_until(lambda: not any(map(processes.is_alive, before)), 60)


def test_a_port_that_was_set_and_is_taken_is_an_error(settings):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        fixed = Settings(port=taken.getsockname()[1])
        with pytest.raises(ServiceError, match=f"port {fixed.port}.*SLOWWAVE_PORT"), services.prefect(fixed):
            pass


def test_the_users_own_prefect_is_checked_and_nothing_starts(settings, tmp_path):
    (tmp_path / "api").mkdir()
    (tmp_path / "api/health").write_text("true")
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        own = Settings(prefect_api_url=f"http://127.0.0.1:{server.server_port}/api")
        with services.prefect(own) as environment:
            assert environment["PREFECT_API_URL"] == own.prefect_api_url
            assert not {"PREFECT_HOME", "PREFECT_API_AUTH_STRING", "PREFECT_PROFILE"} & set(environment)
            assert running(own) == []
        server.shutdown()
    with pytest.raises(ServiceError, match="PREFECT_API_URL"), services.prefect(own):
        pass


def test_prefect_starts_once_on_a_free_port_and_wants_its_password(settings, monkeypatch):
    def enter(_):
        with services.prefect(settings) as environment:
            return environment

    with socket.create_server(("127.0.0.1", 0)) as taken, ThreadPoolExecutor() as pool:
        Home(settings.home).private_folder("services")
        (settings.home / "services/prefect.port").write_text(str(taken.getsockname()[1]))
        environment, same = pool.map(enter, range(2))
    assert environment == same
    shown = services.addresses(settings)
    assert shown.prefect_running
    assert shown.prefect_api_url == environment["PREFECT_API_URL"]

    user, password = environment["PREFECT_API_AUTH_STRING"].split(":")
    assert password not in repr(shown)
    with httpx.Client(base_url=shown.ui_url, trust_env=False, follow_redirects=True) as client:
        assert client.post("/api/flows/filter").status_code == 401
        assert client.post("/api/flows/", json={"name": "nap"}, auth=(user, password)).status_code == 201
        assert "<script" in client.get("/", headers={"Accept": "text/html"}).text
    assert ask(shown.database_url.replace("/slowwave?", "/prefect?"), "SELECT name FROM flow") == "nap"
    private = [
        settings.home / "prefect",
        settings.home / "services",
        *settings.home.glob("services/prefect.*"),
    ]
    assert [path for path in private if path.stat().st_mode & 0o077] == []

    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    assert Settings().prefect_api_url is None

    before = running(settings)
    assert services.down(settings) == ["Prefect", "PostgreSQL"]
    assert not any(map(processes.is_alive, before))
