"""The verbs about schedules, services and health."""

from slowwave.api.front import Front


class Operating(Front):
    """The verbs about schedules, services and health."""
