"""A shop at one moment, and the terms that each item brings to every score."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cobuy.arrays import Bools, Float32s, Int32s, grown
from cobuy.counts import Sales
from cobuy.ranking.lists import Lists
from cobuy.ranking.model import Learned, Weights, weighed
from cobuy.ranking.terms import Terms

Lookalikes = Callable[[Int32s], tuple[Int32s, Float32s]]
Publications = dict[str, bytes | None]  # None deletes the key
Read = Callable[[list[str]], list[bytes | None]]

APPEAL_WEIGHTS = (0, 0.3, -0.2, 0, 0, 0)  # favour rising items and hold best sellers back
CHART_DEPTH = 200
LEAST_WEIGHT = 0.01
OLD_ORDER_WEIGHT = 1e-3  # keeps an item in the charts after its recent sales have faded to nothing
TINY = 1e-9


def recent_per_steady(sales: Sales) -> np.float32:
    """Times an item's `steady` sales, this is the `recent` ones that its longer past predicts."""
    return np.float32(sales.recent.sum() / max(sales.steady.sum(), TINY))


@dataclass(frozen=True)
class Shop:
    """All that a `Publisher` ranks by. `hidden` and `noise` are as long as `sales.counts`."""

    sales: Sales
    item_ids: Sequence[str]
    hidden: Bools  # unavailable, blocked or noise: in no list
    noise: Bools  # says nothing about a cart or a customer either
    pins: dict[int, list[int]] = field(default_factory=dict)
    lookalikes: Lookalikes | None = None
    learned: Learned = field(default_factory=Learned)
    list_length: int = 20
    similarity: str = "cosine"

    @cached_property
    def everything(self) -> Int32s:
        return np.arange(len(self.sales.counts), dtype=np.int32)

    @cached_property
    def demand(self) -> Float32s:
        """Each item's share of what is selling now; good ratings count as sales."""
        lately = self.sales.counts.astype(np.float32)
        lately *= OLD_ORDER_WEIGHT
        lately += self.sales.recent
        fans = self.learned.fans[: len(lately)]
        lately[: len(fans)] += fans
        lately /= max(lately.sum(), TINY)
        return lately

    @cached_property
    def best_sellers(self) -> Lists:
        return self.chart(self.demand, self.sales)

    def terms(self, items: Int32s) -> Float32s:
        """The table of `Terms` by item number, filled at least for these items."""
        return self._terms.covering(items, self._terms_of)

    def chart(self, scores: NDArray[Any], sales: Sales) -> Lists:
        """The one list of the best items by a score that every item has."""
        shown = np.multiply(scores, ~self.hidden, dtype=np.float32)
        placeholder = self.everything  # evidence is looked up only for those that make the chart
        whole = Lists(np.array([0, len(shown)]), self.everything, shown, placeholder)
        best = whole.best(CHART_DEPTH)
        return replace(best, evidence=grown(sales.counts, len(shown))[best.items].astype(np.int32))

    def trend(self, items: Int32s) -> Float32s:
        """Recent sales over those that the item's longer past would predict."""
        expected = self.sales.steady.take(items) * self._recent_per_steady
        return np.asarray((self.sales.recent.take(items) + 1) / (expected + 1), np.float32)

    def features(self, items: Int32s) -> Float32s:
        """A row for each of `ITEM_FEATURES`."""
        weights = np.maximum(self.sales.weights.take(items), LEAST_WEIGHT)
        live = np.ones_like(weights), np.log(self.trend(items)), np.log(weights)
        return np.vstack((*live, self.traits(items)))

    def traits(self, items: Int32s) -> Float32s:
        return self.learned.traits.take(items, axis=1, mode="clip")

    def factor(self, weights: Weights, items: Int32s) -> Float32s:
        """exp(weights . features) for each item, or 0 if it is hidden."""
        return self._factors([weights], items)[0]

    def shown(self, lists: Lists) -> Lists:
        """Without hidden items, and those that another worker knows of and this one doesn't yet."""
        known = lists.where(lists.items < len(self.hidden))
        return known.where(~self.hidden[known.items])

    def _factors(self, weight_sets: list[Weights], items: Int32s) -> list[Float32s]:
        features, is_shown = self.features(items), ~self.hidden.take(items)
        return [weighed(weights, features) * is_shown for weights in weight_sets]

    @cached_property
    def _terms(self) -> Terms:
        return Terms(len(self.hidden))

    def _terms_of(self, items: Int32s) -> list[Float32s]:
        blend = self.learned.blend
        weight_sets = [APPEAL_WEIGHTS, blend.modelled_pairs, blend.other_pairs]
        appeal, modelled, other = self._factors(weight_sets, items)
        is_modelled = self.learned.modelled.take(items, mode="clip")
        return [appeal, self.demand[items], np.where(is_modelled, modelled, other), other]

    @cached_property
    def _recent_per_steady(self) -> np.float32:
        return recent_per_steady(self.sales)
