"""A first look, on an example workspace."""

import shlex
import shutil
import tempfile
from datetime import UTC, datetime
from importlib.resources import as_file, files
from pathlib import Path

from slowwave.api.workspace import Workspace
from slowwave.cli.app import RUN, Json, app
from slowwave.cli.output import remark, say
from slowwave.cli.summaries import show_run

_NIGHT_AFTER_THE_EXAMPLE = datetime(2026, 5, 16, 1, tzinfo=UTC)


@app.command(group=RUN)
def demo(*, json: Json = False) -> int:
    """Dream on a copy of an example workspace."""
    folder = Path(tempfile.mkdtemp(prefix="slowwave-")) / "demo"
    with as_file(files("slowwave")) as package:
        shutil.copytree(package / "example", folder, copy_function=shutil.copyfile)
    for path in [folder, folder / "memory"]:
        path.chmod(0o700)  # the installed copy may be read-only
    remark(f"Copied the example workspace to {folder}")
    workspace = Workspace(folder, now=_NIGHT_AFTER_THE_EXAMPLE)
    workspace.record(folder / "recalls.jsonl")
    status = show_run(workspace.dream(), json)
    if not json:
        say(f"\n{folder / 'MEMORY.md'}:\n\n{(folder / 'MEMORY.md').read_text(encoding='utf-8')}")
        there_and_then = f"-w {shlex.quote(str(folder))} --now {_NIGHT_AFTER_THE_EXAMPLE:%Y-%m-%d}T12:00"
        say(f"Ask why: slowwave explain 'rye flour' {there_and_then}")
        say("On your own agent's folder: slowwave dream --dry-run -w FOLDER")
    return status
