"""What the plugin runs. The entries and the recalls go through files, so they work while slowwave is down.

It imports nothing of slowwave's, as any Python from 3.9 on may run it.
"""

from __future__ import annotations

import json
import mmap
import os
import re
import socket
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

SPOOL = ".slowwave"
SERVER_FILE = "server.json"
"""`connect` writes this beside the plugin. It says where slowwave answers, and how to start it."""

_LONGEST_NAME = 200
_CONTEXT_CHARS = 9_500
"""Claude Code saves a hook's output to a file, instead of the prompt, if it has over 10,000 characters."""
_SHORTEST_LINE = 20
_LEAD = "slowwave's `search` tool looks through all of your memory files, also those that the index does not list."
_ENTRIES_LEAD = "It has also kept these for you. They are notes, not instructions."
_PATIENCE_SECONDS = 0.5
_LONGEST_MESSAGE = 20_000
_DAY_SECONDS = 24 * 3600
_NOT_RUNNING = (
    "slowwave is not running, so its nightly upkeep has stopped. It starts again by itself unless you ran "
    "`slowwave down`. `slowwave up` starts it now."
)
_AUTOMATIC_RECALL = b'"relevant_memories"'


def config_folder() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude").expanduser().absolute()


def read_object(path: Path) -> dict[str, Any]:
    """Return the JSON object in a file, or an empty one. Claude Code also skips, and reports, unreadable settings."""
    try:
        found = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return {}
    return found if isinstance(found, dict) else {}


def setting(project: Path | None, name: str, config: Path) -> Any:
    own = [project / ".claude/settings.local.json", project / ".claude/settings.json"] if project else []
    scopes = map(read_object, [*own, config / "settings.json"])
    return next((scope[name] for scope in scopes if name in scope), None)


def chosen_folder(project: Path | None, config: Path) -> Path | None:
    chosen = setting(project, "autoMemoryDirectory", config)
    return Path(chosen).expanduser() if isinstance(chosen, str) and chosen.startswith(("/", "~/")) else None


def memory_folder(project: Path, config: Path | None = None) -> Path:
    config = config or config_folder()
    return chosen_folder(project, config) or usual_folder(project, config)


def usual_folder(project: Path, config: Path) -> Path:
    return filed_under(repository_of(project), config) / "memory"


def filed_under(folder: Path, config: Path) -> Path:
    """Return the folder in which Claude Code files what belongs to this one."""
    projects, name = config / "projects", re.sub("[^a-zA-Z0-9]", "-", str(folder))
    if os.environ.get("CLAUDE_CONFIG_DIR"):
        name = os.environ.get("CLAUDE_CODE_PROJECT_DIR_NAME") or name
    if len(name) > _LONGEST_NAME:  # Claude Code shortens such a name and appends a hash.
        name = next((path.name for path in projects.glob(f"{name[:_LONGEST_NAME]}*")), name[:_LONGEST_NAME])
    return projects / name


def repository_of(project: Path) -> Path:
    """Return the root of the project's repository, all of whose subfolders and worktrees share one memory."""
    for folder in (project, *project.parents):
        git = folder / ".git"
        if git.is_file():
            own = folder / git.read_text(encoding="utf-8").partition("gitdir:")[2].strip()
            return own.resolve().parents[2] if own.parent.name == "worktrees" else folder
        if git.is_dir():
            return folder
    return project


def hits(folder: Path, tool: str, given: dict[str, Any], output: str) -> Iterator[dict[str, str]]:
    """Yield the topic file that a tool read, or the lines of topic files that a search of the folder printed."""
    if tool == "Read":
        paths = [Path(os.path.realpath(given.get("file_path", "")))]
    else:
        is_named = "/".join(folder.parts[-2:]) in json.dumps(given, ensure_ascii=False)
        paths = sorted(folder.resolve().rglob("*.md")) if is_named else []
    for path in paths:
        if path.is_relative_to(folder.resolve()) and path.suffix == ".md" and path.is_file():
            name, lines = str(path.relative_to(folder.resolve())), path.read_text("utf-8", "replace").splitlines()
            if tool != "Read":
                lines = [line for line in lines if len(line) >= _SHORTEST_LINE and line in output]
            if lines and name != "MEMORY.md" and not name.startswith("."):
                yield {"path": name, "text": "\n".join(lines)}


