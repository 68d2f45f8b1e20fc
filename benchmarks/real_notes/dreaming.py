"""Turn a sample into a workspace, and run the installed command on it with weights that were fitted without it."""

import json
import os
import re
import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from benchmarks.real_notes.samples import Sample, fold_of
from slowwave import Workspace
from slowwave.results import Memory


@dataclass(frozen=True)
class Trial:
    folder: Path
    now: datetime

    @property
    def workspace(self) -> Workspace:
        return Workspace(self.folder, now=self.now)

    def write(self, notes: dict[str, str]) -> None:
        for path, text in notes.items():
            (self.folder / path).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / path).write_bytes(text.encode())

    def policy(self, text: str = "") -> None:
        (self.folder / "slowwave.toml").write_text(f'timezone = "UTC"\n{text}\n')

    def dream(self) -> list[Memory]:
        """The entries of the file that it writes."""
        self.command("dream")
        return self.entries()

    def entries(self) -> list[Memory]:
        return [Memory(**row) for row in self.command("list") if row["promoted"]]

    def would_promote(self) -> list[Memory]:
        return [memory for memory in self.workspace.rank() if memory.chosen]

    def command(self, verb: str, *arguments: object):
        options = [*arguments, "-w", self.folder, "--now", self.now.isoformat(), "--json"]
        return json.loads(subprocess.check_output(["slowwave", verb, *options], stderr=subprocess.DEVNULL))


def trial_in(folder: Path, sample: Sample, weights: Path) -> Trial:
    """On the night after the sample's last note. `weights` is a folder from `judge.fit`."""
    os.environ["SLOWWAVE_JUDGE_WEIGHTS"] = str(weights.resolve() / f"without-{fold_of(sample.name)}.npz")
    last_day = max(re.findall(r"20\d\d-[01]\d-[0-3]\d", " ".join(sample.notes)))
    return Trial(folder, datetime.fromisoformat(last_day).replace(tzinfo=UTC) + timedelta(days=1, hours=3))


@contextmanager
def trial(sample: Sample, weights: Path) -> Iterator[Trial]:
    """An empty workspace, which is removed afterwards."""
    with tempfile.TemporaryDirectory(prefix="slowwave-benchmark-") as folder:
        started = trial_in(Path(folder), sample, weights)
        started.policy()
        yield started
        started.workspace.remove()


def as_entries(memories: Iterable[Memory]) -> list[tuple[str, list[str]]]:
    return [
        (m.text, [f"{s.path}:{line}" for s in m.sources for line in range(s.start_line, s.end_line + 1)])
        for m in memories
    ]
