"""Learns the slow-moving tables from a shop's history, in bounded time and memory."""

from dataclasses import replace

import numpy as np

from cobuy.arrays import Bools, grown
from cobuy.baskets import History
from cobuy.counting.clock import WEIGHT
from cobuy.ranking.learning.ease import ease_weights
from cobuy.ranking.learning.fading import weights_of
from cobuy.ranking.learning.ratings import fans_of, likes_of, rated_alike
from cobuy.ranking.learning.traits import traits_of
from cobuy.ranking.model import Blend, Learned

MOST_LINES = 3_000_000
MOST_PAIRS = 200_000_000


def learn(history: History, blend: Blend | None = None, noise: Bools | None = None) -> Learned:
    """Learn from the newest orders and ratings. `noise` marks items to leave out, by number."""
    blend = blend or Blend()
    n_items = len(history.item_ids)
    noise = np.zeros(n_items, bool) if noise is None else grown(noise, n_items)[:n_items]
    history = newest(history)
    orders, likes = history.orders, likes_of(history.feedback)
    ease = ease_weights(orders.baskets, weights_of(orders, WEIGHT), noise)
    return Learned(blend, ease, rated_alike(likes), traits_of(orders), fans_of(likes))


def newest(history: History, most_lines: int = MOST_LINES, most_pairs: int = MOST_PAIRS) -> History:
    """As much of the newest history as the limits allow, oldest first."""
    orders, feedback = history.orders, history.feedback
    by_age = np.argsort(orders.times, kind="stable")[::-1]
    sizes = orders.baskets.sizes[by_age]
    fits = (np.cumsum(sizes) <= most_lines) & (np.cumsum(sizes**2) <= most_pairs)
    return replace(
        history,
        orders=orders.take(by_age[fits][::-1]),
        feedback=feedback.take(np.argsort(feedback.times, kind="stable")[-most_lines:]),
    )
