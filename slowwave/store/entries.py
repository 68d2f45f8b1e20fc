"""The entries that the editor wrote. Each is a memory, with a row of its own in `entries` and its `citations`."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import asdict, dataclass
from datetime import date, timedelta
from typing import Literal

from slowwave.model.line import Line
from slowwave.store import left_out
from slowwave.store.connections import Row
from slowwave.store.merges import supersede
from slowwave.store.queries import queries_beside
from slowwave.store.session import Session
from slowwave.store.store import Store, as_json

SQL = queries_beside(__file__)

DEFAULT_IMPORTANCE = 5

CHANGED = "a line that it cited has changed or is gone"
EXCLUDED = "a line that it cited is now excluded"
"""The two doubts. An entry with the second is never sent again."""

Role = Literal["cited", "inherited", "repeated"]
"""An entry cited a line itself, inherited it from an entry that it replaced, or was written again from it."""


@dataclass(frozen=True, slots=True)
class Entry:
    """An active entry of the editor's, or a line that the owner has put or kept in the file."""

    id: str
    section: str
    text: str
    day: date
    """The day of the latest line that it cites."""
    is_editors: bool
    """The editor wrote it, and the owner has not reworded it."""
    promoted: bool
    pinned: bool
    approved: bool
    restored: bool
    """The owner brought it back within the last half-life."""
    rejected: bool
    expires: date | None
    kind: str | None
    importance: int
    held: str | None
    """Why it waits for the owner, if it does."""
    doubt: str | None
    """What happened to a line that it cited, until the editor has been asked about it again."""
    suspended: bool
    """The doubt may make it false, so it stays out of the file."""
    replaces: list[str]
    retiring: str | None
    """The editor's reason to retire it, until that has been carried out."""
    reviewed_on: date | None
    created_on: date
    days_cited: int
    recall_days: int
    """The days on which a search found it, or a line that it cites."""
    last_recalled_on: date | None
    left_out_on: date | None

    @property
    def is_left_out(self) -> bool:
        """Return whether the editor has left it out of the file, and no search has found it since."""
        return self.left_out_on is not None and (self.last_recalled_on or date.min) < self.left_out_on

    @property
    def last_used_on(self) -> date:
        return max(self.day, self.last_recalled_on or date.min)


@dataclass(frozen=True, slots=True)
class Rejection:
    """A memory that the owner has turned down. Its section is empty unless it was an entry of the editor's."""

    id: str
    section: str
    text: str
    is_undone: bool
    """The owner only undid the run that wrote it, so a later note may say it again."""

    @property
    def full_text(self) -> str:
        return f"{self.section}: {self.text}" if self.section else self.text


def active(session: Session, also: Collection[str] = ()) -> dict[str, Entry]:
    """Return the active entries, and any memories named in `also`, by id and oldest first."""
    since = session.now - timedelta(days=session.rule.half_life_days)
    rows = session.store.rows(SQL["active"], also=list(also), since=since, usual=DEFAULT_IMPORTANCE)
    days = {id: it.day for id, it in left_out.load(session.store).items()} if rows else {}
    return {row["id"]: Entry(**row, left_out_on=days.get(row["id"])) for row in rows}


def any_leaving(store: Store) -> bool:
    """Return whether a replacement or a retirement may wait to be carried out."""
    return bool(store.value(SQL["any_leaving"]))


def next_position(store: Store) -> int:
    """Return the number that orders a new entry after all earlier ones."""
    return int(store.value(SQL["next_position"]))


def update(store: Store, ids: Collection[str], **values: object) -> None:
    if ids:
        store.table("entries").where(memory_id=list(ids)).update(**values)


def move(store: Store, sections: Mapping[str, str]) -> None:
    """Put each of these entries into another section."""
    for id, section in sections.items():
        store.execute(SQL["move"], id=id, section=section)


def overrule(store: Store, ids: Collection[str]) -> None:
    """Cancel any doubt, replacement or retirement of these entries, because the owner wants them to stay."""
    store.execute(SQL["overrule"], ids=list(ids))


def replace_now(session: Session, ids: Collection[str]) -> None:
    """Archive what these entries replace. Whoever approves an entry approves that too."""
    for row in session.store.rows(SQL["replaced"], ids=list(ids)):
        supersede(session, row["earlier_id"], row["later_id"])
    session.store.execute(SQL["clear_replaces"], ids=list(ids))


def await_replacement(store: Store, id: str, heirs: Collection[str]) -> None:
    """If one of these entries has replaced this one, note that it is yet to do so. Call this before separating them."""
    store.execute(SQL["await_replacement"], id=id, heirs=list(heirs))


def stored_by(store: Store, run_id: str) -> list[str]:
    """Return the active entries that a run stored, and that are neither in the file nor decided on by the owner."""
    return store.column(SQL["stored_by"], run=run_id)


def rejections(store: Store) -> list[Rejection]:
    """Return what the owner has deleted, dropped, archived or undone, latest first."""
    return [Rejection(**row) for row in store.rows(SQL["rejected"])]


def overruled_lines(store: Store, ids: Collection[str]) -> set[str]:
    """Return those of these memories whose entry was changed, retired or rejected, or waits for the owner."""
    return set(store.column(SQL["overruled_lines"], ids=list(ids))).intersection(ids)


def origins(store: Store, ids: Collection[str]) -> defaultdict[str, list[tuple[str, list[str]]]]:
    """Return the path and the headings of each place that these memories stand in or cite."""
    found = defaultdict(list)
    for row in store.rows(SQL["origins"], ids=list(ids)):
        found[row["memory_id"]].append((row["path"], row["headings"] or []))
    return found


def citations(store: Store, ids: Collection[str]) -> defaultdict[str, list[Line]]:
    """Return the lines that each of these entries cites, in the order of the notes."""
    found = defaultdict(list)
    for row in store.rows(SQL["citations"], ids=list(ids)):
        found[row["memory_id"]].append(line_of(row))
    return found


def line_of(row: Row) -> Line:
    context, stated_ids = tuple(row["context"]), tuple(row["stated_ids"])
    place = row["path"], row["key"], row["day"], row["number"]
    return Line(*place, row["text"], context, row["voice"], stated_ids, row["speaker"])


def cite(store: Store, id: str, lines: Iterable[Line], role: Role) -> None:
    """Add citations to an entry. A line that it already cites keeps its role."""
    cite_each(store, [(id, line) for line in lines], role)


def cite_each(store: Store, cited: Iterable[tuple[str, Line]], role: Role) -> None:
    """Add a citation for each pair of a memory's id and a line."""
    store.execute(SQL["cite"], rows=as_json([asdict(line) | {"memory_id": id, "role": role} for id, line in cited]))
