"""Match OpenClaw's snippets to notes. A snippet is text that is squashed into one line, and may be cut short."""

import re
from bisect import bisect_right
from itertools import accumulate

from slowwave.pipeline.ingest.notes import Notebook
from slowwave.pipeline.memory_file.document import split_lines

# A search keeps 700 UTF-16 units of a chunk, counted before squashing; a text this long may have been cut.
_CUT_FROM = 500

_CONTAMINATED = re.compile(
    r"<!--\s*openclaw-memory-promotion:"
    r"|\[score=[\d.]+ [^\]]{0,120}source="
    r"|\[[^\]]{0,200}dreaming-narrative"
    r"|\b(?:Candidate|Reflections?)\b.{0,1000}confidence: \d.{0,40}evidence: memory/"
    r"|Session Key.{0,260}Session ID"
    r"|^\W*(?:Conversation Summary:|(?-i:user|assistant): |(?:Candidate: \W*)?Session (?:Key|ID)\W*:)"
    r"|Save important context from this session to the daily memory file",
    re.IGNORECASE,
)


def squash(text: str) -> str:
    return " ".join(text.split())


def is_contaminated(text: str) -> bool:
    """Return whether the text is one of OpenClaw's own reports, prompts or chat transcripts."""
    return bool(_CONTAMINATED.search(squash(text)))


class LiveNote:
    def __init__(self, text: str) -> None:
        self.text = text
        self._lines = split_lines(text)
        squashed = [f"{squash(line)} " if line.strip() else "" for line in self._lines]
        self._squashed = " " + "".join(squashed)
        self._starts = list(accumulate(map(len, squashed), initial=0))

    def chunk(self, snippet: str, line_count: int) -> str | None:
        """Return the whole lines that the snippet was made from, wherever they are now, or None if they are gone."""
        snippet = squash(snippet)
        start = self._squashed.find(f" {snippet}")
        if start not in self._starts:
            return None
        first = bisect_right(self._starts, start) - 1
        end = bisect_right(self._starts, start + len(snippet))
        if len(snippet.encode("utf-16-le")) >= 2 * _CUT_FROM:
            return "".join(self._lines[first : max(end, first + line_count)])
        is_whole = start + len(snippet) + 1 in self._starts
        return "".join(self._lines[first:end]) if is_whole else None


class LiveNotes:
    """The current notes by path. The paths come from OpenClaw's files, so only notes that ingest reads are opened."""

    def __init__(self, notebook: Notebook) -> None:
        self._notebook = notebook
        self._paths = notebook.scan().stamps.keys() - notebook.unread
        self._read: dict[str, LiveNote] = {}

    def __getitem__(self, path: str) -> LiveNote:
        if path not in self._read:
            content = self._notebook.read(path) if path in self._paths else None
            self._read[path] = LiveNote((content or b"").decode("utf-8-sig", errors="replace"))
        return self._read[path]
