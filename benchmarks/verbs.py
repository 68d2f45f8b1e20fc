"""Time the verbs through Python, the command line, HTTP and MCP, on a workspace that has had its first dream.

Each cell is the median of three calls, in milliseconds, after one call that warms up. A dash means that the interface
lacks the verb. MCP goes over HTTP. A verb that changes a memory gets another memory each time.

usage: python -m benchmarks.verbs [--notes N...] [--only VERB...]
"""

import argparse
import json
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import median
from typing import NamedTuple

from benchmarks.first_dream import write_notes
from benchmarks.harness import COMMAND, command, seconds
from benchmarks.http_api import Api, served
from slowwave import Workspace
from slowwave.results import Memory

_LINES_IN_A_NOTE = 2
_MCP_ACCEPTS = {"Accept": "application/json, text/event-stream"}


class Ways(NamedTuple):
    python: Callable[[], object]
    arguments: list[object] | None = None
    http: tuple[str, str, dict] | None = None
    mcp: tuple[str, dict] | None = None


def verbs(workspace: Workspace, memory: Memory, scratch: Path) -> dict[str, Ways]:
    id, words, fact = memory.id, " ".join(memory.text.split()[:5]), f"{memory.text} It was agreed again."
    action, message = {"action": "create", "text": fact, "rationale": "-"}, {"role": "user", "content": fact}
    for name, line in (("action", action), ("message", message)):
        (scratch / name).write_text(json.dumps(line))

    def get(route: str, **params: object) -> tuple[str, str, dict]:
        return "GET", route, {"params": params}

    def post(route: str, body: object) -> tuple[str, str, dict]:
        return "POST", route, {"json": body}

    def decision(verb: str) -> Ways:
        return Ways(partial(getattr(workspace, verb), id), [verb, id], post(f"/{verb}", {"id": id}))

    def explaining(what: str) -> Ways:
        tool = "explain", {"id_or_text": what}
        return Ways(partial(workspace.explain, what), ["explain", what], get("/explain", query=what), tool)

    query, helpful, out = {"query": words}, {"id": id, "kind": "helpful"}, scratch / id
    return {
        "dream, with no news": Ways(workspace.dream, ["dream"]),
        "status": Ways(workspace.status, ["status"], get("/status")),
        "news": Ways(workspace.news, ["news"], get("/news")),
        "runs": Ways(workspace.runs, ["runs"], get("/runs")),
        "list 20": Ways(partial(workspace.list, limit=20), None, get("/memories", limit=20)),
        "context": Ways(partial(workspace.context, words), ["context", words], get("/context", **query)),
        "explain an id": explaining(id),
        "explain a text": explaining(memory.text),
        "suggestions": Ways(partial(workspace.suggestions, limit=20), None, get("/suggestions", limit=20)),
        "rank": Ways(workspace.rank, ["rank"]),
        "audit": Ways(workspace.audit, ["audit"]),
        "report": Ways(partial(workspace.report, out), ["report", "--out", out]),
        "export": Ways(partial(workspace.export, f"{out}.jsonl"), ["export", f"{out}.jsonl"], get("/export")),
        "search": Ways(partial(workspace.search, words), ["search", words], get("/search", **query), ("search", query)),
        "feedback": Ways(
            partial(workspace.feedback, id, "helpful"),
            ["feedback", id, "helpful"],
            post("/feedback", helpful),
            ("feedback", helpful),
        ),
        "write": Ways(
            partial(workspace.write, [action]),
            ["write", scratch / "action"],
            post("/write", [action]),
            ("remember", {"text": fact}),
        ),
        "messages": Ways(
            partial(workspace.messages, id, [message]),
            ["messages", id, scratch / "message"],
            post("/messages", {"conversation": id, "messages": [message]}),
        ),
        "pin": decision("pin"),
        "archive": decision("archive"),
        "forget": Ways(partial(workspace.forget, id), ["forget", id, "--yes"], post("/forget", {"id": id})),
        "dry run, with news": Ways(
            partial(workspace.dream, dry_run=True, refresh=True), ["dream", "--dry-run", "--refresh"]
        ),
    }


def calls(ways: Ways, name: str, api: Api) -> list[Callable[[], object] | None]:
    """Return a call for each interface, in the order of the table's columns."""

    def tool(tool: str, arguments: dict) -> None:
        call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": tool, "arguments": arguments}}
        result = api("POST", name, "/mcp", json=call, headers=_MCP_ACCEPTS).json()["result"]
        assert not result.get("isError"), result

    return [
        ways.python,
        ways.arguments and partial(command, COMMAND, *ways.arguments, "-w", name),
        ways.http and partial(api, ways.http[0], name, ways.http[1], **ways.http[2]),
        ways.mcp and partial(tool, *ways.mcp),
    ]


def table(notes: int, only: list[str] | None, api: Api, folder: Path) -> Iterator[str]:
    (folder / "memory").mkdir()
    (folder / "slowwave.toml").write_text("embedding.max_seconds = 100000\n")
    write_notes(folder, notes, _LINES_IN_A_NOTE)
    workspace, scratch = Workspace.add(folder.name, folder), Path(tempfile.mkdtemp(dir=folder))
    api.names.add(folder.name)
    yield f"\n{notes:,} notes, after a first dream of {seconds(workspace.dream):.0f} s\n"
    yield "| Verb | Python | Command | HTTP | MCP |\n|---|--:|--:|--:|--:|"
    memories = iter(workspace.list(status="active", limit=400))

    def milliseconds(verb: str, column: int) -> float | None:
        call = calls(verbs(workspace, next(memories), scratch)[verb], folder.name, api)[column]
        return call and 1000 * seconds(call)

    for verb in only or verbs(workspace, next(memories), scratch):
        columns = [[milliseconds(verb, column) for _ in range(4)][1:] for column in range(4)]
        yield f"| {verb} | " + " | ".join(f"{median(times):,.0f}" if times[0] else "-" for times in columns) + " |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--notes", type=int, nargs="+", default=[200, 20_000])
    parser.add_argument("--only", nargs="+")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folders, served() as api:
        for notes in given.notes:
            for line in table(notes, given.only, api, Path(tempfile.mkdtemp(prefix="verbs", dir=folders))):
                print(line, flush=True)


if __name__ == "__main__":
    main()
