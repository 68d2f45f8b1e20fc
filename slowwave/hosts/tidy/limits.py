"""How much of a file each host loads, and which lines it cuts off."""

import re
from bisect import bisect_right
from dataclasses import astuple
from itertools import accumulate
from pathlib import PurePosixPath

from slowwave.hosts.claude_code.topic_file import front_matter
from slowwave.hosts.openclaw.loading import cut_lines
from slowwave.model.room import Room
from slowwave.pipeline.memory_file.document import fenced_lines, split_lines

INDEX_LIMIT = Room(chars=25_000, lines=200, bytes=25_000)
"""Claude Code's manual says 25 KB, and version 2.1 counts characters. This limit satisfies both."""

_COMMENT = re.compile(r"(?ms)^ {0,3}<!--.*?-->[ \t]*\r?\n?")


def share_of(limit: Room, share: float) -> Room:
    return Room(*(int(amount * share) for amount in astuple(limit)))


def is_claude_md(name: str) -> bool:
    return PurePosixPath(name).name in ("CLAUDE.md", "CLAUDE.local.md")


def counted_lines(index: str) -> dict[int, str]:
    """Return the lines that Claude Code counts, by number: all but front matter, comments and outer blank lines."""
    lines = split_lines(index)
    left_out, fenced = set(range(len(split_lines(front_matter(index))))), fenced_lines(lines)
    for comment in _COMMENT.finditer(index):
        if (first := len(split_lines(index[: comment.start()]))) not in fenced:
            left_out.update(range(first, first + len(split_lines(comment[0]))))
    filled = [at for at, line in enumerate(lines) if at not in left_out and line.strip()] or [0, -1]
    return {at + 1: lines[at] for at in range(filled[0], filled[-1] + 1) if at not in left_out}


def cut_from_index(index: str) -> str:
    lines = counted_lines(index)
    loaded = min(INDEX_LIMIT.lines, bisect_right(list(accumulate(map(len, lines.values()))), INDEX_LIMIT.chars + 1))
    rule = f"Claude Code loads {INDEX_LIMIT.lines} lines or {INDEX_LIMIT.chars:,} characters of it"
    cut = list(lines)[loaded:]
    return f"{rule}, so the agent never sees lines {cut[0]} to {cut[-1]}." if cut else f"{rule}, which it has neared."


def cut_from_file(name: str, content: str, chars: int) -> str:
    """Say which lines of a file the agent never sees. `chars` is how many characters OpenClaw loads."""
    if is_claude_md(name):
        return "Claude Code loads all of it, in every conversation."
    rule = f"OpenClaw loads {chars:,} characters of it (see its bootstrapMaxChars and bootstrapTotalMaxChars)"
    if cut := cut_lines(split_lines(content), chars):
        return f"{rule} and drops the middle, so the agent never sees lines {cut[0] + 1} to {cut[-1] + 1}."
    return f"{rule}, so it cuts off nothing yet."
