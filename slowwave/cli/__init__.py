"""The command line."""

import sys


def main() -> None:
    """Loading the commands takes a second or more, which an MCP client's first message need not wait for."""
    if sys.argv[1:2] == ["mcp"] and {"-h", "--help", "--version"}.isdisjoint(sys.argv):
        from slowwave.mcp.greeting import greet

        greet()
    from slowwave.cli import commands

    commands.main()
