"""Reads and writes the user's own files safely. All code that touches such files goes through here."""

import errno
import os
import re
import secrets
import stat
import sys
from contextlib import ExitStack
from pathlib import Path, PurePosixPath
from typing import BinaryIO

from slowwave.errors import ConflictError, FileError, InputError
from slowwave.text import fold

TEMPORARY_SUFFIX = ".slowwave-tmp"

# Latin text in UTF-16 also decodes as UTF-8, so it is recognised by the zero byte beside each letter.
_UTF16 = re.compile(rb"\x00[^\x00]\x00[^\x00]\x00|\r\x00\n")
_REMEDIES = {
    errno.ELOOP: "A link on its path leads back to itself. Remove that link, or point it at a file.",
    errno.EISDIR: "Move that folder away.",
}


def read_bytes(path: Path) -> bytes | None:
    """Return the file's content, or None if it does not exist. Any other failure raises FileError."""
    try:
        if path.is_fifo():  # Reading a pipe would wait for a writer, and block every later workspace.
            raise FileError(f"{path} is a named pipe, not a file. Move it away.")
        return path.read_bytes()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise unreadable(path, error) from error


def unreadable(path: Path, error: OSError) -> FileError:
    remedy = _REMEDIES.get(error.errno or 0, "Check its permissions and its disk.")
    return FileError(f"{path} could not be read: {error.strerror}. {remedy}")


def name_on_disk(folder: Path, name: str) -> str:
    """Return the name of an existing file that differs from `name` only in letter case, or else `name`."""
    wanted = folder / name
    try:
        present = [path.name for path in wanted.parent.iterdir()]
    except OSError:
        return name  # Any fault is reported when the file itself is read.
    alike = sorted(other for other in present if fold(other) == fold(wanted.name))
    return name if wanted.name in alike or not alike else str(PurePosixPath(name).with_name(alike[0]))


def decode(content: bytes, path: Path) -> str:
    """Decode a file as UTF-8, keeping any byte-order mark. Raises InputError for any other encoding."""
    try:
        text = content.decode()
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line}: this is not UTF-8. Save the file as UTF-8.") from None
    if found := _UTF16.search(content):
        line = content.count(b"\n", 0, found.start()) + 1
        raise InputError(
            f"{path}, line {line}: this is UTF-16, as Windows PowerShell writes with >>, and not UTF-8. "
            "Save all of the file as UTF-8, and append with Add-Content -Encoding UTF8."
        )
    return text


def write_file(path: Path, content: bytes, *, replacing: bytes | None) -> None:
    """Replace the file's content atomically, provided that it is still `replacing` (None means no file).

    Links, mode, owner and extended attributes are kept. Raises ConflictError if someone else wrote first.
    """
    if content == replacing:
        return
    target = Path(os.path.realpath(path))
    temporary = target.with_name(f".{target.name[:40]}.{secrets.token_hex(4)}{TEMPORARY_SUFFIX}")
    try:
        with ExitStack() as stack:
            _make_folder(target.parent)
            stack.callback(temporary.unlink, missing_ok=True)
            earlier = stack.enter_context(target.open("rb", buffering=0)) if target.exists() else None
            _write_temporary(temporary, content, target)
            if _current(target, earlier) != replacing:
                raise _conflict(path)
            if earlier is None:
                temporary.replace(target)
            elif os.fstat(earlier.fileno()).st_nlink > 1:
                _overwrite(target, content, temporary)
            else:
                temporary.replace(target)
                # An edit may have reached the earlier file between the check and the rename.
                if (edited := _reread(earlier)) != replacing:
                    write_file(path, edited, replacing=content)
                    raise _conflict(path)
            _sync_folder(target.parent)
    except OSError as error:
        raise FileError(
            f"{path} could not be written: {error.strerror}. Check the folder's permissions and the free space."
        ) from error


def remove_file(path: Path, *, holding: bytes) -> None:
    """Remove the file if its content is still `holding`, or raise ConflictError. A symbolic link to it stays."""
    target = Path(os.path.realpath(path))
    if read_bytes(target) != holding:
        raise _conflict(path)
    try:
        target.unlink()
    except OSError as error:
        raise FileError(f"{path} could not be removed: {error.strerror}. Check the folder's permissions.") from error


def leftover_temporaries(folder: Path) -> list[Path]:
    """Return the temporary files that interrupted writes left in this folder."""
    try:
        return sorted(folder.glob(f".*{TEMPORARY_SUFFIX}"))
    except OSError as error:
        raise unreadable(folder, error) from error


def _conflict(path: Path) -> ConflictError:
    return ConflictError(f"{path} was edited while slowwave was writing it. The edit was kept; run again.")


def _current(target: Path, opened: BinaryIO | None) -> bytes | None:
    if opened is not None and target.exists() and not os.path.samestat(os.fstat(opened.fileno()), target.stat()):
        raise _conflict(target)
    return read_bytes(target)


def _reread(file: BinaryIO) -> bytes:
    file.seek(0)
    return file.read()


def _make_folder(folder: Path) -> None:
    if not folder.exists():
        _make_folder(folder.parent)
        folder.mkdir(mode=0o700, exist_ok=True)
        _follow_folder_owner(folder)


def _follow_folder_owner(path: Path) -> None:
    """When running as root, give a new path to its folder's owner, so that the owner's agent can read it."""
    if os.geteuid() == 0:
        folder = path.parent.stat()
        os.chown(path, folder.st_uid, folder.st_gid)


def _write_temporary(temporary: Path, content: bytes, target: Path) -> None:
    with os.fdopen(os.open(temporary, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
        file.write(content)
        file.flush()
        if target.exists():
            _copy_setup(target, temporary)
        else:
            _follow_folder_owner(temporary)
        os.fsync(file.fileno())


def _copy_setup(source: Path, copy: Path) -> None:
    wanted, made = source.stat(), copy.stat()
    if (wanted.st_uid, wanted.st_gid) != (made.st_uid, made.st_gid):
        os.chown(copy, wanted.st_uid, wanted.st_gid)
    if sys.platform == "linux":  # access control lists are extended attributes too
        for name in _attribute_names(source):
            os.setxattr(copy, name, os.getxattr(source, name))
    copy.chmod(stat.S_IMODE(wanted.st_mode))


def _attribute_names(path: Path) -> list[str]:
    try:
        return os.listxattr(path)
    except OSError as error:
        if error.errno != errno.ENOTSUP:
            raise
        return []


def _overwrite(target: Path, content: bytes, complete_copy: Path) -> None:
    """Write in place, since a rename would break the file's hard links. After a crash, a full copy remains."""
    with target.open("r+b") as file:
        rescue = complete_copy.replace(complete_copy.with_suffix(".slowwave-rescue"))
        file.write(content)
        file.truncate()
        os.fsync(file.fileno())
    rescue.unlink()


def _sync_folder(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
