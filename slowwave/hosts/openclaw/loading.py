"""How much of each workspace file OpenClaw puts into the prompt. An entry may repeat a line that it cuts off."""

from contextlib import suppress
from itertools import accumulate
from pathlib import Path

from slowwave.hosts.openclaw import profiles
from slowwave.hosts.openclaw.profiles import Profile
from slowwave.hosts.openclaw.transcripts import latest_runtime

_FILES = ("AGENTS.md", "SOUL.md", "IDENTITY.md", "USER.md", "BOOTSTRAP.md", "MEMORY.md")
"""They share one budget, in this order."""
_USER_CHARS = 4_000
_TOTAL_CHARS = 60_000
_HEAD, _TAIL = 0.75, 0.25
_NOTICE_CHARS = 115


def room_by_file(profile: Profile, folder: Path | None) -> dict[str, int]:
    """Return the most characters that OpenClaw loads of each file, given the size of those that it loads earlier."""
    config, id = profile.agent_in(folder)
    each, room = profiles.loaded_chars(config, id), {}
    left = profiles.limit(config, id, "bootstrapTotalMaxChars") or _TOTAL_CHARS
    for name in _FILES:
        room[name] = min(each, left, _USER_CHARS if name == "USER.md" else each)
        with suppress(OSError):  # A file that cannot be read takes no room.
            left -= min(room[name], len((folder / name).read_text("utf-8", "replace").rstrip()) if folder else 0)
    return room


def as_loaded(profile: Profile, folder: Path, files: dict[str, list[str]]) -> dict[str, list[str]]:
    """Return the lines of these files, given by name, that the agent sees."""
    room = room_by_file(profile, folder)
    if latest_runtime(profile.transcripts(*profile.agent_in(folder))) == "codex":
        room["MEMORY.md"] = 0  # That runtime only tells the agent to search the file.
    cuts = {name: cut_lines(lines, room[name]) if name in room else range(0) for name, lines in files.items()}
    return {name: [line for at, line in enumerate(lines) if at not in cuts[name]] for name, lines in files.items()}


def cut_lines(lines: list[str], chars: int) -> range:
    """Return the indexes of the lines that the agent does not see whole. OpenClaw drops the middle of a long file."""
    size, room = len("".join(lines).rstrip()), max(chars - _NOTICE_CHARS, 0)
    if size <= chars:
        return range(0)
    ends = list(accumulate(map(len, lines)))
    first, last = (sum(end <= at for end in ends) for at in (room * _HEAD, size - room * _TAIL))
    return range(first, min(last + 1, len(lines)))
