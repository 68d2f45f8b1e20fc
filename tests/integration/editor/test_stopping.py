import subprocess

import psutil
from support import COMMAND

from slowwave.services.processes import is_alive, wait_until


def test_a_dream_that_is_told_to_stop_ends_the_editors_command(agent, tmp_path, monkeypatch):
    agent.note("2026-03-01.md", "- Always lock the side gate.\n")
    pid = tmp_path / "pid"
    monkeypatch.setenv("SLOWWAVE_EDITOR_COMMAND", f"echo $$ > {pid}.new; mv {pid}.new {pid}; exec sleep 600")
    with subprocess.Popen([COMMAND, "dream", "-w", agent.folder], stdout=subprocess.DEVNULL) as dream:
        try:
            assert wait_until(pid.exists, 240)
            command = psutil.Process(int(pid.read_text()))
            dream.terminate()  # Prefect does the same to cancel a run.
            dream.wait(120)
        finally:
            dream.kill()
    assert not is_alive(command)
    (run,) = agent.workspace.runs()
    assert (run.status, [warning.code for warning in run.warnings]) == ("stopped", ["stopped"])
