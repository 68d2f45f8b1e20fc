"""Find in the agent's transcripts which topic files it read before it was connected."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from slowwave import files
from slowwave.hosts.claude_code.plugin import bridge


def spool_earlier_reads(folder: Path) -> None:
    projects = bridge.config_folder() / "projects"
    where = folder.parent if folder.parent.parent == projects.resolve() else projects
    if events := [event for transcript in sorted(where.rglob("*.jsonl")) for event in _reads(transcript, folder)]:
        bridge.spool(folder, events)


def _reads(transcript: Path, folder: Path) -> Iterator[dict[str, Any]]:
    """Yield an event for each read. Claude Code's format changes, so a line of an unknown shape is skipped."""
    try:
        with transcript.open("rb") as file:
            lines = [line for line in file if b'"tool_use"' in line and b'.md"' in line]
    except OSError as error:
        raise files.unreadable(transcript, error) from error
    for line in lines:
        with suppress(ValueError, KeyError, TypeError, AttributeError):
            entry = json.loads(line)
            for use in entry["message"]["content"]:
                if use.get("name") == "Read" and (hits := list(bridge.hits(folder, "Read", use["input"], ""))):
                    yield {"id": use["id"], "time": entry["timestamp"], "hits": hits}
