"""Read OpenClaw's two stores, the JSON files and the SQLite database, without writing to them or blocking OpenClaw."""

import hashlib
import json
import os
import sqlite3
from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Self

from pydantic import BaseModel, TypeAdapter, ValidationError

from slowwave.hosts.openclaw.records import Entry, Logged
from slowwave.pipeline.ingest.notes import stamp
from slowwave.store.queries import queries_beside
from slowwave.store.session import Session

SQL = queries_beside(__file__)

_VERSION = 1
_RECALLS, _EVENTS = "short-term-recall.json", "events.jsonl"
_ENTRIES = TypeAdapter(dict[str, object])
_LOCK_TIMEOUT_SECONDS = 2.0


@dataclass(slots=True)
class Stored:
    """What the stores hold for one workspace."""

    entries: dict[str, Entry] = field(default_factory=dict)
    """The entries that a real search returned, by id."""
    searches: list[list[Logged]] = field(default_factory=list)
    """One list for each log. The searches of a migrated log appear again in the next one."""
    invalid: int = 0
    found_in: set[Path] = field(default_factory=set)
    """The stores that know the workspace."""


class _UnknownVersionError(Exception):
    pass


class _Versioned(BaseModel):
    """A recall file, or a row of the database."""

    version: object
    entries: object = None
    value: object = None

    @classmethod
    def parse(cls, content: bytes) -> Self:
        # OpenClaw cuts text at UTF-16 units, which can leave half an emoji. Pydantic's parser would refuse that.
        parsed = cls.model_validate(json.loads(content))
        if parsed.version != _VERSION:
            raise _UnknownVersionError(repr(parsed.version)[:20])
        return parsed


class _EventRow(BaseModel):
    event: Logged


def database_path(openclaw_state: Path) -> Path:
    return openclaw_state / "state" / "openclaw.sqlite"


def has_stores(session: Session, openclaw_state: Path) -> bool:
    folder = session.workspace.folder
    return folder is not None and any(map(os.path.exists, [*_files(folder, _RECALLS), database_path(openclaw_state)]))


def fingerprint(session: Session, openclaw_state: Path) -> str:
    """Return a text that changes whenever an import could find something else."""
    if (folder := session.workspace.folder) is None:
        return ""
    database = database_path(openclaw_state)
    paths = [*_files(folder, _RECALLS), database, *_files(folder, _EVENTS), _write_ahead_log(database)]
    return " ".join(f"{path} {stamp(path.stat())}" for path in paths if os.access(path, os.R_OK))


def read_stores(session: Session, openclaw_state: Path) -> Stored:
    """Read every store. One that cannot be read gives a warning, and the others still count."""
    stored, folder = Stored(), session.workspace.folder
    assert folder is not None
    # Read the logs first. OpenClaw logs a search after storing its entries, so every search read here has them.
    for path in _files(folder, _EVENTS):
        _read_or_warn(session, path, _read_log, stored)
    for path in _files(folder, _RECALLS):
        _read_or_warn(session, path, _read_file, stored)
    _read_or_warn(session, database_path(openclaw_state), partial(_read_database, folder), stored)
    return stored


def _files(folder: Path, name: str) -> list[Path]:
    return [folder / "memory" / ".dreams" / each for each in (f"{name}.migrated", name)]


def _write_ahead_log(database: Path) -> Path:
    return Path(f"{os.path.realpath(database)}-wal")


def _read_or_warn(session: Session, path: Path, read: Callable[[Path, Stored], None], stored: Stored) -> None:
    try:
        if path.exists():
            read(path, stored)
    except _UnknownVersionError as error:
        session.warn(
            "openclaw_version_unknown",
            f"{path} holds recalls in format {error}, and slowwave reads format {_VERSION}, so they were not "
            "imported. Upgrade slowwave.",
        )
    except (OSError, sqlite3.Error, ValueError) as error:
        cause = error.errors()[0]["msg"] if isinstance(error, ValidationError) else getattr(error, "strerror", error)
        session.warn(
            "openclaw_store_unreadable",
            f"{path} could not be read ({cause}), so nothing was imported from it. Check its permissions, or run "
            "`openclaw doctor`. The next dream tries again.",
        )


def _read_file(path: Path, stored: Stored) -> None:
    for value in _ENTRIES.validate_python(_Versioned.parse(path.read_bytes()).entries).values():
        _take_entry(stored, value)
    stored.found_in.add(path)


def _read_log(path: Path, stored: Stored) -> None:
    with path.open("rb") as lines:
        _take_log(stored, lines, Logged.model_validate_json)


def open_database(path: Path) -> closing[sqlite3.Connection]:
    # Opening a database that nobody has open would leave SQLite's side files beside it, even read-only.
    access = "mode=ro" if _write_ahead_log(path).exists() else "immutable=1"
    return closing(sqlite3.connect(f"{path.absolute().as_uri()}?{access}", uri=True, timeout=_LOCK_TIMEOUT_SECONDS))


def _read_database(folder: Path, path: Path, stored: Stored) -> None:
    with open_database(path) as database:
        database.execute("BEGIN")

        def values(namespace: str, prefix: str) -> list[bytes]:
            return [value for (value,) in database.execute(SQL["values"], {"namespace": namespace, "prefix": prefix})]

        for key in _workspace_keys(os.path.realpath(folder), database):
            events = values("memory-host.events", key[:24])
            _take_log(stored, events, lambda row: _EventRow.model_validate_json(row).event)
            for row in values("short-term-recall", key):
                stored.found_in.add(path)
                try:
                    _take_entry(stored, _Versioned.parse(row).value)
                except ValueError:
                    stored.invalid += 1


def _workspace_keys(folder: str, database: sqlite3.Connection) -> list[str]:
    """Return the folder's keys. OpenClaw hashes the path as it was configured, which may be a link to the folder."""
    known = database.execute(SQL["workspaces"])
    linked = {key for key, path in known if path and os.path.realpath(path) == folder}
    return sorted(linked | {hashlib.sha256(os.fsencode(folder)).hexdigest()})


def _take_entry(stored: Stored, value: object) -> None:
    try:
        entry = Entry.model_validate(value)
    except ValidationError:
        stored.invalid += 1
        return
    earlier = stored.entries.get(entry.id)
    if entry.recall_count > (earlier.recall_count if earlier else 0):
        stored.entries[entry.id] = entry


def _take_log(stored: Stored, lines: Iterable[bytes], parse: Callable[[bytes], Logged]) -> None:
    searches = []
    for line in lines:
        try:
            event = parse(line)
        except ValidationError:
            continue  # The line is half written or of a new kind. The entries' totals still count its recalls.
        if event.is_search:
            searches.append(event)
    stored.searches.append(searches)
