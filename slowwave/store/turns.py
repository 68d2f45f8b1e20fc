"""The stored turns. Each passage of one is a memory, which search finds, with a row in `turns` that says who spoke."""

from collections.abc import Collection
from datetime import date

from slowwave.model.line import Line, path_of
from slowwave.results import Conversation
from slowwave.store import memories
from slowwave.store.connections import Row
from slowwave.store.queries import queries_beside
from slowwave.store.store import Store
from slowwave.text import digest

SQL = queries_beside(__file__)


def tombstone(conversation: str) -> str:
    """Return the hash that marks a conversation as forgotten."""
    return digest("conversation", conversation)


def is_forgotten(store: Store, conversation: str) -> bool:
    return bool(memories.forgotten(store, [tombstone(conversation)]))


def conversations(store: Store, limit: int | None, offset: int) -> list[Conversation]:
    """Return the stored conversations, latest first."""
    return [Conversation(**row) for row in store.rows(SQL["conversations"], limit=limit, offset=offset)]


def ids_in(store: Store, conversation: str) -> list[str]:
    return store.column(SQL["ids_in"], conversation=conversation)


def last_passages(store: Store, conversations: Collection[str]) -> dict[str, Row]:
    """Return each conversation's last passage: its number, its text, and whether outside words await an answer."""
    return {row["conversation"]: row for row in store.rows(SQL["last_passages"], conversations=list(conversations))}


def owners_name(store: Store, conversation: str) -> str | None:
    """Return the name under which the owner first spoke in a conversation. It is empty if they gave none."""
    name: str | None = store.value(SQL["owners_name"], conversation=conversation)
    return name


def other_names(store: Store, conversation: str) -> set[str]:
    """Return the names of the people other than the owner who have spoken in a conversation."""
    return set(store.column(SQL["other_names"], conversation=conversation))


def turned_down_sayings(store: Store, ids: Collection[str]) -> list[str]:
    """Return the sentences in these passages whose suggestion the owner has rejected, archived or reworded."""
    return store.column(SQL["turned_down_sayings"], ids=list(ids))


def taken_back(store: Store, ids: Collection[str]) -> set[str]:
    """Return those of these passages that the owner has archived, rejected or reworded."""
    return set(store.column(SQL["taken_back"], ids=list(ids)))


def lines(store: Store, ids: Collection[str]) -> list[Line]:
    """Return those of these passages that still stand, as the editor reads them."""
    return list(map(_line, store.rows(SQL["lines"], ids=list(ids))))


def next_unread(store: Store, *, of_hosts: bool, without: Collection[str], most: int) -> list[str]:
    """Return the ids of up to `most` passages that the editor has not read, from one day of one conversation.

    The latest day comes first. The conversations in `without` are passed over.
    """
    return store.column(SQL["next_unread"], of_hosts=of_hosts, without=list(without), most=most)


def line_before(store: Store, id: str) -> list[Line]:
    """Return the passage before this one in its conversation, if that is not waiting for the editor."""
    return lines(store, store.column(SQL["id_before"], id=id))


def unread_among(store: Store, ids: Collection[str]) -> set[str]:
    return set(store.column(SQL["unread_among"], ids=list(ids)))


def set_unread(store: Store, ids: Collection[str], *, unread: bool) -> None:
    if ids:
        store.execute(SQL["set_unread"], ids=list(ids), unread=unread)


def as_line(id: str, path: str, day: date, number: int, text: str, speaker: str, voice: str | None) -> Line:
    return Line(path, id, day, number, text, voice=voice, stated_ids=(id,), speaker=speaker)


def _line(row: Row) -> Line:
    return as_line(path=path_of(row.pop("conversation")), **row)
