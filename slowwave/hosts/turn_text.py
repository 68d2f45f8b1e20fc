"""What the readers of both hosts' conversations share: a message's text, and what becomes of the replies to it."""

from enum import StrEnum

from pydantic import BaseModel

LONGEST_RECORD = 16 * 2**20
"""A record of more bytes is passed over unread. It is a tool's result or a picture, since nobody types so much."""


class Replies(StrEnum):
    """How to treat what the assistant says next. A cursor keeps it, since a page may end in the middle of a turn."""

    KEEP = "keep"
    TAINT = "taint"
    DROP = "drop"


class Block(BaseModel):
    type: str
    text: str = ""
    name: str = ""
    """The tool's name, if the block calls one."""


Content = str | list[Block]


def blocks_of(content: Content) -> list[Block]:
    return [Block(type="text", text=content)] if isinstance(content, str) else content


def texts_of(content: Content) -> list[str]:
    """Return a message's texts, without its pictures, thinking, tool calls and tool results."""
    return [block.text for block in blocks_of(content) if block.type == "text" and block.text.strip()]


def as_pasted(text: str) -> str:
    """Quote every line, which is how a turn marks the words that its speaker did not type."""
    return "".join(f"\n> {line}" for line in text.strip().splitlines()) + "\n"


def has_pasted(text: str) -> bool:
    return any(line.startswith(">") for line in text.splitlines())
