"""Read the conversations in Claude Code's transcripts, which have a JSON record on each line and grow at the end."""

import hashlib
import json
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any, BinaryIO

from pydantic import AwareDatetime, BaseModel, ConfigDict, ValidationError
from pydantic.alias_generators import to_camel

from slowwave import files
from slowwave.hosts.turn_text import LONGEST_RECORD, Content, Replies, as_pasted, blocks_of, has_pasted, texts_of
from slowwave.model.turn import PAGE_BYTES, PAGE_TURNS, LogWarning, Speaker, Turn, TurnPage
from slowwave.text import counted, one_line

_CHECKED_BYTES = 256
_NOT_TYPED = ("isCompactSummary", "isVirtual", "isVisibleInTranscriptOnly", "textNotTyped", "handedOff")
_SCHEDULED = ("scheduledTaskId", "wakeupSource")
_PEOPLE = (None, "human", "sdk", "unknown")
"""The values of `turnOrigin` that a person's prompt can have."""
_PROGRAMS = ("sdk-py", "sdk-ts", "claude-code-github-action", "mcp")
"""The entry points through which a program prompts, perhaps with a stranger's words."""
_FROM_OUTSIDE = re.compile(r"Web(Fetch|Search)$|mcp__(?!plugin_slowwave_)")
"""The tools whose results come from other people."""
_PASTE = re.compile(r"(?s)<pasted_content((?: [^>\n]*)?)>(.*?)(?:</pasted_content\1>|\Z)")
_ADDED = re.compile(r"(?s)<(system-reminder|ide_\w+)>.*?(?:</\1>|\Z)")
_GENERATED = re.compile(r"\s*(<(?!pasted_content\b)[a-z][\w-]*[\s>]|\[Request interrupted)")


class _Fields(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, extra="allow")

    def has_any(self, *flags: str) -> bool:
        return any(map((self.model_extra or {}).get, flags))


class _Origin(_Fields):
    kind: str


class _Message(_Fields):
    content: Content
    model: str = ""


class _Queued(_Fields):
    """A prompt that arrived while the agent was working."""

    prompt: Content
    origin: _Origin | None = None
    command_mode: str = "prompt"


class _Fork(_Fields):
    message_uuid: str


class _Record(_Fields):
    type: str
    uuid: str
    timestamp: AwareDatetime
    message: _Message
    origin: _Origin | None = None
    turn_origin: str | None = None
    entrypoint: str | None = None
    forked_from: _Fork | None = None
    attachment: _Queued | None = None


class _Cursor(BaseModel):
    offset: int = 0
    check: str = ""
    """A hash of the bytes just before the offset. If they have changed, the file was rewritten."""
    replies: Replies = Replies.DROP


class Transcripts:
    """The `TurnReader` for the transcripts in some of Claude Code's folders. A log's name is its file's path."""

    name = "claude-code"

    def __init__(self, folders: Callable[[], Iterable[Path]]) -> None:
        self._folders = folders

    def fingerprints(self) -> Mapping[str, str]:
        found = []
        for path in (path for folder in self._folders() for path in transcripts_in(folder)):
            with suppress(FileNotFoundError):  # Claude Code has just deleted it.
                status = path.stat()
                found.append((status.st_mtime_ns, str(path), status.st_size))
        return {path: f"{size} {modified}" for modified, path, size in sorted(found)}

    def read(self, log: str, cursor: str | None, since: datetime) -> TurnPage:
        place = _Cursor.model_validate_json(cursor or "{}")
        try:
            with Path(log).open("rb") as file:
                if os.fstat(file.fileno()).st_mtime < since.timestamp():
                    return TurnPage([], place.model_dump_json())
                return _page(file, Path(log), place if _check(file, place.offset) == place.check else _Cursor(), since)
        except FileNotFoundError:
            return TurnPage([], place.model_dump_json())
        except OSError as error:
            raise files.unreadable(Path(log), error) from error


def transcripts_in(folder: Path) -> list[Path]:
    """List a folder's transcripts. Those of subagents are in subfolders or, in earlier versions, named `agent-*`."""
    return sorted(path for path in folder.glob("*.jsonl") if not path.name.startswith("agent-") and path.is_file())


def whole_lines(file: BinaryIO) -> Iterator[bytes]:
    """Yield the lines, but not a last one that is still being written. One that is too long is yielded empty."""
    while line := file.readline(LONGEST_RECORD):
        end = line
        while end and not end.endswith(b"\n"):
            line, end = b"", file.readline(2**20)
        if not end:
            return
        yield line


