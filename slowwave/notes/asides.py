"""Finds the text in a note that is not part of what its author says: comments, reminders and unfilled templates."""

import re
from collections.abc import Iterator

_OPENS = r"<system-reminder(?: [^<>\n]{0,200})?>"
_ASIDE = re.compile(
    r"(?P<code>`[^`\n]+`)"
    rf"|(?P<reminder>{_OPENS}(?:(?:(?!{_OPENS}).)*?</system-reminder>|.*?(?=\n\s*\n|\Z)))"
    r"|(?<![\d%])%%(?:(?!%%).)*+%%"
    r"|(?P<unclosed>(?<!\S)%%.*?(?=\n\s*\n|\Z))",
    re.DOTALL | re.IGNORECASE,
)
_CODE = re.compile(r"`[^`]+`")
_FIELD = re.compile(r"\{\{[^{}]{1,80}\}\}")
_OBSIDIAN_FIELD = re.compile(r"(?i)\{\{(?:title|date|time)(?::[^{}]{0,40})?\}\}|<%[*_-]? ?tp\.")
_FEWEST_LETTERS = 20


def asides(text: str) -> Iterator[re.Match[str]]:
    """Yield each `%% comment %%` and each reminder that a host put in. An unclosed one ends with its paragraph."""
    return (found for found in _ASIDE.finditer(text) if not found["code"])


def is_template(line: str) -> bool:
    """Return whether a line is an unfilled template, and not a sentence that mentions a field."""
    if "{{" not in line and "<%" not in line:
        return False
    prose = _CODE.sub("code", line)
    rest, fields = _FIELD.subn("", prose)
    return bool(_OBSIDIAN_FIELD.search(prose)) or (fields > 0 and sum(map(str.isalpha, rest)) < _FEWEST_LETTERS)
