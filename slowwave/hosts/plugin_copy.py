"""Copy a plugin's files into its host's folder, and remove them again. Other files in that folder are left alone."""

from collections.abc import Collection, Mapping
from functools import partial
from pathlib import Path

from slowwave import files
from slowwave.hosts.setup import Step


def is_current(folder: Path, contents: Mapping[str, bytes]) -> bool:
    return all(files.read_bytes(folder / name) == content for name, content in contents.items())


def installation(folder: Path, contents: Mapping[str, bytes]) -> list[Step]:
    def install() -> None:
        for name, content in contents.items():
            files.write_file(folder / name, content, replacing=files.read_bytes(folder / name))

    return [] if is_current(folder, contents) else [Step(f"Install the plugin in {folder}", install)]


def update(folder: Path, contents: Mapping[str, bytes]) -> list[Step]:
    """Return the step that updates a copy. One that the owner has removed, or replaced with a link, is left so."""
    return installation(folder, contents) if folder.is_dir() and not folder.is_symlink() else []


def removal(folder: Path, names: Collection[str]) -> list[Step]:
    is_there = any((folder / name).exists() for name in names)
    return [Step(f"Remove the plugin {folder}", partial(_remove, folder, names))] if is_there else []


def _remove(folder: Path, names: Collection[str]) -> None:
    if folder.is_symlink():  # It may lead to the installed package, whose files must stay.
        folder.unlink()
        return
    for name in names:
        (folder / name).unlink(missing_ok=True)
    for each in sorted({folder, *((folder / name).parent for name in names)}, reverse=True):
        if each.is_dir() and not any(each.iterdir()):
            each.rmdir()
