"""The note that holds the moved passages. It has all that is needed to restore them, even without the store."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from slowwave.hosts.tidy.passages import Place
from slowwave.model.protocols import Target

_HEAD = "<!-- Moved here word for word. `slowwave moved --restore ID` puts a passage back. -->\n"
_RECORD = re.compile(
    r"(?:\r?\n)?<!-- moved (?P<id>\w+) in run (?P<run>\w+), from line (?P<line>\d+) \((?P<after>\w+)\+(?P<gap>\d+)\): "
    r"(?P<reason>[^\n]*) -->\r?\n(?:## (?P<heading>[^\r\n]*))?\r?\n(?P<text>.*?)<!-- end of (?P=id) -->(?:\r?\n)?",
    re.S,
)


@dataclass(frozen=True, slots=True)
class Record:
    id: str
    run_id: str
    place: Place
    reason: str
    heading: str
    text: str

    def __str__(self) -> str:
        line, after, gap = self.place
        return (
            f"\n<!-- moved {self.id} in run {self.run_id}, from line {line + 1} ({after}+{gap}): "
            f"{self.reason.replace('-->', '')} -->\n{self.heading and f'## {self.heading}'}\n"
            f"{self.text}<!-- end of {self.id} -->\n"
        )


class MovedNote:
    def __init__(self, target: Target) -> None:
        self._target = target

    def records(self) -> list[Record]:
        """Return the moved passages, oldest first."""
        return [
            Record(
                found["id"],
                found["run"],
                Place(int(found["line"]) - 1, found["after"], int(found["gap"])),
                found["reason"],
                found["heading"] or "",
                found["text"],
            )
            for found in _RECORD.finditer(self._target.read() or "")
        ]

    def add(self, records: Sequence[Record]) -> None:
        """Append the records. One that is already there comes from an interrupted move, and is replaced."""
        text = self._target.read()
        kept = _without(text or _HEAD, {record.id for record in records})
        self._target.write(kept + "".join(map(str, records)), replacing=text)

    def remove(self, ids: Collection[str]) -> None:
        if text := self._target.read():
            left = _without(text, ids)
            self._target.write(None if left.strip() == _HEAD.strip() else left, replacing=text)


def _without(text: str, ids: Collection[str]) -> str:
    return _RECORD.sub(lambda found: "" if found["id"] in ids else found[0], text)
