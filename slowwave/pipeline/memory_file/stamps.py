"""Tells the owner's edits from a block that slowwave wrote earlier or elsewhere.

Deleting the newest entry and checking out yesterday's file leave the same entries. So each block ends in a stamp, a
short hash of the entries that were written, which shows the version that an edit started from.
"""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from pydantic import BaseModel

from slowwave.pipeline.memory_file.block import STAMP, look
from slowwave.store.store import Store
from slowwave.text import digest

BLANK = "<!-- sw:000000 -->"
"""Stands for the stamp while entries are chosen, so that the budget has room for it."""

_KEY = "block_versions"
_VERSIONS_KEPT = 14


class _Versions(BaseModel):
    latest: str | None = None
    lines: dict[str, list[str]] = {}
    """The keys of the entries that were written under each stamp, oldest stamp first."""
    unstamped: str | None = None
    """The stamp that the last block without one would have had."""


class Origin(NamedTuple):
    keys: set[str]
    """The keys of the entries that the block had before anyone edited it."""
    is_ours: bool
    """Whether this store wrote that block."""


def key_of(text: str) -> str:
    return digest(look(text))[:10]


def stamp_of(texts: Iterable[str]) -> str:
    return BLANK.replace("000000", digest(*sorted(set(map(key_of, texts))))[:6])


def stamp_in(lines: Sequence[str]) -> str | None:
    """Return the block's stamp, if any. The several that a git merge may leave are joined into one that is unknown."""
    return "".join(sorted({line.strip() for line in lines if STAMP.fullmatch(line)})) or None


def restamped(lines: Sequence[str], texts: Collection[str]) -> list[str]:
    """Return the lines with their stamp made that of these entries. A block without entries needs none."""
    stamp = stamp_of(texts)
    if texts and stamp_in(lines) in (stamp, None):
        return list(lines)
    return [line for line in lines if not STAMP.fullmatch(line)] + [stamp] * bool(texts)


def origin_of(store: Store, stamp: str | None, found: Collection[str], written: Collection[str]) -> Origin:
    """Work out which block the `found` entries started from. `written` are the entries that the store expects."""
    versions, own_stamp = _load(store), stamp_of(found)
    as_found, as_written = set(map(key_of, found)), set(map(key_of, written))
    if stamp is None:
        is_earlier = own_stamp == versions.unstamped or own_stamp in versions.lines
        return Origin(as_found if is_earlier else as_written, is_ours=True)
    is_latest = stamp in (versions.latest, stamp_of(written))
    if stamp == own_stamp or not (is_latest or stamp in versions.lines):
        return Origin(as_found, is_ours=is_latest or stamp in versions.lines)
    return Origin(as_written if is_latest else set(versions.lines[stamp]), is_ours=True)


def is_known(store: Store, stamp: str | None) -> bool:
    """Return False if the stamp shows that another store wrote the block, or this one long ago."""
    return stamp is None or stamp in _load(store).lines


def remember(store: Store, stamp: str | None, texts: Collection[str], unstamped: Collection[str]) -> None:
    """Record the block that now stands in the file, and the entries of any `unstamped` one that it replaced."""
    earlier = _load(store)
    lines = dict(earlier.lines)
    if stamp == stamp_of(texts):
        lines.pop(stamp, None)
        lines[stamp] = sorted(map(key_of, texts))
    versions = _Versions(
        latest=stamp,
        lines=dict(list(lines.items())[-_VERSIONS_KEPT:]),
        unstamped=stamp_of(unstamped) if unstamped else earlier.unstamped,
    )
    if versions != earlier:
        _save(store, versions)


def discard_earlier(store: Store) -> None:
    """Discard the hashes of all but the latest block, since they may be those of a text that is being erased."""
    if store.saved(_KEY):
        earlier = _load(store)
        lines = {stamp: keys for stamp, keys in earlier.lines.items() if stamp == earlier.latest}
        _save(store, earlier.model_copy(update={"lines": lines}))


def _load(store: Store) -> _Versions:
    stored = store.saved(_KEY) or {}
    return _Versions.model_validate(stored | {"lines": dict(stored.get("lines", ()))})


def _save(store: Store, versions: _Versions) -> None:
    # PostgreSQL does not keep the order of an object's keys.
    store.save(_KEY, versions.model_dump() | {"lines": list(versions.lines.items())})
