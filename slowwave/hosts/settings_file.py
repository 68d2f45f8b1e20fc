"""Edit a user's settings in JSON, JSON5 or TOML: `connect` changes a few values, and `disconnect` puts them back."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from slowwave import files
from slowwave.errors import InputError
from slowwave.home import Home, write_state
from slowwave.hosts import json_text, toml_text
from slowwave.hosts.json_text import value_at
from slowwave.hosts.setup import Step
from slowwave.pipeline.memory_file.targets import FileTarget
from slowwave.settings import Settings
from slowwave.text import digest

Keys = tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Item:
    """Asks for a value to be added to a JSON list, instead of replacing the list."""

    value: object


class _Edit(BaseModel):
    keys: Keys
    value: Any
    earlier: Any = None
    is_item: bool = False


class _Record(BaseModel):
    path: Path
    before: str | None
    """The file's text without the edits, or None if there was no file."""
    after: str = ""
    """A hash of the file's text with the edits."""
    edits: list[_Edit] = []


class SettingsFile:
    def __init__(self, settings: Settings, host: str, path: Path) -> None:
        self.path, self._file = path, FileTarget(path)
        self._home = Home(settings.home)
        self._record_file = settings.home / "connections" / f"{host}.{digest(str(path))}.json"
        self._is_toml = path.suffix == ".toml"
        self._format = toml_text if self._is_toml else json_text

    def values(self) -> dict[str, Any]:
        return self._parse(self._file.read())

    def change(self, wanted: Mapping[Keys, object]) -> list[Step]:
        """Return the step that sets these values, or no step if the file already has them."""
        values = self.values()
        lacking = {keys: value for keys, value in wanted.items() if not _holds(value_at(values, keys), value)}
        if not lacking:
            return []
        self._edited(self._file.read(), lacking)  # Raise any error now, before the user confirms.
        lines = [
            f"{'.'.join(keys)} += {json.dumps(value.value, ensure_ascii=False)}"
            if isinstance(value, Item)
            else f"{'.'.join(keys)} = {json.dumps(value, ensure_ascii=False)}"
            for keys, value in lacking.items()
        ]
        return [Step("\n  ".join([f"Set in {self.path}:", *lines]), partial(self._change, lacking))]

    @classmethod
    def restore_all(cls, settings: Settings, host: str) -> list[Step]:
        """Return a step to restore each file that was edited for this host. The owner's later changes are kept."""
        paths = edited_files(settings, host)
        return [Step(f"Put back the settings in {path}", cls(settings, host, path)._restore) for path in paths]

    def _change(self, wanted: Mapping[Keys, object]) -> None:
        text = self._file.read()
        record = self._record() or _Record(path=self.path, before=text)
        record.before = self._without(record, text)
        edited, edits = self._edited(text, wanted)
        record.after, record.edits = digest(edited), [*record.edits, *edits]
        self._home.private_folder("connections")
        write_state(self._record_file, record.model_dump_json(ensure_ascii=True))  # Record an edit before making it.
        self._file.write(edited, replacing=text)

    def _restore(self) -> None:
        if (record := self._record()) and (text := self._file.read()) is not None:
            self._file.write(self._without(record, text), replacing=text)
        self._record_file.unlink(missing_ok=True)

    def _edited(self, text: str | None, wanted: Mapping[Keys, object]) -> tuple[str, list[_Edit]]:
        text, edits = self._or_empty(text), []
        for keys, value in wanted.items():
            for depth in range(1, len(keys) + isinstance(value, Item)):
                empty: object = [] if depth == len(keys) else {}
                if (found := value_at(self._parse(text), keys[:depth])) is None:
                    text = self._format.put(text, keys[:depth], empty)
                    edits.append(_Edit(keys=keys[:depth], value=empty))
                elif type(found) is not type(empty):
                    raise InputError(f"{self.path}: {'.'.join(keys[:depth])} should be like {empty}. Correct it.")
            earlier = value_at(self._parse(text), keys)
            if isinstance(value, Item):
                text = self._format.put(text, (*keys, len(earlier)), value.value)
                edits.append(_Edit(keys=keys, value=value.value, is_item=True))
            else:
                text = self._format.put(text, keys, value)
                edits.append(_Edit(keys=keys, value=value, earlier=earlier))
        return text, edits

    def _without(self, record: _Record, text: str | None) -> str | None:
        if text is None:
            return None
        if digest(text) == record.after:
            return record.before
        for edit in reversed(record.edits):
            found = value_at(self._parse(text), edit.keys)
            if edit.is_item:
                if _holds(found, Item(edit.value)):
                    text = self._format.drop(text, (*edit.keys, found.index(edit.value)))
            elif found == edit.value and found in ({}, []) and self._format.has_comment(text, edit.keys):
                continue  # Keep the owner's comment.
            elif found == edit.value and edit.earlier is None:
                text = self._format.drop(text, edit.keys)
            elif found == edit.value:
                text = self._format.put(text, edit.keys, edit.earlier)
        return text

    def _record(self) -> _Record | None:
        content = files.read_bytes(self._record_file)
        return None if content is None else _Record.model_validate_json(content)

    def _or_empty(self, text: str | None) -> str:
        return (text or "") if self._is_toml or (text or "").strip("\ufeff \t\r\n") else "{}\n"

    def _parse(self, text: str | None) -> dict[str, Any]:
        try:
            values = self._format.loads(self._or_empty(text))
        except ValueError as error:
            raise InputError(f"{self.path} cannot be read: {error}. Correct it, and run this again.") from None
        if not isinstance(values, dict):
            raise InputError(f"{self.path} should hold one object. Correct it, and run this again.")
        return values


def edited_files(settings: Settings, host: str) -> list[Path]:
    """Return the files that `connect` has edited for this host. There are none unless the host is connected."""
    records = (settings.home / "connections").glob(f"{host}.*.json")
    return sorted(_Record.model_validate_json(record.read_bytes()).path for record in records)


def _holds(found: object, wanted: object) -> bool:
    return isinstance(found, list) and wanted.value in found if isinstance(wanted, Item) else found == wanted
