"""Running the app."""

import uvicorn

from slowwave.web.app import create_app


def serve(host: str, port: int) -> None:
    """Until SIGTERM or Ctrl-C. Requests are not logged: a search's address holds its query."""
    uvicorn.run(create_app(), host=host, port=port, access_log=False, log_level="warning")
