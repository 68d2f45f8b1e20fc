"""Opens the database, and turns a workspace's name or folder into a session and a policy."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from pathlib import Path

from slowwave import services
from slowwave.errors import ConflictError, FileError, InputError
from slowwave.policy import Policy
from slowwave.settings import Settings, load_settings
from slowwave.store import connections, folders, workspaces
from slowwave.store.copy import private_copy
from slowwave.store.session import Session, session_of
from slowwave.store.store import Store
from slowwave.store.workspaces import Registration


@contextmanager
def open_database(settings: Settings | None = None) -> Iterator[connections.Connection]:
    """Yield a connection for work that is not tied to one workspace."""
    with (
        services.database(settings or load_settings()) as url,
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
    dry: bool = False,
    settings: Settings | None = None,
) -> Iterator[tuple[Session, Policy]]:
    """Yield a session and the policy for a workspace.

    With `changes`, a new folder is registered. With `dry`, the session works on a private copy that is then discarded.
    """
    now, settings = now or datetime.now(UTC), settings or load_settings()
    with (
        services.database(settings, stoppable=for_run) as url,
        connections.explaining_errors(),
        ExitStack() as stack,
    ):
        connection = stack.enter_context(connections.borrow(url))
        workspace = workspaces.find(connection, name_or_folder)
        policy = workspace.policy(settings)
        if changes or dry:
            _require_folder(workspace)
        changes = changes and policy.enabled and not dry
        if changes:
            workspace = workspaces.register(connection, workspace, now)
        store = Store(connection, workspace.id, url)
        if dry:
            stack.close()
            store = stack.enter_context(private_copy(store))
        elif for_run:  # A run gets its own connection, so that its locks end when it does.
            stack.close()
            store.connection = connections.connect(url)
            stack.callback(lambda: store.connection.close())
        session = session_of(store, workspace, policy, now)
        if changes:
            _label_folder(session, policy, warns=for_run)
        yield session, policy


def _label_folder(session: Session, policy: Policy, *, warns: bool) -> None:
    """Write the workspace's id file into its folder. A failure is harmless, so it is reported only if `warns`."""
    folder = session.workspace.folder
    if folder is None or not any(os.path.lexists(folder / p) for p in (policy.notes.folder, policy.promotion.target)):
        return  # The folder may have been named by mistake, so it gets no file.
    try:
        folders.label(session.store, folder)
    except ConflictError:
        return  # another command labelled it just now
    except FileError as error:
        if warns:
            session.warn("folder_unlabelled", f"{error} Until then, a move of the folder would not be recognised.")


def _require_folder(workspace: Registration) -> None:
    if workspace.folder and not workspace.folder.is_dir():
        raise InputError(
            f"The folder of the workspace '{workspace.name}', {workspace.folder}, cannot be seen from this "
            "machine. Nothing was changed. Mount or restore it; if it has moved, run `slowwave dream` in its new "
            "place; if it is gone, run `slowwave workspace remove`."
        )
