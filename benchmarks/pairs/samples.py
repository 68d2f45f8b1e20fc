"""The labelled lines of published workspaces, and which of them say the same or replace each other."""

import argparse
import json
import re
import subprocess
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from slowwave.notes.markup import plain
from slowwave.notes.reader import read_note
from slowwave.text import normalise

_LABELS = sorted(Path(__file__).parents[1].glob("real_notes/*/*.json"))
_MARKER = re.compile(r"\s*(?:>\s*)*(?:(?:[-*+]|\d+[.)])\s+)?(?:\[[ xX]\]\s+)?")
_DAY = re.compile(r"20\d\d-\d\d-\d\d")
_CONTINUATION = re.compile(r"\s+(?![-*+] |\d+[.)] |[|`])\S")


@dataclass
class Line:
    at: str
    label: str
    subject: str
    text: str
    fact: str
    """Equal for lines that say the same."""
    replaced_by: str
    """The fact that replaces it."""

    @property
    def note(self) -> str:
        return self.at.rpartition(":")[0]

    @property
    def day(self) -> str:
        return "".join(_DAY.findall(self.note)[-1:])


def parser(description: str) -> argparse.ArgumentParser:
    made = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    made.add_argument("stores", type=Path, help="holds a git store for each repository, as OWNER+NAME/repo")
    return made


def read_samples(options: argparse.Namespace) -> list["Sample"]:
    return [Sample(options.stores, json.loads(path.read_text(encoding="utf-8"))) for path in _LABELS]


class Sample:
    def __init__(self, stores: Path, labels: dict) -> None:
        self.repo = labels["repo"]
        self._git = ["git", "-C", stores / self.repo.replace("/", "+") / "repo", "show"]
        self._commit = labels["commit"]
        self._folder = labels["folder"]
        if "blobs" in labels:
            labels = self._by_path(labels)
        self._notes = {path: self._read(path) for path in labels["notes"]}
        self.lines = _labelled(labels["lines"], {path: text.split("\n") for path, text in self._notes.items()})
        """From the oldest on."""
        self._taken = {label[key] for label in labels["lines"] for key in ("at", "replaced_by") if key in label}

    def with_junk(self) -> list[Line]:
        """Also what the reader makes of the unlabelled lines, since any of them can displace a fact."""
        lines = {normalise(line.text): line for line in self.lines}
        for path, text in self._notes.items():
            for found in read_note(text).statements:
                places = [f"{path}:{number}" for number in range(found.start_line, found.end_line + 1)]
                if self._taken.isdisjoint(places):
                    junk = Line(places[0], "junk", found.subject, found.text, places[0], "")
                    lines.setdefault(normalise(found.text), junk)
        return sorted(lines.values(), key=_place)

    def memory_file(self) -> str:
        """The owner's own MEMORY.md, if it was published."""
        path = str(PurePosixPath(self._folder).with_name("MEMORY.md"))
        listed = subprocess.check_output([*self._git[:-1], "ls-tree", self._commit, "--", path])
        return self._read(path) if listed else ""

    def _by_path(self, labels: dict) -> dict:
        """The further samples name a note by the start of its blob's id."""
        tree = subprocess.check_output([*self._git[:-1], "ls-tree", "-rz", self._commit, self._folder]).decode()
        paths = dict(re.findall(r"blob (\w{10})\w+\t([^\0]+)", tree))

        def place(at: str) -> str:
            blob, _, number = at.partition(":")
            return f"{paths[blob]}:{number}"

        keys = ("at", "same_as", "replaced_by")
        lines = [line | {key: place(line[key]) for key in keys if key in line} for line in labels["lines"]]
        return {"notes": [paths[blob] for blob in labels["blobs"]], "lines": lines}

    def _read(self, path: str) -> str:
        return subprocess.check_output([*self._git, f"{self._commit}:{path}"]).decode("utf-8-sig")


def _place(line: Line) -> tuple[str, str, int]:
    return line.day, line.note, int(line.at.rpartition(":")[2])


def _labelled(given: list[dict], notes: dict[str, list[str]]) -> list[Line]:
    """A line takes the subject that its label gives, so that the figures do not depend on the reader."""
    labels = {label["at"]: label for label in given}
    for label in given:
        if successor := label.get("replaced_by"):
            labels.setdefault(successor, {"at": successor, "label": "correction"})
    lines, by_body = {}, {}
    for at, label in labels.items():
        path, _, number = at.rpartition(":")
        is_wrapped = _CONTINUATION.match(notes[path][int(number) - 1]) if int(number) <= len(notes[path]) else True
        if not is_wrapped and (body := _body(notes[path][int(number) - 1 :])):
            row, start, end = label.get("subject", (1, 0, 0))
            subject = plain(notes[path][row - 1][start:end]).strip("*: ")
            subject = "" if subject.casefold() in body.casefold() else subject
            lines[at] = Line(at, label["label"], subject, f"{subject}: {body}" if subject else body, at, "")
            by_body.setdefault(normalise(lines[at].text), at)
    alike = defaultdict(set)
    for at, line in lines.items():
        for other in (labels[at].get("same_as"), by_body[normalise(line.text)]):
            if other in lines:
                group = alike[at] | alike[other] | {at, other}
                alike.update(dict.fromkeys(group, group))
    for at, line in lines.items():
        line.fact = min(alike[at])
        line.replaced_by = min(alike[labels[at].get("replaced_by")], default="")
    # Equal lines are one memory from the start.
    return sorted((lines[at] for at in by_body.values()), key=_place)


def _body(rows: list[str]) -> str:
    if rows[0].startswith("#"):
        return ""
    end = next((index for index, row in enumerate(rows[1:], 1) if not _CONTINUATION.match(row)), len(rows))
    return plain(" ".join(_MARKER.sub("", " ".join(rows[:end]), count=1).split())).strip("| ")[:600]
