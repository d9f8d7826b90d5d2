"""Classification by a majority vote of the k nearest examples."""

from collections.abc import Hashable, Iterable
from typing import Generic, NamedTuple, Self, TypeVar

import numpy as np

from cobuy.arrays import Float64s, Int32s
from cobuy.catalogue.features import Features, of_item, of_point, of_text
from cobuy.catalogue.search import WINDOW, Search
from cobuy.errors import CobuyError, InvalidArgument
from cobuy.events import Item

CANDIDATE_KS = range(1, 16, 2)
MAX_HELD_OUT = 5_000
EXACT_POINTS = 10_000  # points have no rare feature to narrow a search, so they get a wide window

Example = str | Item | Iterable[float]
Label = TypeVar("Label", bound=Hashable)


class Vote(NamedTuple, Generic[Label]):
    label: Label
    share: float  # of the neighbours that voted


class KnnClassifier(Generic[Label]):
    """Labels points, texts or items. An item's own category is never looked at.

    >>> points = [(3, 3), (2, 3), (-1, -4), (0, -5)]
    >>> KnnClassifier(k=3).fit(points, ["Happy", "Happy", "Sad", "Sad"]).predict([(3, 4)])
    ['Happy']

    Of labels with equally many votes, the one with the nearest example wins. Without `k`, `fit`
    tries 1, 3, ... 15 on examples that it holds out one at a time, keeps each k's share of wrong
    answers in `errors`, and sets `k` to the smallest of the best.
    """

    def __init__(self, k: int | None = None) -> None:
        if k is not None and not (isinstance(k, int | np.integer) and k >= 1):
            raise InvalidArgument("k", "must be a whole number from 1, or None to have it chosen")
        self.k = k or CANDIDATE_KS[0]
        self.errors: dict[int, float] = {}
        self._chooses_k = k is None
        self._labels: list[Label] = []

    def fit(self, examples: Iterable[Example], labels: Iterable[Label]) -> Self:
        """Remember the examples, in place of any earlier ones."""
        examples, labels = _listed("examples", examples), list(labels)
        if not examples or len(examples) != len(labels):
            problem = (
                f"must be one per example, at least one: got {len(labels)} for {len(examples)}"
            )
            raise InvalidArgument("labels", problem)
        kind = _kind_of(examples[0])
        # Shuffled, so that a sorted input biases neither ties nor the held-out sample.
        order = np.random.default_rng(0).permutation(len(examples))
        search = Search(WINDOW if isinstance(examples[0], str | Item) else EXACT_POINTS)
        search.add(_describe(examples[at], kind) for at in order.tolist())

        self._search, self._kind = search, kind
        self._labels = list(dict.fromkeys(labels))
        code_of = {label: code for code, label in enumerate(self._labels)}
        self._codes = np.array([code_of[label] for label in labels], np.int32)[order]
        if self._chooses_k:
            self.errors = self._held_out_errors()
            self.k = min(self.errors, key=self.errors.__getitem__, default=CANDIDATE_KS[0])
        return self

    def predict(self, queries: Iterable[Example]) -> list[Label | None]:
        """Each query's label, or None if it has nothing in common with any example."""
        return [vote.label if vote else None for vote in self.vote(queries)]

    def vote(self, queries: Iterable[Example]) -> list[Vote[Label] | None]:
        """Like `predict`, with each label's share of the vote."""
        if not self._labels:
            raise CobuyError("the classifier has no examples yet; call fit first")
        described = (_describe(query, self._kind) for query in _listed("queries", queries))
        nearest, _ = self._search.nearest_to(described, min(self.k, self._search.size))
        winners, shares = self._majority(nearest)
        return [
            Vote(self._labels[winner], share) if winner >= 0 else None
            for winner, share in zip(winners.tolist(), shares.tolist(), strict=True)
        ]

    def _held_out_errors(self) -> dict[int, float]:
        held_out = np.arange(min(self._search.size, MAX_HELD_OUT), dtype=np.int32)
        nearest, _ = self._search.nearest_to_rows(held_out, CANDIDATE_KS[-1])
        return {
            k: float(np.mean(self._majority(nearest[:, :k])[0] != self._codes[held_out]))
            for k in CANDIDATE_KS
            if k < self._search.size
        }

    def _majority(self, nearest: Int32s) -> tuple[Int32s, Float64s]:
        """For each row of neighbours, the winning label's code (-1 for none) and its share."""
        voters = nearest >= 0
        ballots = np.where(voters, self._codes[nearest], -1)
        # For each neighbour, how many vote like it. `argmax` takes the nearest of those that tie.
        allies = voters * sum(ballots == column[:, None] for column in ballots.T)
        winners = ballots[np.arange(len(ballots)), allies.argmax(axis=1)]
        return winners, allies.max(axis=1) / np.maximum(voters.sum(axis=1), 1)


def _listed(field: str, examples: Iterable[Example]) -> list[Example]:
    if isinstance(examples, str | Item):
        raise InvalidArgument(field, "must be a list, even of one")
    return list(examples)


def _kind_of(example: Example) -> str:
    if isinstance(example, str | Item):
        return "a text" if isinstance(example, str) else "an Item"
    try:
        (axes,) = np.asarray(example, float).shape
    except (TypeError, ValueError):
        problem = f"must be a text, an Item or a sequence of numbers, not {example!r:.40}"
        raise InvalidArgument("each example or query", problem) from None
    return f"a point of length {axes}"


def _describe(example: Example, kind: str) -> Features:
    if (found := _kind_of(example)) != kind:
        raise InvalidArgument(
            "each example or query", f"must be {kind} like the first, not {found}"
        )
    if isinstance(example, Item):
        return of_item(example, with_category=False)
    return of_text(example) if isinstance(example, str) else of_point(np.asarray(example, float))
