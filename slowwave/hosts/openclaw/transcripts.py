"""Read the conversations in the SQLite database of an OpenClaw agent, without writing to it or blocking OpenClaw."""

import json
import re
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import Any

import zstandard
from pydantic import AwareDatetime, BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

from slowwave.errors import FileError
from slowwave.hosts.openclaw.envelopes import ADDED
from slowwave.hosts.openclaw.stores import open_database
from slowwave.hosts.turn_text import LONGEST_RECORD, Content, Replies, as_pasted, has_pasted, texts_of
from slowwave.model.turn import PAGE_BYTES, PAGE_TURNS, LogWarning, Speaker, Turn, TurnPage
from slowwave.store.queries import queries_beside
from slowwave.text import counted

SQL = queries_beside(__file__)

_SCHEMAS = range(14, 24)
"""A later schema is not read, even if its tables fit, since it may mark in another way who spoke."""
_FIRST_WITH_COMPRESSION = 23
_TIME_STAMP = re.compile(r"\A\[[A-Za-z]{3} \d{4}-\d\d-\d\d \d\d:\d\d[^\]]*\] *")
_PICTURE = re.compile(r"(?m)^\[(?:Image|Video)(?: \d+/\d+)?\]\n(?:User text:\n)?")
_FORWARD = re.compile(r"(?ms)^\[Forwarded from .*")
_DESCRIPTION = re.compile(r"(?ms)^Description:\n.*")
"""A model wrote this about a picture, which may show anyone's words."""
_FORWARDED_WHOLE = "Forwarded message context:"
_NO_WORDS = re.compile(r"\[cron:|/[a-z]+( |$)|(NO_REPLY|HEARTBEAT_OK)$")
"""Scheduled prompts, commands and silent replies."""


class _Fields(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel)


class _Marks(_Fields):
    sender_is_owner: bool = Field(default=False, strict=True)
    turn_tainted: bool = False


class _Provenance(_Fields):
    kind: str = "external_user"


class _Message(_Fields):
    role: str
    content: Content
    marks: _Marks = Field(default=_Marks(), alias="__openclaw")
    provenance: _Provenance | None = None
    provider: str | None = None
    stop_reason: str | None = None


class _Event(_Fields):
    id: str
    timestamp: AwareDatetime
    message: _Message


class _Cursor(BaseModel):
    generation: str | None = None
    seq: int = -1
    replies: Replies = Replies.DROP


class Transcripts:
    """The `TurnReader` for some agents' databases. A log is one session, and is named `DATABASE#SESSION`.

    A database that cannot be listed is one log with no session, so that reading it reports the cause.
    """

    name = "openclaw"

    def __init__(self, databases: Iterable[Path]) -> None:
        self._databases = databases

    def fingerprints(self) -> Mapping[str, str]:
        found: dict[str, str] = {}
        for path in filter(Path.exists, self._databases):
            try:
                with _opened(path) as (database, schema):
                    sessions = _sessions(database) if schema in _SCHEMAS else {"": f"schema {schema}"}
            except FileError:
                sessions = {"": "unreadable"}
            found |= {f"{path}#{session}": fingerprint for session, fingerprint in sessions.items()}
        return found

    def read(self, log: str, cursor: str | None, since: datetime) -> TurnPage:
        name, _, session = log.rpartition("#")
        path, place = Path(name), _Cursor.model_validate_json(cursor or "{}")
        with _opened(path) as (database, schema):
            if schema not in _SCHEMAS:
                return TurnPage([], place.model_dump_json(), warnings=[_schema_warning(path, schema)])
            if not (row := database.execute(SQL["conversation"], {"session": session}).fetchone()):
                return TurnPage([], place.model_dump_json())
            generation, is_shared = row
            place = place if place.generation == generation else _Cursor(generation=generation)
            events = database.execute(
                SQL["events" if schema >= _FIRST_WITH_COMPRESSION else "uncompressed_events"],
                {"session": session, "after": place.seq, "since": since.timestamp() * 1000, "longest": LONGEST_RECORD},
            )
            return _Page(path, session, place, is_shared=bool(is_shared)).read(events, since)


def schema_warning(path: Path) -> LogWarning | None:
    """Return a warning if the database has a schema that is not read."""
    with suppress(FileError), _opened(path) as (_, schema):  # A dream reports a database that cannot be read.
        if schema not in _SCHEMAS:
            return _schema_warning(path, schema)
    return None


def latest_runtime(path: Path) -> str | None:
    """Return the name of the runtime that served the agent's latest conversation, if that is known."""
    with suppress(FileError), _opened(path) as (database, _):
        return next((str(name) for (name,) in database.execute(SQL["runtime"])), None)
    return None


