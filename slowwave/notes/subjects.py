"""Decide when a statement needs the heading, lead-in or parent item above it in order to be understood."""

from collections.abc import Iterator

import regex

from slowwave.notes import wording
from slowwave.notes.blocks import Block, Kind
from slowwave.notes.markup import CLOCK, LABEL, TIMESTAMP
from slowwave.notes.placeholder import heading_item
from slowwave.notes.punctuation import (
    COLON,
    COMMA,
    ends_with,
    is_sentence,
)
from slowwave.notes.sentences import sentences

_DATE = regex.compile(r"\d{4}[-/._年]\d\d?[-/._月]\d\d?日?|\d\d?[./]\d\d?[./]\d{4}")
_ORNAMENT = rf"[\s\p{{So}}\p{{Pd}}\ufe0f{COLON}{COMMA}]"
_EDGES = regex.compile(rf"^(?:{_ORNAMENT}|\d\d?[.)] |\[[ xX]\])+|(?:{_ORNAMENT}|\(\))+$")
_LETTERS = regex.compile(r"(?<!\d)\p{L}+|[年月日]")
_IDEOGRAPH = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}]")
_LONGEST_TITLE_CHARS = 120
_NAME_WORDS = 4
_HEADING_WORDS = 6
_LEAD_IN_WORDS = 14
_FRAGMENT_WORDS = 4
_SENTENCE_WORDS = 6


def subject_of(block: Block, body: str) -> str:
    """The words above `block` that `body` leans on, or nothing if it reads alone."""
    if title := _from_parent(block, body) or _from_lead_in(block, body):
        return title
    is_scrap = block.kind is Kind.ITEM and not block.text.startswith("[") and _is_scrap(body)
    if _leans(body) or is_scrap:
        return _from_heading(block, body)
    title = _from_heading(block, body) if wording.BARE_ATTRIBUTE.fullmatch(body) else ""
    return title if size(title) < _NAME_WORDS else ""


def reversal_of(block: Block) -> list[str]:
    """The title above `block`, such as `Never do these`, without which it would say the opposite.

    The titles below that one follow it, since `Safe alternatives` may turn the meaning back.
    """
    titles: list[str] = []
    for title in filter(None, _titles_above(block)):
        titles.insert(0, title)
        if wording.REVERSES.search(title):
            return titles
    return []


def _titles_above(block: Block) -> Iterator[str]:
    """Nearest first."""
    above: Block | None = block
    while above:
        if above.lead_in:
            yield _title(above.lead_in)
        above = above.parent
        if above and (ends_with(above.text, COLON) or _is_name(above)):
            yield _title(above)
    heading = block.heading
    while heading and (heading is block.heading or heading.level > 1):  # a note's title does not reach its sections
        title = heading.text[:_LONGEST_TITLE_CHARS]
        if size(title) <= _LEAD_IN_WORDS:
            yield _cleaned(title.rstrip(".!。"))
        heading = heading.heading


def only_names(block: Block) -> bool:
    """Whether an item says nothing itself, and only names what its children are about."""
    return _is_name(block) and (
        size(block.text) <= 1
        or is_generic(block.text)
        or block.text.istitle()
        or any(child.text and _from_parent(child, child.text) for child in block.children)
    )


def is_generic(title: str) -> bool:
    """Whether a title files things by time or by kind of entry, and so names no subject."""
    return bool(wording.TIME_OF_DAY.match(title)) or wording.GENERIC_WORDS.issuperset(
        _LETTERS.findall(title.casefold())
    )


def _from_parent(block: Block, body: str) -> str:
    parent = block.parent
    if parent is None:
        return ""
    if ends_with(parent.text, COLON):
        title = _title(parent)
        return title if size(title) <= 2 else _introduced(title, body)
    if _is_name(parent):
        return _title(parent) if _leans(body) or body[0].islower() or not is_sentence(body) else ""
    if _leans(body) or body[0].islower():
        label = LABEL.match(parent.text)
        return _cleaned(label[0]) if label else _title(parent)
    return ""


def _from_lead_in(block: Block, body: str) -> str:
    return _introduced(_title(block.lead_in), body) if block.lead_in else ""


def _introduced(lead_in: str, body: str) -> str:
    """The lead-in, if the body completes it or refers to it."""
    if wording.ANNOUNCES.search(lead_in):
        return ""
    is_fragment = not is_sentence(body) and (
        body[0].islower() or size(body) < _SENTENCE_WORDS or size(lead_in) <= 2 or LABEL.match(body)
    )
    return lead_in if is_fragment or _leans(body) else ""


def _leans(body: str) -> bool:
    openings = (wording.PERSON, wording.THING, wording.BARE_PREDICATE)
    return any(opening.match(body) for opening in openings) or _is_bare_value(body)


def _is_name(block: Block) -> bool:
    text = block.text
    return (
        bool(block.children)
        and 0 < len(text) <= _LONGEST_TITLE_CHARS
        and 0 < size(text) < _NAME_WORDS
        and not is_sentence(text)
        and not LABEL.match(text)
    )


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
    """Too few words to be a sentence, such as `second floor`."""
    if is_sentence(body) or _IDEOGRAPH.search(body) or TIMESTAMP.match(body):
        return False
    return size(body) <= (3 if body[0].islower() else 1)


def _from_heading(block: Block, body: str) -> str:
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
    return "" if is_generic(title) else title
