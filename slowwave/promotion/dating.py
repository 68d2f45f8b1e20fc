"""Relative dates."""

from datetime import date

from slowwave.text import words


def dated(text: str, day: date) -> str:
    relative = not {"today", "tomorrow", "yesterday"}.isdisjoint(words(text))
    return f"{text} (as of {day.isoformat()})" if relative else text
