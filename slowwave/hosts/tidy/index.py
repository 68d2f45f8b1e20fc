"""Find the faults in the index of Claude Code's auto memory, and rate each of its lines."""

import math
import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from datetime import timedelta
from pathlib import Path, PurePosixPath
from textwrap import shorten
from urllib.parse import quote

from slowwave.errors import FileError, InputError
from slowwave.hosts.claude_code.topic_file import TopicFile, read_topic_file, written_at
from slowwave.hosts.tidy.passages import Passage, passage_id
from slowwave.hosts.tidy.sections import decay, holds_rule, probabilities
from slowwave.hosts.tidy.selection import LAST_RESORT, Rating
from slowwave.model.fact import Fact
from slowwave.model.protocols import Judge
from slowwave.notes.days import note_day
from slowwave.notes.markup import plain
from slowwave.notes.secrets import holds_secret
from slowwave.pipeline.ingest.notes import Notebook
from slowwave.pipeline.promote.hand_written import contradictions
from slowwave.policy import MOVED_NOTE
from slowwave.store.connections import Row
from slowwave.store.queries import queries_beside
from slowwave.store.session import Session
from slowwave.text import body_hash, counted, printable, words

SQL = queries_beside(__file__)

_SCORE_BY_TYPE = {"user": 1.0, "feedback": 1.0, "reference": 0.7}
_OTHER_TYPE_SCORE = 0.6
_USE_WEIGHT = 0.6
_SUMMARY_CHARS = 120
_FEWEST_LOST = 10
_DESCRIPTION_LINE = 3
_ENTRY = re.compile(r"\[(?P<title>.*?)\]\(.*?\.md[^)]*\)\**[\s—–:-]*(?P<summary>.*)")


