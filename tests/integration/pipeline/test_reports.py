"""Reports quote lines that were held back, so by default they are where neither the agent nor Git finds them."""

import subprocess
from pathlib import Path

NOTE = "- Backups run every night at 02:00.\n\n> The kiln must always be left open overnight.\n"


def files_with(folder, text):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file() and text in path.read_text()}


def test_held_back_lines_are_copied_neither_among_the_notes_nor_into_git(agent):
    agent.note("2026-03-01.md", NOTE)
    agent.run()
    agent.workspace.report()

    assert files_with(agent.folder, "left open") > {"memory/2026-03-01.md"}
    assert files_with(agent.folder / "memory", "left open") == {"2026-03-01.md"}
    assert not (agent.folder / ".slowwave").exists()  # A plugin would take the workspace for connected.
    subprocess.run(["git", "init", "-q"], cwd=agent.folder, check=True)
    seen = subprocess.check_output(["git", "grep", "--untracked", "-l", "left open"], cwd=agent.folder, text=True)
    assert seen.split() == ["memory/2026-03-01.md"]


def test_earlier_reports_are_moved_out_of_the_notes_and_other_files_stay(agent):
    agent.policy('report.mode = "separate"')
    agent.note("2026-03-01.md", NOTE)
    earlier = Path(agent.run().report)
    content = earlier.read_bytes()
    own = agent.note("dreaming/slowwave/2020-01-01.md", "My own thoughts on these reports.\n")

    agent.policy()
    agent.wait(days=1)
    agent.run()

    assert list(earlier.parent.iterdir()) == [own]
    assert (agent.folder / ".slowwave-reports" / earlier.name).read_bytes() == content
