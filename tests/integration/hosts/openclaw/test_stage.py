import hashlib
import json
import shutil
import sqlite3
from contextlib import closing
from datetime import UTC, datetime

import pytest
from support import FIXTURES, codes

from slowwave.hosts.openclaw.records import hash_query
from slowwave.hosts.openclaw.stores import fingerprint

TURN_OFF = "openclaw config set plugins.entries.memory-core.config.dreaming.phases.deep.enabled false"
RECORD = "openclaw config set plugins.entries.memory-core.config.dreaming.enabled true"
SAMPLES = FIXTURES / "openclaw"
SAMPLE_FOLDER = "/home/ines/workspace"
OLD, NEW = "2026.6.1", "2026.9.6"
NOTE = "memory/2026-06-01.md"
KILN = "- The kiln cools for 12 hours."

# Recalls, distinct queries and distinct days.
SEARCHED = {
    "pump controller": (3, 3, 3),
    "Nightly backups": (5, 4, 5),
    "irrigation router": (4, 4, 4),
    "invoices as PDF": (5, 1, 5),
    "网关": (4, 4, 4),
    "Seedling trays": (3, 3, 1),
    "Basil": (0, 0, 0),
    "Calibrated": (0, 0, 0),
}


@pytest.fixture
def state(agent, tmp_path, monkeypatch):
    folder = tmp_path / "open claw?"
    (folder / "state").mkdir(parents=True)
    monkeypatch.setenv("OPENCLAW_STATE_DIR", str(folder))
    agent.now = datetime(2026, 6, 16, 3, tzinfo=UTC)
    return folder


def install(agent, state, release, step="2-promoted", known_as=None):
    """A sample, as if OpenClaw had written it for this folder."""
    shutil.copytree(SAMPLES / release / step / "workspace", agent.folder, dirs_exist_ok=True)
    if release == NEW:
        paths = (SAMPLE_FOLDER, str(known_as or agent.folder))
        keys = [hashlib.sha256(path.encode()).hexdigest() for path in paths]
        shutil.copy(SAMPLES / release / step / "openclaw.sqlite", state / "state")
        with closing(connect(state)) as database:
            database.execute("PRAGMA journal_mode = WAL")
            for earlier, later in (paths, keys, [key[:24] for key in keys]):
                database.execute(
                    "UPDATE plugin_state_entries "
                    "SET entry_key = replace(entry_key, :a, :b), value_json = replace(value_json, :a, :b)",
                    {"a": earlier, "b": later},
                )


def connect(state):
    return sqlite3.connect(state / "state" / "openclaw.sqlite", isolation_level=None)


def entry(snippet=KILN, days=(10, 11, 12), line=1, path=NOTE, **fields):
    """Searched for once on each of these days of June."""
    return {
        "key": f"memory:{path}:{line}:{line}",
        "path": path,
        "startLine": line,
        "endLine": line,
        "source": "memory",
        "snippet": snippet,
        "recallCount": len(days),
        "totalScore": 0.8 * len(days),
        "firstRecalledAt": f"2026-06-{days[0]:02}T09:00:00.000Z",
        "lastRecalledAt": f"2026-06-{days[-1]:02}T09:00:00.000Z",
        "queryHashes": [hash_query(f"question {day}") for day in dict.fromkeys(days)],
        "recallDays": [f"2026-06-{day:02}" for day in dict.fromkeys(days)],
        **fields,
    }


def store(agent, *entries):
    content = {"version": 1, "entries": {str(number): each for number, each in enumerate(entries)}}
    return agent.note(".dreams/short-term-recall.json", json.dumps(content))


def log(agent, day, query, *lines):
    results = [{"path": NOTE, "startLine": line, "endLine": line, "score": 0.9} for line in lines]
    time = f"2026-06-{day:02}T09:00:00.000Z"
    event = {"type": "memory.recall.recorded", "timestamp": time, "query": query, "results": results}
    agent.note(".dreams/events.jsonl", json.dumps(event) + '\n{"type": "memory.rec')


