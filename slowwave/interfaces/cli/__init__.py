"""The command line."""

import gc
import os
import sys
from contextlib import suppress

from slowwave.errors import SlowwaveError


def main() -> None:
    """Run the command line. What must be quick is done before the slow import of the commands."""
    if os.name != "posix":
        sys.exit("error: slowwave runs on Linux and macOS. On Windows, install it inside WSL 2, with your agent.")
    arguments = sys.argv[1:]
    if arguments and {"-h", "--help", "--version"}.isdisjoint(arguments):
        if arguments[0] == "mcp":
            from slowwave.interfaces.mcp.greeting import greet

            greet()
        with suppress(OSError, SlowwaveError):  # The command itself reports a home that cannot be used.
            _attend_to_services(arguments)
    gc.disable()  # Imports leave no garbage, yet collecting takes a fifth of their time.
    from slowwave.interfaces.cli import commands

    gc.freeze()
    gc.enable()
    commands.main()


def _attend_to_services(arguments: list[str]) -> None:
    """Carry out a plain `autostart`. Before other commands, restart any services that run an earlier release."""
    from slowwave.home import current_home
    from slowwave.services import autostart

    if arguments == ["autostart"]:
        autostart.start_if_needed(current_home())
        sys.exit()
    if arguments[0] not in ("autostart", "down", "uninstall"):
        autostart.restart_if_outdated(current_home(), wait=arguments[0] != "mcp")  # Its client would time out.
