"""Finds the days that a query names, and turns them into the terms under which a memory's day is indexed."""

from typing import NamedTuple

import regex

from slowwave.notes.language.foreign import is_foreign
from slowwave.notes.language.written_days import day_pattern, readings

_DIGIT = regex.compile(r"\d")
_ISO_DAY = regex.compile(r"(?<![\w./-])\d{4}-\d\d-\d\d(?![\w/-]|\.\w)")


class Question(NamedTuple):
    words: str
    """The query without days such as 2026-02-05, whose numbers would each match on their own."""
    topic: str
    """The query without any day, since to an embedding model all numbers look alike."""
    days: list[str]
    """Terms such as 2026-02-05, 2026-02 for its month, and --02-05 for a day without a year."""


def parsed(query: str) -> Question:
    if not _DIGIT.search(query):
        return Question(query, query, [])
    # The names of the months in other languages take half a second to load.
    english = query.isascii() and not is_foreign(query)
    pattern, terms = day_pattern(english=english), set()
    for found in pattern.finditer(query):
        for year, month, day in readings(found[0], english=english):
            if day:
                terms.add(f"{year or '-'}-{month:02}-{day:02}")
            if year:
                terms.add(f"{year}-{month:02}")
    return Question(_ISO_DAY.sub(" ", query), pattern.sub("", query), sorted(terms))
