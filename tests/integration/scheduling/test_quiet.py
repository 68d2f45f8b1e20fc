import json
import os
from collections import Counter
from datetime import timedelta

import pytest
from support import codes

from slowwave import Workspace
from slowwave.chain import ChainRun
from slowwave.links import DREAM
from slowwave.pipeline.ingest import notes
from slowwave.scheduling.quiet import quiet_dreams, whole_dream
from slowwave.store.store import Lock

RULES = "- Never deploy on Fridays.\n- Refunds over 50 euros always need the owner's approval.\n"


@pytest.fixture(autouse=True)
def file_times_are_exact(monkeypatch):
    monkeypatch.setattr(notes, "_SETTLING_NANOSECONDS", 0)


@pytest.fixture
def settled(agent):
    agent.note("2026-03-09.md", RULES)
    assert whole(agent).counts["promoted"] == 2
    agent.wait(days=1)
    assert quiet(agent)
    return agent


def whole(agent, kind=ChainRun):
    with agent.open(changes=True, for_run=True) as dream:
        return whole_dream(kind(dream, DREAM))


def quiet(agent):
    with agent.open() as dream:
        workspace = dream.session.workspace
        return quiet_dreams(dream.store.connection, [workspace], dream.settings, agent.now).get(workspace.id)


def spool(agent, at):
    folder = agent.folder / ".slowwave" / "recalls"
    folder.mkdir(parents=True, exist_ok=True)
    event = {"id": "1", "time": at.isoformat(), "query": "deploy", "hits": [{"text": "Never deploy on Fridays."}]}
    (path := folder / "2026-03-11T02.jsonl").write_text(json.dumps(event) + "\n")
    os.utime(path, (0, 0))


def swap_letters(path):
    """Neither its size nor its time of modification changes."""
    before = path.stat()
    path.write_text(path.read_text().replace("Fridays", "Mondays"))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def test_a_quiet_dream_is_a_run_and_a_success_and_is_told_to_the_hooks(settled):
    before, heard = sorted(settled.folder.rglob("*")), []
    settled.wait(days=1)
    Workspace.add_hook(heard.append)
    try:
        result = settled.workspace.dream()
    finally:
        Workspace.remove_hook(heard.append)
    assert heard == [result]
    assert (result.status, result.counts["quiet"], result.counts["promoted"]) == ("completed", 1, 0)
    assert (result.counts["notes"], result.counts["entries"]) == (1, 2)
    assert [run.id for run in settled.workspace.runs()][0:1] == [result.run_id]
    assert settled.workspace.health().last_success == settled.now
    assert sorted(settled.folder.rglob("*")) == before
    assert "quiet" not in settled.workspace.dream(refresh=True).counts


def test_a_dry_run_tells_that_the_dream_would_be_quiet_as_the_whole_one_confirms(settled):
    runs = settled.workspace.runs()
    short, long = (settled.workspace.dream(dry_run=True, refresh=refresh) for refresh in (False, True))
    assert (short.dry_run, short.run_id, short.counts.pop("quiet")) == (True, None, 1)
    assert (+Counter(short.counts), short.diff) == (+Counter(long.counts), long.diff)
    assert settled.workspace.runs() == runs


CHANGES = {
    "new note": lambda agent: agent.note("deep/down/more.md", "- Invoices go out on the 5th.\n"),
    "edited note": lambda agent: swap_letters(agent.folder / "memory/2026-03-09.md"),
    "deleted note": lambda agent: (agent.folder / "memory/2026-03-09.md").unlink(),
    "edited file": lambda agent: swap_letters(agent.file),
    "deleted file": lambda agent: agent.file.unlink(),
    "policy": lambda agent: agent.policy("[promotion]\nbudget_lines = 3"),
    "recall": lambda agent: agent.recall("Never deploy on Fridays."),
    "search": lambda agent: agent.workspace.search("deploy"),
    "write": lambda agent: agent.create("The office is in Ghent."),
    "pin": lambda agent: agent.workspace.pin(agent.memory("Fridays").id),
    "spool": lambda agent: spool(agent, agent.now),
    "another verb": lambda agent: agent.run("repair"),
    "a week": lambda agent: agent.wait(days=6),
    "an earlier clock": lambda agent: agent.wait(days=-2),
}


