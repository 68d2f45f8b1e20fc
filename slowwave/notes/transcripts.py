"""Find pasted conversations and the session metadata above them."""

from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

import regex

from slowwave.language.punctuation import COLON
from slowwave.notes.blocks import Block, Kind
from slowwave.notes.markup import LABEL, TIMESTAMP, TURN

_TIMED_TURN = regex.compile(
    rf"{TIMESTAMP.pattern}[\])*]*\s+(?:<(?P<name>\w+)>|\**(?P<name>\p{{L}}[\w ]{{0,20}})\**[{COLON}])"
)
_SESSION_FIELD = regex.compile(r"session[ _](?:key|id): \S+$", regex.IGNORECASE)
_LOGGED_TURN = regex.compile(r"assistant: |user: \S+ \S")
_FEWEST_TURNS = 4


def transcript_blocks(blocks: Sequence[Block]) -> set[Block]:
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
    """A saved session runs from its first turn to the heading after its last: replies have headings too."""
    turns = [at for at, block in enumerate(blocks) if block.kind is Kind.PARAGRAPH and _side(block)]
    if not turns:
        return ()
    end = turns[-1] + 1
    while end < len(blocks) and not (blocks[end].kind is Kind.HEADING and blocks[end].level <= 2):
        end += 1
    return blocks[turns[0] : end]


def _pasted_exchange(section: list[Block]) -> Sequence[Block]:
    """`User: Ana` and `Bot: @helper` are facts. A conversation has two sides that say something."""
    turns = [at for at, block in enumerate(section) if _side(block)]
    logged = [section[at] for at in turns if _LOGGED_TURN.match(section[at].text)]
    is_talk = logged or len(turns) >= _FEWEST_TURNS or any(section[at].kind is Kind.PARAGRAPH for at in turns)
    if is_talk and len({_side(section[at]) for at in turns}) == 2:
        return section[turns[0] : turns[-1] + 1]
    return [block for block in logged if block.kind is Kind.PARAGRAPH or _side(block) == "assistant"]


def _timed_chat(section: list[Block]) -> list[Block]:
    """Lines such as `[10:15] Ana: hello`, among a few people who each speak again."""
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