def _page(file: BinaryIO, path: Path, place: _Cursor, since: datetime) -> TurnPage:
    turns, unknown, start, more = list[Turn](), list[str](), file.seek(place.offset), False
    for line in whole_lines(file):
        place.offset, fields = file.tell(), _message_fields(line)
        try:
            turn = fields and _turn(_Record.model_validate(fields), path.stem, place)
        except ValidationError:
            unknown.append(one_line(str(fields.get("version", "of an unknown version")))[:40])
            place.replies = Replies.DROP
        else:
            turns += [turn] if turn and turn.at >= since else []
        if more := len(turns) >= PAGE_TURNS or place.offset - start >= PAGE_BYTES:
            break
    place.check = _check(file, place.offset)
    return TurnPage(turns, place.model_dump_json(), more, [_schema_warning(path, unknown)] if unknown else [])


def _schema_warning(path: Path, versions: list[str]) -> LogWarning:
    return LogWarning(
        "transcript_schema_unknown",
        f"{path} has {counted(len(versions), 'message')} that Claude Code {versions[-1]} wrote in a form that "
        "slowwave does not read. Upgrade slowwave.",
    )


def _check(file: BinaryIO, offset: int) -> str:
    start = file.seek(max(0, offset - _CHECKED_BYTES))
    return hashlib.sha256(file.read(offset - start)).hexdigest()[:16]


def _message_fields(line: bytes) -> dict[str, Any]:
    """Return the line's record if it is a message of the main conversation, and otherwise nothing."""
    try:
        fields = json.loads(line)
    except (ValueError, RecursionError):  # A crash cut the line short.
        return {}
    match fields:
        case {"isSidechain": True}:
            return {}
        case {"type": "user" | "assistant"}:
            return dict(fields, attachment=None)
        case {"type": "attachment", "attachment": {"type": "queued_command"} as queued}:
            return dict(fields, message={"content": queued.get("prompt")}, origin=queued.get("origin"))
    return {}


def _turn(record: _Record, conversation: str, place: _Cursor) -> Turn | None:
    """Return the record's turn, if it has one, and note in the cursor what becomes of the replies that follow."""
    is_owner = record.type != "assistant"
    if not (text := _prompt(record, place) if is_owner else _reply(record, place)):
        return None
    id = record.forked_from.message_uuid if record.forked_from else record.uuid
    speaker, tainted = (Speaker.USER, False) if is_owner else (Speaker.ASSISTANT, place.replies is Replies.TAINT)
    return Turn(conversation, id, speaker, record.timestamp, text, is_owner=is_owner, tainted=tainted)


def _prompt(record: _Record, place: _Cursor) -> str:
    """Return what the owner typed, with any pasted text quoted."""
    content, queued = record.message.content, record.attachment
    if record.has_any("toolUseResult") or any(block.type == "tool_result" for block in blocks_of(content)):
        return ""
    is_by_hand = record.origin.kind == "human" if record.origin else record.entrypoint not in _PROGRAMS
    if not is_by_hand or record.turn_origin not in _PEOPLE or record.has_any(*_SCHEDULED):
        place.replies = Replies.TAINT if queued and place.replies is not Replies.DROP else Replies.DROP
        return ""
    if record.has_any("isMeta", *_NOT_TYPED) or (
        queued and (queued.has_any("isMeta") or queued.command_mode != "prompt")
    ):
        return ""
    parts = [_ADDED.sub("", _PASTE.sub(lambda paste: as_pasted(paste[2]), text)) for text in texts_of(content)]
    text = "\n".join(part for part in parts if not _GENERATED.match(part)).strip()
    if record.entrypoint == "sdk-cli" and not record.origin:  # `claude -p` appends its piped input, unmarked.
        first, _, piped = text.partition("\n")
        text = (first + as_pasted(piped)).strip()
    if not text:
        place.replies = Replies.DROP
    elif has_pasted(text) or (queued and place.replies is not Replies.KEEP):
        place.replies = Replies.TAINT
    else:
        place.replies = Replies.KEEP
    return text


def _reply(record: _Record, place: _Cursor) -> str:
    """Return the assistant's answer to the owner. Its remarks between tool calls, and error notices, are none."""
    message = record.message
    calls = [block.name for block in blocks_of(message.content) if block.type == "tool_use"]
    if place.replies is Replies.KEEP and any(map(_FROM_OUTSIDE.match, calls)):
        place.replies = Replies.TAINT
    is_remark = calls or (message.model_extra or {}).get("stop_reason") == "tool_use"
    is_notice = message.model == "<synthetic>" or record.has_any("isApiErrorMessage", "isMeta", *_NOT_TYPED)
    return "" if is_remark or is_notice or place.replies is Replies.DROP else "\n".join(texts_of(message.content))