@pytest.mark.parametrize("change", CHANGES)
def test_anything_new_ends_the_quiet_period(settled, change):
    CHANGES[change](settled)
    assert quiet(settled) is None


def test_openclaws_recalls_and_the_operators_editor_end_it(settled, monkeypatch):
    monkeypatch.setenv("SLOWWAVE_EDITOR_COMMAND", "true")
    assert quiet(settled) is None
    monkeypatch.delenv("SLOWWAVE_EDITOR_COMMAND")
    assert quiet(settled)
    settled.note(".dreams/short-term-recall.json", "{}")
    assert quiet(settled) is None


@pytest.mark.parametrize("change", ["new note", "edited file", "recall"])
def test_what_arrives_during_a_dream_is_not_slept_through(settled, change):
    class Disturbed(ChainRun):
        def attempt(self, work):
            super().attempt(work)
            if work.stage.name == "promote":
                CHANGES[change](settled)

    settled.note("2026-03-10.md", "- Always sign releases with the hardware key.\n")
    whole(settled, Disturbed)
    assert quiet(settled) is None


def test_work_that_is_left_over_is_not_slept_through(agent):
    agent.policy("[promotion]\nmax_per_run = 1")
    agent.note("2026-03-09.md", RULES)
    assert whole(agent).counts["waiting"] == 1
    assert quiet(agent) is None
    spool(agent, agent.now + timedelta(hours=5))
    assert whole(agent).counts["entries"] == 2
    assert quiet(agent) is None


@pytest.mark.parametrize(
    "line", ["Never unlock the side gate. (expires: 2026-03-12)", "Never unlock the side gate until 12 March 2026."]
)
def test_it_ends_on_the_night_on_which_an_entry_ends(agent, line):
    agent.note("2026-03-09.md", f"{RULES}- {line}\n")
    whole(agent)
    agent.workspace.feedback(agent.memory("gate").id, "helpful")
    whole(agent)
    assert len(agent.entries()) == 3
    agent.wait(days=2)
    assert quiet(agent)
    agent.wait(days=1)
    assert quiet(agent) is None
    assert whole(agent).counts["demoted"] == 1


@pytest.mark.parametrize("hold", ["undone demotion", "deleted entry"])
def test_it_ends_when_an_entrys_reserved_room_becomes_free(agent, hold):
    agent.policy("[promotion]\nbudget_lines = 4\n[retention]\nhalf_life_days = 3")
    agent.create("Invoices go out on the 5th.", confidence=0.3)
    whole(agent)
    agent.create("Never deploy on Fridays.")
    displacing = whole(agent)
    if hold == "undone demotion":
        agent.workspace.undo(displacing.run_id)
        agent.create("Always use metric units.")
    else:
        agent.file.write_text(agent.file.read_text().replace("- Never deploy on Fridays.\n", ""))
    whole(agent)
    whole(agent)
    held = agent.entries()
    agent.wait(days=2)
    assert quiet(agent)
    agent.wait(days=2)
    assert quiet(agent) is None
    whole(agent)
    assert agent.entries() != held


def test_a_warning_that_still_holds_is_repeated(agent):
    agent.note("2026-03-09.md", RULES)
    (agent.folder / "memory/gone.md").symlink_to("nowhere")
    assert codes(whole(agent)) == codes(quiet(agent)) == {"link_broken"}


def test_a_workspace_that_a_run_holds_is_not_quiet(settled):
    with settled.open(for_run=True) as dream:
        assert dream.store.try_lock(Lock.RUN)
        assert quiet(settled) is None


def test_one_without_a_folder_is_quiet_until_it_is_written_to(agent):
    workspace = Workspace.add(f"stored-{agent.folder.parent.name}", now=agent.now)
    agent.folder = workspace.info().name
    workspace.put_note("2026-03-09.md", RULES)
    whole(agent)
    assert quiet(agent)
    workspace.put_note("2026-03-10.md", "- Invoices go out on the 5th.\n")
    assert quiet(agent) is None
    workspace.remove()
