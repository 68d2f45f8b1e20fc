"""Starts the runner, the background process that carries out scheduled runs."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from slowwave.home import Home
from slowwave.services.daemon import Daemon
from slowwave.services.prefect_server import OWN_REQUEST_HEADER
from slowwave.services.processes import one_at_a_time, python_calling, say
from slowwave.services.usage import RUNNER

if TYPE_CHECKING:
    from slowwave.settings import Settings

COMMAND = python_calling("slowwave.deployments.runner")


def ensure_running(settings: Settings, client_environment: Mapping[str, str]) -> None:
    daemon = Daemon(settings.home, RUNNER)
    with one_at_a_time(daemon.file("lock")):
        if not daemon.is_running():
            say("Starting the runner...")
            daemon.start(COMMAND, _environment(settings) | dict(client_environment))
        daemon.wait_for_start("The runner", daemon.has_been_ready)


def portable_environment(settings: Settings) -> dict[str, str]:
    """Return the environment with slowwave's path variables made absolute, since a daemon runs in another folder."""
    folders = {f"SLOWWAVE_{name.upper()}": str(value) for name, value in settings if isinstance(value, Path)}
    return {**os.environ, **{name: path for name, path in folders.items() if name in os.environ}}


def _environment(settings: Settings) -> dict[str, str]:
    """Return the runner's environment, which unlike a command's has Prefect's console log switched on."""
    # Prefect makes `runner_storage` in the temporary folder. In a shared one, the first user would shut out the rest.
    private = str(Home(settings.home).services.absolute())
    aloud = {"PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "INFO", "PREFECT_INTERNAL_LOGGING_LEVEL": "ERROR"}
    polling = (
        {} if settings.prefect_api_url else {"PREFECT_CLIENT_CUSTOM_HEADERS": json.dumps({OWN_REQUEST_HEADER: "1"})}
    )
    return {**portable_environment(settings), "TMPDIR": private, **aloud, **polling}