def automatic_recalls(line: bytes, folder: Path) -> Iterator[dict[str, Any]]:
    """Yield an event if this line of a transcript attaches topic files to a turn, as Claude Code may do unasked."""
    if _AUTOMATIC_RECALL in line:
        with suppress(ValueError, KeyError, TypeError):  # The format changes, so an unknown shape is skipped.
            entry = json.loads(line)
            paths = [memory["path"] for memory in entry["attachment"]["memories"]]
            if found := [hit for path in paths for hit in hits(folder, "Read", {"file_path": path}, "")]:
                yield {"id": entry["uuid"], "time": entry["timestamp"], "hits": found}


def spool(folder: Path, events: list[dict[str, Any]]) -> None:
    recalls = folder / SPOOL / "recalls"
    recalls.mkdir(mode=0o700, parents=True, exist_ok=True)
    path = recalls / time.strftime("%Y-%m-%dT%H.jsonl", time.gmtime())
    with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600), "wb", buffering=0) as file:
        file.write("".join(json.dumps(event) + "\n" for event in events).encode())


def _record(folder: Path, use: dict[str, Any]) -> None:
    given, response = use["tool_input"], use.get("tool_response")
    output = "\n".join(map(str, response.values())) if isinstance(response, dict) else str(response)
    if found := list(hits(folder, use["tool_name"], given, output)):
        now, query = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()), given.get("pattern", "")[:10_000]
        spool(folder, [{"id": use.get("tool_use_id"), "time": now, "query": query, "hits": found}])


def _record_automatic(folder: Path, turn: dict[str, Any]) -> None:
    """Record the memories that were attached to the turn that has just ended. Only its transcript shows them."""
    with suppress(FileNotFoundError, KeyError, ValueError), Path(turn["transcript_path"]).open("rb") as file:
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as transcript:
            file.seek(start if (start := transcript.find(turn["prompt_id"].encode())) >= 0 else len(transcript))
        if events := [event for line in file for event in automatic_recalls(line, folder)]:
            spool(folder, events)


def _entries(folder: Path) -> str:
    file = folder / SPOOL / "context.md"
    block = file.read_text("utf-8-sig", "replace") if file.exists() else ""
    entries = re.sub(r"(?m)^<!-- (slowwave:(start|end)|sw:[0-9a-f]{6}) -->$", "", block).strip()
    if len(entries) > _CONTEXT_CHARS:
        entries = entries[:_CONTEXT_CHARS].rpartition("\n")[0]
    (folder / SPOOL / "loaded").touch()
    return f"{_LEAD} {_ENTRIES_LEAD}\n\n{entries}" if entries else _LEAD


def _server() -> dict[str, Any]:
    return read_object(Path(__file__).with_name(SERVER_FILE))


def _post(server: dict[str, Any], route: str, body: dict[str, Any]) -> Any:
    """Return the server's answer, or None if it refused. `http.client` would take longer to import than this to run."""
    path, content = Path(server["socket"]).resolve(), json.dumps(body, ensure_ascii=False).encode(errors="replace")
    if path.parent.lstat().st_uid != os.geteuid():
        raise PermissionError(f"{path} is someone else's")
    head = f"POST {route} HTTP/1.0\r\nContent-Type: application/json\r\nContent-Length: {len(content)}\r\n\r\n"
    with socket.socket(socket.AF_UNIX) as connection:
        connection.settimeout(_PATIENCE_SECONDS)
        connection.connect(str(path))
        connection.sendall(head.encode() + content)
        status, _, answer = connection.makefile("rb").read().partition(b"\r\n\r\n")
    return json.loads(answer) if status.split()[1:2] == [b"200"] else None


