"""Recognise the memory files of Hermes Agent, in which slowwave's block would do harm."""

import os
from collections.abc import Iterable
from pathlib import Path

from slowwave.errors import InputError

_FILES = ("MEMORY.md", "USER.md")
_SEPARATOR = "§"


def refuse_memory_file(path: Path, lines: Iterable[str], *, has_block: bool) -> None:
    """Raise InputError if the file is Hermes's. Its entries are parted by `§`, but a file may have only one or none."""
    if path.name not in _FILES:
        return
    folder = Path(os.path.realpath(path)).parent
    is_in_its_home = folder.name == "memories" and (
        ".hermes" in folder.parts or all(os.path.lexists(folder.parent / name) for name in ("config.yaml", "SOUL.md"))
    )
    # Elsewhere, a `§` that someone adds to a file with a block is only text.
    if is_in_its_home or ((folder.name == "memories" or not has_block) and _SEPARATOR in map(str.strip, lines)):
        repair = " Delete slowwave's block from it." if has_block else ""
        raise InputError(
            f"{path} is a memory file of Hermes Agent, which slowwave does not support. Hermes would take slowwave's "
            f"block for one oversized entry and refuse to save more, so the file was left alone.{repair} To use "
            "slowwave beside it, set promotion.target in slowwave.toml to another file."
        )
