"""A client for the HTTP API. It needs only httpx and Pydantic, and starts no server.

`operations.py` says what each method asks of the server, and `transports.py` sends those requests, with or without
`await`.
"""

from slowwave.client.transports import AsyncClient, Client

__all__ = ["AsyncClient", "Client"]
