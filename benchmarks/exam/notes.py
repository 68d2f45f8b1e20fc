"""The notes of an exam, and the steps in which they arrive."""

import json
import re
import subprocess
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from benchmarks.real_notes import samples

_DAY = re.compile(r"20\d\d-[01]\d-[0-3]\d")


@dataclass(frozen=True)
class Subject:
    name: str
    notes: dict[str, str]
    owners_file: str
    """The workspace's real MEMORY.md. Only the model that sets the questions sees it."""

    def steps(self, count: int) -> list[tuple[date, dict[str, str]]]:
        """Split the notes, oldest first, into steps of about equal size. Each comes with its last day."""
        days = {path: date.fromisoformat(found[0]) for path in self.notes if (found := _DAY.search(path))}
        days = dict.fromkeys(self.notes, max(days.values())) | days  # A note without a day comes last.
        waiting, steps = sorted(self.notes, key=lambda path: (days[path], path)), []
        while waiting:
            left = count - len(steps)
            share, paths = sum(len(self.notes[path]) for path in waiting) / left, [waiting.pop(0)]
            while len(waiting) >= left and (
                left == 1 or sum(len(self.notes[path]) for path in paths) + len(self.notes[waiting[0]]) / 2 < share
            ):
                paths.append(waiting.pop(0))
            steps.append((days[paths[-1]], {path: self.notes[path] for path in paths}))
        return steps


def read(repositories: Path, name: str, *, whole: bool) -> Subject:
    """Read a workspace of `real_notes/samples`: its sample, or all its notes less the reports of a host's dreaming."""
    listed = json.loads((samples.HERE / "samples" / f"{name}.json").read_text(encoding="utf-8"))
    notes = samples.read(repositories, name).notes

    def git(*arguments: str) -> str:
        command = ["git", "-C", repositories / name / "repo", *arguments]
        return subprocess.run(command, capture_output=True).stdout.decode("utf-8-sig")

    if whole:
        paths = git("ls-tree", "-rz", "--name-only", listed["commit"], listed["folder"]).split("\0")
        notes = {
            f"memory/{Path(path).relative_to(listed['folder'])}": git("show", f"{listed['commit']}:{path}")
            for path in paths
            if path.endswith(".md") and not re.search(r"/(\.|dreaming/)", path)
        }
    return Subject(name, notes, git("show", f"{listed['commit']}:MEMORY.md"))
