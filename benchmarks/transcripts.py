"""Reads invented transcripts of Claude Code through `slowwave dream`, and shows that night's cost and the next one's.

usage: python -m benchmarks.transcripts [MEGABYTES ...]

Use a SLOWWAVE_HOME of its own. Of each exchange's 250 kB, nearly all is tool calls and their results.
"""

import json
import os
import random
import sys
import tempfile
import uuid
from datetime import UTC, datetime, timedelta
from pathlib import Path

from benchmarks.harness import COMMAND, command
from slowwave import Workspace
from slowwave.hosts.claude_code.plugin import bridge

EXCHANGES_PER_FILE = 40
CALLS_PER_EXCHANGE = 25
THINGS = ["importer", "billing job", "search page", "mailer", "nightly export", "login form", "price list", "backup"]
WISHES = ["Why does the {} fail on case {}?", "Add a test for the {} with {} rows.", "Never run the {} on host {}."]


def write_conversation(project: Path, config: Path, exchanges: int, random_: random.Random) -> int:
    """Returns its size in bytes."""
    path = bridge.filed_under(project, config) / f"{uuid.uuid4()}.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    at = datetime.now(UTC) - timedelta(days=random_.uniform(0.1, 25))
    with path.open("w") as file:

        def add(type: str, content: object) -> None:
            message = {"role": type, "content": content}
            record = {"type": type, "uuid": str(uuid.uuid4()), "timestamp": at.isoformat(), "message": message}
            file.write(json.dumps(record | {"cwd": str(project), "entrypoint": "cli"}) + "\n")

        for _ in range(exchanges):
            at += timedelta(minutes=1)
            thing, number = random_.choice(THINGS), random_.randrange(10**6)
            add("user", random_.choice(WISHES).format(thing, number))
            for _ in range(CALLS_PER_EXCHANGE):
                add("assistant", [{"type": "tool_use", "name": "Bash", "input": {"command": "make check"}}])
                add("user", [{"type": "tool_result", "content": f"checking the {thing}: line is fine\n" * 260}])
            add("assistant", [{"type": "text", "text": f"I changed the {thing}, and case {number} passes now."}])
    return path.stat().st_size


def measure(megabytes: int, root: Path) -> None:
    config, project, random_ = root / "config", root / "shop", random.Random(1)
    project.mkdir()
    os.environ["CLAUDE_CONFIG_DIR"] = str(config)
    size, files = write_conversation(project, config, 1, random_), 0
    command(COMMAND, "connect", "claude-code", "--no-editor", "--no-service", "--yes")
    folder = bridge.memory_folder(project)

    def night(label: str) -> None:
        before = os.times()
        seconds, peak = command(COMMAND, "dream", "-w", folder)
        cpu = sum(os.times()[2:4]) - sum(before[2:4])
        stored = Workspace(folder).runs(limit=1)[0].counts.get("passages_stored", 0)
        print(f"{label}: {seconds:.1f} s, {cpu:.1f} s of CPU, {peak:.0f} MB, {stored:,} passages", flush=True)

    try:
        while size < megabytes * 10**6:
            size, files = size + write_conversation(project, config, EXCHANGES_PER_FILE, random_), files + 1
        night(f"{size / 10**6:,.0f} MB in {files:,} transcripts")
        night(f"  then {write_conversation(project, config, EXCHANGES_PER_FILE, random_) / 10**6:.0f} MB more")
        night("  then nothing new")
    finally:
        Workspace.disconnect("claude-code")
        Workspace(folder).remove()


if __name__ == "__main__":
    for megabytes in map(int, sys.argv[1:] or [100, 1000]):
        with tempfile.TemporaryDirectory(prefix="slowwave-benchmark-") as root:
            measure(megabytes, Path(root))
    Workspace.down()
