"""Backs up every workspace into one ZIP file, and restores them.

The file has a manifest, and for each workspace a numbered folder with its export and a copy of its notes.
"""

import os
import shutil
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import Literal
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile, is_zipfile

from pydantic import BaseModel, ValidationError

from slowwave import files
from slowwave.dream import Dream, open_dream
from slowwave.errors import FileError, InputError, SlowwaveError
from slowwave.owner.health.schedule import Pauses, own_pauses, save_pauses
from slowwave.owner.transfer import roster
from slowwave.owner.transfer.exports import export_to_stream, whole_file
from slowwave.owner.transfer.imports import import_file
from slowwave.pipeline.memory_file import rejections
from slowwave.policy import FILE_NAME, Policy
from slowwave.results import BackupResult, Notice, WorkspaceInfo
from slowwave.settings import load_settings
from slowwave.store import folders, workspaces
from slowwave.store.access import open_database
from slowwave.store.session import session_of
from slowwave.store.store import Store
from slowwave.store.workspaces import Name, Registration

_MANIFEST = "slowwave-backup.json"
_EXPORT = "export.jsonl"
_FILES = "files"


class _Saved(BaseModel):
    name: str
    folder: Path | None
    scheduled: bool
    paused: bool
    files: list[str]
    """The paths of the copied files, within the folder."""
    notes: list[str]
    """The paths of the notes among them."""


class _Manifest(BaseModel):
    version: Literal[1] = 1
    workspaces: list[_Saved] = []


def back_up(path: Path) -> BackupResult:
    """Write the backup to a private file, which appears whole or not at all. It may replace only an earlier backup."""
    manifest, known, warnings = _Manifest(), roster.all_known(), list[Notice]()
    with whole_file(path, "a backup", _is_backup) as stream, ZipFile(stream, "w", ZIP_DEFLATED) as archive:
        for number, workspace in enumerate(known):
            manifest.workspaces.append(_save(workspace, archive, number, warnings))
        archive.writestr(_MANIFEST, manifest.model_dump_json(indent=2))
    return BackupResult(file=str(path), workspaces=[each.info for each in known], warnings=warnings)


def restore_all(path: Path) -> BackupResult:
    """Restore each workspace that has no memories here. One that cannot be restored is a warning, and stops none."""
    restored, warnings = list[WorkspaceInfo](), list[Notice]()
    with _opened(path) as (archive, manifest):
        for number, saved in enumerate(manifest.workspaces):
            try:
                restored.append(_restore(saved, archive, number, warnings))
            except SlowwaveError as error:
                warnings.append(Notice(code="not_restored", message=f"{saved.name} was not restored. {error}"))
    return BackupResult(file=str(path), workspaces=restored, warnings=warnings)


def _save(workspace: Registration, archive: ZipFile, number: int, warnings: list[Notice]) -> _Saved:
    def warn(cause: object) -> None:
        message = f"{workspace.name}: its memories are in the backup, but not all of its files. {cause}"
        warnings.append(Notice(code="files_not_backed_up", message=message))

    settings, copied, notes = load_settings(), [], []
    try:
        policy = workspace.policy(settings)
    except (InputError, FileError) as error:  # A faulty policy must not keep the memories out of the backup.
        policy = Policy()
        warn(error)
    with open_database() as connection:
        dream = Dream(session_of(Store(connection, workspace.id), workspace, policy, None), policy, settings)
        with archive.open(f"{number}/{_EXPORT}", "w", force_zip64=True) as stream:
            export_to_stream(dream.session, dream.file, stream)
        paused = own_pauses(dream.store).switched_off
        if folder := workspace.folder:
            scan = dream.notebook.scan()
            if not folder.is_dir() or scan.unreadable:
                warn(f"{folder / next(iter(scan.unreadable), '')} cannot be read.")
            own = [FILE_NAME, policy.promotion.target, rejections.FILE_NAME, folders.FILE_NAME]
            notes = list(filter(dream.notebook.is_on_disk, scan.stamps))
            for name in dict.fromkeys([*own, *notes]):
                try:
                    if (content := files.read_bytes(folder / name)) is not None:
                        archive.writestr(f"{number}/{_FILES}/{name}", content)
                        copied.append(name)
                except (FileError, InputError, UnicodeError) as error:
                    warn(error)
    return _Saved(
        name=workspace.name, folder=folder, scheduled=workspace.scheduled, paused=paused, files=copied, notes=notes
    )


def _restore(saved: _Saved, archive: ZipFile, number: int, warnings: list[Notice]) -> WorkspaceInfo:
    namesake = next((each for each in roster.all_known() if each.name == saved.name), None)
    if namesake and namesake.folder != saved.folder:
        raise InputError(f"Another workspace has that name. Remove it, or import {number}/{_EXPORT} from the backup.")
    if saved.folder is None:
        roster.add(saved.name, None, None, None)
    elif not any(os.path.lexists(saved.folder / note) for note in saved.notes):  # Else, the others left on purpose.
        _put_back_files(saved.folder, saved.files, archive, number)
    with tempfile.NamedTemporaryFile(dir=load_settings().cache_folder) as export:
        with archive.open(f"{number}/{_EXPORT}") as stream:
            shutil.copyfileobj(stream, export)
        export.flush()
        with open_dream(saved.folder or Name(saved.name)) as dream:
            for warning in import_file(dream, export.name).warnings:
                where = f" The backup has them in {number}/{_FILES}/." * (warning.code == "notes_missing")
                warnings.append(Notice(code=warning.code, message=warning.message + where))
    with open_database() as connection, connection.transaction():
        found = workspaces.find(connection, saved.folder or Name(saved.name))
        store = Store(connection, found.id)
        store.table("workspaces").update(name=saved.name, scheduled=saved.scheduled)
        save_pauses(store, Pauses(switched_off=saved.paused))
        return workspaces.find(connection, Name(saved.name)).info


def _put_back_files(folder: Path, names: list[str], archive: ZipFile, number: int) -> None:
    if any(name.startswith("/") or ".." in PurePosixPath(name).parts for name in names):
        raise InputError("The backup names a file outside the workspace's folder, so slowwave did not write it.")
    missing = [name for name in names if not os.path.lexists(folder / name)]
    contents = {name: archive.read(f"{number}/{_FILES}/{name}") for name in missing}
    for name, content in contents.items():
        files.write_file(folder / name, content, replacing=None)


@contextmanager
def _opened(path: Path) -> Iterator[tuple[ZipFile, _Manifest]]:
    try:
        with ZipFile(path) as archive:
            yield archive, _Manifest.model_validate_json(archive.read(_MANIFEST))
    except (BadZipFile, zlib.error, KeyError, ValidationError) as error:
        raise InputError(
            f"{path} is damaged, or is no backup that this release can read. Give a file that `slowwave backup` wrote."
        ) from error
    except OSError as error:
        raise FileError(f"{error.filename or path}: {os.strerror(error.errno or 0)}. Check that path.") from error


def _is_backup(path: Path) -> bool:
    if not is_zipfile(path):
        return False
    with ZipFile(path) as archive:
        return _MANIFEST in archive.namelist()
