"""An agent's folder, and short ways to put it through slowwave."""

import json
import os
import re
import subprocess
import sys
import tempfile
import uuid
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from inspect import unwrap
from pathlib import Path

from slowwave import Workspace, links
from slowwave.chain import Chain, ChainRun
from slowwave.dream import open_dream
from slowwave.scheduling.quiet import whole_dream
from slowwave.store.runs.stage import Options

COMMAND = str(Path(sys.executable).with_name("slowwave"))
REPOSITORY = Path(__file__).parents[1]
FIXTURES = REPOSITORY / "tests" / "fixtures"
RELEASES = FIXTURES / "releases"
START = datetime(2026, 3, 10, 3, tzinfo=UTC)


def slowwave(*arguments, status=0, stdin=None, variables=None):
    """The installed command. About ten seconds if the verb runs a flow, so use it sparingly."""
    command, env = [COMMAND, *map(str, arguments)], os.environ | (variables or {})
    done = subprocess.run(command, input=stdin, env=env, capture_output=True, text=True, timeout=300)
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr
    return done


def without_day(entry):
    return re.sub(r" \(as of [\d-]+\)$", "", entry)


def codes(result):
    return {warning.code for warning in result.warnings}


@contextmanager
def as_ordinary_user(folder):
    """Root can read anything, so the permissions are tried as another user."""
    if os.geteuid() != 0:
        yield
        return
    for parent in folder.parents:
        if Path(tempfile.gettempdir()).resolve() in parent.parents:
            parent.chmod(parent.stat().st_mode | 0o011)
    os.seteuid(65534)
    try:
        yield
    finally:
        os.seteuid(0)


def dream_of_job(job, now=None):
    """Run a queued job's dream as the dream flow does, but without Prefect's server."""
    with open_dream(job.workspace.name, now, changes=True, for_run=True) as dream:
        return whole_dream(ChainRun(dream, links.DREAM))


class Agent:
    def __init__(self, folder):
        self.folder = folder
        self.file = folder / "MEMORY.md"
        self.now = START
        (folder / "memory").mkdir(parents=True)
        self.policy()

    @property
    def workspace(self):
        return Workspace(self.folder, now=self.now)

    def policy(self, text="", timezone="UTC"):
        (self.folder / "slowwave.toml").write_text(f'timezone = "{timezone}"\n{text}\n', encoding="utf-8")

    def note(self, name, text):
        path = self.folder / "memory" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    def wait(self, **duration):
        self.now += timedelta(**duration)

    def open(self, **options):
        return open_dream(self.folder, self.now, **options)

    def run(self, verb="dream", *, dry_run=False, **options):
        """Walk the chain of the verb's flow on the real store, without Prefect's server."""
        options = Options(**{"ask_editor": verb != "promote"} | options)
        with self.open(changes=not dry_run, for_run=True, dry=dry_run) as dream:
            return ChainRun(dream, getattr(links, verb.upper()), options).walk()

    def run_only(self, verb, names, **options):
        """Run those of a dream's stages that have these names, and record the run under the verb."""

        def chosen(run):
            dream = ChainRun(run.dream, links.DREAM, run.options)
            stages = [stage for link in dream.chain.links for stage in unwrap(link)(dream) if stage.name in names]
            assert len(stages) == len(names)
            return stages

        with self.open(changes=True, for_run=True) as dream:
            return ChainRun(dream, Chain(verb, [chosen]), Options(**options)).walk()

    def cli(self, *arguments, **options):
        """What the installed command prints with --json."""
        done = slowwave(*arguments, "-w", self.folder, "--now", self.now.isoformat(), "--json", **options)
        return json.loads(done.stdout)

    def sql(self, query, **parameters):
        """`%(workspace)s` is the workspace's id."""
        with self.open() as dream:
            cursor = dream.store.execute(query, **parameters)
            return cursor.fetchall() if cursor.description else None

    def create(self, *texts, **fields):
        """Write memories, and return their ids."""
        result = self.workspace.write({"action": "create", "text": t, "rationale": "test", **fields} for t in texts)
        assert not result.failures
        return [written.id for written in result.written]

    def recall(self, text, query="a question", *, path="", at=None, id=None, score=0.8):
        hit = {"path": path, "start_line": 1, "end_line": 1, "text": text, "score": score}
        return self.workspace.record(
            [{"id": id or uuid.uuid4().hex, "time": at or self.now, "query": query, "hits": [hit]}]
        )

    def memories(self):
        return self.workspace.list()

    def memory(self, fragment):
        """The one memory with this id, or with this in its text."""
        (found,) = [m for m in self.memories() if m.id == fragment or fragment in m.text]
        return found

    def entries(self):
        """The bullets in the managed block, without the days that they show."""
        text = self.file.read_text(encoding="utf-8") if self.file.exists() else ""
        block = text.partition("<!-- slowwave:start -->")[2].partition("<!-- slowwave:end -->")[0]
        return [without_day(line[2:]) for line in block.splitlines() if line.startswith("- ")]

    @contextmanager
    def fault(self, table, when, *, errcode="P0001", then=None):
        """While it lasts, the database refuses this workspace's changes to rows that meet the condition."""
        name = f"fault_{uuid.uuid4().hex}"
        with self.open() as dream:
            execute = dream.store.connection.execute
            action = then or f"RAISE EXCEPTION 'injected fault' USING ERRCODE = '{errcode}'"
            execute(
                f"CREATE FUNCTION {name}() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN {action}; RETURN NEW; END $$"
            )
            execute(
                f"CREATE TRIGGER {name} BEFORE INSERT OR UPDATE ON {table} FOR EACH ROW "
                f"WHEN (NEW.workspace_id = {dream.session.workspace.id} AND ({when})) EXECUTE FUNCTION {name}()"
            )
            try:
                yield
            finally:
                execute(f"DROP FUNCTION {name} CASCADE")
