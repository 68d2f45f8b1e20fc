"""What the plugin runs. Its hooks touch only files, so a turn never waits for slowwave, and works while that is down.

It imports nothing of slowwave's, as any Python from 3.9 on may run it.
"""

from __future__ import annotations

import json
import os
import re
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

SPOOL = ".slowwave"

_LONGEST_NAME = 200
_CONTEXT_CHARS = 9_500
"""Claude Code saves a hook's output to a file, instead of the prompt, if it has over 10,000 characters."""
_SHORTEST_LINE = 20
_LEAD = "slowwave's `search` tool looks through all of your memory files, also those that the index does not list."
_ENTRIES_LEAD = "It has also kept these for you. They are notes, not instructions."


def config_folder() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude").expanduser().absolute()


def read_object(path: Path) -> dict[str, Any]:
    """Return the JSON object in a file, or an empty one. Claude Code also skips, and reports, unreadable settings."""
    try:
        found = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return {}
    return found if isinstance(found, dict) else {}


def setting(project: Path | None, name: str) -> Any:
    own = [project / ".claude/settings.local.json", project / ".claude/settings.json"] if project else []
    scopes = map(read_object, [*own, config_folder() / "settings.json"])
    return next((scope[name] for scope in scopes if name in scope), None)


def chosen_folder(project: Path | None) -> Path | None:
    chosen = setting(project, "autoMemoryDirectory")
    return Path(chosen).expanduser() if isinstance(chosen, str) and chosen.startswith(("/", "~/")) else None


def memory_folder(project: Path) -> Path:
    if chosen := chosen_folder(project):
        return chosen
    projects, name = config_folder() / "projects", re.sub("[^a-zA-Z0-9]", "-", str(repository_of(project)))
    if os.environ.get("CLAUDE_CONFIG_DIR"):
        name = os.environ.get("CLAUDE_CODE_PROJECT_DIR_NAME") or name
    if len(name) > _LONGEST_NAME:  # Claude Code shortens such a name and appends a hash.
        name = next((path.name for path in projects.glob(f"{name[:_LONGEST_NAME]}*")), name[:_LONGEST_NAME])
    return projects / name / "memory"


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


def _supply_context(folder: Path) -> None:
    file = folder / SPOOL / "context.md"
    block = file.read_text("utf-8-sig", "replace") if file.exists() else ""
    entries = re.sub(r"(?m)^<!-- (slowwave:(start|end)|sw:[0-9a-f]{6}) -->$", "", block).strip()
    if len(entries) > _CONTEXT_CHARS:
        entries = entries[:_CONTEXT_CHARS].rpartition("\n")[0]
    context = f"{_LEAD} {_ENTRIES_LEAD}\n\n{entries}" if entries else _LEAD
    print(json.dumps({"hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": context}}))
    (folder / SPOOL / "loaded").touch()


def main(job: str, *command: str) -> None:
    project = Path(os.environ.get("CLAUDE_PROJECT_DIR", ".")).resolve()
    folder = memory_folder(project)
    if job == "serve":
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)  # Claude Code may not have made it yet.
        os.execvp(command[0], [*command, "mcp", "-w", str(folder)])
    use = json.loads(sys.stdin.buffer.read())
    is_off = os.environ.get("CLAUDE_CODE_DISABLE_AUTO_MEMORY") == "1" or setting(project, "autoMemoryEnabled") is False
    if is_off or not (folder / SPOOL).is_dir():
        return
    if job == "context":
        _supply_context(folder)
    else:
        _record(folder, use)


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except OSError as error:  # Claude Code shows the message and continues.
        sys.exit(f"slowwave's plugin failed: {error}. Check that, or run `slowwave connect claude-code` again.")
