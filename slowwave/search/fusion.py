"""One ranking from the two halves of search."""

from collections.abc import Collection, Sequence
from statistics import fmean
from typing import Protocol

_MIN_CANDIDATES = 40


class Half(Protocol):
    def best(self, count: int) -> list[str]: ...

    def scores(self, ids: Collection[str]) -> dict[str, float]: ...


def fuse(halves: Sequence[Half], limit: int) -> dict[str, float]:
    """The best ids with their scores, best first.

    Each half proposes candidates, and each scores them all. A memory gets the mean of the scores that it has, so
    one that waits for its embedding competes by its words. Scores rather than ranks are fused: they keep how far
    an exact identifier is ahead, and they tell ranking whether a recall was a good match or the best of a bad lot.
    """
    candidates = {id for half in halves for id in half.best(max(limit, _MIN_CANDIDATES))}
    scores = [half.scores(candidates) for half in halves]
    fused = {id: fmean(of[id] for of in scores if id in of) for id in set().union(*scores)}
    return {id: fused[id] for id in sorted(fused, key=lambda id: (-fused[id], id))[:limit]}
