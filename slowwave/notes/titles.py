"""Finds the headings, lead-ins and parent items above a statement."""

from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

import regex

from slowwave.model.statement import Role, Title
from slowwave.notes.blocks import Block
from slowwave.notes.language.grammar import ANNOUNCES, REPORTS_WORK, REVERSES, is_generic
from slowwave.notes.language.names import may_be_name
from slowwave.notes.language.punctuation import COLON, COMMA, ends_with, is_sentence
from slowwave.notes.markup import CLOCK, LABEL
from slowwave.notes.sentences import sentences
from slowwave.text import size

DATE = regex.compile(r"\d{4}[-/._年]\d\d?[-/._月]\d\d?日?|\d\d?[./]\d\d?[./]\d{4}")

_ORNAMENT = rf"[\s\p{{So}}\p{{Pd}}\ufe0f\u200d{COLON}{COMMA}]"
_EDGES = regex.compile(rf"^(?:{_ORNAMENT}|\d\d?[.)] |\[[ xX]\])+|(?:{_ORNAMENT}|\(\))+$")
_ASIDE = regex.compile(r"(?<!\S)\(([^()]*)(?:\)|$)|（[^（）]*）")
_BREAK = regex.compile(r"\s[\p{Pd}|→]+\s|——|:\s|：|[.;]\s")
_TIME = regex.compile(rf"[\[~]?{CLOCK.pattern}(?::\d\d)?(?: ?[apAP][mM])?(?: (?:[A-Z]{{1,3}}T|UTC|WIB|MSK)\b)?\]?")
_FOLDERS_OF_NAMES = frozenset({"people", "contacts", "family", "clients", "customers", "patients", "students"})
_LONGEST_TITLE_CHARS = 120
_MOST_TITLES = 6
_NAME_WORDS = 4
_LEAD_IN_WORDS = 14
_SUBJECT_WORDS = 8


def titles_of(block: Block, *, later: bool = False) -> tuple[Title, ...]:
    """Return the titles above a block, nearest first. With `later`, the block's own opening label comes first."""
    found = [Title(Role.LABEL, label[0], block.start)] if later and (label := LABEL.match(block.text)) else []
    found += [
        Title(role, last_sentence(above) if role is Role.LEAD_IN else _start(above), above.start, above.level)
        for role, above in _blocks_above(block)
    ]
    return tuple(title for title in found if title.text)[:_MOST_TITLES]


def file_title(path: str) -> Title:
    """Return a title made from a note's file name, such as "Ines" for `people/ines.md`."""
    words = unadorned(regex.sub(r"[-_]+", " ", DATE.sub("", PurePosixPath(path).stem)))
    return Title(Role.FILE, words[:1].upper() + words[1:], 0)


def owner_of(path: str, titles: Sequence[Title]) -> str:
    """Return the person or client that a statement's headings, file or folder name, or an empty string."""
    headings = (unadorned(title.text) for title in titles if title.role is Role.HEADING)
    if name := next((text for text in headings if " " not in text and may_be_name(text)), ""):
        return name
    folders = PurePosixPath(path).parts[:-1]
    for folder, below in zip(folders, PurePosixPath(path).parts[1:], strict=True):
        if folder.casefold() in _FOLDERS_OF_NAMES and not is_generic(name := file_title(below).text):
            return name.title()
    name = file_title(path).text
    is_repeated = any(title.level == 1 and title.text.casefold() == name.casefold() for title in titles)
    is_whole = not DATE.search(PurePosixPath(path).name) and (is_repeated or " " not in name)
    return name.title() if is_whole and may_be_name(name.title()) else ""


def names_in(title: Title) -> list[str]:
    """Return the possible subjects in a title: the whole and its parts, without times, brackets and decoration."""
    whole = _without_cut_part(title.text).rstrip(".。!")
    bare = _ASIDE.sub(" ", whole)
    pieces = _BREAK.split(bare)
    whole_too = [] if any(REPORTS_WORK.match(unadorned(piece)) for piece in pieces) else [bare]
    parts = [_TIME.sub("", part) for part in (*whole_too, *pieces, *_ASIDE.findall(whole))]
    names = (unadorned(part) for part in parts)
    return [
        name
        for name in dict.fromkeys(names)
        if size(name) <= _SUBJECT_WORDS and not (is_generic(name) or ANNOUNCES.search(name) or REPORTS_WORK.match(name))
    ]


def reversal_of(block: Block) -> str:
    """Return any title above a block that reverses its meaning, such as `Never do these`, or an empty string.

    The titles between the two are appended, since one such as `Safe alternatives` may turn the meaning back.
    """
    titles: list[str] = []
    for title in filter(None, _governing_titles(block)):
        titles.insert(0, title)
        if REVERSES.search(title):
            return ": ".join(titles)
    return ""


def only_names(block: Block) -> bool:
    """Return whether a list item states nothing itself, and only names what its children are about."""
    text = block.text
    is_continued = any(child.text[:1].islower() or not is_sentence(child.text) for child in block.children)
    return _is_name(block) and (size(text) <= 1 or is_generic(text) or text.istitle() or is_continued)


def last_sentence(block: Block) -> str:
    """Return a block's last sentence, or an empty string if that is too long to be a title."""
    last = sentences([block.text[-2 * _LONGEST_TITLE_CHARS :]])[-1:]
    return last[0].text if last and len(last[0].text) <= _LONGEST_TITLE_CHARS else ""


def unadorned(title: str) -> str:
    """Return a title without its dates, numbering and decoration."""
    return _EDGES.sub("", " ".join(DATE.sub("", title).split()))


def _blocks_above(block: Block) -> Iterator[tuple[Role, Block]]:
    top = block
    while top.parent:
        top = top.parent
        yield Role.PARENT, top
    if top.lead_in:
        yield Role.LEAD_IN, top.lead_in
    if top.opener:
        yield Role.OPENER, top.opener
    heading = block.heading
    while heading:
        yield Role.HEADING, heading
        heading = heading.heading


def _governing_titles(block: Block) -> Iterator[str]:
    for role, above in _blocks_above(block):
        if role is Role.HEADING:
            if above.level == 1 and above is not block.heading:
                return  # A note's own title does not apply to its sections.
            title = _start(above)
        else:
            title = last_sentence(above) if ends_with(above.text, COLON) or _is_name(above) else ""
        if size(title) <= _LEAD_IN_WORDS and not is_generic(cleaned := unadorned(title.rstrip(".!。"))):
            yield cleaned


def _start(block: Block) -> str:
    return block.text[:_LONGEST_TITLE_CHARS]


def _without_cut_part(title: str) -> str:
    """Drop the last part of a title that was cut to length, since that part may end in the middle of a word."""
    if len(title) < _LONGEST_TITLE_CHARS:
        return title
    ends = [found.start() for pattern in (_BREAK, _ASIDE) for found in pattern.finditer(title)]
    return title[: max(ends, default=0)]


def _is_name(block: Block) -> bool:
    text = block.text
    return (
        bool(block.children)
        and 0 < len(text) <= _LONGEST_TITLE_CHARS
        and 0 < size(text) < _NAME_WORDS
        and not is_sentence(text)
        and not LABEL.match(text)
    )
