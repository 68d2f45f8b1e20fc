"""The command line."""

import gc
import sys


def main() -> None:
    """Loading the commands takes a second or more, which an MCP client's first message need not wait for."""
    if sys.argv[1:2] == ["mcp"] and {"-h", "--help", "--version"}.isdisjoint(sys.argv):
        from slowwave.interfaces.mcp.greeting import greet

        greet()
    gc.disable()  # Modules leave no garbage, and looking for it is a fifth of the time that they take to load.
    from slowwave.interfaces.cli import commands

    gc.freeze()
    gc.enable()
    commands.main()
