"""Best sellers and rising items, for the shop, a segment or a category."""

import numpy as np

from cobuy.arrays import Float32s, grown, offsets_of
from cobuy.baskets import Labels
from cobuy.counts import Sales
from cobuy.ranking.lists import Lists
from cobuy.ranking.shop import OLD_ORDER_WEIGHT, Shop, recent_per_steady

CATEGORY_DEPTH = 100
SHOP_LINES = 50  # the shop's demand counts in a segment as this many order lines
TIE_BREAK = 1e-3


def rise(sales: Sales) -> Float32s:
    """How many standard deviations each item's recent sales are above its longer past.

    Steady items follow the rising ones by their sales; falling ones score below 0.
    """
    expected = sales.steady * recent_per_steady(sales)
    surprise = (sales.recent - expected) / np.sqrt(expected + 1)
    scores = (surprise + TIE_BREAK * np.sqrt(sales.recent)) * (sales.counts > 0)
    return np.asarray(scores, np.float32)


def segment_charts(shop: Shop, sales: Sales) -> tuple[Lists, Lists]:
    """A segment's popular and trending lists. The less it has bought, the more the shop counts."""
    n_items = len(shop.hidden)
    lines = grown(sales.recent + OLD_ORDER_WEIGHT * sales.counts, n_items)[:n_items]
    lean = SHOP_LINES / (lines.sum() + SHOP_LINES)
    demand = lines / (lines.sum() + SHOP_LINES) + lean * shop.demand
    rising = (1 - lean) * grown(rise(sales), n_items)[:n_items] + lean * rise(shop.sales)
    return shop.chart(demand, sales), shop.chart(rising, sales)


def category_charts(shop: Shop, categories: Labels) -> tuple[Lists, Lists]:
    """A popular and a trending list for each of `categories.names`."""
    codes = categories.codes[: len(shop.hidden)]
    items = np.flatnonzero((codes >= 0) & ~shop.hidden[: len(codes)]).astype(np.int32)
    items = items[np.argsort(codes[items], kind="stable")]
    offsets = offsets_of(np.bincount(codes[items], minlength=len(categories.names)))
    members = Lists(offsets, items, shop.demand[items], shop.sales.counts[items].astype(np.int32))
    depth = max(CATEGORY_DEPTH, shop.list_length)
    return members.best(depth), members.scored(rise(shop.sales)[items]).best(depth)
