import asyncio
import json
import os
import subprocess
import sys

from mcp import Client, StdioServerParameters
from support import COMMAND, slowwave

from slowwave.interfaces.mcp.server import server_for


def converse(agent, conversation):
    """Run `slowwave mcp` under the SDK's client, and fail on anything but protocol on its stdout."""
    arguments = ["mcp", "-w", str(agent.folder), "--now", agent.now.isoformat()]
    received = []

    async def keep(message):
        received.append(message)

    async def main():
        server = StdioServerParameters(command=COMMAND, args=arguments, env=dict(os.environ))
        async with Client(server, message_handler=keep) as client:
            return await conversation(client)

    outcome = asyncio.run(main())
    assert not [message for message in received if isinstance(message, Exception)]
    return outcome


async def call(client, tool, **arguments):
    reply = await client.call_tool(tool, arguments)
    assert not reply.is_error, reply.content
    return reply.structured_content or reply.content[0].text


async def refusal(client, tool, **arguments):
    reply = await client.call_tool(tool, arguments)
    assert reply.is_error
    return reply.content[0].text


def test_what_an_agent_does_shapes_the_next_dream(agent):
    agent.policy("[promotion]\nmin_recalls = 1")

    async def conversation(client):
        facts = ["Invoices go out on the 5th.", "Labels are printed in A6.", "The side gate locks at dusk."]
        invoices, labels, gate = [(await call(client, "remember", text=fact))["id"] for fact in facts]
        billing, printing = await asyncio.gather(
            call(client, "search", query="when do we bill customers", limit=1),
            call(client, "search", query="sticker paper size", limit=1),
        )
        assert [hit["id"] for hit in billing["results"] + printing["results"]] == [invoices, labels]
        await call(client, "feedback", id=invoices, kind="helpful")
        await call(client, "feedback", id=labels, kind="unhelpful")
        assert facts[0] in await call(client, "explain", id_or_text=invoices)
        return invoices, labels, gate

    invoices, labels, gate = converse(agent, conversation)
    agent.run()
    ranked = {memory.id: memory for memory in agent.workspace.rank()}
    assert next(iter(ranked)) == invoices
    assert ranked[invoices].parts["feedback"] > 0 > ranked[labels].parts["feedback"]
    assert [ranked[id].recalls for id in (invoices, labels, gate)] == [1, 1, 0]
    assert "Invoices go out on the 5th." in agent.entries()
    assert "The side gate locks at dusk." not in agent.entries()


def test_an_agent_can_do_nothing_that_a_person_cannot_undo(agent):
    kept, retired = agent.create("Labels are printed in A6.", "The side gate locks at dusk.")

    async def conversation(client):
        tools = (await client.list_tools()).tools
        assert {tool.name for tool in tools} == {"search", "remember", "feedback", "explain", "edit_request", "edit"}
        assert [tool.name for tool in tools if tool.annotations.destructive_hint] == ["feedback", "edit"]
        assert (await call(client, "feedback", id=retired, kind="invalid"))["status"] == "archived"
        assert "protected" in await refusal(client, "remember", text="the side gate locks at dusk")
        assert (await call(client, "feedback", id=retired, kind="helpful"))["status"] == "archived"
        found = await call(client, "search", query="side gate", archived=True, limit=1)
        assert [(hit["id"], hit["status"]) for hit in found["results"]] == [(retired, "archived")]
        await client.call_tool("remember", {"id": kept, "action": "update", "text": "Labels are not needed."})
        assert "secret" in await refusal(client, "remember", text="Printer admin password: EXAMPLE-not-real-123")
        assert "No memory" in await refusal(client, "feedback", id="zzz", kind="helpful")
        assert "empty" in await refusal(client, "search", query=" ")
        assert await refusal(client, "search", limit="hush-hush") == (
            "Bad arguments for search: 'query': Field required; 'limit': Input should be a valid integer, "
            "unable to parse string as an integer. Correct them and call it again."
        )
        assert "'helpful', 'unhelpful' or 'invalid'" in await refusal(client, "feedback", id=kept, kind="good")

    converse(agent, conversation)
    assert agent.memory(kept).text == "Labels are printed in A6."
    assert agent.memory(retired).protected
    assert agent.workspace.restore(retired).memory.status == "active"


def test_the_server_does_not_start_on_a_wrong_workspace(environment, tmp_path):
    done = slowwave("mcp", "-w", tmp_path / "typo", status=2, stdin="")
    assert done.stdout == ""
    assert "no workspace named" in done.stderr


def test_the_search_command_prints_an_array_and_needs_no_prefect(agent, monkeypatch):
    agent.note("2026-03-09.md", "- The van is serviced every May.\n- Labels are printed in A6.\n\n```\nnever closed\n")
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    done = slowwave("search", "vehicle maintenance", "--limit", 1, "--no-record", "--json", "-w", agent.folder)
    (match,) = json.loads(done.stdout)
    assert (match["text"], match["status"], match["recalls"]) == ("The van is serviced every May.", "active", 0)
    assert "warning [unclosed_fence]" in done.stderr
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "onnxruntime" in imported
    assert "prefect" not in imported


def test_initialize_is_answered_before_anything_heavy_is_loaded_and_as_the_sdk_would(agent):
    params = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "any", "version": "1"}}
    initialize = json.dumps({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": params})
    initialized = json.dumps({"jsonrpc": "2.0", "method": "notifications/initialized"})
    listing = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/list"})
    command = [sys.executable, "-X", "importtime", "-m", "slowwave", "mcp", "-w", agent.folder]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(command, text=True, **pipes) as server:
        print(initialize, initialized, listing, sep="\n", file=server.stdin, flush=True)
        early, replies = "", []
        while len(replies) < 2 and (line := server.stdout.readline()):
            replies += [json.loads(line)] if line.startswith("{") else []
            early += "" if replies else line
        server.communicate()
    assert "slowwave.interfaces.mcp.greeting" in early and "pydantic" not in early
    assert replies[1]["id"] == 1 and replies[1]["result"]["tools"]
    options = server_for(agent.workspace)._lowlevel_server.create_initialization_options()
    offered = options.capabilities.model_dump(by_alias=True, exclude_none=True)
    assert replies[0]["result"]["capabilities"] == {name: value for name, value in offered.items() if value}
