"""Find Claude Code's projects, and which folders of transcripts belong to which auto memory.

A repository has one auto memory. Its transcripts are filed by the folder in which each conversation began, which may be
a subfolder or a worktree.
"""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from slowwave.hosts.claude_code import layout
from slowwave.hosts.claude_code.plugin import bridge
from slowwave.hosts.claude_code.transcripts import transcripts_in, whole_lines
from slowwave.hosts.setup import Agent

_LINES_TRIED = 50


@dataclass(frozen=True, slots=True)
class _Project:
    transcripts: Path
    memory: Path
    exists: bool
    """Whether the folder in which its conversations began is still there."""


def agents(config: Path) -> list[Agent]:
    """Return an agent for each auto memory, and for each project that has had a conversation but has no memory yet."""
    projects, memories = list(_projects(config)), set(config.glob("projects/*/memory"))
    talked_in = {project.memory for project in projects if project.exists}
    # Claude Code makes an empty memory even for a script's run in a temporary folder.
    memories -= {project.memory for project in projects if not any(project.memory.glob("*"))}
    names = {path: path.parent.name[-40:].strip("-") for path in sorted(memories | talked_in)}
    names |= {bridge.memory_folder(project, config): project.name for project in layout.trusted_projects(config)}
    if shared := bridge.chosen_folder(None, config):
        names[shared] = "code"
    found = {folder.resolve(): name for folder, name in names.items() if folder.is_dir() or folder in talked_in}
    return [Agent(f"claude-{name}", folder) for folder, name in found.items()]


def transcript_folders(config: Path, memory: Path) -> list[Path]:
    """Return the folders with the transcripts of the conversations that use this auto memory."""
    return [project.transcripts for project in _projects(config) if project.memory.resolve() == memory]


def _projects(config: Path) -> Iterator[_Project]:
    """Yield the projects that have transcripts, except those in which the owner has switched auto memory off."""
    trusted = layout.trusted_projects(config)
    for folder in sorted(config.glob("projects/*")):
        if not (transcripts := transcripts_in(folder)):
            continue
        start = next(filter(None, map(_starting_folder, transcripts)), None)
        if bridge.setting(start, "autoMemoryEnabled", config) is False:
            continue
        # A stranger's repository must not choose a folder for slowwave to read and write.
        chosen = bridge.chosen_folder(start if start and any(map(start.is_relative_to, trusted)) else None, config)
        usual = bridge.usual_folder(start, config) if start else folder / "memory"
        yield _Project(folder, chosen or usual, start is None or start.is_dir())


def _starting_folder(transcript: Path) -> Path | None:
    """Return the folder in which the conversation began, if that is the one under which it is filed."""
    with suppress(OSError), transcript.open("rb") as file:  # A dream reports a transcript that cannot be read.
        for line in islice(whole_lines(file), _LINES_TRIED):
            with suppress(ValueError, KeyError, TypeError, RecursionError):
                start = Path(json.loads(line)["cwd"])
                return start if bridge.filed_under(start, transcript.parents[2]) == transcript.parent else None
    return None
