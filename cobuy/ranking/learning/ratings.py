"""What ratings say about items, so that a shop with no orders has lists too."""

import numpy as np
from scipy.sparse import csr_array

from cobuy.arrays import Float32s
from cobuy.baskets import Feedback
from cobuy.counting.clock import RECENT, WEIGHT
from cobuy.events import Kind
from cobuy.ranking.habits import INTEREST
from cobuy.ranking.learning.fading import fading_of
from cobuy.ranking.learning.matrices import lists_of
from cobuy.ranking.lists import Lists
from cobuy.serving.cards import Mark

NEIGHBOURS = 100
LIKES_PER_CUSTOMER = 500
MOST_PAIRS = 200_000_000
SHRINKAGE = 30.0
BLOCK = 512


def likes_of(feedback: Feedback) -> Feedback:
    """The good ratings, newest first."""
    good = (feedback.kinds >= Kind.LOWEST_RATING) & (INTEREST[feedback.kinds] > 0)
    likes = feedback.take(good & (feedback.customers.codes >= 0))
    return likes.take(np.argsort(-likes.times, kind="stable"))


def fans_of(likes: Feedback) -> Float32s:
    """By item number, the good ratings, faded with age."""
    weights = INTEREST[likes.kinds] * fading_of(likes.times, WEIGHT.half_life)
    # They fade more slowly than the recent sales that they are added to, so each counts for less.
    fans = np.bincount(likes.items, weights) * RECENT.half_life / WEIGHT.half_life
    return fans.astype(np.float32)


def rated_alike(likes: Feedback) -> Lists:
    """By item number, the nearest items by the shrunk cosine of who liked them."""
    if not len(likes):
        return Lists.empty()
    likes = _bounded(likes)
    liked = csr_array((INTEREST[likes.kinds], (likes.customers.codes, likes.items)))
    by_item = liked.T.tocsr()
    lengths = np.sqrt(np.bincount(liked.indices, liked.data**2))
    parts = []
    for start in range(0, len(lengths), BLOCK):
        block = lists_of(by_item[start : start + BLOCK] @ liked).marked(Mark.RATED_ALIKE)
        own = block.owners + start
        cosines = block.scores / (lengths[own] * lengths[block.items] + SHRINKAGE)
        parts.append(block.scored(cosines * (own != block.items)).best(NEIGHBOURS))
    return Lists.chain(*parts)


def _bounded(likes: Feedback) -> Feedback:
    """The newest likes, of each customer and of all, that make a bounded number of pairs."""
    order = np.argsort(likes.customers.codes, kind="stable")
    codes = likes.customers.codes[order]
    newer = np.empty(len(likes), np.int64)  # the same customer's newer likes: two pairs with each
    newer[order] = np.arange(len(likes)) - np.searchsorted(codes, codes)
    kept = newer < LIKES_PER_CUSTOMER
    return likes.take(kept & (np.cumsum(2 * newer * kept) <= MOST_PAIRS))
