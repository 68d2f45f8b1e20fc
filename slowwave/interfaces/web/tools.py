"""Serves MCP over HTTP. It keeps no session, so each request must carry its token."""

from typing import TYPE_CHECKING

from fastapi import APIRouter, Request, Response
from starlette.datastructures import URL
from starlette.types import Receive, Scope, Send

from slowwave.interfaces.web.access import Reached
from slowwave.interfaces.web.errors import RefusedError

if TYPE_CHECKING:
    from mcp.server.mcpserver import MCPServer

router = APIRouter()

_LOCAL_HOSTS = ("localhost", "127.0.0.1", "::1")


class _Exchange(Response):
    """A response that hands the whole HTTP exchange to the MCP SDK."""

    def __init__(self, server: "MCPServer") -> None:
        from mcp.server.transport_security import TransportSecuritySettings

        super().__init__()
        # The SDK's check needs a list of host names, but a proxy may pass on any. The route checks `Origin` instead.
        open_to_any_host = TransportSecuritySettings(enable_dns_rebinding_protection=False)
        server.streamable_http_app(json_response=True, stateless_http=True, transport_security=open_to_any_host)
        self._manager = server.session_manager

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async with self._manager.run():
            await self._manager.handle_request(scope, receive, send)


@router.post("/v1/workspaces/{name}/mcp", include_in_schema=False)
def mcp(request: Request, workspace: Reached) -> Response:
    from slowwave.interfaces.mcp.server import server_for  # slow to import

    if (origin := request.headers.get("origin")) is not None and not _is_own_origin(origin, request.url):
        raise RefusedError("forbidden", "MCP takes no request from another site's page. Use a client outside it.")
    return _Exchange(server_for(workspace))


def _is_own_origin(origin: str, url: URL) -> bool:
    """Return whether a page comes from this server. Without TLS its host must be local, as DNS can rebind any name."""
    return origin == f"https://{url.netloc}" or (origin == f"http://{url.netloc}" and url.hostname in _LOCAL_HOSTS)