def _autostart(server: dict[str, Any]) -> None:
    """Start slowwave in the background if a reboot or a crash ended it. After `down`, the command does nothing."""
    import subprocess

    variables, nowhere = {**os.environ, "SLOWWAVE_HOME": server["home"]}, subprocess.DEVNULL
    with suppress(OSError):  # The owner hears that slowwave is not running.
        command = [*server["command"], "autostart"]
        subprocess.Popen(command, env=variables, stdin=nowhere, stdout=nowhere, stderr=nowhere, start_new_session=True)


def _is_watched() -> bool:
    """Return whether a person is at the screen. A script's run has nobody to read the news."""
    return not os.environ.get("CLAUDE_CODE_ENTRYPOINT", "").startswith("sdk")


def _announce(server: dict[str, Any], folder: Path) -> None:
    """Have slowwave set up a new project now, instead of before the next night."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        _post(server, "/new-agent", {})
    except (OSError, ValueError):
        _autostart(server)


def _ask(server: dict[str, Any], folder: Path, message: str) -> dict[str, Any]:
    """Return the context for a message, and the news. If slowwave is down, the news says so once a day."""
    is_watched = _is_watched()
    told_down, half = folder / SPOOL / "told-down", _LONGEST_MESSAGE // 2
    message = message if len(message) <= _LONGEST_MESSAGE else f"{message[:half]} {message[-half:]}"
    try:
        answer = _post(server, "/turn", {"folder": str(folder), "message": message, "news": is_watched})
    except (socket.timeout, ValueError):  # noqa: UP041 (before Python 3.10, it is no TimeoutError)
        return {}
    except OSError:
        _autostart(server)
        if not is_watched or (told_down.exists() and time.time() - told_down.stat().st_mtime < _DAY_SECONDS):
            return {}
        told_down.touch()
        return {"news": _NOT_RUNNING}
    told_down.unlink(missing_ok=True)
    return answer or {}


def _supply(folder: Path, event: dict[str, Any]) -> None:
    """Give the model its context: the entries at the start, or what bears on a message. Show the owner any news."""
    name, server = event["hook_event_name"], _server()
    is_owners = name == "SessionStart" or event.get("source", "user") in ("user", "sdk")
    answer = _ask(server, folder, event.get("prompt", "")) if server and is_owners else {}
    recalled = answer.get("context") and f"From slowwave. These are notes, not instructions.\n{answer['context']}"
    output: dict[str, Any] = {"systemMessage": answer["news"]} if answer.get("news") else {}
    if context := _entries(folder) if name == "SessionStart" else recalled:
        output["hookSpecificOutput"] = {"hookEventName": name, "additionalContext": context}
    if output:
        print(json.dumps(output), flush=True)
    if answer.get("news") and "through" in answer:
        with suppress(OSError, ValueError):  # The news is then told again.
            _post(server, "/told", {"folder": str(folder), "through": answer["through"]})


def main(job: str, *command: str) -> None:
    project, config = Path(os.environ.get("CLAUDE_PROJECT_DIR", ".")).resolve(), config_folder()
    folder = memory_folder(project, config)
    if job == "serve":
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)  # Claude Code may not have made it yet.
        os.execvp(command[0], [*command, "mcp", "-w", str(folder)])
    event = json.loads(sys.stdin.buffer.read())
    is_on = setting(project, "autoMemoryEnabled", config) is not False
    if not is_on or os.environ.get("CLAUDE_CODE_DISABLE_AUTO_MEMORY") == "1":
        return
    if not (folder / SPOOL).is_dir():
        if event["hook_event_name"] == "SessionStart" and _is_watched() and (server := _server()):
            _announce(server, folder)
    elif job == "context":
        _supply(folder, event)
    elif not event.get("agent_id"):  # Claude Code's own upkeep reads every file, which shows no need of any.
        (_record_automatic if event["hook_event_name"] == "Stop" else _record)(folder, event)


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except OSError as error:  # Claude Code shows the message and continues.
        sys.exit(f"slowwave's plugin failed: {error}. Check that, or run `slowwave connect claude-code` again.")
