"""Lists and reads a workspace's notes, from its folder and from any extra sources."""

import errno
import os
import stat
import time
import unicodedata
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from operator import attrgetter
from pathlib import Path

from slowwave import files
from slowwave.errors import FileError, InputError
from slowwave.hosts import registry
from slowwave.model.extensions import blaming
from slowwave.model.protocols import Source
from slowwave.notes.reader import MAX_NOTE_BYTES, READER_VERSION
from slowwave.policy import Policy

REPORTS_FOLDER = "dreaming"
"""The subfolder of the notes folder for generated reports, both slowwave's and the host's."""
PRIVATE_REPORTS_FOLDER = ".slowwave-reports"
NOTE_SUFFIXES = (".md", ".markdown")

# Installed packages come with Markdown files by the thousand, and none of them is a note.
PACKAGE_FOLDERS = {"node_modules", "site-packages"}

# File times are coarse: a note saved twice within one tick would look unchanged.
_SETTLING_NANOSECONDS = 2 * 10**9


@dataclass(slots=True)
class Scan:
    stamps: dict[str, str] = field(default_factory=dict)
    """Each note's change stamp (see `stamp`), by its path within the workspace."""
    unreadable: list[str] = field(default_factory=list)
    """Notes and folders that the system refused to look at. Nothing in them counts as missing."""
    broken_links: list[str] = field(default_factory=list)
    """Symbolic links that form a loop, or that are named like notes and have no target."""
    folder_missing: bool = False
    faults: dict[str, FileError] = field(default_factory=dict)
    """The error of each extra source that could not be read, by its name."""

    def is_missing(self, path: str) -> bool:
        return path not in self.stamps and not any(Path(path).is_relative_to(p) for p in self.unreadable)


def stamp(status: os.stat_result) -> str:
    """Return a string that changes whenever the note's file or the note reader's version does."""
    return f"{READER_VERSION} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


@contextmanager
def _listing(folder: Path) -> Iterator[list[os.DirEntry[str]]]:
    """Yield a folder's entries by name, with links last. It stays open, which makes each `stat` a third quicker."""
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        entries = sorted(os.scandir(descriptor), key=attrgetter("name"))
        yield sorted(entries, key=os.DirEntry.is_symlink)
    finally:
        os.close(descriptor)


def _scan_folder(workspace: Path, policy: Policy) -> Scan:
    """List the notes in the workspace's folder, following links and visiting each folder once."""
    scan = Scan()
    notes = Path(policy.notes.folder)
    visited: set[Path] = set()
    is_excluded = _exclusion(policy)

    def visit(folder: Path) -> None:
        real = Path(os.path.realpath(workspace / folder))
        if real in visited:
            return
        visited.add(real)
        with _listing(real) as entries:
            take(f"{folder}/".removeprefix("./"), entries)

    def take(prefix: str, entries: list[os.DirEntry[str]]) -> None:
        for entry in entries:
            path = prefix + entry.name
            if entry.name.startswith(".") or entry.name in PACKAGE_FOLDERS or is_excluded(path):
                continue
            try:
                if entry.is_dir():
                    visit(Path(path))
                elif entry.name.lower().endswith(NOTE_SUFFIXES) and stat.S_ISREG((status := entry.stat()).st_mode):
                    scan.stamps[path] = stamp(status)
            except FileNotFoundError:
                if entry.is_symlink():  # Otherwise it was deleted since the listing. Either way it is missing.
                    scan.broken_links.append(path)
            except OSError as error:
                (scan.broken_links if error.errno == errno.ELOOP else scan.unreadable).append(path)

    try:
        visit(notes)
    except (FileNotFoundError, NotADirectoryError):
        scan.folder_missing = True
    except OSError as error:
        scan.folder_missing = error.errno == errno.ELOOP
        (scan.broken_links if scan.folder_missing else scan.unreadable).append(str(notes))
    return scan


