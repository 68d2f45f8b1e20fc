"""Read a topic file of Claude Code's auto memory, whose front matter says what it is about."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime

from slowwave.notes.days import note_day
from slowwave.notes.voices import is_outdated
from slowwave.pipeline.ingest.notes import Notebook
from slowwave.text import one_line, printable

_FRONT_MATTER = re.compile(r"\ufeff?---[ \t]*[\r\n](.*?[\r\n])---[ \t]*(?=[\r\n]|\Z)", re.S)
_FIELD = re.compile(r"(?m)^\s*(\w+): +(.+)")


@dataclass(frozen=True, slots=True)
class TopicFile:
    name: str = ""
    description: str = ""
    type: str = ""
    modified: datetime | None = None
    as_note: str = ""
    """The text as a note, with the name as title and the description as first statement. Line numbers are kept."""


def front_matter(text: str) -> str:
    found = _FRONT_MATTER.match(text)
    return found[0] if found else ""


def read_topic_file(text: str) -> TopicFile:
    if not (found := _FRONT_MATTER.match(text)):
        return TopicFile(as_note=text)
    front = re.split(r"\r\n?|\n", found[0].replace("\xa0", " "))
    fields = _fields(printable("\n".join(front[1:-1])))
    name, description = re.sub(r"[_-]+(?!\d)|_", " ", fields.get("name", "")), fields.get("description", "")
    lines = [""] * len(front)
    lines[0], lines[min(2, len(lines) - 2)] = f"# {name}" * bool(name), description
    as_note = text if is_outdated(text) else "\n".join(lines) + text[found.end() :]
    return TopicFile(name, description, fields.get("type", ""), _time(fields.get("modified", "")), as_note)


def written_at(notebook: Notebook, path: str, topic: TopicFile, now: datetime) -> datetime:
    """Return when a topic file was written, going by its front matter, its name or, least reliably, its file time."""
    if topic.modified:
        return min(topic.modified, now)
    if day := note_day(path, now.date()).day:
        return datetime(day.year, day.month, day.day, tzinfo=notebook.policy.zone)
    if notebook.folder and notebook.is_on_disk(path):
        with suppress(OSError):  # It has just been deleted.
            return datetime.fromtimestamp((notebook.folder / path).stat().st_mtime, UTC)
    return now


def _fields(text: str) -> dict[str, str]:
    """Parse the fields, including those under `metadata`. Agents often write invalid YAML, which is read by line."""
    import yaml

    try:
        loaded = yaml.load(text, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError):
        loaded = {key: value.strip("\"' ") for key, value in _FIELD.findall(text)}
    if not isinstance(loaded, dict):
        return {}
    nested = loaded["metadata"] if isinstance(loaded.get("metadata"), dict) else {}
    return {key: one_line(value) for key, value in (nested | loaded).items() if isinstance(value, str)}


def _time(text: str) -> datetime | None:
    with suppress(ValueError):
        time = datetime.fromisoformat(text)
        if 1970 < time.year < 3000:
            return time if time.tzinfo else time.replace(tzinfo=UTC)
    return None
