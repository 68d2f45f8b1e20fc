import json
import os
from datetime import timedelta

from support import codes

from slowwave.owner.transfer.forget import forget

FACT = "Backups run at 02:00 on the basement server."


def line(agent, query, **later):
    time = (agent.now + timedelta(**later)).isoformat()
    return json.dumps({"time": time, "query": query, "hits": [{"path": "memory/2026-03-09.md", "text": FACT}]}) + "\n"


def test_each_spooled_recall_counts_once_whatever_happens_to_the_dream_or_the_file(agent):
    def imported():
        return agent.run_only("dream", ["ingest", "import spool"])

    agent.note("2026-03-09.md", f"- {FACT}\n")
    imported()
    file = agent.folder / ".slowwave/recalls/2026-03-10T03.jsonl"
    file.parent.mkdir(parents=True)
    late = line(agent, "late", hours=1)
    text = line(agent, "very old", days=-200) + "{broken\n" + line(agent, "backups")
    file.write_text(text + late[:20])
    with agent.fault("evidence", "NEW.kind = 'recall'"):
        assert imported().failed_pages
    assert codes(imported()) == {"spool_line_invalid"}
    assert agent.memory(FACT).recalls == 2

    file.write_text(text + late)
    os.utime(file, (0, 0))
    agent.sql("DELETE FROM receipts WHERE workspace_id = %(workspace)s")
    assert not imported().warnings
    assert agent.memory(FACT).recalls == 2

    agent.wait(days=1)
    assert agent.run("promote", dry_run=True).counts["imported_recalls"] == 1
    assert imported().counts["imported_recalls"] == 1
    assert not file.exists()
    file.write_text(line(agent, "made anew"))
    imported()
    assert agent.memory(FACT).recalls == 4


def test_forget_reaches_the_spool_and_every_other_recall_still_counts_once(agent, tmp_path):
    doomed = 'Zoë\'s "spare" key is kept under the third flowerpot by the shed.'
    note = f"- {doomed}\n- {FACT}\n"
    agent.note("2026-03-09.md", note)
    file = agent.folder / ".slowwave/recalls/2026-03-10T03.jsonl"
    file.parent.mkdir(parents=True)
    file.write_text(line(agent, doomed).replace(json.dumps(FACT), json.dumps(note)))
    (other := tmp_path / "mine.jsonl").write_text(line(agent, doomed))
    os.utime(other, (0, 0))
    file.with_stem("2026-03-10T01").symlink_to(other)
    agent.run_only("dream", ["ingest", "import spool"])
    counted = agent.memory(FACT).recalls
    file.write_text(file.read_text() + line(agent, doomed[:50]) + line(agent, doomed)[:-30] + "\n")

    with agent.open(changes=True, for_run=True) as dream:
        forget(dream, agent.memory("flowerpot").id, lambda chosen: None)
    assert "spare" not in file.read_text() and "spare" in other.read_text()
    assert not agent.run_only("dream", ["ingest", "import spool"]).warnings
    assert agent.memory(FACT).recalls == counted + 1