class _Page:
    """Collects the turns of one page, and moves the cursor along."""

    def __init__(self, path: Path, session: str, place: _Cursor, *, is_shared: bool) -> None:
        self._path, self._session, self._place, self._is_shared = path, session, place, is_shared
        self._invalid = self._from_strangers = 0

    def read(self, events: Iterable[tuple[int, bytes | None, bytes | None]], since: datetime) -> TurnPage:
        turns, size, more = list[Turn](), 0, False
        for seq, plain, compressed in events:
            self._place.seq = seq
            try:
                record = _decompressed(compressed) if compressed else plain or b"{}"
                size += len(record)
                turn = self._turn(json.loads(record))
            except (ValueError, RecursionError, zstandard.ZstdError):
                self._invalid += 1
                self._place.replies = Replies.DROP
            else:
                turns += [turn] if turn and turn.at >= since else []
            if more := len(turns) >= PAGE_TURNS or size >= PAGE_BYTES:
                break
        return TurnPage(turns, self._place.model_dump_json(), more, list(self._warnings()))

    def _turn(self, fields: Any) -> Turn | None:
        match fields:
            case {"type": "message", "message": {"role": "user" | "assistant"}}:
                event = _Event.model_validate(fields)
            case _:
                return None
        message, is_owner = event.message, event.message.role == "user"
        text = _own_words("\n".join(texts_of(message.content)))
        if not (self._is_owners(message, text) if is_owner else self._is_answer(message, text)):
            return None
        # An answer that names slowwave may be passing on its news, which quotes entries that were removed.
        is_doubtful = message.marks.turn_tainted or self._place.replies is Replies.TAINT or "slowwave" in text
        tainted = not is_owner and is_doubtful
        speaker = Speaker.USER if is_owner else Speaker.ASSISTANT
        return Turn(self._session, event.id, speaker, event.timestamp, text, is_owner=is_owner, tainted=tainted)

    def _is_owners(self, message: _Message, text: str) -> bool:
        """Return whether the owner typed the message, and note in the cursor what becomes of the replies to it."""
        is_from_person = message.provenance in (None, _Provenance()) and bool(text)
        is_owners = is_from_person and message.marks.sender_is_owner
        self._from_strangers += is_from_person and not is_owners and not self._is_shared
        # In a group, the assistant has also read what other people wrote.
        replies = Replies.TAINT if self._is_shared or has_pasted(text) else Replies.KEEP
        self._place.replies = replies if is_owners else Replies.DROP
        return is_owners

    def _is_answer(self, message: _Message, text: str) -> bool:
        """Return whether it answers the owner. Remarks between tool calls, and OpenClaw's own notices, do not."""
        is_final = message.stop_reason not in ("toolUse", "error", "aborted") and message.provider != "openclaw"
        return is_final and bool(text) and self._place.replies is not Replies.DROP

    def _warnings(self) -> Iterator[LogWarning]:
        where = f"The conversation {self._session} in {self._path} has"
        if self._invalid:
            yield LogWarning(
                "transcript_schema_unknown",
                f"{where} {counted(self._invalid, 'event')} in a form that slowwave does not read. Upgrade slowwave, "
                "or run `openclaw doctor`.",
            )
        if self._from_strangers:
            yield LogWarning(
                "openclaw_sender_not_owner",
                f"{where} {counted(self._from_strangers, 'direct message')} that slowwave left out, since OpenClaw "
                "does not know the sender as its owner. If that is you, add your id to commands.ownerAllowFrom in "
                "OpenClaw's settings.",
            )


@contextmanager
def _opened(path: Path) -> Iterator[tuple[sqlite3.Connection, int]]:
    """Yield a read-only snapshot of the database, and the version of its schema."""
    try:
        with open_database(path) as database:
            database.execute("BEGIN")
            yield database, database.execute("PRAGMA user_version").fetchone()[0]
    except (OSError, sqlite3.Error) as error:
        raise FileError(
            f"The conversations in {path} cannot be read ({error}). Check its permissions, or run `openclaw doctor`."
        ) from error


def _sessions(database: sqlite3.Connection) -> dict[str, str]:
    has_forgotten = database.execute(SQL["has_forgotten"]).fetchone()
    forgotten = {session for (session,) in database.execute(SQL["forgotten"])} if has_forgotten else set()
    rows = database.execute(SQL["conversations"])
    return {session: f"{generation} {last}" for session, generation, last in rows if session not in forgotten}


def _own_words(whole: str) -> str:
    """Return a message without what was added to it, and with the words that its sender did not type quoted."""
    text = _TIME_STAMP.sub("", ADDED.sub("", whole).strip())
    if _NO_WORDS.match(text):
        return ""
    if _FORWARDED_WHOLE in whole:
        return as_pasted(text).strip()
    text, pictures = _PICTURE.subn("", text)
    for not_typed in (_FORWARD, _DESCRIPTION) if pictures else (_FORWARD,):
        text = not_typed.sub(lambda found: as_pasted(found[0]), text)
    return text.strip()


def _decompressed(frame: bytes) -> bytes:
    with zstandard.ZstdDecompressor().stream_reader(frame) as reader:
        return reader.read(LONGEST_RECORD)


def _schema_warning(path: Path, schema: int) -> LogWarning:
    remedy = "Upgrade slowwave." if schema > _SCHEMAS[-1] else "Run `openclaw doctor --fix`."
    return LogWarning(
        "transcript_schema_unknown",
        f"{path} has schema {schema}, and slowwave reads schemas {_SCHEMAS[0]} to {_SCHEMAS[-1]}, so its "
        f"conversations are not read. {remedy}",
    )
