"""Synthetic workspaces and a stopwatch, for the benchmarks of speed."""

import atexit
import os
import secrets
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from functools import cache
from pathlib import Path
from unittest.mock import patch
from urllib.parse import urlsplit

import psycopg

from slowwave import Workspace, services
from slowwave.dream import open_dream
from slowwave.model.decay import RULE_VERSION, Rule
from slowwave.settings import load_settings
from slowwave.store.access import open_database
from slowwave.store.tables import METADATA

BORN = datetime(2026, 1, 1, tzinfo=UTC)
ALL_DUE = BORN + timedelta(days=400)
COMMAND = str(Path(sys.executable).with_name("slowwave"))

_POLICY = 'timezone = "UTC"\n[retention]\nmax_per_run = 10000000\nmax_seconds = 100000\n'

# Straight into the tables, as `write` would leave them.
_FILL = """
WITH added AS (
    INSERT INTO memories (
        workspace_id, id, text, subject, body_hash, template_hash, cues, confidence, origin, day, line,
        embedding_model, created_at
    )
    SELECT %(workspace)s, left(md5(n::text), 16), 'Locker ' || n || ' belongs to team ' || left(md5(n::text), 6) || '.',
        '', md5(n::text), '', '{}', 1, 'write', %(born)s::date, 0, %(model)s, %(born)s
    FROM generate_series(1, %(count)s) n
    RETURNING id, text
)
INSERT INTO lifecycle (
    workspace_id, memory_id, status, promoted, pinned, rejected, needs_note, compared, period_start, since,
    due_at, due_reason, prior, merit, revision, rule_version, rule
)
SELECT %(workspace)s, id, 'active', false, false, false, false, true, %(born)s, %(born)s,
    %(born)s + interval '181 days', 'stale', 1.0 / length(text), 1.0 / length(text), 1, %(version)s, %(rule)s
FROM added
"""


@contextmanager
def workspace_of(count: int) -> Iterator[Path]:
    """A folder whose workspace has this many memories, which count as embedded and are all due at `ALL_DUE`."""
    folder = _filled(count)
    try:
        yield folder
    finally:
        Workspace(folder).remove()
        shutil.rmtree(folder)


@contextmanager
def lone_workspace_of(count: int) -> Iterator[Path]:
    """The same in a database of its own, which is the only one meanwhile. Each size is filled once, and then copied.

    Filling a million rows takes a minute, and so does removing them; copying and dropping a database take seconds.
    """
    template, folder, files = _template(count)
    database = _create_database(template)
    shutil.copytree(files, folder)
    try:
        with _using(database):
            yield folder
            with open_database() as connection:
                connection.execute(f"TRUNCATE {', '.join(METADATA.tables.keys() - {'workspaces', 'runs'})}")
            Workspace(folder).remove()  # for its flow runs and its cache
    finally:
        _drop_database(database)
        shutil.rmtree(folder)


def _filled(count: int) -> Path:
    folder = Path(tempfile.mkdtemp(prefix="slowwave-benchmark-"))
    (folder / "memory").mkdir()
    (folder / "slowwave.toml").write_text(_POLICY)
    with open_dream(folder, BORN, changes=True) as dream:
        rule, model = str(Rule.of(dream.policy)), dream.embedder.models[0]
        dream.store.execute(_FILL, count=count, born=BORN, rule=rule, version=RULE_VERSION, model=model)
        dream.store.execute("VACUUM ANALYZE")
    return folder


@cache
def _template(count: int) -> tuple[str, Path, Path]:
    """Its database, the folder that it knows, and that folder's files."""
    database = _create_database("template0")
    atexit.register(_drop_database, database)
    _administer(f"ALTER DATABASE {database} SET session_replication_role = replica")  # no trigger slows the filling
    with _using(database):
        folder = _filled(count)
    _administer(f"SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = '{database}'")
    files = folder.rename(f"{folder}-files")
    atexit.register(shutil.rmtree, files)
    return database, folder, files


def _create_database(template: str) -> str:
    name = f"slowwave_benchmark_{secrets.token_hex(4)}"
    _administer(f"CREATE DATABASE {name} TEMPLATE {template} STRATEGY file_copy")
    return name


def _drop_database(name: str) -> None:
    _administer(f"DROP DATABASE {name} WITH (FORCE)")


def _administer(statement: str) -> None:
    with services.database(load_settings()) as url, psycopg.connect(url, autocommit=True) as connection:
        connection.execute(statement)


@contextmanager
def _using(database: str) -> Iterator[None]:
    with services.database(load_settings()) as url:
        other = urlsplit(url)._replace(path=f"/{database}").geturl()
    with patch.dict(os.environ, SLOWWAVE_DATABASE_URL=other):
        yield


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def command(*arguments: object) -> tuple[float, float]:
    """Seconds, and peak memory in MB."""
    started = time.perf_counter()
    process = subprocess.Popen(list(map(str, arguments)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"This failed: {' '.join(map(str, arguments))}")
    return time.perf_counter() - started, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def verb(name: str, folder: Path) -> tuple[float, float]:
    return command(COMMAND, name, "-w", folder, "--now", ALL_DUE.isoformat())
