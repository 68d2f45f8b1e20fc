"""The verbs that plan, approve and undo."""

from slowwave.api.front import Front


class Reviewing(Front):
    """The verbs that plan, approve and undo."""
