"""Logistic regressions with a normal prior on each weight, whose spread says how far a feature is trusted."""

from collections.abc import Callable, Iterable

import numpy as np
from scipy import optimize, sparse, special

from slowwave.notes.judge.weights import BUCKETS, buckets

_ROUNDS = 120


def hashed(rows: Iterable[Iterable[Iterable[str]]], spread_of: Callable[[str], float]):
    """The matrix of the rows' groups of features, each bucket once in a group, and each bucket's spread."""
    columns, starts, names = [], [0], set()
    for groups in rows:
        for group in groups:
            columns += buckets(group)
            names.update(group)
        starts.append(len(columns))
    spreads = np.zeros(BUCKETS)
    for name in sorted(names):
        spreads[buckets([name])[0]] = spread_of(name)
    matrix = sparse.csr_array((np.ones(len(columns), np.float32), columns, starts), shape=(len(starts) - 1, BUCKETS))
    return matrix, spreads


def shared(matrix, groups: np.ndarray, least: int) -> np.ndarray:
    """Which columns occur in at least so many groups. The rest would only learn one workspace's words."""
    member = sparse.csr_array((np.ones(len(groups), np.float32), (groups, np.arange(len(groups)))))
    return np.bincount((member @ matrix).indices, minlength=matrix.shape[1]) >= least


def logistic(matrix, targets: np.ndarray, importance: np.ndarray, spreads: np.ndarray) -> np.ndarray:
    def loss(odds):
        value = importance @ (np.logaddexp(0, odds) - targets * odds)
        return value, importance * (special.expit(odds) - targets)

    return _minimise(matrix, spreads, loss)


def choice(matrix, owners: np.ndarray, right: np.ndarray, spreads: np.ndarray) -> np.ndarray:
    """Each owner picks one of its rows, or none at odds of 1. Any `right` row will do; with none, none is right."""
    none_is_right = np.bincount(owners, right) == 0

    def loss(odds):
        raised = np.exp(odds)
        total, good = 1 + np.bincount(owners, raised), none_is_right + np.bincount(owners, raised * right)
        return np.log(total / good).sum(), raised * (1 / total[owners] - right / good[owners])

    return _minimise(matrix, spreads, loss)


def _minimise(matrix, spreads: np.ndarray, loss: Callable) -> np.ndarray:
    used = np.flatnonzero(spreads)
    matrix, scale = matrix[:, used], spreads[used]

    def objective(standard):
        value, slopes = loss((matrix @ (standard * scale).astype(np.float32)).astype(float))
        return value + standard @ standard / 2, scale * (matrix.T @ slopes.astype(np.float32)) + standard

    found = optimize.minimize(objective, np.zeros(len(used)), jac=True, method="L-BFGS-B", options={"maxiter": _ROUNDS})
    weights = np.zeros(len(spreads), np.float32)
    weights[used] = found.x * scale
    return weights
