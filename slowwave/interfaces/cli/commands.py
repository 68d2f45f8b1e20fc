"""Runs a command and turns its errors into exit statuses. Each module under `verbs` adds its commands to the app."""

import io
import os
import pkgutil
import sys
from contextlib import suppress
from importlib import import_module
from itertools import takewhile

from cyclopts import CycloptsError

from slowwave.deployments.connection import server_lost
from slowwave.errors import InputError, SlowwaveError
from slowwave.home import Home
from slowwave.interfaces.cli import verbs
from slowwave.interfaces.cli.app import app
from slowwave.interfaces.cli.output import complain, show_error
from slowwave.scheduling import sigterm
from slowwave.settings import load_settings

# These silence library logs: commands print their own summary, and the full log is in Prefect's UI.
_QUIET_LIBRARIES = {
    "PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "CRITICAL",
    "PREFECT_INTERNAL_LOGGING_LEVEL": "CRITICAL",
    "HF_HUB_VERBOSITY": "error",
}

for _module in pkgutil.iter_modules(verbs.__path__, f"{verbs.__name__}."):
    import_module(_module.name)


def run(arguments: list[str]) -> int:
    """Carry out one command, and return its exit status."""
    try:
        return int(app(arguments, exit_on_error=False, result_action="return_value") or 0)
    except CycloptsError as error:  # Cyclopts has already printed it.
        failure: SlowwaveError = InputError(str(error))
    except SlowwaveError as error:
        complain(str(error))
        failure = error
    if _asks_for_json(arguments):
        show_error(failure)
    return failure.exit_status


def _asks_for_json(arguments: list[str]) -> bool:
    """Return whether `--json` was given. It reads the raw arguments, since the command may have failed to parse."""
    options = takewhile(lambda argument: argument != "--", arguments)
    return any(option.lower() in ("--json", "--json=true", "--json=yes", "--json=1") for option in options)


def _confine_prefect_to_home() -> None:
    """Point Prefect at slowwave's home before it is imported, since importing it makes a folder and reads a profile."""
    with suppress(InputError):  # The command itself reports a bad setting.
        if not (settings := load_settings()).prefect_api_url:
            os.environ.update(Home(settings.home).prefect_variables)


def main() -> None:
    for name, value in _QUIET_LIBRARIES.items():
        os.environ.setdefault(name, value)
    _confine_prefect_to_home()
    sigterm.exits_anyway.set()
    if isinstance(sys.stdout, io.TextIOWrapper):  # Escape characters that the locale lacks, as stderr does.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        status = run(sys.argv[1:])
        sys.stdout.flush()
    except BrokenPipeError:  # The reader left, as with `| head`. Python would try to flush again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = 0
    if server_lost.is_set():
        os._exit(status)
    sys.exit(status)
