"""The command line."""

import gc
import sys


def main() -> None:
    """Run the command line. For `mcp`, answer the client's first message before the slow import of the commands."""
    if sys.argv[1:2] == ["mcp"] and {"-h", "--help", "--version"}.isdisjoint(sys.argv):
        from slowwave.interfaces.mcp.greeting import greet

        greet()
    gc.disable()  # Imports leave no garbage, yet collecting takes a fifth of their time.
    from slowwave.interfaces.cli import commands

    gc.freeze()
    gc.enable()
    commands.main()
