"""Everything that a verb works with: one workspace, its policy, its store and the clock."""

import os
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import UTC, date, datetime
from pathlib import Path

from slowwave import files, services
from slowwave.errors import ConflictError, FileError, InputError
from slowwave.policy import FILE_NAME, Policy, load_policy
from slowwave.results import Notice
from slowwave.settings import Settings, load_settings
from slowwave.store import connections, folders, workspaces
from slowwave.store.copy import enter_scratch
from slowwave.store.store import Store
from slowwave.store.workspaces import Entry
from slowwave.text import printable

MAX_WARNINGS_PER_CODE = 20


class Session:
    def __init__(
        self, settings: Settings, url: str, store: Store, workspace: Entry, policy: Policy, now: datetime
    ) -> None:
        self.settings = settings
        self.url = url
        self.store = store
        self.workspace = workspace
        self.policy = policy
        self.now = self.in_zone(now)
        self.run_id: str | None = None
        self.counts: Counter[str] = Counter()
        self.warnings: list[Notice] = []
        self.report: Path | None = None
        self.unread: set[str] = set()
        """Notes and folders that ingest could not read, so that nothing new is promoted from them."""
        self.edited: set[str] = set()
        """Notes that changed after ingest read them. Their newcomers wait for the next run."""
        self.drafts: dict[Path, bytes] = {}
        """The files that a session on scratch state would have written."""

    @property
    def today(self) -> date:
        return self.local_day(self.now)

    @property
    def target(self) -> Path | None:
        """MEMORY.md, or the file that the policy names in its place."""
        return self.workspace.folder and self.workspace.folder / self.policy.promotion.target

    @property
    def cache_folder(self) -> Path:
        """Holds the workspace's cached dry runs, if it exists."""
        return self.settings.cache_folder / self.workspace.salt

    def in_zone(self, time: datetime) -> datetime:
        """A time without an offset is the workspace's own."""
        return (time if time.tzinfo else time.replace(tzinfo=self.policy.zone)).astimezone(UTC)

    def local_day(self, time: datetime) -> date:
        return time.astimezone(self.policy.zone).date()

    def warn(self, code: str, message: str) -> None:
        notice = Notice(code=code, message=printable(message))
        alike = sum(warning.code == code for warning in self.warnings)
        if alike == MAX_WARNINGS_PER_CODE:
            self.warnings.append(Notice(code=code, message="More warnings of this kind are not shown."))
        elif alike < MAX_WARNINGS_PER_CODE and notice not in self.warnings:
            self.warnings.append(notice)

    def is_enabled(self) -> bool:
        """Warns if it is not."""
        if not self.policy.enabled:
            self.warn("workspace_disabled", self._disabled_message())
        return self.policy.enabled

    def require_enabled(self) -> None:
        if not self.policy.enabled:
            raise InputError(self._disabled_message())

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """What was counted or warned of inside is taken back along with the rows."""
        counts, warnings = self.counts.copy(), self.warnings.copy()
        try:
            with self.store.transaction():
                yield
        except BaseException:
            self.counts, self.warnings = counts, warnings
            raise

    def read_file(self, path: Path) -> bytes | None:
        return self.drafts[path] if path in self.drafts else files.read_bytes(path)

    def write_file(self, path: Path, content: bytes, *, replacing: bytes | None) -> None:
        if self.store.scratch:
            self.drafts[path] = content
        else:
            files.write_file(path, content, replacing=replacing)

    def _disabled_message(self) -> str:
        return f"The workspace is disabled, so nothing was read or stored. Set enabled = true in {FILE_NAME}."


@contextmanager
def open_database() -> Iterator[connections.Connection]:
    """For what concerns no single workspace."""
    with (
        services.database(load_settings()) as url,
        connections.explaining_errors(),
        connections.borrow(url) as connection,
    ):
        yield connection


@contextmanager
def open_session(
    name_or_folder: str | Path,
    now: datetime | None = None,
    *,
    changes: bool = False,
    for_run: bool = False,
    scratch: bool = False,
) -> Iterator[Session]:
    """A session that `changes` something makes its folder known. One on `scratch` leaves no row or file."""
    settings = load_settings()
    now = now or datetime.now(UTC)
    with (
        services.database(settings, stoppable=for_run) as url,
        connections.explaining_errors(),
        ExitStack() as stack,
    ):
        connection = stack.enter_context(connections.borrow(url))
        workspace = workspaces.find(connection, name_or_folder)
        if changes or scratch:
            _require_folder(workspace)
        policy = load_policy(workspace.folder)
        if changes and policy.enabled:
            workspace = workspaces.make_known(connection, workspace, now)
        store = Store(connection, workspace.id)
        if for_run or scratch:
            stack.close()
            store.connection = connections.connect(url)
            stack.callback(lambda: store.connection.close())
        if scratch:
            enter_scratch(store)
        session = Session(settings, url, store, workspace, policy, now)
        if changes and policy.enabled and not scratch:
            _label_folder(session, warns=for_run)
        yield session


def _label_folder(session: Session, *, warns: bool) -> None:
    """A folder that cannot take its id works all the same, so only a run tells of it, not every search."""
    folder, policy = session.workspace.folder, session.policy
    if folder is None or not any(os.path.lexists(folder / p) for p in (policy.notes.folder, policy.promotion.target)):
        return  # a folder that was named by mistake gets no file
    try:
        folders.label(session.store, folder)
    except ConflictError:
        return  # another command labelled it just now
    except FileError as error:
        if warns:
            session.warn("folder_unlabelled", f"{error} Until then, a move of the folder would not be recognised.")


def _require_folder(workspace: Entry) -> None:
    if workspace.folder and not workspace.folder.is_dir():
        raise InputError(
            f"The folder of the workspace '{workspace.name}', {workspace.folder}, cannot be seen from this "
            "machine. Nothing was changed. Mount or restore it; if it has moved, run `slowwave dream` in its new "
            "place; if it is gone, run `slowwave workspace remove`."
        )
