"""Joins a label and the short list of values under it into one statement."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from slowwave.model.statement import Cue, Statement
from slowwave.notes.blocks import BOLD_TITLE_LEVEL, Block, Kind
from slowwave.notes.language.grammar import is_generic
from slowwave.notes.language.punctuation import COLON, ends_with, is_sentence
from slowwave.notes.secrets import holds_secret
from slowwave.notes.titles import last_sentence, only_names, titles_of, unadorned
from slowwave.text import size

SEPARATOR = "; "

_MOST_ITEMS = 8
_MOST_WORDS_EACH = 8
_MOST_CHARS = 280


def join_short_lists(statements: Sequence[Statement], blocks: Sequence[Block]) -> Iterator[Statement]:
    by_span = {(statement.start_line, statement.end_line): statement for statement in statements}
    lists: dict[int, Statement] = {}
    for label, members in _lists(blocks).items():
        items = [by_span.get((member.start, member.end)) for member in members]
        values = [item for item in items if item and _is_value(item)]
        if 1 < len(values) == len(members) <= _MOST_ITEMS and (joined := _join(label, values)):
            lists |= {item.start_line: joined for item in values}
    for statement in statements:
        joined = lists.get(statement.start_line)
        if joined is None:
            yield statement
        elif joined.items[0] is statement:
            yield joined


def _lists(blocks: Sequence[Block]) -> dict[Block, list[Block]]:
    """Return the blocks that are directly under each label, by label."""
    members = defaultdict(list)
    for block in blocks:
        label = block.parent or block.lead_in or block.heading
        if label and block.kind is not Kind.HEADING:
            members[label].append(block)
    return {label: blocks for label, blocks in members.items() if _is_label(label)}


def _is_label(block: Block) -> bool:
    if block.kind is Kind.HEADING:
        return block.level == BOLD_TITLE_LEVEL
    return ends_with(block.text, COLON) or only_names(block)


def _is_value(item: Statement) -> bool:
    """Return whether a list item is too short to be a fact by itself. Tasks and lines that expire never count."""
    return (
        Cue.BULLET in item.cues
        and {Cue.OPEN_TASK, Cue.DONE_TASK, Cue.HAS_CHILDREN}.isdisjoint(item.cues)
        and not (item.expires or is_sentence(item.body))
        and size(item.body) <= _MOST_WORDS_EACH
    )


def _join(label: Block, items: list[Statement]) -> Statement | None:
    name = unadorned(last_sentence(label))
    body = f"{name}: {SEPARATOR.join(item.body for item in items)}"
    if is_generic(name) or len(body) > _MOST_CHARS or holds_secret(body):
        return None
    subject = items[0].subject.removesuffix(name).removesuffix(": ")
    return replace(
        items[0],
        text=f"{subject}: {body}" if subject else body,
        body=body,
        subject=subject,
        start_line=label.end,
        end_line=items[-1].end_line,
        cues=(Cue.JOINED_LIST, *([Cue.NESTED] if label.parent else [])),
        titles=titles_of(label),
        markdown=label.lines[0].strip()[: len(name)],
        items=tuple(items),
        voice=next((item.voice for item in items if item.voice), None),
    )
