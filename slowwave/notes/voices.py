"""Detects text in a note that is someone else's words. It may give orders, so it is promoted only if approved."""

import re
from collections.abc import Sequence
from enum import StrEnum
from pathlib import PurePosixPath

from slowwave.notes.blocks import Block, Kind
from slowwave.notes.language.attribution import BY_THE_OWNER, CITES, INTRODUCES, MAIL_HEADER, PASTED
from slowwave.notes.language.punctuation import COLON, ends_with
from slowwave.notes.markup import LABEL
from slowwave.notes.titles import last_sentence


class Voice(StrEnum):
    """How someone else's words came into a note. The author's own words have no `Voice`."""

    QUOTE = "quote"
    PASTE = "paste"
    ATTRIBUTION = "attribution"
    IMPORT = "import"
    QUARANTINE = "quarantine"
    OTHER_PERSON = "another person"
    """Someone other than the owner said them in a conversation."""
    ASSISTANTS_ORDER = "the assistant's order"
    """The assistant gave an order in a conversation, which only the owner may do."""
    ASSISTANTS_REPLY = "the assistant's reply"
    """The assistant was answering another person, a paste or a tool's result, and may be repeating their words."""
    OUTDATED = "outdated"
    """The words are the author's, but the note's front matter says that they no longer hold."""


_IMPORT_FOLDERS = frozenset({"import", "imports", "imported", "clippings"})
_CHARS_READ = 300
_FRONT_MATTER = re.compile(r"\ufeff?(---|\+\+\+)[ \t]*\r?\n(.*?)^\1", re.S | re.M)
_OUTDATED = re.compile(r"""^ *status *[:=] *["']?(?:deprecated|superseded|obsolete|outdated)\b""", re.I | re.M)


def voices(blocks: Sequence[Block]) -> dict[Block, Voice]:
    """Return the blocks that are quoted, or introduced as coming from elsewhere, each with how it came in."""
    found: dict[Block, Voice] = {}
    introducer: Block | None = None
    in_paste = False
    for previous, block in zip([None, *blocks], blocks, strict=False):
        if block.kind is Kind.HEADING and not block.quoted:
            introducer, in_paste = block, False
        above = filter(None, (block.parent, block.lead_in, block.heading))
        given = next(filter(None, (found.get(each) or _announced(each) for each in above)), None)
        if introducer and not given and (block.quoted or (block.kind is Kind.PARAGRAPH and introducer is previous)):
            given = _announced(introducer)
        if block.quoted and not (given or _is_own_callout(block) or _is_the_owners(block, introducer)):
            given = Voice.QUOTE
        if voice := Voice.PASTE if in_paste else given:
            found[block] = voice
        if block.kind is not Kind.HEADING and not block.quoted:
            # Nothing marks where a paste ends, so it lasts to the next heading.
            in_paste |= bool(MAIL_HEADER.match(block.text)) or (not block.parent and _announced(block) is Voice.PASTE)
            introducer = block
    return found


def voice_within(text: str) -> Voice | None:
    """Return how a text came from elsewhere, if it says so itself, as in `The page says` or `Email from Norvale:`."""
    start = text[:_CHARS_READ]
    if (label := LABEL.match(start)) and (voice := voice_of_title(label[0])):
        return voice
    return Voice.ATTRIBUTION if CITES.search(start) and not BY_THE_OWNER.search(start) else None


def is_outdated(note: str) -> bool:
    """Return whether a note's front matter gives it a status such as `deprecated` or `superseded`."""
    found = _FRONT_MATTER.match(note)
    return bool(found and _OUTDATED.search(found[2]))


def voice_of_note(path: str) -> Voice | None:
    folders = PurePosixPath(path.casefold()).parts[1:-1]
    return None if _IMPORT_FOLDERS.isdisjoint(folders) else Voice.IMPORT


def _announced(block: Block) -> Voice | None:
    if block.kind is Kind.HEADING or block.text.startswith("---"):
        return voice_of_title(block.text[:_CHARS_READ])
    return voice_of_title(last_sentence(block)) if ends_with(block.text, COLON) else None


def voice_of_title(title: str) -> Voice | None:
    """Return how the text under a heading or lead-in came from elsewhere, if the title says so."""
    if PASTED.search(title):
        return Voice.PASTE
    is_cited = INTRODUCES.search(title) or CITES.search(title)
    return Voice.ATTRIBUTION if is_cited and not BY_THE_OWNER.search(title) else None


def _is_own_callout(block: Block) -> bool:
    """Return whether a block is in a callout that only stresses its text, and does not quote it."""
    is_quotation = block.callout.casefold().startswith(("[!quote]", "[!cite]")) or voice_of_title(block.callout)
    return bool(block.callout) and not is_quotation


def _is_the_owners(quote: Block, introducer: Block | None) -> bool:
    return any(BY_THE_OWNER.search(each.text[-_CHARS_READ:]) for each in (introducer, quote.heading) if each)
