import io
import json
from functools import partial
from pathlib import Path
from unittest.mock import Mock

import pytest
from support import codes, dream_of_job

from slowwave.chain import ChainRun
from slowwave.errors import BusyError, FileError, ServiceError, SlowwaveError
from slowwave.notes.language.traces import Traces
from slowwave.owner.transfer.forget import forget as forget_in
from slowwave.pipeline.repair import copies, erasure
from slowwave.scheduling import queue
from slowwave.scheduling.worker import Worker
from slowwave.store.runs.run import Run

LOCKER = "Locker 14 is always reserved for Marisol."
KILN = "The kiln always cools for 12 hours before it is opened."


def forget(agent, id, delete_artifacts=lambda chosen: None):
    """Prefect's part is tested through the command."""
    with agent.open(changes=True, for_run=True) as dream:
        return forget_in(dream, id, delete_artifacts)


def stored(agent):
    stream = io.BytesIO()
    agent.workspace.export(stream)
    return stream.getvalue().decode().lower()


def files_holding(agent, word):
    files = (path for path in agent.folder.rglob("*") if path.is_file())
    return {str(path.relative_to(agent.folder)) for path in files if word in path.read_text().lower()}


@pytest.fixture
def locker(agent):
    agent.note("2026-03-01.md", f"- {KILN}\n- {LOCKER}\n")
    agent.run()
    assert LOCKER in agent.entries()
    return agent.memory("Locker").id


def test_the_text_stays_only_in_the_notes_and_does_not_return(agent, locker):
    agent.note("2026-03-02.md", f"- {LOCKER}\n")  # an echo, which a refusal quotes
    agent.recall(LOCKER, path="memory/2026-03-01.md")
    agent.workspace.write([{"action": "create", "text": "Towels cost 2 euros.", "rationale": f"Since {LOCKER}"}])
    agent.run()
    assert "marisol" in stored(agent)

    result = forget(agent, locker[:6])

    assert result.ids == [locker]
    assert [(p.path, p.line) for p in result.still_in] == [("memory/2026-03-01.md", 2), ("memory/2026-03-02.md", 1)]
    assert KILN in agent.entries()
    for _ in range(2):
        assert "maris" not in stored(agent)
        assert files_holding(agent, "marisol") == {"memory/2026-03-01.md", "memory/2026-03-02.md"}
        agent.wait(days=1)
        assert agent.run().status == "completed"
    again = agent.workspace.write([{"action": "create", "text": LOCKER.upper(), "rationale": "again"}])
    assert [failure.code for failure in again.failures] == ["forgotten"]
    assert agent.workspace.audit().findings == []


def test_an_inline_report_is_redacted_and_the_rest_of_its_note_is_kept(agent):
    agent.policy('[report]\nmode = "both"')
    agent.note("2026-03-01.md", f"- {LOCKER}\n")
    own = "\ufeff# Today\r\n\r\n- The van is serviced in May.\r\n".encode()
    today = agent.note("2026-03-10.md", own)
    agent.run()
    assert b"Marisol" in today.read_bytes()
    forget(agent, agent.memory("Locker").id)
    assert today.read_bytes().startswith(own)
    assert b"[forgotten]" in today.read_bytes()
    assert files_holding(agent, "marisol") == {"memory/2026-03-01.md"}


def test_hand_written_lines_are_listed_and_not_edited(agent, locker):
    own = f"# Mine\n\nRemember: {LOCKER.lower()}\n\n"
    agent.file.write_text(own + agent.file.read_text())
    result = forget(agent, locker)
    assert ("MEMORY.md", 3) in [(place.path, place.line) for place in result.still_in]
    assert agent.file.read_text().startswith(own)
    assert agent.entries() == [KILN]


def test_restatements_go_with_either_wording(agent):
    agent.note("2026-03-01.md", "- Backups run at 02:00.\n- Invoices go out on the 5th.\n")
    agent.note("2026-03-02.md", "- The backup runs at 02:00\n")
    agent.run()
    (twin,) = [memory for memory in agent.memories() if memory.reason == "restated"]
    assert forget(agent, twin.id).ids == [twin.id, twin.successor_id]
    agent.run()
    assert "backup" not in stored(agent)


def test_a_memory_takes_its_versions_along_but_a_version_goes_alone(agent):
    (id,) = agent.create("The visitor is Quillon.")
    for text in ("The visitor is Zephyrine.", "The visitor is from the bank."):
        agent.run()
        agent.workspace.write([{"action": "update", "id": id, "text": text, "rationale": "renamed"}])
    version = agent.memory("Quillon").id
    assert forget(agent, version).ids == [version]
    assert "quill" not in stored(agent)
    assert agent.memory(id).status == "active"
    assert len(forget(agent, id).ids) == 2
    assert "visitor" not in stored(agent)


