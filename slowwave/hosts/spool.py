"""Read the spool: the files that a plugin writes to a workspace's `.slowwave/`, even while slowwave is down.

A plugin appends each event, in one write and in the format of `record`, to `recalls/HOUR.jsonl`, named for the current
hour in UTC. It touches `loaded` whenever it has put the context into a prompt.
"""

import json
import os
import time
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from pydantic import ValidationError

from slowwave import files
from slowwave.errors import FileError
from slowwave.hosts.setup import Step
from slowwave.jsonl import Outcomes
from slowwave.notes.language.traces import Traces
from slowwave.pipeline.ingest.evidence.events import Event
from slowwave.pipeline.ingest.evidence.intake import record_batch
from slowwave.pipeline.ingest.notes import stamp
from slowwave.policy import Policy
from slowwave.store.session import Session
from slowwave.text import digest

FOLDER = ".slowwave"
RECALLS = "recalls/????-??-??T??.jsonl"

_KEY = "spool"
"""Saves how many bytes of each file have been imported, in the same transaction as their recalls."""
_CLOSED_AFTER_SECONDS = 2 * 3600


def prepare(folder: Path) -> list[Step]:
    """Return the step that makes the spool's folder. Git must ignore it, because it holds queries as plain text."""
    ignore = folder / FOLDER / ".gitignore"
    write = partial(files.write_file, ignore, b"*\n", replacing=None)
    return [] if ignore.exists() else [Step(f"Make {ignore.parent}, for the plugin's recalls", write)]


def spooled(folder: Path | None) -> list[Path]:
    """List the spool's files. They will be deleted, so only regular files with a plugin's kind of name are listed."""
    found = (folder / FOLDER).glob(RECALLS) if folder else ()
    return sorted(path for path in found if path.is_file() and not path.is_symlink())


def fingerprint(folder: Path | None) -> str:
    return " ".join(f"{path.name} {stamp(path.stat())}" for path in spooled(folder))


def last_loaded(folder: Path) -> datetime | None:
    path = folder / FOLDER / "loaded"
    return datetime.fromtimestamp(path.stat().st_mtime, UTC) if path.exists() else None


def waiting(session: Session) -> list[Event]:
    """Return the events that no dream has imported yet."""
    counted, events = session.store.saved(_KEY) or {}, list[Event]()
    for path in spooled(session.workspace.folder):
        content = files.read_bytes(path) or b""
        lines = _events(session, path, content, counted.get(_key(path, content), 0), is_closed=False)
        events += [event for _, _, event in lines if event]
    return events


def scrub(session: Session, traces: Traces) -> None:
    """Blank a forgotten text in place. Lines keep their length, as a plugin may be appending and offsets are saved."""
    with session.transaction():
        counted = session.store.saved(_KEY) or {}
        for path in spooled(session.workspace.folder):
            content = files.read_bytes(path) or b""
            scrubbed = b"".join(_scrubbed(line, traces) for line in content.splitlines(keepends=True))
            if scrubbed != content:
                _overwrite(path, scrubbed)
                counted[_key(path, scrubbed)] = counted.pop(_key(path, content), 0)
        session.store.save(_KEY, counted or None)


def _scrubbed(line: bytes, traces: Traces) -> bytes:
    def blanked(text: str) -> str:
        left = traces.blank(text)
        return "" if traces.are_cut_to(left) else left

    own = line.rstrip(b"\n")
    try:
        event = Event.model_validate_json(own)
    except ValidationError:
        left = b""  # An invalid line is never imported, and may hide the text.
    else:
        hits = event.hits and [hit.model_copy(update={"text": blanked(hit.text)}) for hit in event.hits]
        if (clean := event.model_copy(update={"query": blanked(event.query), "hits": hits})) == event:
            return line
        # Keep the time as the plugin wrote it, since Pydantic's form may be longer.
        fields = clean.model_dump(mode="json", exclude_defaults=True) | {"time": json.loads(own)["time"]}
        left = json.dumps(fields, ensure_ascii=False, separators=(",", ":")).encode()
    return (left if len(left) <= len(own) else b"").ljust(len(own)) + line[len(own) :]


def _overwrite(path: Path, start: bytes) -> None:
    try:
        with path.open("r+b") as file:
            file.write(start)
            file.flush()
            os.fsync(file.fileno())
    except OSError as error:
        raise FileError(f"Cannot write {path}: {error.strerror}. Check its permissions, or delete it.") from error


def import_events(session: Session, policy: Policy, *, is_last: bool = False) -> None:
    """Import the events, and delete the files that no plugin writes to any more. With `is_last`, none is in use."""
    finished: dict[Path, bytes] = {}
    with session.transaction():
        earlier, counted = session.store.saved(_KEY) or {}, {}
        for path in spooled(session.workspace.folder):
            is_closed = is_last or time.time() - path.stat().st_mtime > _CLOSED_AFTER_SECONDS
            content = files.read_bytes(path) or b""
            key = _key(path, content)
            counted[key], events = earlier.get(key, 0), []
            for number, end, event in _events(session, path, content, counted[key], is_closed):
                if event and event.time > session.now:
                    break  # Its note may not have been read yet, so it waits for the next dream.
                counted[key] = end
                events += [(number, event)] if event else []
            outcomes = Outcomes(path)
            record_batch(session, policy, events, outcomes, any_age=True)
            session.counts["imported_recalls"] += outcomes.counts["recalls"]
            for failure in outcomes.result([]).failures:
                session.warn("spool_line_invalid", failure.message)
            if is_closed and counted[key] == len(content):
                finished[path] = content
            else:
                session.left_for_later = True
        session.store.save(_KEY, counted)
    if not session.store.dry:
        for path, content in finished.items():
            files.remove_file(path, holding=content)


def _key(path: Path, content: bytes) -> str:
    """Identify a file by its name and first line, so that a recreated file is read from its start."""
    return digest(path.name, content.partition(b"\n")[0].hex())


def _events(
    session: Session, path: Path, content: bytes, start: int, is_closed: bool
) -> Iterator[tuple[int, int, Event | None]]:
    """Yield each line's number, the offset of its end, and its event if it is valid."""
    end = start
    for number, line in enumerate(content[start:].splitlines(keepends=True), content.count(b"\n", 0, start) + 1):
        if not (line.endswith(b"\n") or is_closed):
            return  # The plugin is still writing this line.
        end += len(line)
        try:
            event = Event.model_validate_json(line) if line.strip() else None
        except ValidationError:
            event = None
            session.warn(
                "spool_line_invalid",
                f"{path}, line {number} is not a valid event, and was left out. Unless the disk was full, run "
                "`slowwave connect` again to update the plugin.",
            )
        yield number, end, event
