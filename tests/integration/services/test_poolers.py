"""A real PgBouncer, in front of a server of its own: the local one admits only its owner, who may be root."""

import os
import shutil
import signal
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import psycopg
import pytest

from slowwave import InputError
from slowwave.services import cluster, programs
from slowwave.services.account import database_account

PGBOUNCER = shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")

pytestmark = pytest.mark.skipif(
    PGBOUNCER is None or "TEST_DATABASE_URL" in os.environ, reason="needs PgBouncer, and the local PostgreSQL"
)


def database_answers(url):
    try:
        psycopg.connect(url, connect_timeout=5).close()
    except psycopg.OperationalError:
        return False
    return True


@contextmanager
def private_folder():
    with tempfile.TemporaryDirectory(dir="/tmp") as name:
        account = database_account(Path(name, "data"))
        account.give(Path(name))
        yield Path(name), account


@contextmanager
def serving(command, folder, account, ending):
    """Yields the URL of its socket, which only this folder's owner can reach."""
    url = f"postgresql://{cluster.ROLE}@/slowwave?host={folder}&port=5432"
    with subprocess.Popen(command, cwd=folder, env=cluster.ENVIRONMENT, **account.process_options()) as process:
        try:
            deadline = time.monotonic() + 60
            while not database_answers(url):
                assert process.poll() is None and time.monotonic() < deadline
                time.sleep(0.05)
            yield url
        finally:
            process.send_signal(ending)


@pytest.fixture(scope="module")
def server(home):
    """Its socket's folder, and its URL."""
    binaries = programs.ensure_installed(home / "programs")
    with private_folder() as (folder, account):
        cluster.create_cluster(folder / "data", binaries, account)
        (folder / "data/pg_hba.conf").write_text("local all all trust\n")
        command = [binaries / "postgres", "-D", "data", "-k", folder, "-h", "", "-F"]
        with serving(command, folder, account, signal.SIGQUIT) as url:
            yield folder, url


@pytest.fixture
def pooler(server, environment, monkeypatch):
    """Call it with PgBouncer's settings. From then on slowwave goes through it; returns its URL."""

    def start(settings):
        (folder / "pgbouncer.ini").write_text(
            f"[databases]\nslowwave = host={server[0]} user={cluster.ROLE}\n"
            f"[pgbouncer]\nunix_socket_dir = {folder}\nlisten_port = 5432\nauth_type = any\n{settings}\n"
        )
        account.give(folder / "pgbouncer.ini")
        # Under a shell's background job, it would go on ignoring SIGQUIT.
        url = stack.enter_context(serving([PGBOUNCER, "-q", "pgbouncer.ini"], folder, account, signal.SIGKILL))
        monkeypatch.setenv("SLOWWAVE_DATABASE_URL", url)
        return url

    with private_folder() as (folder, account), ExitStack() as stack:
        yield start


@pytest.mark.parametrize("servers", [1, 2])
@pytest.mark.parametrize(
    "settings", ["pool_mode = transaction", "pool_mode = transaction\nserver_round_robin = 1", "pool_mode = statement"]
)
def test_a_transaction_pooler_is_refused_at_once_by_name(agent, pooler, settings, servers):
    url = pooler(settings)
    busy = [psycopg.connect(url, autocommit=True) for _ in range(servers)]
    for connection in busy:  # at the same time, so that the pooler opens a server connection for each
        connection.pgconn.send_query(b"SELECT pg_sleep(0.1)")
    for connection in busy:
        connection.pgconn.get_result()
        connection.close()
    for verb in (lambda: agent.run(dry_run=True), lambda: agent.create("The owner is allergic to walnuts.")):
        with pytest.raises(InputError, match=r"transaction pooler.*PgBouncer.*pool_mode = session"):
            verb()


@pytest.mark.parametrize("settings", ["", "server_reset_query ="])
def test_through_a_session_pooler_a_write_after_a_dry_run_is_stored(agent, server, pooler, settings, monkeypatch):
    url = pooler(f"pool_mode = session\n{settings}")
    agent.note("2026-03-01.md", "- The owner is allergic to walnuts.\n")
    assert agent.run(dry_run=True).counts["staged"] == 1
    monkeypatch.setenv("SLOWWAVE_DATABASE_URL", f"{url}&connect_timeout=19")  # new connections, as of a new process
    (id,) = agent.create("Invoices always go out on the 5th.")
    monkeypatch.setenv("SLOWWAVE_DATABASE_URL", server[1])
    assert [memory.id for memory in agent.memories()] == [id]