def test_a_merge_takes_its_inputs_along_and_an_input_names_the_merge(agent):
    inputs = agent.create("Odile drinks tea.", "Odile avoids milk.", "Odile likes mint.")
    merge = {"action": "merge", "ids": inputs, "id": "odile", "text": "Odile has black mint tea.", "rationale": "one"}
    agent.workspace.write([merge])
    first = forget(agent, inputs[0])
    assert (first.ids, first.related) == ([inputs[0]], ["odile"])
    assert set(forget(agent, "odile").ids) == {"odile", *inputs[1:]}
    assert agent.memories() == []


def test_a_memory_that_quotes_the_text_is_named_and_stays(agent, locker):
    (quoting,) = agent.create(f"It is no longer true that {LOCKER}")
    assert forget(agent, locker).related == [quoting]
    assert agent.memory(quoting).status == "active"


def test_a_faulty_row_can_be_forgotten(agent, locker):
    agent.sql(
        "UPDATE lifecycle SET rule_version = 9 WHERE workspace_id = %(workspace)s AND memory_id = %(id)s", id=locker
    )
    forget(agent, locker)
    assert agent.entries() == [KILN]
    assert "marisol" not in stored(agent)


def test_it_can_be_repeated_after_a_fault_in_the_files(agent, locker, monkeypatch):
    def refuse(*arguments):
        raise FileError("The disk is full.")

    with monkeypatch.context() as patch, pytest.raises(FileError):
        patch.setattr(copies, "scrub_files", refuse)
        forget(agent, locker)
    agent.run()
    assert agent.entries() == [KILN]
    forget(agent, locker)
    assert "marisol" not in stored(agent)
    assert files_holding(agent, "marisol") == {"memory/2026-03-01.md"}


def test_it_can_be_finished_after_prefect_was_unreachable(agent, locker):
    def unreachable(chosen):
        raise ServiceError("Prefect does not answer.")

    with pytest.raises(ServiceError, match=f"run `slowwave forget {locker}` again"):
        forget(agent, locker, unreachable)
    assert "marisol" not in stored(agent)
    chosen = []
    assert forget(agent, locker[:8], lambda test: chosen.append(test(json.dumps(LOCKER)))).ids == [locker]
    assert chosen == [True]
    assert "forgetting" not in stored(agent)


def test_it_waits_for_no_run_and_changes_nothing_meanwhile(agent, locker):
    with agent.open(for_run=True) as dream, Run(dream.session, "dream").recorded(), pytest.raises(BusyError):
        forget(agent, locker)
    assert agent.memory(locker).promoted


def test_a_note_with_broken_report_markers_is_named(agent, locker):
    agent.note("2026-03-05.md", f"<!-- slowwave:report:start -->\n- `{LOCKER}`\n")
    result = forget(agent, locker)
    assert "report_not_scrubbed" in codes(result)
    assert "memory/2026-03-05.md" in [place.path for place in result.still_in]


def test_the_copy_that_adopt_keeps_is_redacted(agent):
    marker = "<!-- openclaw-memory-promotion:memory:memory/2026-02-01.md:{0}:{0} -->"
    entries = "".join(
        f"{marker.format(n)}\n- {text} [score=0.900 recalls=3 avg=0.800 source=memory/2026-02-01.md:{n}-{n}]\n"
        for n, text in enumerate([LOCKER, KILN], 1)
    )
    agent.file.write_text(f"# Memory\n\n## Promoted From Short-Term Memory (2026-02-02)\n\n{entries}")
    copy = Path(agent.workspace.adopt().earlier_file)
    before = copy.read_text()
    forget(agent, agent.memory("Locker").id)
    assert copy.read_text() == before.replace(LOCKER, "[forgotten].")
    assert files_holding(agent, "marisol") == set()
    assert "marisol" not in stored(agent)


def test_a_block_that_another_store_wrote_loses_the_line_too(agent, locker):
    agent.workspace.remove()
    agent.recall(LOCKER)
    forget(agent, agent.memory("Locker").id)
    assert agent.entries() == [KILN]


def test_the_error_of_a_queued_dream_loses_the_text(agent, locker, monkeypatch):
    monkeypatch.setattr(ChainRun, "do_link", Mock(side_effect=SlowwaveError(f"It choked on '{LOCKER}'")))
    with agent.open() as dream:
        job = queue.Job(dream.session.workspace, agent.now, tries=1, requested=False, is_done=False)
        queue.add(dream.store.connection, {job.workspace.id: job.due_at})
        Worker(dream.settings, partial(dream_of_job, now=agent.now)).run(job)

        def errors():
            return [
                *filter(None, (run.error for run in agent.workspace.runs())),
                queue.state(dream.store).error.message,
            ]

        with dream.dry_copy() as copy:
            erasure.redact_mentions(copy.store, Traces([LOCKER]))
        assert errors() == [f"It choked on '{LOCKER}'"] * 2

        forget(agent, locker)

        assert errors() == ["It choked on '[forgotten].'"] * 2
