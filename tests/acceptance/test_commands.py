"""The installed command, through real flows."""

import json
import signal
import stat
import subprocess
import sys
import time
from pathlib import Path

import pytest
from support import COMMAND, slowwave

from slowwave.interfaces.cli.commands import run

LOCKERS = [f"m{n:03}" for n in range(100)]


@pytest.fixture
def due(agent):
    """A hundred memories that are due, in the order of their ids."""
    actions = ({"action": "create", "id": id, "text": f"Locker {id} is in use.", "rationale": "test"} for id in LOCKERS)
    agent.workspace.write(actions)
    agent.wait(days=400)
    return agent


def test_the_demo_dreams_on_a_copy_schedules_nothing_and_leaves_no_prefect_folder(environment, tmp_path, monkeypatch):
    from slowwave import Workspace

    monkeypatch.setenv("HOME", str(tmp_path))
    result = json.loads(slowwave("demo", "--json").stdout)
    folder = Path(result["report"]).parents[1]
    memory = (folder / "MEMORY.md").read_text(encoding="utf-8")
    assert memory.startswith("# Memory\n\nI help run")
    assert memory.count("The mill needs 10 days' notice for rye flour.") == 1
    assert [junk for junk in ("EXAMPLE", "orders open", "close at 16:00", "chase the dairy") if junk in memory] == []
    assert not Workspace(folder).info().scheduled
    assert not (tmp_path / ".prefect").exists()


def test_help_and_the_looking_verbs_do_not_import_prefect(agent):
    code = "import sys; from slowwave.interfaces.cli.commands import run; run(['--help']); run(['list'])"
    code += "; assert 'prefect' not in sys.modules"
    done = subprocess.run([sys.executable, "-c", code], cwd=agent.folder, capture_output=True, text=True)
    assert (done.returncode, "dream" in done.stdout) == (0, True)


def test_text_that_the_locale_lacks_is_escaped_and_colours_are_dropped(agent, monkeypatch):
    agent.create("The \x1b[32mcafé\x1b[0m opens at 8.")
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    assert "The caf\\xe9 opens at 8." in slowwave("list", "-w", agent.folder).stdout


def test_page_three_of_ten_fails_and_a_retry_touches_only_its_ids(due):
    with due.fault("lifecycle", "NEW.memory_id = 'm025'"):
        failed = due.cli("sweep", "--page-size", "10", status=1)
    (page,) = failed["failed_pages"]
    assert (page["id"], page["ids"], failed["counts"]["archived"]) == (3, LOCKERS[20:30], 90)
    assert due.cli("runs")[0]["failed_pages"] == [page]
    before = due.memories()
    slowwave(*page["command"].split()[1:], "--now", due.now.isoformat())
    assert sorted(memory.id for memory in due.memories() if memory not in before) == LOCKERS[20:30]
    assert {memory.status for memory in due.memories()} == {"archived"}


@pytest.mark.parametrize(("errcode", "attempts", "status"), [("40001", 2, "completed"), ("23514", 1, "failed")])
def test_only_transient_errors_are_retried(due, errcode, attempts, status):
    counter = f"attempts_{errcode}_{time.time_ns()}"
    due.sql(f"CREATE SEQUENCE {counter}")
    once = f"IF nextval('{counter}') = 1 THEN RAISE EXCEPTION 'injected' USING ERRCODE = '{errcode}'; END IF"
    with due.fault("lifecycle", "NEW.memory_id = 'm025'", then=once):
        assert due.workspace.sweep().status == status
    assert due.sql(f"SELECT last_value FROM {counter}") == [{"last_value": attempts}]
    due.sql(f"DROP SEQUENCE {counter}")


