"""Recognising a folder of Claude Code's auto memory: an index, and beside it one topic file for each memory."""

import re
from contextlib import suppress
from pathlib import Path

INDEX = "MEMORY.md"
CONTEXT = ".slowwave/context.md"
"""The block's place, since the index is the agent's own."""
CONTEXT_CHARS = 4_000

_USUAL_PLACE = re.compile(r"/\.claude/(projects/[^/]+/memory|memory|agent-memory(-local)?/[^/]+)$")
_INDEX_LINE = re.compile(r"\s*[-*+] +\**\[.*?\]\((\./)?[^/)]+\.md\)")
_TOPIC_TYPE = re.compile(r"---\s*\n(?:(?!---).*\n)*?\s*type: *['\"]?(user|feedback|project|reference)\b")
_FILES_TRIED = 20
_BYTES_READ = 50_000


def is_auto_memory(folder: Path) -> bool:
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
    with suppress(OSError):  # the dream tells of a file that cannot be read
        if path.is_file():
            with path.open(encoding="utf-8-sig", errors="replace") as file:
                return file.read(_BYTES_READ)
    return None
