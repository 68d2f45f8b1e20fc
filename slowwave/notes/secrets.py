"""Recognises passwords, tokens and keys by their own form, the words around them, or the heading above them.

A text that holds a secret is never stored. One that only may hold a secret is stored and searchable, but is kept out
of the memory file, the editor's requests and reports.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence

from slowwave.notes.language.secret_guess import suspects_secret
from slowwave.notes.language.secret_shapes import shaped_secrets
from slowwave.notes.language.secret_values import REACH, announced_secrets, gives_value, is_word_list
from slowwave.notes.language.secret_words import DETAIL, LISTS_WORDS, QUALIFIER, Label, Sign, labels_in

_HEADING = re.compile(r" {0,3}(#{1,6})\s")
_ITEM = re.compile(r"[\s>]*+(?:(?:[-*+•]|\d{1,3}[.)])\s+)?")
_RULE_OR_FENCE = re.compile(r"[\s|:=-]*+|\s*+(?:```|~~~).*")
_KEY_MATERIAL = re.compile(r"[\s>]*+(?:[A-Za-z0-9+/=]*|[\w-]+: \S+)\s*")
_NAME_AND_VALUE = re.compile(r"[:=|]|\s[-–—/→]\s")
_INVISIBLE = re.compile(r"[\u00ad\u200b-\u200f\u2060\ufeff]|\\(?=[_*#!$&])")
_A_PASSWORD = Label(Sign.PASSWORD, 0, 0, "password")
_LONGEST_LABEL_CHARS = 80


def holds_secret(text: str) -> bool:
    """Return whether a line, or several lines of Markdown, reveal a secret's value."""
    if "\n" not in text:
        return _line_holds_secret(_unadorned(text), Sign.NONE)
    return next(secret_lines(text.splitlines()), None) is not None


def may_hold_secret(text: str) -> bool:
    """Return whether a text holds a secret, or has a value that could well be one."""
    return holds_secret(text) or any(map(_is_suspect, text.splitlines()))


def suspect_lines(lines: Sequence[str]) -> set[int]:
    """Return the indexes of the lines that hold a secret or may hold one."""
    return {*secret_lines(lines), *(index for index, line in enumerate(lines) if _is_suspect(line))}


def secret_lines(lines: Sequence[str]) -> Iterator[int]:
    """Yield the index of each line that contains a secret, even if its label is on an earlier line."""
    section_level, section = 0, Sign.NONE
    lead_indent, lead = 0, Sign.NONE
    columns: list[Sign] = []
    previous = ""
    in_key = False
    for index, line in enumerate(map(_unadorned, lines)):
        if _RULE_OR_FENCE.fullmatch(line):
            if "|" in line:
                columns = [_announces(cell) & ~Sign.ACCESS for cell in _cells(previous)]
            elif line.strip() and set(line.strip()) <= set("=-") and (sign := _announces(previous)):
                section_level, section = 2, sign
            continue
        content = _ITEM.sub("", line, count=1).strip()
        indent = len(line.rstrip()) - len(content)
        heading = _HEADING.match(line)
        if heading and len(heading[1]) <= section_level:
            section_level, section = 0, Sign.NONE
        if heading or (lead and indent <= lead_indent and not _announces(previous)):
            lead = Sign.NONE
        if "|" not in line:
            columns = []
        in_key = in_key and bool(_KEY_MATERIAL.fullmatch(line))
        above = Sign.NONE if heading else section | lead
        if (
            in_key
            or _line_holds_secret(content, above)
            or _lists_value(content, above)
            or any(_fills_cell(cell, sign) for cell, sign in zip(_cells(line), columns, strict=False))
            or (not heading and _continues_label(previous, content))
        ):
            yield index
        elif sign := _announces(content):
            if heading and not section & ~Sign.ACCESS:
                section_level, section = len(heading[1]), sign
            elif not lead & ~Sign.ACCESS:
                lead_indent, lead = -1 if heading else indent, sign
        in_key = in_key or ("PRIVATE KEY" in line and "BEGIN" in line)
        previous = line


def _unadorned(line: str) -> str:
    """Normalise full-width characters, and remove invisible ones and Markdown's escapes."""
    return _INVISIBLE.sub("", unicodedata.normalize("NFKC", line))


def _is_suspect(line: str) -> bool:
    return suspects_secret(_ITEM.sub("", _unadorned(line), count=1).replace("**", ""))


def _line_holds_secret(line: str, above: Sign) -> bool:
    return any(next(places, None) is not None for places in (shaped_secrets(line), announced_secrets(line, above)))


def _announces(text: str) -> Sign:
    """Return the kinds of secret that a short line such as `## API keys` or `Wi-Fi password:` says will follow."""
    signs = Sign.NONE
    bare = text.strip("#*_`- \t:")
    is_title = text.rstrip("*_ ").endswith(":") or text.startswith("#")
    if len(text) <= _LONGEST_LABEL_CHARS and len(bare.split()) <= (12 if is_title else 4):
        for label in labels_in(bare):
            is_about_access = is_title and len(bare.split()) <= 4 and label.text not in ("user", "root")
            if label.text == "pass" and label.start:
                continue
            if is_about_access if label.sign is Sign.ACCESS else QUALIFIER.match(bare, label.end):
                signs |= Sign.PASSWORD if LISTS_WORDS.match(label.text) else label.sign
    return signs


def _continues_label(previous: str, content: str) -> bool:
    """Return whether this line starts with a secret whose label is at the end of the line before."""
    tail = previous.rstrip()[-60:]
    if not tail or tail.startswith("#") or tail[-1] in ".!?。|" or ": " in content:
        return False
    joined = f"{tail} {content[:REACH]}"
    is_open = any(label.sign is not Sign.ACCESS for label in labels_in(tail)) and not _line_holds_secret(
        tail, Sign.NONE
    )
    is_item = previous.lstrip().startswith(("- ", "* ")) and not tail.endswith(":")
    return is_open and not is_item and any(place <= len(tail) + 2 for place in announced_secrets(joined))


def _lists_value(content: str, above: Sign) -> bool:
    """Return whether a line under a password or seed phrase label gives one, as `value` or `name: value`."""
    if Sign.PHRASE in above and (content.isalpha() or is_word_list(content)):
        return True
    if Sign.PASSWORD not in above:
        return False
    *names, value = (part.strip("*_ ") for part in _NAME_AND_VALUE.split(content.strip("| ")[:REACH]))
    is_detail = bool(names) and bool(DETAIL.fullmatch(names[-1]))
    is_title = not names and value.istitle() and value.isalpha()
    return not is_detail and not is_title and value.isascii() and gives_value(_A_PASSWORD, "", f": {value}")


def _cells(line: str) -> list[str]:
    return [cell.strip() for cell in line.strip().removeprefix("|").split("|")]


def _fills_cell(cell: str, sign: Sign) -> bool:
    return bool(sign) and (_line_holds_secret(cell, sign) or _lists_value(cell.lower(), sign))


def screened(text: str) -> str:
    """Return a memory's text as a report or a warning may quote it."""
    return "[may hold a secret]" if may_hold_secret(text) else text
