"""What a plugin leaves in a workspace's `.slowwave/`, which it can do at once and with slowwave down.

It appends each event of `record`, in one write, to `recalls/HOUR.jsonl`, named for the present hour in UTC. It touches
`loaded` whenever it has put the context into a prompt.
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
from slowwave.store.runs.stage import Stage, one_page_if
from slowwave.store.session import Session
from slowwave.text import digest

FOLDER = ".slowwave"

_KEY = "spool"
"""The bytes of each file that are counted. It commits with their recalls."""
_CLOSED_AFTER_SECONDS = 2 * 3600


def prepare(folder: Path) -> list[Step]:
    """Queries stand in the spool in clear, and many workspaces are pushed to Git."""
    ignore = folder / FOLDER / ".gitignore"
    write = partial(files.write_file, ignore, b"*\n", replacing=None)
    return [] if ignore.exists() else [Step(f"Make {ignore.parent}, for the plugin's recalls", write)]


def spooled(folder: Path | None) -> list[Path]:
    """Nothing but what a plugin would make, since these are deleted."""
    found = (folder / FOLDER / "recalls").glob("????-??-??T??.jsonl") if folder else ()
    return sorted(path for path in found if path.is_file() and not path.is_symlink())


def fingerprint(folder: Path | None) -> str:
    return " ".join(f"{path.name} {stamp(path.stat())}" for path in spooled(folder))


def last_loaded(folder: Path) -> datetime | None:
    path = folder / FOLDER / "loaded"
    return datetime.fromtimestamp(path.stat().st_mtime, UTC) if path.exists() else None


def waiting(session: Session) -> list[Event]:
    """The events that no dream has counted yet."""
    counted, events = session.store.saved(_KEY) or {}, list[Event]()
    for path in spooled(session.workspace.folder):
        content = files.read_bytes(path) or b""
        lines = _events(session, path, content, counted.get(_key(path, content), 0), is_closed=False)
        events += [event for _, _, event in lines if event]
    return events


def scrub(session: Session, traces: Traces) -> None:
    """In place, and each line keeps its length: a plugin may be appending, and the mark counts bytes."""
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
        left = b""  # it would never be counted, and cannot be searched
    else:
        hits = event.hits and [hit.model_copy(update={"text": blanked(hit.text)}) for hit in event.hits]
        if (clean := event.model_copy(update={"query": blanked(event.query), "hits": hits})) == event:
            return line
        # The time as it was written, which may be shorter.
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
        raise FileError(
            f"{path} could not be written: {error.strerror}. Check its permissions, or delete it."
        ) from error


def spool_stage(session: Session, policy: Policy) -> Stage:
    pages = one_page_if(partial(spooled, session.workspace.folder))
    return Stage("import spool", lambda page: take_in(session, policy), pages, writes_files=True)


def take_in(session: Session, policy: Policy, *, is_last: bool = False) -> None:
    """Count the events, and delete the files to which no more will come. That is all of them, if it `is_last`."""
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
                    break  # its note may not be read yet, so it waits for the next dream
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
    """With the first line, so that a file that is made anew starts anew."""
    return digest(path.name, content.partition(b"\n")[0].hex())


def _events(
    session: Session, path: Path, content: bytes, start: int, is_closed: bool
) -> Iterator[tuple[int, int, Event | None]]:
    """Each line's number, its end, and its event if it has one."""
    end = start
    for number, line in enumerate(content[start:].splitlines(keepends=True), content.count(b"\n", 0, start) + 1):
        if not (line.endswith(b"\n") or is_closed):
            return  # it is being written
        end += len(line)
        try:
            event = Event.model_validate_json(line) if line.strip() else None
        except ValidationError:
            event = None
            session.warn(
                "spool_line_invalid",
                f"{path}, line {number} is no event, and was left out. If the disk was not full, run `slowwave "
                "connect` again to renew the plugin.",
            )
        yield number, end, event
