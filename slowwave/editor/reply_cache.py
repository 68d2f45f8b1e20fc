"""The replies that a dry run got. They are kept for a day, so that neither it nor the real run pays twice."""

import time
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

from pydantic import TypeAdapter

from slowwave import files
from slowwave.editor.channels import Reply
from slowwave.text import digest

_LIFETIME = timedelta(days=1)


def path_for(cache: Path, channel_name: str, request: str) -> Path:
    return cache / f"answer-{digest(channel_name, request)}"


def kept(path: Path) -> Reply | None:
    content = files.read_bytes(path)
    return None if content is None else TypeAdapter(Reply).validate_json(content)


def keep(path: Path, reply: Reply) -> None:
    files.write_file(path, TypeAdapter(Reply).dump_json(reply), replacing=files.read_bytes(path))


def discard_old(cache: Path) -> None:
    for earlier in cache.glob("answer-*"):
        with suppress(FileNotFoundError):  # Another run was quicker.
            if time.time() - earlier.stat().st_mtime > _LIFETIME.total_seconds():
                earlier.unlink()
