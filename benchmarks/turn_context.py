"""Times what each plugin adds to a turn, with the homelab notes and a server that `slowwave up` started.

usage: python -m benchmarks.turn_context

Use a SLOWWAVE_HOME of its own. Claude Code's hook is timed from its start to its exit. OpenClaw's plugin is timed
inside one Node process, as in a gateway, if `node` is on the path.
"""

import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks.harness import COMMAND, command, seconds
from slowwave import Workspace
from slowwave.hosts.claude_code.plugin import bridge
from slowwave.hosts.openclaw.plugin_folder import SOURCE
from slowwave.services.daemon import Daemon
from slowwave.services.usage import SERVER
from slowwave.settings import load_settings

HOMELAB = Path(__file__).parent / "workspaces" / "homelab"
IN_NODE = """
import { text } from "node:stream/consumers";
const [module, config, folder, messages] = JSON.parse(await text(process.stdin));
const { additionFor } = await import(module);
for (const message of messages) {
  const started = performance.now();
  const { context } = await additionFor(config, folder, message);
  console.log(JSON.stringify([(performance.now() - started) / 1000, Boolean(context)]));
}
"""


def cpu_seconds() -> float:
    """That of the server and of this process's children, but not PostgreSQL's. Other work on the machine adds none."""
    return sum(Daemon(load_settings().home, SERVER).process().cpu_times()[:2]) + sum(os.times()[2:4])


def show(label: str, talk: Callable[[], list[tuple[float, bool]]]) -> None:
    before, turns = cpu_seconds(), talk()
    cpu = 1000 * (cpu_seconds() - before) / len(turns)
    times = sorted(1000 * each for each, _ in turns)
    spread = f"median {statistics.median(times):.0f} ms, 95th percentile {times[int(0.95 * len(times))]:.0f} ms"
    served = sum(added for _, added in turns)
    print(f"{label}: {spread}, mean CPU {cpu:.0f} ms; {served} of {len(turns)} messages got context")


def hook(plugin: Path, project: Path, message: str) -> tuple[float, bool]:
    given, printed = json.dumps({"hook_event_name": "UserPromptSubmit", "prompt": message}), []
    line = [sys.executable, "-IS", plugin / "bridge.py", "context"]
    took = seconds(lambda: printed.append(subprocess.check_output(line, input=given, cwd=project, text=True)))
    return took, "additionalContext" in printed[0]


def main(root: Path) -> None:
    os.environ["CLAUDE_CONFIG_DIR"] = str(root / "config")
    folder, plugin = bridge.memory_folder(root), root / "config" / "slowwave"
    shutil.copytree(HOMELAB / "memory", folder)
    messages = 2 * [json.loads(line).get("query", "Thanks.") for line in (HOMELAB / "recalls.jsonl").open()]
    command(COMMAND, "connect", "claude-code", "--no-editor", "--no-service", "--yes")
    try:
        print(f"{len(Workspace(folder).list()):,} memories")
        show("Claude Code", lambda: [hook(plugin, root, message) for message in messages])
        if node := shutil.which("node"):
            server = bridge.read_object(plugin / bridge.SERVER_FILE)
            given = json.dumps([(SOURCE / "server.js").as_uri(), server, str(folder), messages])
            run = partial(subprocess.check_output, [node, "--input-type=module", "-e", IN_NODE], input=given, text=True)
            show("OpenClaw", lambda: [tuple(json.loads(line)) for line in run().splitlines()])
    finally:
        Workspace.disconnect("claude-code")
        Workspace(folder).remove()
        Workspace.down()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="slowwave-benchmark-") as root:
        main(Path(root).resolve())
