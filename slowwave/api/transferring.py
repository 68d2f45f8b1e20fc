"""The verbs that export, import and forget."""

from slowwave.api.front import Front


class Transferring(Front):
    """The verbs that export, import and forget."""
