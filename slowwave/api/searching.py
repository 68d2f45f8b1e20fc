"""The verb with which an agent looks things up."""

from slowwave.api.front import Front


class Searching(Front):
    """The verb with which an agent looks things up."""