def recalls_of(agent, fragment):
    return agent.sql(
        "SELECT * FROM evidence WHERE workspace_id = %(workspace)s AND kind = 'recall' AND memory_id = %(id)s "
        "ORDER BY at",
        id=agent.memory(fragment).id,
    )


def tally(agent, fragment):
    rows = recalls_of(agent, fragment)
    return len(rows), len({row["query_hash"] for row in rows}), len({row["day"] for row in rows})


def imported(agent, **options):
    result = agent.run(**options)
    assert result.status == "completed"
    return result.counts.get("imported_recalls", 0)


def contents(*folders):
    return {path: path.read_bytes() for folder in folders for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("logged", [True, False])
@pytest.mark.parametrize("release", [OLD, NEW])
def test_a_sample_imports_once_with_its_queries_and_days(agent, state, release, logged):
    install(agent, state, release)
    if not logged and release == OLD:
        (agent.folder / "memory/.dreams/events.jsonl").unlink()
    elif not logged:
        with closing(connect(state)) as database:
            database.execute("DELETE FROM plugin_state_entries WHERE namespace = 'memory-host.events'")
    agent.wait(days=200)  # far past the receipt window
    before = contents(state, agent.folder / "memory" / ".dreams")
    dry, first = imported(agent, dry_run=True), imported(agent)
    assert dry == first == sum(memory.recalls for memory in agent.memories())
    # Only the log has a query's words, and "order deadline" singles out the other sentence of that hit.
    expected = SEARCHED | {"Seedling trays": (2, 2, 1), "Orders close": (2, 2, 1)} if logged else SEARCHED
    assert {fragment: tally(agent, fragment) for fragment in expected} == expected
    memories = agent.memories()
    assert imported(agent) == 0
    assert agent.memories() == memories
    assert contents(state, agent.folder / "memory" / ".dreams") == before


def test_the_move_to_sqlite_counts_nothing_twice(agent, state):
    install(agent, state, OLD, "1-recorded")
    for path in list((agent.folder / "memory/.dreams").iterdir()):
        path.rename(f"{path}.migrated")
    assert imported(agent) >= 25
    install(agent, state, NEW, "1-recorded")
    assert imported(agent) == 0


def test_a_database_is_read_while_openclaw_writes_to_it_and_through_a_link(agent, state, tmp_path):
    (tmp_path / "link").symlink_to(agent.folder)
    install(agent, state, NEW, known_as=tmp_path / "link")
    raise_count = (
        "UPDATE plugin_state_entries SET value_json = json_set(value_json, '$.value.recallCount', ?) "
        "WHERE value_json LIKE '%pump controller%'"
    )
    with closing(connect(state)) as database:
        database.execute(raise_count, [4])  # still only in the write-ahead log
        database.execute("BEGIN IMMEDIATE")
        database.execute(raise_count, [9])
        imported(agent)
    assert agent.memory("pump controller").recalls == 4


def test_another_workspaces_recalls_are_not_imported(agent, state):
    install(agent, state, NEW, known_as="/somewhere/else")
    assert imported(agent) == 0


def test_only_what_is_new_counts_also_after_an_eviction(agent, state):
    agent.note("2026-06-01.md", KILN)
    store(agent, entry(days=(2, 3)))
    assert imported(agent) == 2
    store(agent, entry(days=(2, 3, 8, 8)))
    assert imported(agent) == 2
    store(agent)
    assert imported(agent) == 0
    store(agent, entry(days=(14,)))
    assert [imported(agent), imported(agent)] == [1, 0]
    assert [row["day"].day for row in recalls_of(agent, "kiln")] == [2, 3, 8, 8, 14]


def test_a_line_that_takes_anothers_place_does_not_inherit_its_recalls(agent, state):
    agent.note("2026-06-01.md", KILN)
    store(agent, entry(), entry("-", line=2))
    imported(agent)
    agent.note("2026-06-01.md", f"- Lunch was a sandwich.\n- Glaze dries overnight.\n{KILN}")
    later = (10, 11, 12, 15)
    store(agent, entry("- Lunch was a sandwich.", later), entry("- Glaze dries overnight.", later, line=2))
    imported(agent)
    assert [agent.memory(word).recalls for word in ("kiln", "Lunch", "Glaze")] == [3, 1, 1]


def test_ingestion_is_no_query_and_no_recent_use(agent, state):
    agent.note("2026-06-01.md", KILN)
    hashes = [hash_query("kiln"), hash_query("__dreaming_daily__:2026-06-01")]
    store(agent, entry(days=(2, 3, 14, 15), recallCount=2, dailyCount=2, queryHashes=hashes))
    log(agent, 15, "__dreaming_daily__:2026-06-01", 1)
    imported(agent)
    assert tally(agent, "kiln") == (2, 1, 2)
    assert recalls_of(agent, "kiln")[-1]["day"].day == 3


def test_a_search_credits_what_it_asked_for_once_though_chunks_overlap_and_are_cut(agent, state):
    lines = [f"- Shelf {letter} holds the spare parts for that machine." for letter in "ABCDEFGHIJKLMNOPQRST"]
    agent.note("2026-06-01.md", "\n".join([*lines, KILN]))
    whole = entry(" ".join(lines)[:700], (10,), key=f"memory:{NOTE}:1:1", endLine=21)
    store(agent, whole)
    log(agent, 10, "kiln cooling", 1)
    assert imported(agent) == 1
    store(agent, whole | {"recallCount": 2, "lastRecalledAt": "2026-06-11T09:00:00Z"}, entry(days=(11,), line=21))
    log(agent, 11, "kiln cooling", 1, 21)
    assert imported(agent) == 1
    assert agent.memory("kiln").recalls == 2


def test_faulty_entries_are_dropped_and_counted_and_a_note_may_return(agent, state):
    agent.note("2026-06-01.md", KILN)
    store(
        agent,
        entry(f"{KILN} \ud83d"),
        entry("## Tasks -", line=2),
        entry(f"- Candidate: {KILN} - confidence: 0.6 - evidence: {NOTE}:1-1 - recalls: 0 - status: staged", line=3),
        entry("- Glaze dries overnight.", path="memory/2026-06-02.md"),
        entry("- Printer admin password: EXAMPLE-not-real-123", line=4),
        entry(line=5, recallCount="many"),
        "no entry",
    )
    counts = agent.run().counts
    dropped = {name.removeprefix("dropped_"): count for name, count in counts.items() if name.startswith("dropped_")}
    assert dropped == {"placeholder": 1, "contaminated": 1, "dangling": 1, "refused": 1, "invalid": 2}
    assert counts["imported_recalls"] == 3
    assert not agent.run().counts.get("dropped_dangling")
    agent.note("2026-06-02.md", "- Glaze dries overnight.")
    assert imported(agent) == 3


def test_a_search_after_the_clock_waits(agent, state):
    agent.note("2026-06-01.md", KILN)
    store(agent, entry(days=(10, 20, 21)))
    assert imported(agent) == 1
    agent.wait(days=10)
    assert imported(agent) == 2
    assert tally(agent, "kiln") == (3, 3, 3)


@pytest.mark.parametrize(
    ("content", "code"),
    [
        ('{"version": 1, "entr', "openclaw_store_unreadable"),
        ('{"version": 1, "entries": []}', "openclaw_store_unreadable"),
        ('{"version": 2, "recalls": []}', "openclaw_version_unknown"),
    ],
)
def test_a_bad_file_is_a_warning_and_the_database_still_counts(agent, state, content, code):
    install(agent, state, NEW)
    agent.note(".dreams/short-term-recall.json", content)
    result = agent.run()
    assert (result.status, code in codes(result)) == ("completed", True)
    assert agent.memory("Nightly backups").recalls == 5


def test_a_bad_database_is_a_warning(agent, state):
    install(agent, state, NEW)
    with closing(connect(state)) as database:
        database.execute("UPDATE plugin_state_entries SET value_json = json_set(value_json, '$.version', 7)")
    assert "openclaw_version_unknown" in codes(agent.run())
    (state / "state" / "openclaw.sqlite").write_bytes(b"not a database" * 100)
    result = agent.run()
    assert (result.status, "openclaw_store_unreadable" in codes(result)) == ("completed", True)


def test_the_fingerprint_follows_the_stores(agent, state):
    with agent.open() as dream:
        empty = fingerprint(dream.session, state)
        store(agent, entry())
        with_file = fingerprint(dream.session, state)
        assert with_file == fingerprint(dream.session, state)
        install(agent, state, NEW)
        assert len({empty, with_file, fingerprint(dream.session, state)}) == 3


def dreaming(setting):
    return f"{{ // JSON5\n plugins: {{entries: {{'memory-core': {{config: {{dreaming: {{{setting}}}}}}}}}}},}}"


@pytest.mark.parametrize(
    ("release", "config", "expected"),
    [
        (NEW, None, {"openclaw_still_promoting"}),
        (NEW, dreaming("phases: {deep: {enabled: false}}"), set()),
        (NEW, dreaming("enabled: false"), set()),
        (OLD, dreaming(""), set()),
        (OLD, dreaming("enabled: true"), {"openclaw_still_promoting"}),
        (None, dreaming("enabled: true"), set()),
        (None, "{agents: {list: [{workspace: 'FOLDER'}]}}", {"openclaw_still_promoting"}),
        (NEW, "{plugins: ", {"openclaw_config_unreadable"}),
    ],
)
def test_it_is_noticed_whether_openclaw_promotes_here(agent, state, release, config, expected):
    if release:
        install(agent, state, release)
    if config:
        (state / "openclaw.json").write_text(config.replace("FOLDER", str(agent.folder)))
    with agent.open() as dream:
        dream.host.check()
    assert codes(dream.session) == expected
    assert all(TURN_OFF in w.message for w in dream.session.warnings if w.code == "openclaw_still_promoting")


@pytest.mark.parametrize(
    ("release", "version", "setting", "code", "commands"),
    [
        (None, OLD, {}, "openclaw_not_recording", [TURN_OFF, RECORD]),
        (None, "2026.5.28", {}, "openclaw_not_recording", [TURN_OFF, RECORD]),
        (OLD, OLD, {"phases": {"deep": {"enabled": False}}}, "openclaw_not_recording", [RECORD]),
        (None, OLD, {"enabled": False}, None, []),
        (None, OLD, {"enabled": True}, "openclaw_still_promoting", [TURN_OFF]),
        (None, OLD, {"enabled": True, "phases": {"deep": {"enabled": False}}}, None, []),
        (None, None, {}, "openclaw_still_promoting", [TURN_OFF, RECORD]),
        (OLD, NEW, {}, "openclaw_still_promoting", [TURN_OFF, RECORD]),
        (None, NEW, {"phases": {"deep": {"enabled": False}}}, None, []),
    ],
)
def test_the_advice_leaves_recording_on_in_every_release(agent, state, release, version, setting, code, commands):
    if release:
        install(agent, state, release)
    config = {
        "meta": {"lastTouchedVersion": version},
        "agents": {"defaults": {"workspace": str(agent.folder)}},
        "plugins": {"entries": {"memory-core": {"config": {"dreaming": setting}}}},
    }
    (state / "openclaw.json").write_text(json.dumps(config))
    with agent.open() as dream:
        dream.host.check()
    assert codes(dream.session) == ({code} if code else set())
    assert [command for warning in dream.session.warnings for command in warning.message.split("`")[1::2]] == commands


@pytest.mark.parametrize("first", ["import", "import spool"])
def test_a_search_that_the_plugin_recorded_too_counts_once(agent, state, first):
    install(agent, state, OLD)
    log = map(json.loads, (agent.folder / "memory/.dreams/events.jsonl").read_text().splitlines())
    agent.run_only("dream", ["ingest"])
    memory = agent.memory("irrigation router")
    search = next(event for event in log if "router" in event.get("query", ""))
    file = agent.folder / ".slowwave/recalls/2026-06-16T02.jsonl"
    file.parent.mkdir(parents=True)
    file.write_text(
        json.dumps({"time": search["timestamp"], "query": search["query"], "hits": [{"id": memory.id}]}) + "\n"
    )
    agent.run_only("dream", [first])
    agent.run_only("dream", ["import spool", "import"])
    assert agent.memory(memory.id).recalls == SEARCHED["irrigation router"][0]
