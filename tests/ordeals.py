"""A story is told again and again from the same start, with a fault at another step each time.

What was not acknowledged is then sent again, and what was acknowledged is not. So a write that is lost or doubled
shows in the end, when every row and file must be as if nothing had happened.
"""

import json
import random
import re
from collections import Counter
from itertools import takewhile
from pathlib import Path

from psycopg.sql import Literal
from victims import ACKNOWLEDGED, STATEMENT, Victim, kill

from slowwave.errors import SlowwaveError
from slowwave.files import TEMPORARY_SUFFIX
from slowwave.services.processes import wait_until
from slowwave.store.access import open_database
from slowwave.store.schema import WORKSPACE_TABLES

_KEYS = dict.fromkeys(WORKSPACE_TABLES, "workspace_id") | {"quiet_periods": "scope_id", "jobs": "scope_id"}

# The tables, marks and fields that tell how the work went, and not what came of it. Any second run changes them.
_ACCOUNTS = {"runs", "pages", "quiet_periods", "jobs", "verdicts"}
_ACCOUNTS |= {"earlier_blocks", "appraisals", "scores", "run_id", "tokens", "hashes", "storage_estimate"}
# A run goes on past a page that fails, so it takes another way to the same end. A killed one does not.
_HISTORY = {"decisions", "pairs", "revision", "period_start"}


class Story:
    """Requests, each a function that says whether it was acknowledged, and the workspaces that they change."""

    def __init__(self, requests, workspaces, check=lambda: None):
        self.requests, self.workspaces, self.check = requests, workspaces, check

    def tell(self, moment=None, fault=kill):
        """In a victim, up to the first request that fails. Gives its steps, and how many were acknowledged."""

        def work(acknowledge):
            for _ in takewhile(_is_acknowledged, self.requests):
                acknowledge()

        trace = Victim(work, moment, fault).end()
        return trace.replace(ACKNOWLEDGED, ""), trace.count(ACKNOWLEDGED)

    def send(self, request):
        return request()


def _is_acknowledged(request):
    try:
        return request()
    except SlowwaveError:
        return False


class Ordeal:
    def __init__(self, story):
        self._story, self._data = story, _Data(story.workspaces)
        self._whole_files = set(self._data.files().items())
        for request in story.requests:  # which also loads all that the victims need
            assert story.send(request)
            self._whole_files.update(self._data.files().items())
        self._undisturbed = self._data.rows(), self._data.files()
        self._data.rewind()
        self.steps, acknowledged = story.tell()
        assert acknowledged == len(story.requests)
        self._compare("without a fault", _ACCOUNTS)

    def moments(self, count, seed=0):
        """Two in three are at commits and file calls, as far as there are that many."""
        order = random.Random(seed).sample(range(len(self.steps)), len(self.steps))
        weighty = [moment for moment in order if self.steps[moment] != STATEMENT][: count - count // 3]
        chosen = [*weighty, *(moment for moment in order if self.steps[moment] == STATEMENT)][:count]
        assert len(chosen) == count
        return chosen

    def moments_at(self, kind):
        return [moment for moment, step in enumerate(self.steps) if step == kind]

    def undergo(self, moment, fault=kill, mend=lambda: None):
        """Says whether every request was acknowledged in spite of the fault."""
        story = self._story
        self._data.rewind()
        try:
            steps, acknowledged = story.tell(moment, fault)
        finally:
            mend()
        assert wait_until(self._data.is_unlocked, 30), "its locks outlived it"
        where = f"after a fault at step {moment}, with {acknowledged} acknowledged"
        assert steps[: moment + 1] == self.steps[: moment + 1], f"the steps did not repeat {where}"
        if fault is kill:
            assert len(steps) == moment + 1, f"it lived on {where}"
            left = {(path, content) for path, content in self._data.files().items() if path.suffix != TEMPORARY_SUFFIX}
            assert left <= self._whole_files, f"a file is torn {where}"
        for request in story.requests[acknowledged:]:
            assert story.send(request), f"a request failed again {where}"
        self._compare(where, _ACCOUNTS if fault is kill else _ACCOUNTS | _HISTORY)
        return acknowledged == len(story.requests)

    def _compare(self, where, ignored):
        found, expected = _lines(self._data.rows(), self._data.files(), ignored), _lines(*self._undisturbed, ignored)
        differences = [*(f"extra: {x}" for x in found - expected), *(f"missing: {x}" for x in expected - found)]
        assert not differences, "\n".join([f"The state differs {where}:", *sorted(differences)])
        self._story.check()


def _lines(rows, files, ignored):
    texts = {row["id"]: row["text"] for row in rows["memories"]}

    def line(table, row):
        kept = json.loads(
            json.dumps(row), object_hook=lambda fields: {k: fields[k] for k in fields if k not in ignored}
        )
        return re.sub(
            r"\b[0-9a-f]{16}\b", lambda id: texts.get(id[0], id[0]), f"{table} {kept}"
        )  # Some ids are random.

    stored = (
        line(table, row) for table in rows.keys() - ignored for row in rows[table] if row.get("name") not in ignored
    )
    return Counter([*stored, *(f"{path} {content}" for path, content in files.items())])


class _Data:
    """All that the workspaces hold."""

    def __init__(self, workspaces):
        names = [each.info().name for each in workspaces]
        with open_database() as connection:
            self._found = connection.execute("SELECT * FROM workspaces WHERE name = ANY(%s)", [names]).fetchall()
        ids = ", ".join(str(row["id"]) for row in self._found)
        self._own = {table: f"{table} WHERE {key} IN ({ids})" for table, key in _KEYS.items()}
        self._first_rows, self._first_files = self.rows(), self._all_files()

    def rows(self):
        each = (
            f"(SELECT coalesce(jsonb_agg({table}), '[]') FROM {own}) AS {table}" for table, own in self._own.items()
        )
        with open_database() as connection:
            return connection.execute(f"SELECT {', '.join(each)}").fetchone()

    def files(self):
        """Less the reports, which are accounts too."""
        files = self._all_files().items()
        return {
            path: content
            for path, content in files
            if ".slowwave-reports" not in path.parts or path.suffix == TEMPORARY_SUFFIX
        }

    def is_unlocked(self):
        """PostgreSQL takes a moment to notice that a client has gone."""
        held = "SELECT FROM pg_locks WHERE locktype = 'advisory' AND objid::int = ANY(%s)"
        with open_database() as connection:
            return not connection.execute(held, [[row["id"] for row in self._found]]).rowcount

    def rewind(self):
        """Notes are not touched, so that their times stay."""
        script = [f"DELETE FROM {own}" for own in reversed(self._own.values())]
        for table, rows in self._first_rows.items():
            saved = Literal(json.dumps(rows)).as_string()
            script.append(f"INSERT INTO {table} SELECT * FROM jsonb_populate_recordset(NULL::{table}, {saved})")
        script += [f"UPDATE workspaces SET revision = {row['revision']} WHERE id = {row['id']}" for row in self._found]
        with open_database() as connection:
            connection.execute(";".join(script))
        for path, content in self._all_files().items():
            if path not in self._first_files:
                path.unlink()
            elif content != self._first_files[path]:
                path.write_bytes(self._first_files[path])

    def _all_files(self):
        paths = (path for row in self._found if row["folder"] for path in Path(row["folder"]).rglob("*"))
        return {path: path.read_bytes() for path in paths if path.is_file()}
