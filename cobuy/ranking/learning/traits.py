"""What the history says of each item that the live counters don't."""

import numpy as np

from cobuy.arrays import Float32s, Float64s
from cobuy.baskets import Orders
from cobuy.counting.clock import RECENT, WEIGHT, Measure
from cobuy.ranking.learning.fading import totals_of

LAST_DAYS = Measure(0.0, 4)
PRIOR_PURCHASES = 10
PRIOR_RECENT_SALES = 3


def traits_of(orders: Orders) -> Float32s:
    """The logarithms of `TRAITS`, each relative to the whole shop's:

    - repeat rate: how often a purchase is by someone who has bought the item before;
    - burst: the last days' sales over the last weeks';
    - prominence: how small the item's orders are.
    """
    items = orders.baskets.items
    purchases = np.bincount(items).astype(np.float64)
    prominence = totals_of(orders, Measure(WEIGHT.size_exponent, np.inf))
    traits = (
        _relative(*_repeats(orders, len(purchases)), PRIOR_PURCHASES),
        _relative(totals_of(orders, LAST_DAYS), totals_of(orders, RECENT), PRIOR_RECENT_SALES),
        _relative(prominence, purchases, PRIOR_PURCHASES),
    )
    return np.pad(np.log(traits), ((0, 0), (0, 1))).astype(np.float32)


def _repeats(orders: Orders, n_items: int) -> tuple[Float64s, Float64s]:
    """Each item's repeat purchases, and all its purchases by known customers."""
    customers = orders.customers.codes.astype(np.int64).repeat(orders.baskets.sizes)
    pairs = np.sort((customers * n_items + orders.baskets.items)[customers >= 0])
    items = pairs % max(n_items, 1)
    repeats = np.bincount(items[1:][np.diff(pairs) == 0], minlength=n_items)
    return repeats.astype(np.float64), np.bincount(items, minlength=n_items).astype(np.float64)


def _relative(part: Float64s, whole: Float64s, prior: float) -> Float64s:
    """Each item's rate over the shop's, drawn towards 1 by `prior` more of the whole."""
    if not part.any():
        return np.ones_like(part)
    ratios: Float64s = (part * (whole.sum() / part.sum()) + prior) / (whole + prior)
    return ratios
