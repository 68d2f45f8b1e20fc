"""For tests of faults: a night with every kind of work to do, and what it must come to."""

import subprocess

from operating import eventually
from support import COMMAND, Agent

WAITING = "SELECT pid FROM pg_locks WHERE locktype = 'advisory' AND objid = 515151 AND NOT granted"
# Made by hand, as `Agent.fault` removes its trigger through a connection that a restart would end.
PAUSE = """
CREATE FUNCTION pause_{id}() RETURNS trigger LANGUAGE plpgsql AS
    'BEGIN PERFORM pg_advisory_xact_lock(515151); RETURN NEW; END';
CREATE TRIGGER pause_{id} BEFORE INSERT ON memories FOR EACH ROW
    WHEN (NEW.workspace_id = {id} AND NEW.origin = 'note') EXECUTE FUNCTION pause_{id}()
"""


def before_the_second_night(folder):
    agent = Agent(folder)
    agent.file.write_text("# Mine\n\nWritten by hand.\n")
    agent.note("2026-03-01.md", "- The kiln cools for 12 hours.\n- Standup is at 09:30.\n- Backups run at 02:00.\n")
    agent.create("The lift is out of order.", expires="2026-03-10")
    agent.run()
    agent.wait(days=1)
    agent.note("2026-03-01.md", "- Standup is at 09:30.\n- Backups run at 02:00.\n")
    agent.note("2026-03-10.md", "- Standup is at 10:15.\n- The backup runs at 02:00\n- Always lock the side gate.\n")
    agent.file.write_text(
        agent.file.read_text().replace("<!-- slowwave:end", "- Spare key is at reception.\n<!-- slowwave:end")
    )
    return agent


def outcome(agent):
    memories = sorted(
        (m.text, m.status, m.reason, m.promoted, m.pinned, m.sightings, m.due_at) for m in agent.memories()
    )
    return agent.file.read_bytes(), memories


def twins(folder):
    """One that has not had its second night, and the outcome of one that has."""
    undisturbed = before_the_second_night(folder / "undisturbed")
    undisturbed.run()
    return before_the_second_night(folder / "disturbed"), outcome(undisturbed)


def dream_with(agent, disturb):
    """Disturbs the installed command in the middle of an ingest page. Returns its exit status and output."""
    arguments = [COMMAND, "dream", "-w", agent.folder, "--now", agent.now.isoformat(), "--json"]
    with agent.open(for_run=True) as gate:
        pause = gate.session.workspace.id
        gate.store.connection.execute(PAUSE.format(id=pause))
        gate.store.execute("SELECT pg_advisory_lock(515151)")
        process = subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        eventually(lambda: gate.store.rows(WAITING))
        disturb()
    output, errors = process.communicate(timeout=300)
    agent.sql(f"DROP FUNCTION pause_{pause} CASCADE")
    assert "Traceback" not in errors
    return process.returncode, output, errors
