"""Model labels for published workspaces, and the notes that they point at.

The notes belong to their authors, so they are read from clones and never copied here.
"""

import json
import subprocess
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).parent
FOLDS = 5


@dataclass(frozen=True)
class Sample:
    name: str
    notes: dict[str, str]
    """By their path in a workspace."""
    labels: dict[str, dict]
    """By `path:line`, in the order of the notes. A line with no label is junk."""

    def line(self, place: str) -> str:
        path, _, number = place.rpartition(":")
        return "".join(self.notes[path].split("\n")[int(number) - 1 : int(number)])

    def subject(self, label: dict) -> str:
        line, start, end = label.get("subject", (1, 0, 0))
        return self.line(f"{label['at'].rpartition(':')[0]}:{line}")[start:end]

    @property
    def is_english(self) -> bool:
        """Whether one word in forty is among the commonest in English."""
        words = " ".join(self.notes.values()).lower().split()
        return sum(word in {"the", "and", "to", "for", "with", "of", "is", "in"} for word in words) > len(words) / 40


def names() -> list[str]:
    return sorted(path.stem for path in HERE.glob("samples/*.json"))


def fold_of(name: str) -> int:
    return names().index(name) % FOLDS


def read(stores: Path, name: str, kind: str = "samples") -> Sample | None:
    """`kind` is `samples`, which are scored, or `further`: other notes of the same workspaces, named by blob."""
    file = HERE / kind / f"{name}.json"
    if not file.exists():
        return None
    listed = json.loads(file.read_text(encoding="utf-8"))
    store = stores / name / "repo"
    if not store.exists():
        raise SystemExit(f"{store} is missing. Run: git clone --bare https://github.com/{listed['repo']} {store}")

    def git(*arguments: str) -> str:
        return subprocess.check_output(["git", "-C", store, *arguments]).decode("utf-8-sig")

    tree = [row.split("\t") for row in git("ls-tree", "-rz", listed["commit"], listed["folder"]).split("\0") if row]
    by_blob = {entry.split()[2][:10]: path for entry, path in tree}
    paths = {key: by_blob.get(key, key) for key in listed.get("notes") or listed["blobs"]}

    def local(key: str) -> str:
        return f"memory/{Path(paths[key]).relative_to(listed['folder'])}"

    def place(at: str) -> str:
        key, _, line = at.rpartition(":")
        return f"{local(key)}:{line}"

    labels = [
        label | {field: place(label[field]) for field in ("at", "same_as", "replaced_by") if field in label}
        for label in listed["lines"]
    ]
    notes = {local(key): git("show", f"{listed['commit']}:{path}") for key, path in paths.items()}
    return Sample(name, notes, {label["at"]: label for label in labels})
