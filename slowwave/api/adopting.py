"""The verb that takes over from OpenClaw."""

from slowwave.api.front import Front


class Adopting(Front):
    """The verb that takes over from OpenClaw."""
