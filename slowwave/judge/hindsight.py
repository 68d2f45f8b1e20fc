"""What the judge learns of a statement after its note was read: its meaning, and whether it recurs."""

import math

from slowwave.judge.weights import Vector, Weights

_DAILY = 4


def meaning(embedding: Vector | None, weights: Weights) -> float:
    """Centred, so that a memory that the model has not read, or cannot read, is neither raised nor lowered."""
    return 0.0 if embedding is None else float(embedding @ weights.meaning[:-1] + weights.meaning[-1])


def recurrence(template_notes: int, days_written: int, *, is_sentence: bool) -> list[float]:
    """A line that recurs with new numbers is a reading, unless it is a sentence like "Dock 4 takes lorries.".

    One that recurs unchanged was worth saying again, unless it is said every day.
    """
    as_template = 0.0 if is_sentence else math.log1p(template_notes)
    return [as_template, float(1 < days_written < _DAILY), float(days_written >= _DAILY)]
