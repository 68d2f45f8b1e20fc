"""The headings of MEMORY.md."""

from slowwave.text import words

TOPICS: tuple[str, ...] = ("Rules", "Facts")


def topic_of(text: str) -> str:
    return "Facts" if {"always", "never", "must"}.isdisjoint(words(text)) else "Rules"