class Index:
    def __init__(self, session: Session, notebook: Notebook) -> None:
        self._session, self._notebook = session, notebook
        paths = (path for path in notebook.scan().stamps if notebook.is_on_disk(path) and printable(path) == path)
        self._topics = {path: self._read(path) for path in paths if not path.endswith(MOVED_NOTE)}
        self._times = {path: written_at(notebook, path, topic, session.now) for path, topic in self._topics.items()}
        self._statements: dict[str, list[Row]] = defaultdict(list)
        for row in session.store.rows(SQL["statements"]):
            self._statements[row["path"]].append(row)
        since = session.today - timedelta(days=3 * session.rule.half_life_days)
        self._days_used = {row["path"]: row["days"] for row in session.store.rows(SQL["days_used"], since=since)}

    def rate(self, entries: Sequence[Passage], judge: Judge) -> Iterator[Rating]:
        """Rate passages that have links. One whose file holds a pinned memory gets no rating, and so stays."""
        dead = {entry for entry in entries if not any(map(self._exists, self._paths(entry)))}
        # If most links are dead, the folder is a partial copy, and the index is all that is left of those files.
        most_are_lost = len(dead) >= _FEWEST_LOST and 2 * len(dead) > len(entries)
        duplicates, contradicted = self._duplicates(entries), self._contradicted(entries)
        for entry in entries:
            score, why = max(self._score(path, entry.text) for path in self._paths(entry))
            judged = probabilities(entry, judge)
            is_rule = holds_rule(entry, judged) or "feedback" in map(self._kind, self._paths(entry))
            if entry in duplicates:
                yield Rating(entry, "duplicate", f"of line {duplicates[entry].start + 1}", is_faulty=True)
            elif entry in dead:
                score += max(judged.values(), default=0) - 2  # This ranks it below every line whose file exists.
                yield Rating(entry, "dead link", f"there is no {entry.links[0]}", score, not most_are_lost, is_rule)
            elif any(row["pinned"] for path in self._paths(entry) for row in self._statements[path]):
                continue
            elif entry in contradicted:
                yield Rating(entry, "contradicted", f"by the later {contradicted[entry]}", score, True, is_rule)
            elif is_rule:
                yield Rating(entry, "standing rule", LAST_RESORT, score, holds_rule=True)
            else:
                yield Rating(entry, "rarely needed", why, score)

    def listed(self, passages: Sequence[Passage]) -> set[str]:
        """Return the topic files that the passages link to, or that a passage without links names."""
        names = re.findall(r"[\w./-]+\.md", "".join(passage.text for passage in passages if not passage.links))
        named = {posixpath.normpath(f"{self._notebook.policy.notes.folder}/{name}") for name in names}
        return self._topics.keys() & (named | {path for passage in passages for path in self._paths(passage)})

    def unlisted(self, listed: Container[str], newline: str) -> Iterator[Rating]:
        """Yield a new index line for each topic file that is not listed."""
        for path, topic in self._topics.items():
            link = posixpath.relpath(path, self._notebook.policy.notes.folder)
            if path not in listed and self._statements[path]:
                title = re.sub(r"[][]", "", topic.name * (not holds_secret(topic.name)) or PurePosixPath(path).stem)
                summary = shorten(self._description(path), _SUMMARY_CHARS, placeholder="…").removeprefix("…")
                target = re.sub(r"[\s()<>#%]", lambda found: quote(found[0]), link)
                line = f"- [{title}]({target}){f' — {summary}' if summary else ''}"
                passage = Passage(passage_id(line), 10**9, line + newline)
                yield Rating(passage, "unlisted", f"no line leads to {link}", self._score(path, "")[0])

    def openers(self, listed: Container[str]) -> list[str]:
        """Return the ids of each unlisted file's description and first statement, or of all without a description."""
        return sorted(
            row["memory_id"]
            for path, topic in self._topics.items()
            if path not in listed
            for row in self._statements[path][: 2 if topic.description else None]
        )

    def _description(self, path: str) -> str:
        """Return a file's description if the store has all its words, so never a secret, forgotten or archived text."""
        rows = (
            row for row in self._statements[path] if row["start_line"] <= _DESCRIPTION_LINE and not row["is_denied"]
        )
        stored, description = {word for row in rows for word in words(row["text"])}, self._topics[path].description
        return description if stored.issuperset(words(plain(description))) else ""

    def _kind(self, path: str) -> str:
        return self._topics.get(path, TopicFile()).type or re.split("[_-]", PurePosixPath(path).name)[0]

    def _read(self, path: str) -> TopicFile:
        try:
            return read_topic_file(self._notebook.text(path))
        except (FileError, InputError):  # Ingest has reported this.
            return TopicFile()

    def _paths(self, entry: Passage) -> list[str]:
        """Return the paths that the entry links to, relative to the workspace."""
        folder, notes = self._notebook.folder, self._notebook.policy.notes.folder
        paths = (posixpath.join(notes, posixpath.expanduser(printable(link).partition("#")[0])) for link in entry.links)
        return [posixpath.normpath(path).removeprefix(f"{folder}/") for path in paths]

    def _exists(self, path: str) -> bool:
        return path in self._topics or os.path.lexists(Path(self._notebook.folder or "", path))

    def _score(self, path: str, line: str) -> tuple[float, str]:
        """Return a file's score and the reason. Project and untyped notes fade with age, and use raises any score."""
        session, days = self._session, self._days_used.get(path, 0)
        day = session.local_day(self._times[path]) if path in self._times else note_day(line, session.today).day
        age = (session.today - day).days if day else session.rule.half_life_days
        score = _SCORE_BY_TYPE.get(self._kind(path)) or _OTHER_TYPE_SCORE * decay(age, session.rule.half_life_days)
        why = f"its file is of {day or 'an unknown day'}, and was used on {counted(days, 'day')} lately"
        return score + _USE_WEIGHT * math.sqrt(days), why

    def _duplicates(self, entries: Sequence[Passage]) -> dict[Passage, Passage]:
        """Map each duplicate to the first line with the same link, the same description or the same memories."""
        first: dict[object, Passage] = {}
        found = {}
        for entry in entries:
            (path, *others), anchor = self._paths(entry), entry.links[0].partition("#")[2]
            keys: list[object] = [(path, anchor, *others)]
            if path in self._topics and not (others or anchor):
                description = self._topics[path].description
                body = frozenset(row["memory_id"] for row in self._statements[path][bool(description) :])
                keys += filter(None, [description and body_hash(description), body])
            if original := next((first[key] for key in keys if key in first), None):
                found[entry] = original
            else:
                first |= dict.fromkeys(keys, entry)
        return found

    def _contradicted(self, entries: Sequence[Passage]) -> dict[Passage, str]:
        """Map each line that a later topic file contradicts to that file's path."""
        claims: dict[Fact, list[tuple[Passage, str]]] = defaultdict(list)
        for entry in entries:
            path, *others = self._paths(entry)
            if path in self._topics and not others and (parts := _ENTRY.search(entry.text)):
                for text in {plain(parts["summary"]), self._topics[path].description} - {""}:
                    title = plain(parts["title"])  # It is a subject only if it says more than the text does.
                    claims[Fact(text, "" if title.casefold() in text.casefold() else title)].append((entry, path))
        latest: dict[str, str] = {}
        for path in sorted(self._topics, key=self._times.__getitem__, reverse=True):
            for row in self._statements[path]:
                if not row["is_denied"]:
                    latest.setdefault(row["text"], path)
        return {
            entry: latest[text]
            for claim, text in contradictions(list(claims), dict.fromkeys(latest, True))
            for entry, path in claims[claim]
            if self._times[latest[text]] > self._times[path]
        }