@dataclass(slots=True)
class Notebook:
    folder: Path | None
    """The workspace's folder, to which all note paths are relative."""
    policy: Policy
    sources: Mapping[str, Source] = field(default_factory=dict)
    unread: set[str] = field(default_factory=set)
    """Notes and folders that could not be read in this run. Nothing new is promoted from them."""

    @property
    def notes_folder(self) -> Path | None:
        return self.folder and self.folder / self.policy.notes.folder

    @property
    def reports_folder(self) -> Path | None:
        """Return the folder for reports, which hosts do not search and Git ignores."""
        return self.folder and self.folder / PRIVATE_REPORTS_FOLDER

    @property
    def open_reports_folder(self) -> Path | None:
        """Return the folder among the notes where `report.mode = "separate"` puts reports."""
        return self.notes_folder and self.notes_folder / REPORTS_FOLDER / "slowwave"

    @property
    def reports_folders(self) -> list[Path]:
        return [folder for folder in (self.reports_folder, self.open_reports_folder) if folder]

    def scan(self) -> Scan:
        scan = _scan_folder(self.folder, self.policy) if self.folder else Scan()
        for name, source in self.sources.items():
            try:
                with blaming(f"The source '{name}' could not be read"):
                    marks = source.stamps().items()
                    scan.stamps |= {f"{name}/{document}": f"{READER_VERSION} {mark}" for document, mark in marks}
            except FileError as error:  # The error is raised later, by the page that reads this source.
                scan.unreadable.append(name)
                scan.faults[name] = error
        return scan

    def excludes(self, path: str) -> bool:
        return any(map(_exclusion(self.policy), map(str, (Path(path), *Path(path).parents[:-1]))))

    def is_on_disk(self, path: str) -> bool:
        return path.partition("/")[0] not in self.sources

    def read(self, path: str) -> bytes | None:
        if self.is_on_disk(path):
            return files.read_bytes(self.folder / path) if self.folder else None
        name, _, document = path.partition("/")
        with blaming(f"The source '{name}' could not be read"):
            return self.sources[name].read(document).encode()

    def text(self, path: str) -> str:
        """Return a note's text, or an empty string if there is no such note."""
        return files.decode(self.read(path) or b"", Path(self.folder or "", path)).removeprefix("\ufeff")

    def load(self, path: str, scanned: str) -> tuple[str, str] | None:
        """Return a note's text and its change stamp, or None if it was deleted since the scan."""
        where = Path(self.folder or "", path)
        try:
            if self.is_on_disk(path):
                with where.open("rb") as file:
                    status = os.fstat(file.fileno())
                    content = file.read(min(status.st_size, MAX_NOTE_BYTES) + 1)
                scanned = stamp(status) if time.time_ns() - status.st_ctime_ns > _SETTLING_NANOSECONDS else ""
            else:
                content = self.read(path) or b""
        except FileNotFoundError:
            return None
        except OSError as error:
            raise files.unreadable(where, error) from error
        if len(content) > MAX_NOTE_BYTES:
            raise InputError(f"{where} is larger than {MAX_NOTE_BYTES:,} bytes. Split it into several notes.")
        return files.decode(content, where).removeprefix("\ufeff"), scanned


def _exclusion(policy: Policy) -> Callable[[str], bool]:
    """Return a function that tells whether a path is not to be read as a note, or as a folder of notes."""
    reports = f"{policy.notes.folder}/{REPORTS_FOLDER}".removeprefix("./")
    always, has_patterns = {reports, policy.promotion.target, *registry.LOADED_FILES}, bool(policy.notes.exclude)
    return lambda path: path in always or (has_patterns and matches_exclude(path, policy))


def matches_exclude(path: str, policy: Policy) -> bool:
    """Return whether one of the patterns in `notes.exclude` matches a path."""
    folder = policy.notes.folder
    return any(
        fnmatchcase(unicodedata.normalize("NFC", name), unicodedata.normalize("NFC", pattern).rstrip("/"))
        for pattern in policy.notes.exclude
        for name in (path, path.removeprefix(f"{folder}/"))
    )
