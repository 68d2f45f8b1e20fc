"""What the groups of verbs share."""

from contextlib import AbstractContextManager
from datetime import datetime
from pathlib import Path

from slowwave.session import Session, open_session


class Front:
    def __init__(self, name_or_folder: str | Path = ".", *, now: datetime | None = None) -> None:
        """A registered name wins over a folder of that name. `now` fixes the clock, for replays."""
        self._name_or_folder = name_or_folder
        self._now = now

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._name_or_folder!r})"

    def _session(
        self, *, changes: bool = False, for_run: bool = False, scratch: bool = False
    ) -> AbstractContextManager[Session]:
        return open_session(self._name_or_folder, self._now, changes=changes, for_run=for_run, scratch=scratch)
