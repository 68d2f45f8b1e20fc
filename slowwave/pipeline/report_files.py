"""Looks after the folder of reports. They quote lines that were held back, so neither a host nor Git may read them."""

from contextlib import suppress
from pathlib import Path

from slowwave import files

PAGE_NAME = "report.html"


def hide_from_git(folder: Path) -> None:
    if files.read_bytes(ignore := folder / ".gitignore") is None:
        files.write_file(ignore, b"*\n", replacing=None)


def daily_reports(folder: Path) -> list[Path]:
    """Return the files in a folder that have both the name and the first line of a day's report."""
    dated = (path for path in sorted(folder.glob("????-??-??.md")) if path.is_file())
    return [path for path in dated if (files.read_bytes(path) or b"").startswith(f"# Dream of {path.stem}".encode())]


def move_reports(source: Path, target: Path) -> None:
    """Move slowwave's reports to another folder, and leave any other file where it is."""
    for path in [*daily_reports(source), *source.glob(PAGE_NAME)]:
        content, present = files.read_bytes(path) or b"", files.read_bytes(target / path.name)
        hide_from_git(target)
        if content not in (present or b""):  # If both folders have a report of that name, both texts are kept.
            files.write_file(target / path.name, (present or b"") + content, replacing=present)
        files.remove_file(path, holding=content)
    with suppress(OSError):  # A folder that holds anything else stays.
        source.rmdir()
        source.parent.rmdir()
