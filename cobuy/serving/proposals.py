"""Scored candidates, as every method hands them on, and the moves that the methods share."""

from collections.abc import Callable, Iterable
from itertools import repeat
from typing import Any

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from cobuy.arrays import Float64s, Int32s
from cobuy.serving.cards import Mark, Run, integers

FALLBACK = "popular"
SOURCES: dict[int, str] = {
    Mark.PINNED: "pinned",
    Mark.LOOKALIKE: "lookalike",
    Mark.RATED_ALIKE: "ratings",
    Mark.DISCOVERED: "together",
    Mark.POPULAR: FALLBACK,
}

Entry = tuple[int, float, str]  # an item's number, its score and the source
Entries = Iterable[Entry]  # best first


class Proposal(Struct, gc=False):
    """Candidates in no order; only those that score above 0 count. `source` takes a position."""

    items: Int32s
    scores: NDArray[Any]
    source: Callable[[int], str]

    def best_first(self, likely: int) -> Entries:
        """Sorts the rest only if more than the `likely` number are taken."""
        yield from self._entries(best_positions(self.scores, likely))
        yield from self._entries(best_positions(self.scores, len(self.scores))[likely:])

    def _entries(self, positions: NDArray[np.intp]) -> Entries:
        numbers, scores = self.items[positions].tolist(), self.scores[positions].tolist()
        return zip(numbers, scores, map(self.source, positions.tolist()), strict=True)


def listed(run: Run, source: str) -> Entries:
    """A published list as it stands."""
    sources = map(SOURCES.get, run.evidence, repeat(source))
    scores = memoryview(run.packed_scores).cast("f")
    return zip(integers(run.packed_items), scores, sources, strict=False)


def summed(items: Int32s, weights: NDArray[Any]) -> Float64s:
    """Each item's total weight at its last position, and 0 elsewhere.

    `weights` may be shorter than `items`; the rest then weigh nothing.

    >>> summed(np.array([7, 3, 7, 3]), np.array([1.0, 2.0, 4.0])).tolist()
    [0.0, 0.0, 5.0, 2.0]
    """
    if not len(items):
        return np.zeros(0)
    numbers = items.astype(np.intp)
    last_position = np.empty(numbers.max() + 1, np.intp)  # not cleared: only these places are read
    last_position[numbers] = np.arange(len(numbers))
    totals = np.bincount(last_position[numbers[: len(weights)]], weights, len(numbers))
    return totals.astype(np.float64, copy=False)


def best_positions(scores: NDArray[Any], count: int) -> NDArray[np.intp]:
    """Where the highest positive scores are, best first."""
    cut = len(scores) - count
    if cut > 0 and (least := np.partition(scores, cut)[cut]) > 0:
        (positions,) = (scores >= least).nonzero()
    else:
        (positions,) = (scores > 0).nonzero()
    order = (-scores[positions]).argsort(kind="stable")
    best: NDArray[np.intp] = positions[order[:count]]
    return best
