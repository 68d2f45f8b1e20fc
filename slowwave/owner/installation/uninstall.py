"""Takes slowwave off this machine: disconnects the hosts, and removes the service, its own files and the home."""

import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from itertools import chain, count
from pathlib import Path

from slowwave import services
from slowwave.home import Home
from slowwave.hosts import spool
from slowwave.hosts.registry import CONNECTORS
from slowwave.hosts.settings_file import edited_files
from slowwave.hosts.setup import Step
from slowwave.owner.installation.backup import back_up
from slowwave.owner.transfer import roster
from slowwave.owner.transfer.connection import disconnect, reporting_file_errors
from slowwave.owner.transfer.service_steps import service_removal
from slowwave.pipeline.ingest.notes import PRIVATE_REPORTS_FOLDER
from slowwave.pipeline.memory_file import rejections
from slowwave.results import Notice, UninstallResult
from slowwave.services import user_service
from slowwave.settings import Settings, load_settings
from slowwave.store import folders

_OWN_FILES = {
    spool.FOLDER: (".gitignore", "context.md", "loaded", "told-down", spool.RECALLS),
    PRIVATE_REPORTS_FOLDER: (".gitignore", "????-??-??.md", "report.html"),
}
"""The names of slowwave's files in its folders within a workspace. Any other file there is the owner's."""


def uninstall(*, dry_run: bool, backup: bool) -> UninstallResult:
    settings, steps, kept, warnings = load_settings(), list[Step](), list[str](), list[Notice]()
    home = Home(settings.home)
    with reporting_file_errors():
        if home.services.exists():  # Otherwise, looking for workspaces would install PostgreSQL.
            known = roster.all_known()
            places = [workspace.folder for workspace in known if workspace.folder]
            if backup and known and not settings.database_url:
                file = _unused(home.backups / f"{datetime.now(UTC):%Y-%m-%d}.zip")
                text = f"Back up every workspace to {file} (or give --no-backup)"
                steps.append(Step(text, partial(_back_up, home, file, warnings)))
                kept.append(f"The backup {file}. `slowwave restore-backup FILE` brings its memories back.")
            steps += _removals(settings, places, warnings)
            kept += _kept(settings, places)
        for step in () if dry_run else steps:
            step.do()
    return UninstallResult(dry_run=dry_run, steps=[step.text for step in steps], kept=kept, warnings=warnings)


def _removals(settings: Settings, places: list[Path], warnings: list[Notice]) -> Iterator[Step]:
    home = Home(settings.home)
    yield from service_removal(home)
    for host in CONNECTORS:
        if edited_files(settings, host):
            plan = disconnect(host, dry_run=True, remove_service=False).steps
            yield Step("\n  ".join([f"Disconnect {host}:", *plan]), partial(_disconnect, host, warnings))
    yield Step("Stop the services, as `slowwave down` does", partial(services.down, settings))
    for folder in places:
        if paths := _own_files(folder):
            yield Step(f"Delete {_names(paths)} in {folder}", partial(_clean_workspace, paths))
    if paths := _removable(home, places):
        text = f"Delete the database, the programs and the caches in {home.path}: {_names(paths)}"
        yield Step(text, partial(_clean_home, home, places))


def _kept(settings: Settings, places: list[Path]) -> Iterator[str]:
    """Yield a sentence for each thing that stays."""
    home = Home(settings.home)
    if places:
        yield "Your notes and MEMORY.md, with any entries, moved passages and reports that slowwave put into them."
    for folder in places:
        if os.path.lexists(path := folder / rejections.FILE_NAME):
            yield f"{path}, which holds your rejections for other machines."
    if home.settings_file.exists():
        yield f"Your settings in {home.settings_file}."
    if others := sorted({*home.path.iterdir()} - {*_removable(home, places), home.settings_file, home.backups}):
        yield f"What may be yours in {home.path}: {_names(others)}."
    for folder in (settings.programs_folder, settings.model_folder):
        if folder.exists() and not folder.is_relative_to(home.path):
            yield f"{folder}, which other homes may share."
    if settings.database_url:
        yield "slowwave's tables in your own PostgreSQL."
    if settings.prefect_api_url:
        yield "slowwave's deployments, automations and runs in your own Prefect."
    if isinstance(user_service.installed(home), user_service.Systemd):
        yield "Lingering, which your other user services may need. `loginctl disable-linger` ends it."
    yield "The program. `uv tool uninstall slowwave` or `pipx uninstall slowwave` removes it."


def _unused(path: Path) -> Path:
    numbered = (path.with_stem(f"{path.stem}-{number}") for number in count(2))
    return next(each for each in chain([path], numbered) if not each.exists())


def _back_up(home: Home, file: Path, warnings: list[Notice]) -> None:
    home.private_folder(file.parent.name)
    warnings += back_up(file).warnings


def _disconnect(host: str, warnings: list[Notice]) -> None:
    warnings += disconnect(host, dry_run=False, remove_service=False).warnings


def _own_files(folder: Path) -> list[Path]:
    """Return what slowwave has made in a workspace's folder for its own use. Links are left out."""
    paths = (folder / name for name in (*_OWN_FILES, folders.FILE_NAME))
    return [path for path in paths if path.exists() and not path.is_symlink()]


def _clean_workspace(paths: list[Path]) -> None:
    for path in paths:
        if path.name in _OWN_FILES:
            for file in [found for pattern in _OWN_FILES[path.name] for found in path.glob(pattern)]:
                file.unlink()
            _remove_if_empty((path / spool.RECALLS).parent)
            _remove_if_empty(path)
        else:
            path.unlink(missing_ok=True)


def _removable(home: Home, places: list[Path]) -> list[Path]:
    """Return what slowwave has made in the home, except for a folder that holds a workspace."""
    return [path for path in home.disposable_paths() if not any(folder.is_relative_to(path) for folder in places)]


def _names(paths: list[Path]) -> str:
    return ", ".join(path.name for path in paths)


def _clean_home(home: Home, places: list[Path]) -> None:
    for path in _removable(home, places):
        _delete(path)
    _remove_if_empty(home.path)


def _delete(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):  # It holds files, is a mount, or is gone already.
        folder.rmdir()
