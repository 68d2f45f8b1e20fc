"""Decide when a statement needs the heading, lead-in or parent item above it in order to be understood."""

import regex

from slowwave.notes import wording
from slowwave.notes.blocks import Block, Kind
from slowwave.notes.markup import CLOCK, COLONS, LABEL, TIMESTAMP
from slowwave.notes.placeholder import heading_item
from slowwave.notes.sentences import sentences

_DATE = regex.compile(r"\d{4}[-/._年]\d\d?[-/._月]\d\d?日?|\d\d?[./]\d\d?[./]\d{4}")
_EDGES = regex.compile(
    r"^(?:[\s\p{So}\p{Pd}\ufe0f::,]|\d{1,2}[.)] |\[[ xX]\])+|(?:[\s\p{So}\p{Pd}\ufe0f::,]|\(\))+$"
)
_LETTERS = regex.compile(r"(?<!\d)\p{L}+|[年月日]")
_IDEOGRAPH = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}]")
_FULL_STOP = regex.compile(r"[.!?。!?][\"'”’)]*$")
_LONGEST_TITLE_CHARS = 120
_NAME_WORDS = 4
_HEADING_WORDS = 6
_LEAD_IN_WORDS = 14
_FRAGMENT_WORDS = 4


def subject_of(block: Block, body: str) -> str:
    """The words above `block` that `body` leans on, or nothing if it reads alone."""
    refers = bool(wording.PERSON.match(body) or wording.THING.match(body))
    leans = refers or bool(wording.BARE_PREDICATE.match(body)) or _is_bare_value(body)
    is_fragment = body[0].islower() or not _FULL_STOP.search(body)
    if parent := block.parent:
        title = _title(parent)
        if parent.text.endswith(COLONS) or (is_name(parent) and (leans or is_fragment)):
            if title:
                return title
        elif leans or body[0].islower():
            label = LABEL.match(parent.text)
            if title := _cleaned(label[0]) if label else title:
                return title
    if (
        block.lead_in
        and block.kind is Kind.ITEM
        and (leans or is_fragment)
        and (title := _title(block.lead_in))
    ):
        return title
    is_scrap = is_fragment and block.kind is Kind.ITEM and _is_scrap(body)
    return _heading_subject(block, body) if leans or is_scrap else ""


def is_name(block: Block) -> bool:
    """Whether an item only names what its children are about."""
    text = block.text
    return (
        block.has_children
        and len(text) <= _LONGEST_TITLE_CHARS
        and size(text) < _NAME_WORDS
        and not _FULL_STOP.search(text)
        and not LABEL.match(text)
    )


def is_sentence(text: str) -> bool:
    return bool(_FULL_STOP.search(text))


def size(text: str) -> float:
    """The length in words, where two ideographs count as one."""
    rest, ideographs = _IDEOGRAPH.subn(" ", text)
    return sum(any(map(str.isalnum, word)) for word in rest.split()) + ideographs / 2


def _is_bare_value(body: str) -> bool:
    """Such as `Port: 8080`, which could be said of anything."""
    label = LABEL.match(body)
    if not label or is_sentence(body) or TIMESTAMP.match(body) or not _cleaned(label[0]):
        return False
    return size(label[0]) <= 2 and size(body[label.end() :]) <= _FRAGMENT_WORDS


def _is_scrap(body: str) -> bool:
    if _IDEOGRAPH.search(body) or TIMESTAMP.match(body):
        return False
    return size(body) <= (_FRAGMENT_WORDS if body[0].islower() else 2)


def _heading_subject(block: Block, body: str) -> str:
    heading = block.heading
    while heading and heading.text and not CLOCK.search(heading.text[:_LONGEST_TITLE_CHARS]):
        if title := _cleaned(heading_item(heading.text[:_LONGEST_TITLE_CHARS])[0]):
            # Only a name can be what "she" stands for.
            is_person = size(title) <= 3 and not any(word.islower() for word in title.split()[1:])
            fits = is_person if wording.PERSON.match(body) else size(title) <= _HEADING_WORDS
            return title if fits and title.casefold() not in body.casefold() else ""
        heading = heading.heading
    return ""


def _title(block: Block) -> str:
    last = sentences([block.text[-2 * _LONGEST_TITLE_CHARS :]])[-1:]
    if not last or len(last[0].text) > _LONGEST_TITLE_CHARS or size(last[0].text) > _LEAD_IN_WORDS:
        return ""
    return _cleaned(last[0].text.rstrip(".。"))


def _cleaned(title: str) -> str:
    """The title without dates and ornaments; nothing if only generic words remain."""
    title = _EDGES.sub("", " ".join(_DATE.sub("", title).split()))
    return "" if wording.GENERIC_WORDS.issuperset(_LETTERS.findall(title.casefold())) else title
