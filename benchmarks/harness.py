"""Synthetic workspaces and a stopwatch, for the benchmarks of speed."""

import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path

from slowwave import Workspace
from slowwave.dream import open_dream
from slowwave.model.decay import RULE_VERSION, Rule

BORN = datetime(2026, 1, 1, tzinfo=UTC)
ALL_DUE = BORN + timedelta(days=400)

_POLICY = 'timezone = "UTC"\n[retention]\nmax_per_run = 10000000\nmax_seconds = 100000\n'

# Straight into the tables, as `write` would leave them: a million rows take seconds this way.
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
    folder = Path(tempfile.mkdtemp(prefix="slowwave-benchmark-"))
    (folder / "memory").mkdir()
    (folder / "slowwave.toml").write_text(_POLICY)
    with open_dream(folder, BORN, changes=True) as dream:
        rule, model = str(Rule.of(dream.policy)), dream.settings.embedding_model
        dream.store.execute(_FILL, count=count, born=BORN, rule=rule, version=RULE_VERSION, model=model)
        dream.store.execute("VACUUM ANALYZE")
    try:
        yield folder
    finally:
        Workspace(folder).remove()
        shutil.rmtree(folder)


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started
