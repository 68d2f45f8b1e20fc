"""What a request shows beside the notes: entries, rejections and other files, less what may not be sent."""

import math
from collections import Counter
from collections.abc import Sequence
from datetime import date

from slowwave.editor.desk import Desk
from slowwave.model.line import Line
from slowwave.notes.language.privacy import private_matter
from slowwave.notes.secrets import may_hold_secret, suspect_lines
from slowwave.pipeline.ingest.forgotten import forgotten_among
from slowwave.pipeline.ingest.notes import matches_exclude
from slowwave.pipeline.memory_file.document import Document
from slowwave.pipeline.rank.eligibility import exclusion
from slowwave.store import entries
from slowwave.store.entries import Entry
from slowwave.text import terms

_MOST_KNOWN_CHARS = 16_000
_MOST_REJECTED_CHARS = 2_000


def _may_be_sent(desk: Desk, texts: Sequence[str]) -> list[str]:
    """Return the texts that may leave the machine. A pin lets a text into the file, but gives no leave to send it."""
    forgotten, limits = forgotten_among(desk.store, texts), desk.policy.promotion
    return [
        t
        for t in texts
        if not (t in forgotten or may_hold_secret(t) or private_matter(t) or exclusion([t], [], limits))
    ]


def entries_to_show(desk: Desk, lines: Sequence[Line], doubted: Sequence[Entry], room: int) -> list[Entry]:
    """Return the entries in the file, the doubted ones, and the most relevant others up to `room` characters."""
    present = list(desk.present.values())
    sendable = set(_may_be_sent(desk, [entry.text for entry in present])) - _from_excluded_notes(desk)
    wanted = {entry.id for entry in present if (entry.promoted and not entry.doubt) or entry in doubted}
    others = {entry.id: terms(f"{entry.section} {entry.text}") for entry in present if not entry.promoted}
    holders = Counter(term for own in others.values() for term in own)
    in_notes = terms(" ".join(line.text for line in lines))

    def bearing(id: str) -> tuple[float, int, date]:
        shared = sum(1 / holders[term] for term in sorted(others[id] & in_notes)) / math.sqrt(len(others[id]) + 1)
        return shared, desk.present[id].importance, desk.present[id].day

    for id in sorted(others, key=bearing, reverse=True):
        if not desk.present[id].doubt and (room := room - len(desk.present[id].text)) >= 0:
            wanted.add(id)
    sections = list(dict.fromkeys(entry.section for entry in present))
    shown = (entry for entry in present if entry.id in wanted and entry.text in sendable)
    return sorted(shown, key=lambda entry: (sections.index(entry.section), -entry.importance))


def _from_excluded_notes(desk: Desk) -> set[str]:
    """Return the texts of the entries that rest on excluded notes or headings alone, and so may not be sent."""
    found = set()
    for id, places in entries.origins(desk.store, desk.present).items():
        limits = desk.policy.promotion
        if places and all(desk.notes.is_excluded(path) or exclusion([], above, limits) for path, above in places):
            found.add(desk.present[id].text)
    return found | {entry.text for entry in desk.present.values() if entry.doubt == entries.EXCLUDED}


def rejected_to_show(desk: Desk) -> list[str]:
    """Return the latest rejections that may be sent, each after the name of its section."""
    shown, room = [], _MOST_REJECTED_CHARS
    latest = [it for it in desk.rejections if not it.is_undone][: _MOST_REJECTED_CHARS // 10]
    limits = desk.policy.promotion
    origins = entries.origins(desk.store, [it.id for it in latest])
    barred = {entry.text for entry in desk.stored.values() if entry.doubt == entries.EXCLUDED}
    sendable = set(_may_be_sent(desk, [text for it in latest for text in (it.text, it.full_text)])) - barred
    for it in latest:
        is_excluded = exclusion([], [it.section], limits) or any(
            desk.notes.is_excluded(path) or exclusion([], above, limits) for path, above in origins[it.id]
        )
        if not is_excluded and {it.text, it.full_text} <= sendable and (room := room - len(it.full_text)) >= 0:
            shown.append(it.full_text)
    return shown


def known_text(desk: Desk, document: Document) -> str:
    """Return the text of the other files that the agent loads. Short ones go whole, and long ones share the rest."""
    named = desk.policy.promotion.loaded_beside
    sources = {desk.policy.promotion.target: document.own_lines} | {
        name: lines
        for name, lines in document.beside.items()
        if name in named or not matches_exclude(name, desk.policy)
    }
    texts, room = {}, _MOST_KNOWN_CHARS
    for place, name in enumerate(sorted(sources, key=lambda name: sum(map(len, sources[name])))):
        lines = [line.rstrip() for line in sources[name]]
        hidden = {lines[index] for index in suspect_lines(lines)} | forgotten_among(desk.store, lines)
        text = "\n".join(line for line in lines if line and line not in hidden)
        texts[name] = text[: room // (len(sources) - place)]
        room -= len(texts[name])
    return "\n".join(f"[{name}]\n{texts[name]}" for name in sources if texts[name])
