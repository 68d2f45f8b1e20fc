"""The verbs that explain, report and replay."""

from slowwave.api.front import Front


class Explaining(Front):
    """The verbs that explain, report and replay."""
