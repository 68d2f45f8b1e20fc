"""Serves MCP over HTTP. It keeps no session, so each request must carry its token."""

from typing import TYPE_CHECKING

from fastapi import APIRouter, Response
from starlette.types import Receive, Scope, Send

from slowwave.interfaces.web.access import Reached

if TYPE_CHECKING:
    from mcp.server.mcpserver import MCPServer

router = APIRouter()


class _Exchange(Response):
    """A response that hands the whole HTTP exchange to the MCP SDK."""

    def __init__(self, server: "MCPServer") -> None:
        from mcp.server.transport_security import TransportSecuritySettings

        super().__init__()
        # The token already shuts out other sites, and a proxy may pass on any host's name.
        open_to_any_host = TransportSecuritySettings(enable_dns_rebinding_protection=False)
        server.streamable_http_app(json_response=True, stateless_http=True, transport_security=open_to_any_host)
        self._manager = server.session_manager

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async with self._manager.run():
            await self._manager.handle_request(scope, receive, send)


@router.post("/v1/workspaces/{name}/mcp", include_in_schema=False)
def mcp(workspace: Reached) -> Response:
    from slowwave.interfaces.mcp.server import server_for  # slow to import

    return _Exchange(server_for(workspace))
