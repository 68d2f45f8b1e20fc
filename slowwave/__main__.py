"""Runs the command line for `python -m slowwave`."""

from slowwave.interfaces.cli import main

main()
