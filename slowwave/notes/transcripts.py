"""Find pasted conversations and the session metadata above them."""

from collections.abc import Iterator, Sequence
from itertools import groupby

import regex

from slowwave.notes.blocks import Block, Kind
from slowwave.notes.markup import LABEL, TIMESTAMP

_TURN = regex.compile(
    r"(?:\[[^\]]{1,120}\]\s*)?[\p{So}\s*]{0,6}(?:"
    r"(?P<person>user|human|usuario|usuário|utilisateur|benutzer|nutzer|пользователь|用户|用戶|ユーザー|사용자)"
    r"|assistant|ai|bot|asistente|assistente?|ассистент|助手|助理|アシスタント|어시스턴트"
    r")\**(?: ?[(\[][^)\]]{1,30}[)\]])?\** ?[::]",
    regex.IGNORECASE,
)
_TIMED_TURN = regex.compile(
    rf"{TIMESTAMP.pattern}[\d:]*[\])*]*\s+(?:<(\w+)>|\**(\p{{L}}[\w ]{{0,20}})\**[::])"
)
_SESSION_FIELD = regex.compile(r"session[ _](?:key|id) ?[::]\s*\S+$", regex.IGNORECASE)
_FEWEST_TIMED_TURNS = 4


def transcript_blocks(blocks: Sequence[Block]) -> set[Block]:
    metadata = set(_session_metadata(blocks))
    found = set(metadata)
    if metadata:
        found.update(_saved_session(blocks[min(map(blocks.index, list(metadata)[:8])) :]))
    for _, section in groupby(blocks, key=lambda block: block.heading):
        found.update(_pasted_exchange(list(section)))
    return found


def _session_metadata(blocks: Sequence[Block]) -> Iterator[Block]:
    for labelled, run in groupby(blocks, key=lambda block: bool(LABEL.match(block.text))):
        fields = list(run)
        if labelled and any(_SESSION_FIELD.match(block.text) for block in fields):
            yield from (block for block in fields if len(block.text.split()) <= 4)


def _saved_session(blocks: Sequence[Block]) -> Sequence[Block]:
    """A saved session runs from its first turn to the heading after its last: replies have headings too."""
    turns = [position for position, block in enumerate(blocks) if _speakers(block)]
    if not turns:
        return ()
    end = turns[-1] + 1
    while end < len(blocks) and not (blocks[end].kind is Kind.HEADING and blocks[end].level <= 2):
        end += 1
    return blocks[turns[0] : end]


def _pasted_exchange(section: list[Block]) -> Sequence[Block]:
    """A lone `User: admin` is a fact. It takes two sides to make a conversation."""
    turns = [(position, side) for position, block in enumerate(section) for side in _speakers(block)]
    sides = {side for _, side in turns}
    if len(sides) == 2:
        return section[turns[0][0] : turns[-1][0] + 1]
    logged = [
        block
        for block in section
        if block.text.startswith(("assistant: ", "user: ")) and " " in block.text[11:]
    ]
    timed = [
        (block, turn[1] or turn[2])
        for block in section
        if block.kind is Kind.PARAGRAPH
        for line in block.lines
        if (turn := _TIMED_TURN.match(line))
    ]
    if len(timed) >= _FEWEST_TIMED_TURNS and 2 <= len({name for _, name in timed}) <= len(timed) / 2:
        return [block for block, _ in timed]
    return logged


def _speakers(block: Block) -> list[bool]:
    """For each turn that starts in the block, whether it is the person's."""
    if block.kind is Kind.CODE:
        return []
    return [bool(turn["person"]) for line in block.lines if (turn := _TURN.match(line.strip()))]
