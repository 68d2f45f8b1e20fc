"""Serving over stdin and stdout, from after the greeting."""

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
    """Until stdin closes. Meanwhile the SDK sends whatever else is printed to stderr."""
    greeting = greet()
    with suppress(ServiceError):  # each call tells of it, until the database is back
        workspace.info()  # A wrong -w stops the start, where a person sees it, rather than each call.
    anyio.run(_serve, server_for(workspace), greeting)


async def _serve(server: MCPServer, greeting: Greeting) -> None:
    """The SDK gets the first line again, to set up its session, and its own answer to that is dropped."""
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
