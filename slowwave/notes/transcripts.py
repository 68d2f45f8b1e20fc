"""Finds the chats that were saved or pasted in a note, and reads their turns."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from itertools import groupby, pairwise

import regex

from slowwave.hosts.registry import SHARED_SESSION, typed_by_user, without_notices
from slowwave.model.turn import Speaker, Turn
from slowwave.notes.blocks import Block, Kind
from slowwave.notes.language.attribution import ASSISTANT, PERSON
from slowwave.notes.language.punctuation import COLON
from slowwave.notes.markup import LABEL, TIMESTAMP, TURN

_TIMED_TURN = regex.compile(
    rf"{TIMESTAMP.pattern}[\])*]*\s+(?:<(?P<name>\w+)>|\**(?P<name>\p{{L}}[\w ]{{0,20}})\**[{COLON}])"
)
_SESSION_FIELD = regex.compile(r"session[ _](?:key|id): \S+$", regex.IGNORECASE)
_LOGGED_TURN = regex.compile(r"assistant: |user: \S+ \S")
_FEWEST_TURNS = 4
_SAVED_TURN = regex.compile(r"(?:(?P<person>user)|assistant):")
_WRITTEN_TURN = regex.compile(rf"(?:[-*+] +)?{TURN.pattern}\**", regex.IGNORECASE)
_SIDE = regex.compile(rf"(?P<person>{PERSON})|{ASSISTANT}", regex.IGNORECASE)


def turns_in(
    path: str, lines: Sequence[str], spans: Iterable[tuple[int, int]], at: datetime
) -> Iterator[tuple[int, Turn]]:
    """Yield each turn in these spans of a note's lines, with the number of its first line.

    The note is the conversation. Its user counts as the owner, unless the chat was a group's or has several senders.
    """
    numbered = [(number, lines[number - 1]) for first, last in spans for number in range(first, last + 1)]
    found = [(number, *_unwrapped(speaker, name, said)) for number, speaker, name, said in _split(numbered)]
    senders = {name for _, speaker, name, _ in found if speaker is Speaker.USER and name}
    is_private = len(senders) <= 1 and not SHARED_SESSION.search("\n".join(lines))
    for number, speaker, name, text in found:
        yield number, Turn(path, "", speaker, at, text, name, is_owner=is_private and speaker is Speaker.USER)


def _split(numbered: Sequence[tuple[int, str]]) -> list[tuple[int, Speaker, str, list[str]]]:
    """Return each turn's first line, speaker, name and lines."""
    # A program saves its turns in one exact form. There, a line such as `User: Ana` is part of what someone said.
    is_saved = any(_SAVED_TURN.match(line) for _, line in numbered)
    turns: list[tuple[int, Speaker, str, list[str]]] = []
    for number, line in numbered:
        if start := (_SAVED_TURN if is_saved else _WRITTEN_TURN).match(line):
            turns.append((number, Speaker.USER if start["person"] else Speaker.ASSISTANT, "", [line[start.end() :]]))
        elif not is_saved and (start := _TIMED_TURN.match(line)):
            side = _SIDE.fullmatch(start["name"])
            speaker = Speaker.ASSISTANT if side and not side["person"] else Speaker.USER
            turns.append((number, speaker, "" if side else start["name"], [line[start.end() :]]))
        elif turns:
            turns[-1][3].append(line)
    return turns


def _unwrapped(speaker: Speaker, name: str, lines: list[str]) -> tuple[Speaker, str, str]:
    text = "\n".join(lines).strip()
    sender, text = typed_by_user(text) if speaker is Speaker.USER else ("", without_notices(text))
    return speaker, name or sender, text


def transcript_blocks(blocks: Sequence[Block]) -> set[Block]:
    """Return the blocks that belong to a chat. In doubt, a block counts as the note's own."""
    found = set(_session_metadata(blocks))
    starts = [position for position, block in enumerate(blocks) if block in found]
    for start, end in pairwise([*starts, len(blocks)]):
        found.update(_saved_session(blocks[start + 1 : end]))
    for _, run in groupby(blocks, key=lambda block: block.heading):
        section = list(run)
        found.update(_pasted_exchange(section), _timed_chat(section))
    return found


def _session_metadata(blocks: Sequence[Block]) -> Iterator[Block]:
    for _, run in groupby(blocks, key=lambda block: bool(LABEL.match(block.text))):
        fields = list(run)
        if any(_SESSION_FIELD.match(block.text) for block in fields):
            yield from (block for block in fields if len(block.text.split()) <= 3 and not _side(block))


def _saved_session(blocks: Sequence[Block]) -> Sequence[Block]:
    """Return the blocks of a saved chat: from its first turn to the first main heading after its last turn."""
    turns = [at for at, block in enumerate(blocks) if block.kind is Kind.PARAGRAPH and _side(block)]
    if not turns:
        return ()
    end = turns[-1] + 1
    while end < len(blocks) and not (blocks[end].kind is Kind.HEADING and blocks[end].level <= 2):
        end += 1
    return blocks[turns[0] : end]


def _pasted_exchange(section: list[Block]) -> Sequence[Block]:
    """Return the blocks of a chat pasted into a section. Fields such as `User: Ana` do not count as one."""
    turns = [at for at, block in enumerate(section) if _side(block)]
    logged = [section[at] for at in turns if _LOGGED_TURN.match(section[at].text)]
    is_talk = logged or len(turns) >= _FEWEST_TURNS or any(section[at].kind is Kind.PARAGRAPH for at in turns)
    if is_talk and len({_side(section[at]) for at in turns}) == 2:
        return section[turns[0] : turns[-1] + 1]
    return [block for block in logged if block.kind is Kind.PARAGRAPH or _side(block) == "assistant"]


def _timed_chat(section: list[Block]) -> list[Block]:
    """Return the blocks of a chat with lines like `[10:15] Ana: hello`, among a few people who speak repeatedly."""
    turns = [
        (block, turn["name"])
        for block in section
        if block.kind is Kind.PARAGRAPH
        for line in block.lines
        if (turn := _TIMED_TURN.match(line))
    ]
    return [block for block, _ in turns] if 2 <= len({name for _, name in turns}) <= len(turns) / 2 else []


def _side(block: Block) -> str | None:
    turn = TURN.match(block.text)
    if turn is None:
        return None
    return "user" if turn["person"] else "assistant"
