"""The two ways to keep a memory file that the exam compares. Both get the same notes, steps and budget."""

import os
import shlex
import shutil
import sys
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta
from pathlib import Path

from benchmarks.exam import model as asking
from benchmarks.exam.model import Model
from slowwave import Workspace
from slowwave.chain import ChainRun
from slowwave.dream import open_dream
from slowwave.errors import NotFoundError
from slowwave.links import DREAM

Steps = list[tuple[date, dict[str, str]]]

_REWRITE = (
    "You are an AI agent, and 'file' is your long-term memory, which you read at the start of every conversation. "
    "Rewrite it to take in the new 'notes'. Keep what you will need to know, unasked, months from now, and keep it "
    "current. It may have at most {budget} characters. Answer with the new file alone."
)


def by_rewriting(steps: Steps, budget: int, model: Model) -> str:
    """Give the model its last file and the new notes at each step, as an agent that keeps its own memory does."""
    text = ""
    for _, notes in steps:
        text = model.do("rewrite", _REWRITE.format(budget=budget), file=text, notes=notes).strip()[:budget]
    return text


def by_slowwave(steps: Steps, budget: int | None, editor: Model | None, folder: Path) -> Workspace:
    """Dream on the night after each step, in a folder that stays so that `explain` can be asked about it later.

    It sets variables, so each workspace needs a process of its own.
    """
    os.environ.pop("SLOWWAVE_EDITOR_COMMAND", None)
    if editor:
        command = [sys.executable, asking.__file__, editor.command, str(editor.folder.resolve())]
        os.environ["SLOWWAVE_EDITOR_COMMAND"] = shlex.join(command)
    if folder.exists():
        with suppress(NotFoundError):
            Workspace(folder).remove()
        shutil.rmtree(folder)
    folder.mkdir(parents=True)
    limit, night = f"promotion.budget_chars = {budget}\n" if budget else "", datetime.min.replace(tzinfo=UTC)
    (folder / "slowwave.toml").write_text(f'timezone = "UTC"\n{limit}')
    for day, notes in steps:
        for path, text in notes.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_bytes(text.encode())
        night = max(night, datetime.combine(day, time(3), UTC)) + timedelta(days=1)
        with open_dream(folder, night, changes=True, for_run=True) as dream:
            result = ChainRun(dream, DREAM).walk()
        for trouble in [*result.failed_pages, *(w for w in result.warnings if w.code.startswith("editor_"))]:
            print(f"{day}: {trouble}", file=sys.stderr)
    return Workspace(folder, now=night)
