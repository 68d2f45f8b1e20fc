"""The verb that takes over from OpenClaw."""

from slowwave.api.front import Front
from slowwave.results import AdoptResult


class Adopting(Front):
    def adopt(self, *, dry_run: bool = False, digest: str | None = None) -> AdoptResult:
        """Turn what OpenClaw promoted into ordinary memories, and archive its junk. The earlier file is kept.

        With a dry run's `digest`, it raises ConflictError if the file has changed since.
        """
        from slowwave.hosts.openclaw.adoption import adopt

        with self._session(changes=not dry_run, for_run=True, scratch=dry_run) as session:
            return adopt(session, digest)
