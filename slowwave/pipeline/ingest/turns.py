"""Stores turns, whether a host's log, a note or an application supplied them."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Literal

from slowwave.model.line import Line, path_of
from slowwave.model.metadata import Value
from slowwave.model.protocols import Judge
from slowwave.model.turn import Role, Speaker, Turn
from slowwave.notes.markup import defused
from slowwave.notes.passages import CutTurn, Passage, cut
from slowwave.notes.secrets import holds_secret
from slowwave.notes.voices import Voice
from slowwave.pipeline.ingest.forgotten import forgotten_among
from slowwave.pipeline.ingest.said import note_sayings
from slowwave.store import memories, occurrences, turns
from slowwave.store.memories import ID_LENGTH, Draft
from slowwave.store.occurrences import Occurrence
from slowwave.store.session import Session
from slowwave.text import digest, one_line

Source = Literal["host", "note", "posted"]

_LONGEST_NAME = 60
_PASSAGES_TO_EDIT = 5
"""Of each turn, the editor reads all that the owner typed, but only this many other passages."""


@dataclass(frozen=True, slots=True)
class Message:
    """A turn on its way into the store."""

    turn: Turn
    identity: str
    """Messages with the same identity, speaker and text count once."""
    metadata: Mapping[str, Value] = field(default_factory=dict)
    line: int = 0
    """Where it starts, if it stands in a note."""
    follows_tool: bool = False
    """Whether the assistant wrote it after reading a tool's result that nobody vouches for."""

    @property
    def key(self) -> tuple[str, ...]:
        return self.identity, self.turn.speaker, self.turn.name, self.turn.text


@dataclass(frozen=True, slots=True)
class Part:
    """One passage of a message, as it is stored."""

    id: str
    message: Message
    passage: Passage
    name: str
    day: date
    is_for_editor: bool

    @property
    def text(self) -> str:
        """Return the passage after the speaker's name, so that a search by name finds it."""
        return f"{self.name}: {self.passage.text}" if self.name else self.passage.text

    def as_line(self, path: str, number: int) -> Line:
        voice = self.passage.voice and self.passage.voice.value
        return turns.as_line(self.id, path, self.day, number, self.text, self.message.turn.role.value, voice)


@dataclass(slots=True)
class _Thread:
    """What a conversation's earlier turns mean for the next one."""

    ending: str = ""
    has_outside_words: bool = False
    """Whether someone else's words have come in since the assistant last answered."""
    is_answered: bool = False
    secrets: Collection[str] = ()

    def take(self, message: Message) -> CutTurn:
        """Cut the next turn. A reply to outside words is marked, since it may repeat them as the assistant's own."""
        turn = message.turn
        found = cut(turn, self.ending, self.secrets)
        self.secrets = found.secrets
        self.ending = turn.text if turn.tainted else found.passages[-1].text if found.passages else self.ending
        if turn.speaker is Speaker.USER:
            is_outside = not turn.is_owner or any(passage.voice for passage in found.passages)
            self.has_outside_words = is_outside or (self.has_outside_words and not self.is_answered)
        elif self.has_outside_words or message.follows_tool:
            marked = [replace(it, voice=it.voice or Voice.ASSISTANTS_REPLY) for it in found.passages]
            found = replace(found, passages=marked)
        self.is_answered = turn.speaker is Speaker.ASSISTANT
        return found


def speakers_name(given: str) -> str:
    """Return a name as it is stored. One that cannot be, such as an id that looks like a secret, gets a stand-in."""
    name = defused(one_line(given))[:_LONGEST_NAME].strip("# ")
    return f"Speaker {digest(given)[:4]}" if given.strip() and (not name or holds_secret(given)) else name


def parts_of(session: Session, messages: Sequence[Message], source: Source) -> list[Part]:
    """Return the passages of these messages that may be stored, without secrets and without what was forgotten."""
    store = session.store
    conversations = {message.turn.conversation for message in messages}
    if source != "posted":  # An application may go on under the id of a conversation that it had forgotten.
        gone = memories.forgotten(store, list(map(turns.tombstone, conversations)))
        messages = [message for message in messages if turns.tombstone(message.turn.conversation) not in gone]
    last = {} if source == "note" else turns.last_passages(store, conversations)
    threads = {id: _Thread(row["text"], row["has_outside_words"]) for id, row in last.items()}
    parts: dict[str, Part] = {}
    for message in messages:
        found = threads.setdefault(message.turn.conversation, _Thread()).take(message)
        if found.had_secret and source == "posted":
            session.warn("secret_left_out", "A message seems to hold a secret, so it was stored without that part.")
        for part in _parts(session, message, found.passages):
            parts.setdefault(part.id, part)
    return list(_without_forgotten(session, parts.values()))


def store_parts(session: Session, judge: Judge, parts: Sequence[Part], source: Source) -> None:
    """Store those of the passages that are new. The caller must hold the identity lock."""
    store = session.store
    known = memories.taken(store, [part.id for part in parts])
    if not (new := [part for part in parts if part.id not in known]):
        return
    last = turns.last_passages(store, {part.message.turn.conversation for part in new})
    numbers = {conversation: row["number"] for conversation, row in last.items()}
    rows, typed = [], []
    for part in new:
        turn = part.message.turn
        number = numbers[turn.conversation] = part.message.line or numbers.get(turn.conversation, 0) + 1
        line = part.as_line(turn.conversation if source == "note" else path_of(turn.conversation), number)
        place = {"memory_id": part.id, "conversation": turn.conversation, "number": number, "day": part.day}
        unread = part.is_for_editor and source != "note"  # The editor reads a note's turns with the note.
        rows.append(place | {"speaker": line.speaker, "voice": line.voice, "source": source, "unread": unread})
        if turn.role is Role.OWNER and not line.voice:
            typed += [replace(line, text=sentence) for sentence in part.passage.sentences]
    drafts = [
        Draft(part.text, part.passage.text, "turn", part.day, part.id, part.name, is_ranked=False) for part in new
    ]
    memories.add(session, drafts, "passages_stored", {})
    store.insert("turns", rows)
    occurrences.add(store, [Occurrence(part.id, part.message.turn.at, part.message.metadata) for part in new])
    note_sayings(session, judge, typed)


def _parts(session: Session, message: Message, passages: Sequence[Passage]) -> Iterator[Part]:
    turn, others = message.turn, 0
    # The hash leaves out secrets, which could otherwise be guessed from it.
    key = digest(session.workspace.salt, message.identity, turn.speaker, turn.name, *(it.text for it in passages))
    day = min(session.local_day(turn.at), session.today)
    given = speakers_name(turn.name)
    for index, passage in enumerate(passages):
        is_typed = turn.role is Role.OWNER and not passage.voice
        others += not is_typed
        name = given if given and not holds_secret(f"{given}: {passage.text}") else ""
        id = digest(key, str(index))[:ID_LENGTH]
        yield Part(id, message, passage, name, day, is_typed or others <= _PASSAGES_TO_EDIT)


def _without_forgotten(session: Session, parts: Collection[Part]) -> Iterator[Part]:
    """Drop the passages of forgotten conversations, and take forgotten sentences out of the others."""
    erased = memories.forgotten(session.store, [part.id for part in parts])
    texts = [text for part in parts for text in (part.passage.text, *part.passage.sentences)]
    gone = forgotten_among(session.store, texts)
    for part in parts:
        left = tuple(sentence for sentence in part.passage.sentences if sentence not in gone)
        is_gone_whole = part.passage.text in gone and left == part.passage.sentences
        if left and not is_gone_whole and part.id not in erased:
            yield replace(part, passage=Passage(left, part.passage.voice))
