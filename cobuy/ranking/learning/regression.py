"""Fits a sum of log-linear terms, so that the wanted items of each list come out on top.

score = fixed + sum over the terms of base * exp(weights . features)
P(item | list) is in proportion to max(score, 0) ^ sharpness, with the corner smoothed
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from cobuy.arrays import Float32s, Float64s
from cobuy.ranking.lists import Lists
from cobuy.ranking.model import Weights, weighed

STEPS = 40
PULL = 3.0  # towards the starting weights, as strong as this many cases
MOST_CHANGE = 2.5
SMOOTHING = 0.1  # of the typical score
SHARPNESS = (0.3, 4.0)
DECIMALS = 3


@dataclass(frozen=True)
class Term:
    """`base` has a value, and `features` a column, for each entry. The first feature is 1."""

    base: Float32s
    features: Float32s
    start: Weights


class _Centred:
    """A term where its base is not 0, with features around 0 so that each step moves one thing."""

    def __init__(self, term: Term) -> None:
        self.entries = np.flatnonzero(term.base)
        features = term.features[:, self.entries]
        self._means = features.sum(axis=1, dtype=np.float64) / max(len(self.entries), 1)
        self._means[0] = 0
        self._start = np.array(term.start)
        self._values = term.base[self.entries] * weighed(term.start, features)
        self.features = np.ascontiguousarray(features - self._means[:, None], np.float32)

    def values(self, change: Float64s) -> Float32s:
        return self._values * weighed(tuple(change), self.features)

    def weights(self, change: Float64s) -> Weights:
        weights = self._start + change
        weights[0] -= change @ self._means
        return tuple(weights.round(DECIMALS).tolist())


def fit(wanted: Lists, terms: Sequence[Term], fixed: Float32s | float = 0) -> list[Weights]:
    """Each term's weights. `wanted` lists the candidates, scored by how much each was wanted."""
    parts = [_Centred(term) for term in terms]
    cuts = np.cumsum([len(term.start) for term in terms])
    wishes = wanted.sums(wanted.scores)
    owners = wanted.owners

    def by_part(changes: Float64s) -> Iterator[tuple[_Centred, Float64s]]:
        return zip(parts, np.split(changes, cuts[:-1]), strict=True)

    def scores_at(changes: Float64s) -> tuple[Float32s, list[Float32s]]:
        values = [part.values(change) for part, change in by_part(changes)]
        scores = np.full(len(owners), fixed, np.float32)
        for part, value in zip(parts, values, strict=True):
            scores[part.entries] += value
        return scores, values

    def loss(guess: Float64s) -> tuple[float, Float64s]:
        """The cross-entropy plus the pull, and its gradient."""
        sharpness, changes = guess[0], guess[1:]
        scores, values = scores_at(changes)
        ratios = scores.astype(np.float64) / smoothing
        logs = np.arcsinh(ratios)  # the log of a smooth max(2 * ratio, 0)
        odds = np.exp(sharpness * logs)
        totals = np.bincount(owners, odds, len(wanted)) + np.finfo(float).tiny
        misses = odds * (wishes / totals)[owners] - wanted.scores
        by_score = (misses * (sharpness / smoothing) / np.sqrt(1 + ratios**2)).astype(np.float32)
        slopes = [
            part.features @ (by_score[part.entries] * value)
            for part, value in zip(parts, values, strict=True)
        ]
        total = (
            wishes @ np.log(totals) - sharpness * (wanted.scores @ logs) + PULL * changes @ changes
        )
        gradient = np.append(misses @ logs, np.concatenate(slopes) + 2 * PULL * changes)
        return total / wishes.sum(), gradient / wishes.sum()

    unchanged = np.zeros(cuts[-1])
    first_scores, _ = scores_at(unchanged)
    smoothing = SMOOTHING * float(np.linalg.norm(first_scores)) / max(len(owners), 1) ** 0.5
    if not (wishes.any() and smoothing):
        return [term.start for term in terms]
    bounds = [SHARPNESS] + [(-MOST_CHANGE, MOST_CHANGE)] * len(unchanged)
    best = minimize(
        loss, np.append(1.0, unchanged), jac=True, bounds=bounds, options={"maxfun": STEPS}
    ).x
    return [part.weights(change) for part, change in by_part(best[1:])]
