"""An item's lists, from the orders that it shares with other items."""

from dataclasses import dataclass

import numpy as np

from cobuy.arrays import Bools, Float32s, Int32s, Int64s
from cobuy.counts import PairRows
from cobuy.jit import kernel
from cobuy.ranking.lists import Lists
from cobuy.ranking.shop import LEAST_WEIGHT, TINY, Shop
from cobuy.ranking.terms import APPEAL, DEMAND, MODELLED_VOTE, OTHER_VOTE

SHRINKAGE = 3.0  # the pair weight at which half of a confidence is believed
PRIOR_LINES = 10.0  # how far best sellers steady the list of an item that has sold little
ORDERS_PER_PRIOR_LINE = 1_000  # in a small shop they would drown every pair

# A card is as deep as its item's sales can fill with more than chance. Small shops can afford more.
SHOP_ENTRIES = 200_000
ORDERS_PER_ENTRY = 4
LIST_DEPTH = 100
FEWEST_VOTES = 10
VOTES_PER_ORDER = 2

SIMILARITIES = ("cosine", "jaccard", "euclidean")
COSINE, JACCARD, EUCLIDEAN = range(3)


@dataclass(frozen=True)
class ItemLists:
    """The lists of `items`, as in `ItemCard`."""

    items: Int32s
    together: Lists
    similar: Lists
    votes: Lists


def item_lists(shop: Shop, rows: PairRows) -> ItemLists:
    """Rank each row. With c a pair's weight and n an item's:

    belief(a, b)   = c / (c + SHRINKAGE) * c / n_a
    together(a, b) = (belief + prior * demand_b / n_a) * trend_b^0.3 / n_b^0.2
    votes(a, b)    = belief and the EASE weight, each times a learned factor for b
    """
    beliefs, together, votes = pair_scores(shop, rows)
    depths = list_depths(shop, rows.items)
    return ItemLists(
        rows.items,
        beliefs.scored(together).best(depths),
        nearest(shop, rows, depths),
        beliefs.scored(votes).strongest(vote_depths(shop, rows.items)),
    )


def pair_scores(shop: Shop, rows: PairRows) -> tuple[Lists, Float32s, Float32s]:
    """The pairs scored by belief, and their `together` scores and votes."""
    learned = shop.learned
    ease = shop.shown(learned.ease.rows(rows.items))
    beliefs, together, votes = _score(
        rows.offsets,
        rows.others,
        rows.weights,
        np.reciprocal(np.maximum(shop.sales.weights[rows.items], LEAST_WEIGHT)),
        np.float32(min(PRIOR_LINES, shop.sales.orders / ORDERS_PER_PRIOR_LINE)),
        shop.terms(rows.others),
        ease.offsets,
        ease.items,
        ease.scores * shop.factor(learned.blend.ease, ease.items),
    )
    return Lists(rows.offsets, rows.others, beliefs, rows.counts), together, votes


def nearest(shop: Shop, rows: PairRows, depths: Int64s) -> Lists:
    """The k nearest neighbours by the shop's measure, on the exact counts."""
    measure, sold = SIMILARITIES.index(shop.similarity), shop.sales.counts
    closeness = _closeness(
        measure, rows.offsets, rows.others, rows.counts, sold[rows.items], sold, shop.hidden
    )
    return Lists(rows.offsets, rows.others, closeness, rows.counts).best(depths)


def list_depths(shop: Shop, items: Int32s) -> Int64s:
    wanted = _support(shop, items) // ORDERS_PER_ENTRY
    return _depths(shop, wanted, shop.list_length, max(LIST_DEPTH, shop.list_length))


def vote_depths(shop: Shop, items: Int32s) -> Int64s:
    wanted = _support(shop, items) * VOTES_PER_ORDER
    return _depths(shop, wanted, FEWEST_VOTES, shop.learned.blend.neighbours)


def _support(shop: Shop, items: Int32s) -> Int64s:
    return shop.sales.counts[items] + shop.learned.rated_alike.rows(items).sizes


def _depths(shop: Shop, wanted: Int64s, least: int, most: int) -> Int64s:
    affordable = SHOP_ENTRIES // max(len(shop.hidden), 1)
    return np.minimum(np.maximum(wanted, max(least, affordable)), most)


@kernel
def _score(
    offsets: Int64s,
    others: Int32s,
    weights: Float32s,
    scales: Float32s,
    prior: np.float32,
    terms: Float32s,
    ease_offsets: Int64s,
    ease_items: Int32s,
    ease_votes: Float32s,
) -> tuple[Float32s, Float32s, Float32s]:
    beliefs, together, votes = np.empty((3, len(others)), np.float32)
    by_ease = np.zeros(len(terms), np.float32)  # the votes of the row at hand
    for row, scale in enumerate(scales):
        modelled = range(ease_offsets[row], ease_offsets[row + 1])
        vote = MODELLED_VOTE if len(modelled) else OTHER_VOTE
        for at in modelled:
            by_ease[ease_items[at]] = ease_votes[at]
        for pair in range(np.uint64(offsets[row]), np.uint64(offsets[row + 1])):
            other = np.uint32(others[pair])
            weight = max(weights[pair], np.float32(TINY))  # a pair that has faded away still ranks
            belief = beliefs[pair] = weight * weight / (weight + np.float32(SHRINKAGE)) * scale
            together[pair] = (belief + prior * scale * terms[other, DEMAND]) * terms[other, APPEAL]
            votes[pair] = belief * terms[other, np.uint32(vote)] + by_ease[other]
        for at in modelled:
            by_ease[ease_items[at]] = 0
    return beliefs, together, votes


@kernel
def _closeness(
    measure: int,
    offsets: Int64s,
    others: Int32s,
    counts: Int32s,
    own_sales: Int64s,
    sales: Int64s,
    hidden: Bools,
) -> Float32s:
    """From the orders that hold both items, the first and the second. Largest for equal items."""
    closeness = np.empty(len(others), np.float32)
    for row, a in enumerate(own_sales):
        for pair in range(np.uint64(offsets[row]), np.uint64(offsets[row + 1])):
            other = np.uint32(others[pair])
            both, b = np.float64(counts[pair]), np.float64(sales[other])
            if measure == COSINE:
                value = np.sqrt(np.float32(both * both / (a * b)))
            elif measure == JACCARD:
                value = np.float32(both / (a + b - both))
            else:
                value = np.float32(1 / (1 + np.sqrt(a + b - 2 * both)))
            closeness[pair] = np.float32(0) if hidden[other] else value
    return closeness
