"""The built-in places to write the block: a file, the store, and an in-memory one for dry runs."""

from dataclasses import dataclass
from pathlib import Path

from slowwave import files
from slowwave.model.protocols import Target
from slowwave.store.store import Store

CONTEXT = "context"


@dataclass(frozen=True, slots=True)
class FileTarget:
    path: Path

    def read(self) -> str | None:
        content = files.read_bytes(self.path)
        return None if content is None else files.decode(content, self.path)

    def write(self, text: str | None, *, replacing: str | None) -> None:
        if text is None:
            files.remove_file(self.path, holding=(replacing or "").encode())
        else:
            files.write_file(self.path, text.encode(), replacing=None if replacing is None else replacing.encode())


@dataclass(frozen=True, slots=True)
class StoredTarget:
    """Keeps the text in the store, for a workspace without a folder. Only slowwave writes it, so nothing conflicts."""

    store: Store

    def read(self) -> str | None:
        text: str | None = self.store.saved(CONTEXT)
        return text

    def write(self, text: str | None, *, replacing: str | None) -> None:
        with self.store.transaction():
            self.store.save(CONTEXT, text)


class DryTarget:
    """Wraps a target for a dry run: writes stay in memory, and the real target is only read."""

    def __init__(self, real: Target) -> None:
        self.real = real
        self.is_written = False
        self._text: str | None = None

    def read(self) -> str | None:
        return self._text if self.is_written else self.real.read()

    def write(self, text: str | None, *, replacing: str | None) -> None:
        self._text, self.is_written = text, True
