"""Recognise a folder of Claude Code's auto memory: an index, and beside it one topic file for each memory."""

import os
import re
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Any

from slowwave.hosts.claude_code.plugin import bridge

NAME = "claude-code"
INDEX = "MEMORY.md"
CONTEXT = ".slowwave/context.md"
"""The file that holds slowwave's block, since the index belongs to the agent."""
CONTEXT_CHARS = 4_000

_USUAL_PLACE = re.compile(r"/\.claude/(projects/[^/]+/memory|memory|agent-memory(-local)?/[^/]+)$")
_INDEX_LINE = re.compile(r"\s*[-*+] +\**\[.*?\]\((\./)?[^/)]+\.md\)")
_TOPIC_TYPE = re.compile(r"---\s*\n(?:(?!---).*\n)*?\s*type: *['\"]?(user|feedback|project|reference)\b")
_FILES_TRIED = 20
_BYTES_READ = 50_000


def policy_keys(workspace: Path, own: dict[str, Any], notes: str, target: str) -> dict[str, Any] | None:
    """Return the policy's `own` keys, adapted to auto memory, or None if the workspace has another layout.

    `notes` and `target` are the policy's notes folder and target. Auto memory is in that folder, or in the workspace
    itself. Claude Code takes any Markdown file there for a memory, so by default no report is written.
    """
    own_notes, promotion = own.get("notes", {}), dict(own.get("promotion", {}))
    place = notes if "folder" in own_notes or os.path.lexists(workspace / notes / INDEX) else "."
    if place == ".":
        is_other = notes != "." and os.path.lexists(workspace / notes)
    else:
        is_other = os.path.lexists(workspace / target) and "/" not in target
    if not (own["layout"] == NAME if "layout" in own else not is_other and _is_auto_memory(workspace / place)):
        return None
    index = str(PurePosixPath(place, INDEX))
    if target in (index, INDEX):
        promotion["target"] = str(PurePosixPath(place, CONTEXT))
    promotion["loaded_beside"] = list(dict.fromkeys([index, *promotion.get("loaded_beside", [])]))
    return own | {
        "layout": NAME,
        "notes": {"folder": place, "exclude": [*own_notes.get("exclude", []), index]},
        "promotion": {"budget_chars": CONTEXT_CHARS} | promotion,
        "report": own.get("report") or {"mode": "none"},
    }


def trusted_projects(config: Path) -> list[Path]:
    """Return the projects that the owner has told Claude Code to trust. Another's settings may be a stranger's."""
    homes = [config, config.parent] if config.name == ".claude" else [config]
    listed = [each for home in homes for each in bridge.read_object(home / ".claude.json").get("projects", {}).items()]
    return [Path(project) for project, known in listed if known.get("hasTrustDialogAccepted")]


def project_files(workspace: Path) -> list[Path]:
    """Return the paths for `CLAUDE.md` in the project whose auto memory this is, unless several projects share it."""
    if not _is_auto_memory(workspace):
        return []
    trusted = trusted_projects(bridge.config_folder())
    owners = [path for path in trusted if bridge.memory_folder(path).resolve() == workspace.resolve()]
    roots = {bridge.repository_of(project) for project in owners}
    return [root / name for root in roots for name in ("CLAUDE.md", ".claude/CLAUDE.md")] if len(roots) == 1 else []


def _is_auto_memory(folder: Path) -> bool:
    if _USUAL_PLACE.search(folder.as_posix()):
        return True
    if (index := _start_of(folder / INDEX)) is None:
        return False
    own_text = index.partition("<!-- slowwave:start -->")[0]
    lines = [line for line in own_text.splitlines() if line.strip() and not line.startswith("#")]
    if 2 * sum(bool(_INDEX_LINE.match(line)) for line in lines) > len(lines):
        return True
    return any(_TOPIC_TYPE.match(_start_of(path) or "") for path in sorted(folder.glob("*.md"))[:_FILES_TRIED])


def _start_of(path: Path) -> str | None:
    with suppress(OSError):  # The dream reports a file that cannot be read.
        if path.is_file():
            with path.open(encoding="utf-8-sig", errors="replace") as file:
                return file.read(_BYTES_READ)
    return None