def test_sigterm_finishes_the_page_and_says_where_it_stopped(due):
    arguments = ["sweep", "--page-size", "10", "-w", due.folder, "--now", due.now.isoformat(), "--json"]
    waiting = "SELECT pid FROM pg_locks WHERE locktype = 'advisory' AND objid = 424242 AND NOT granted"
    with due.fault("lifecycle", "NEW.memory_id = 'm025'", then="PERFORM pg_advisory_xact_lock(424242)"):
        with due.open(for_run=True) as gate:
            gate.store.execute("SELECT pg_advisory_lock(424242)")
            sweep = subprocess.Popen([COMMAND, *arguments], stdout=subprocess.PIPE, text=True)
            while not gate.store.rows(waiting):
                assert sweep.poll() is None
                time.sleep(0.05)
            sweep.send_signal(signal.SIGTERM)
        result = json.loads(sweep.communicate(timeout=120)[0])
    assert (sweep.returncode, result["status"], result["counts"]["archived"]) == (0, "stopped", 30)
    assert "before sweep page 4: m030" in result["warnings"][0]["message"]
    assert due.run("sweep").counts["archived"] == 70


def test_a_dry_run_is_cached_until_something_changes(due):
    def dry_run(**options):
        result = due.workspace.sweep(dry_run=True, **options)
        return result.cached, result.counts["archived"]

    assert [dry_run(), dry_run(), dry_run(refresh=True)] == [(False, 100), (True, 100), (False, 100)]
    due.workspace.pin("m000")
    assert dry_run() == (False, 99)
    assert due.cli("sweep", "--dry-run")["cached"]
    with due.open() as dream:
        assert {stat.S_IMODE(path.stat().st_mode) for path in dream.cache.iterdir()} == {0o600}
    assert due.workspace.runs() == []


def test_the_flow_decides_what_its_dry_run_did(agent):
    note = agent.note("2026-03-01.md", "- The kiln cools for 12 hours.\n- Prices are stored in cents.\n")
    agent.create("The lift is out of order.", expires="2026-03-10")
    agent.run()
    note.write_text("- The kiln cools for 12 hours.\n- Always lock the side gate.\n")
    agent.wait(days=1)
    dry, real = agent.run(dry_run=True), agent.workspace.dream()
    assert (dry.counts, dry.decisions) == (real.counts, real.decisions)
    assert [real.counts[name] for name in ("promoted", "demoted", "archived", "dangling")] == [1, 2, 1, 1]


def test_records_stream_from_stdin_and_a_bad_line_exits_2(agent):
    lines = '{"action": "create", "text": "Prices are stored in cents.", "rationale": "asked"}\n\nnot json\n'
    done = slowwave("write", "-", "-w", agent.folder, "--json", stdin=lines, status=2)
    assert (json.loads(done.stdout)["counts"]["created"], "stdin, line 3" in done.stderr) == (1, True)


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["dream", "-w", "no/such/folder"], "is not a folder"),
        (["dream", "--now", "yesterday"], "2026-03-02T09:00:00Z"),
        (["dream", "--out", "plan.json"], "--dry-run"),
        (["sweep", "--page-size", "0"], "1 or more"),
        (["record", "missing.jsonl"], "missing.jsonl"),
        (["pin", "nobody"], "slowwave list"),
        (["retry", "nothing"], "slowwave runs"),
        (["feedback", "id", "lovely"], "helpful"),
        (["workspace", "add", "two/words"], "cannot name a workspace"),
        (["dreem"], "dream"),
    ],
)
def test_bad_input_exits_2_with_the_remedy(agent, monkeypatch, capsys, arguments, expected):
    monkeypatch.chdir(agent.folder)
    assert run(arguments) == 2
    printed = capsys.readouterr()
    assert (printed.out, expected in printed.err) == ("", True)


def test_looking_at_a_folder_does_not_make_it_known(agent, monkeypatch, capsys):
    agent.note("2026-03-01.md", "- The kiln cools for 12 hours.\n")
    monkeypatch.chdir(agent.folder)
    assert [run([verb]) for verb in ("list", "rank", "audit", "runs")] == [0] * 4
    assert "chosen   The kiln cools for 12 hours." in capsys.readouterr().out
    assert str(agent.folder) not in [known.folder for known in agent.workspace.all()]
