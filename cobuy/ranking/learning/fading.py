"""What orders and ratings weigh today, straight from a history and on the counters' clock."""

import numpy as np

from cobuy.arrays import Float32s, Float64s, Int64s
from cobuy.baskets import DAY, Orders
from cobuy.counting.clock import Clock, Measure


def fading_of(times: Int64s, half_life: float) -> Float32s:
    """From 1 for the newest down, on the clock of a shop that was active at these times."""
    days = times // DAY
    ages = Clock.of(np.flatnonzero(np.bincount(days)).tolist()).ages(days)
    fading: Float32s = np.exp2(-ages / half_life)
    return fading


def weights_of(orders: Orders, measure: Measure) -> Float32s:
    fading = fading_of(orders.times, measure.half_life)
    return np.asarray(fading / orders.baskets.sizes**measure.size_exponent, np.float32)


def totals_of(orders: Orders, measure: Measure) -> Float64s:
    """The summed weights of each item's orders."""
    weights = weights_of(orders, measure).repeat(orders.baskets.sizes)
    return np.bincount(orders.baskets.items, weights).astype(np.float64)
