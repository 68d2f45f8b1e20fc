"""Which notes a workspace has on disk."""

import errno
import os
import stat
import time
import unicodedata
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path

from slowwave.notes.reader import READER_VERSION
from slowwave.policy import Policy

REPORTS_FOLDER = "dreaming"
"""Under the notes folder. It holds generated reports, ours and OpenClaw's."""

# Installed packages come with Markdown files by the thousand, and none of them is a note.
_PACKAGE_FOLDERS = {"node_modules", "site-packages"}

# File times are coarse: a note saved twice within one tick would look unchanged.
_SETTLING_NANOSECONDS = 2 * 10**9


@dataclass(slots=True)
class Scan:
    stamps: dict[str, str] = field(default_factory=dict)
    """By the note's path within the workspace."""
    unreadable: list[str] = field(default_factory=list)
    """Notes and folders that the system refused to look at. Nothing in them counts as missing."""
    broken_links: list[str] = field(default_factory=list)
    """Links that lead back to themselves, and links named like notes that lead to nothing."""
    folder_missing: bool = False

    def is_missing(self, path: str) -> bool:
        return path not in self.stamps and not any(Path(path).is_relative_to(p) for p in self.unreadable)


def stamp(status: os.stat_result) -> str:
    """Changes whenever reading the note could give something else."""
    return f"{READER_VERSION} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def is_settled(status: os.stat_result) -> bool:
    return time.time_ns() - status.st_ctime_ns > _SETTLING_NANOSECONDS


def scan_notes(workspace: Path, policy: Policy) -> Scan:
    """Follows links, and visits each folder once."""
    scan = Scan()
    notes = Path(policy.notes.folder)
    skipped = {str(notes / REPORTS_FOLDER), policy.promotion.target}
    patterns = [unicodedata.normalize("NFC", pattern).rstrip("/") for pattern in policy.notes.exclude]
    visited: set[Path] = set()

    def is_excluded(path: str) -> bool:
        names = [unicodedata.normalize("NFC", name) for name in (path, path.removeprefix(f"{notes}/"))]
        return path in skipped or any(fnmatchcase(name, pattern) for name in names for pattern in patterns)

    def visit(folder: Path) -> None:
        real = Path(os.path.realpath(workspace / folder))
        if real in visited:
            return
        visited.add(real)
        prefix = f"{folder}/".removeprefix("./")
        with os.scandir(real) as entries:
            listed = sorted(entries, key=lambda entry: (entry.is_symlink(), entry.name))
        for entry in listed:
            path = prefix + entry.name
            if entry.name.startswith(".") or entry.name in _PACKAGE_FOLDERS or is_excluded(path):
                continue
            try:
                if entry.is_dir():
                    visit(Path(path))
                elif entry.name.lower().endswith((".md", ".markdown")) and stat.S_ISREG(entry.stat().st_mode):
                    scan.stamps[path] = stamp(entry.stat())
            except FileNotFoundError:
                if entry.is_symlink():  # or else it was deleted since the listing; either way it is missing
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
