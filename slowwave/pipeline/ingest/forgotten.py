"""Recognises text that the owner has had forgotten, when it comes back as part of a longer one."""

import re
from collections.abc import Sequence
from itertools import chain

from slowwave.model.line import without_marker
from slowwave.notes.judge.speech import without_filler
from slowwave.notes.markup import plain
from slowwave.store import memories
from slowwave.store.store import Store
from slowwave.text import body_hash

_CLAUSE_START = re.compile(r"(?<=[.!?:])\s+|(?<=[。！？：])")
_TAIL_START = re.compile(rf"{_CLAUSE_START.pattern}|(?:,\s|，)(?=.{{20}})")
"""A short phrase after a comma, such as "yes", equals a forgotten text only by chance."""


def forgotten_among(store: Store, texts: Sequence[str]) -> set[str]:
    """Return the texts that hold something forgotten, as a whole, as a sentence, or after a label or an opening."""

    def hashes(text: str) -> set[str]:
        body = plain(without_marker(text).lstrip("# "))
        tails = (body[start.end() :] for start in _TAIL_START.finditer(body))
        parts = [body, *_CLAUSE_START.split(body), *tails]
        return {body_hash(part) for part in chain(parts, map(without_filler, parts)) if part}

    if not memories.any_forgotten(store):
        return set()
    by_text = {text: hashes(text) for text in texts}
    forgotten = memories.forgotten(store, set().union(*by_text.values()))
    return {text for text, own in by_text.items() if own & forgotten}
