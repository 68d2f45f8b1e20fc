"""Invented conversations, in the forms in which Claude Code 2.1.358 and OpenClaw 2026.9.6 were seen to write them."""

import json
import sqlite3
import uuid
from datetime import UTC, datetime, timedelta

import zstandard

_SCHEMA = """
PRAGMA journal_mode = WAL;
CREATE TABLE session_windows (session_id PRIMARY KEY, session_key, session_scope DEFAULT 'conversation', chat_type,
    spawned_by, hook_external_content_source, agent_harness_id, created_at, updated_at);
CREATE TABLE transcript_rewrite_watermarks (session_id PRIMARY KEY, generation);
CREATE TABLE transcript_events (session_id, seq, event_json, created_at, event_zstd, PRIMARY KEY (session_id, seq));
"""


def now():
    return datetime.now(UTC) - timedelta(minutes=1)


def read_all(reader, cursors=None, since=None):
    """Every new turn and warning of a reader. The `cursors` are moved on."""
    cursors, turns, warnings = {} if cursors is None else cursors, [], []
    for log in reader.fingerprints():
        while True:
            page = reader.read(log, cursors.get(log), since or now() - timedelta(days=30))
            cursors[log], turns, warnings = page.cursor, [*turns, *page.turns], [*warnings, *page.warnings]
            if not page.more:
                break
    return turns, warnings


class Transcript:
    """One of Claude Code's transcripts."""

    def __init__(self, folder, cwd=None):
        folder.mkdir(parents=True, exist_ok=True)
        self.path, self.cwd = folder / f"{uuid.uuid4()}.jsonl", cwd

    def add(self, type, **fields):
        usual = {"uuid": str(uuid.uuid4()), "timestamp": now().isoformat(), "isSidechain": False, "entrypoint": "cli"}
        record = {"type": type, "version": "2.1.358", **usual, **({"cwd": str(self.cwd)} if self.cwd else {}), **fields}
        with self.path.open("a") as file:
            file.write(json.dumps(record) + "\n")
        return record

    def user(self, content, **fields):
        return self.add("user", message={"role": "user", "content": content}, **fields)

    def typed(self, content, **fields):
        return self.user(content, **{"origin": {"kind": "human"}, "turnOrigin": "human"} | fields)

    def answer(self, text, **fields):
        content = [{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": text}]
        return self.add(
            "assistant", message={"role": "assistant", "content": content, "stop_reason": "end_turn"} | fields
        )

    def tool(self, name, result):
        self.add("assistant", message={"content": [{"type": "tool_use", "name": name}], "stop_reason": "tool_use"})
        self.user([{"type": "tool_result", "content": result}], toolUseResult={"stdout": result})


class AgentDatabase:
    """The database of one of OpenClaw's agents. It stays open, as it does while the gateway runs."""

    def __init__(self, state, schema=23):
        self.path = state / "agents/main/agent/openclaw-agent.sqlite"
        self.path.parent.mkdir(parents=True)
        self.connection = sqlite3.connect(self.path, isolation_level=None)
        self.connection.executescript(f"{_SCHEMA} PRAGMA user_version = {schema};")
        self.start()

    def start(self, key="agent:main:main", **columns):
        """Starts a session, to which the following events go."""
        self.session, self.seq, at = str(uuid.uuid4()), 0, now().timestamp() * 1000
        self._insert("session_windows", session_key=key, created_at=at, updated_at=at, **columns)
        self._insert("transcript_rewrite_watermarks", generation="first")
        self.add({"type": "session", "version": 4})

    def add(self, event, at=None):
        at = at or now()
        text = json.dumps({"id": str(uuid.uuid4()), "timestamp": at.isoformat(), **event})
        payload = {"event_zstd": zstandard.compress(text.encode())} if len(text) > 1024 else {"event_json": text}
        self._insert("transcript_events", seq=self.seq, created_at=at.timestamp() * 1000, **payload)
        self.seq += 1

    def message(self, role, content, marks=None, at=None, **fields):
        self.add(
            {"type": "message", "message": {"role": role, "content": content, "__openclaw": marks or {}, **fields}}, at
        )

    def typed(self, text, **fields):
        self.message("user", text, {"senderIsOwner": True}, **fields)

    def answer(self, text, marks=None, **fields):
        self.message("assistant", [{"type": "text", "text": text}], marks, **{"stopReason": "stop"} | fields)

    def _insert(self, table, **row):
        row["session_id"] = self.session
        self.connection.execute(f"INSERT INTO {table} ({', '.join(row)}) VALUES (:{', :'.join(row)})", row)
