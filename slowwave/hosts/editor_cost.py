"""Estimates what the editor's first night will cost, so that `connect` can say so before it asks."""

import math
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from slowwave.pipeline.ingest.notes import Notebook
from slowwave.policy import load_policy
from slowwave.settings import Settings

_TOKENS_PER_BYTE = 0.6
"""A note is sent with the present entries, is answered, and is sent again in part for the second reading."""
_LEAST_TOKENS = 2000
"""The instructions of the two requests take this many, however short the notes are."""


def describe_cost(settings: Settings, names: Mapping[Path, str]) -> str:
    """Return sentences on the tokens for these workspaces, whose `names` are given by folder."""
    cap = settings.editor_max_tokens
    totals = {name: _tokens_for_all_notes(folder) for folder, name in names.items()}
    first_night = sum(min(total, cap) for total in totals.values())
    sentences = [
        f"The first night takes about {_rounded(first_night):,} tokens." if first_night else "There are no notes yet.",
        "Any conversations come on top, after the notes.",
        f"A workspace takes at most {cap:,} tokens a day (SLOWWAVE_EDITOR_MAX_TOKENS), and none if nothing is new.",
    ]
    sentences += [
        f"The history of {name} takes about {math.ceil(total / cap):,} nights and {_rounded(total):,} tokens, "
        "newest notes first."
        for name, total in totals.items()
        if total > cap
    ]
    return " ".join(sentences)


def _tokens_for_all_notes(folder: Path) -> int:
    size = 0
    for path in Notebook(folder, load_policy(folder)).scan().stamps:
        with suppress(OSError):  # The dream reports a note that cannot be read.
            size += (folder / path).stat().st_size
    return _LEAST_TOKENS + round(size * _TOKENS_PER_BYTE) if size else 0


def _rounded(tokens: int) -> int:
    """Keep two digits, as this is only an estimate."""
    return round(tokens, 2 - len(str(tokens)))
