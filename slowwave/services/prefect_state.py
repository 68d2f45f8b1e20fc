"""Where the local Prefect server listens, and how to tell its address from a user's own."""

import os
from pathlib import Path

from slowwave.services.home import Home, read_state, write_state

HOST = "127.0.0.1"
# Exported beside PREFECT_API_URL, so that child processes know whose address they inherited.
LOCAL_URL_VARIABLE = "SLOWWAVE_LOCAL_PREFECT_API_URL"


def ui_url(port: int) -> str:
    return f"http://{HOST}:{port}"


def api_url(port: int) -> str:
    return f"{ui_url(port)}/api"


def last_port(home: Home) -> int | None:
    text = read_state(_port_file(home))
    return int(text) if text.isdecimal() else None


def remember_port(home: Home, port: int) -> None:
    write_state(_port_file(home), str(port))


def is_local_api_url(home: Home, url: str) -> bool:
    if url == os.environ.get(LOCAL_URL_VARIABLE):
        return True
    # People also export the address themselves, to use Prefect's own command line.
    port = last_port(home) if os.access(_port_file(home), os.R_OK) else None
    return port is not None and url.rstrip("/") == api_url(port)


def _port_file(home: Home) -> Path:
    return home.services / "prefect.port"
