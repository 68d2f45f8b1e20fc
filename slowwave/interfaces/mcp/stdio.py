"""Serves MCP over stdin and stdout, taking over after `greeting` has handled the first line."""

import sys
from collections.abc import AsyncIterator
from contextlib import suppress
from io import TextIOWrapper
from typing import Any, cast

import anyio
from mcp.server.mcpserver import MCPServer
from mcp.server.stdio import stdio_server
from mcp.shared.message import SessionMessage

from slowwave.errors import ServiceError
from slowwave.interfaces.mcp.greeting import Greeting, greet
from slowwave.interfaces.mcp.server import server_for
from slowwave.workspace import Workspace


def serve(workspace: Workspace) -> None:
    """Serve MCP until stdin closes. Meanwhile the SDK sends anything else that is printed to stderr."""
    greeting = greet()
    with suppress(ServiceError):  # If the database is down, each tool call reports that.
        workspace.info()  # A wrong -w fails here, where a person sees it, and not on each call.
    anyio.run(_serve, server_for(workspace), greeting)


async def _serve(server: MCPServer, greeting: Greeting) -> None:
    """Run the SDK's server. It is given the first line again, and its answer is dropped if one was already sent."""
    send, replies = anyio.create_memory_object_stream[SessionMessage]()
    stdin = cast(Any, _lines(greeting))  # the SDK only iterates over it
    async with stdio_server(stdin) as (incoming, outgoing), anyio.create_task_group() as jobs:

        async def forward() -> None:
            async with replies, outgoing:
                if greeting.is_answered:
                    await anext(replies, None)
                async for reply in replies:
                    await outgoing.send(reply)

        jobs.start_soon(forward)
        async with send:
            await server._lowlevel_server.run(incoming, send, server._lowlevel_server.create_initialization_options())


async def _lines(greeting: Greeting) -> AsyncIterator[str]:
    if greeting.line:
        yield greeting.line
    async for line in anyio.wrap_file(TextIOWrapper(sys.stdin.buffer, encoding="utf-8", errors="replace")):
        yield line
