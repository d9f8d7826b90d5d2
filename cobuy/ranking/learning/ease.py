"""Sparse EASE (Steck, 2019): each item as a ridge regression on the rest of its order.

Unlike a pair count, a weight leaves out what other items of the cart already explain.
"""

import numpy as np
from scipy.linalg import lapack
from scipy.sparse import csr_array

from cobuy.arrays import Bools, Float32s, Int32s
from cobuy.baskets import Baskets
from cobuy.ranking.learning.matrices import in_rows
from cobuy.ranking.lists import Lists

MOST_ITEMS = 4_000  # time grows with the cube of this, and memory with its square
FEWEST_ORDERS = 10
RIDGE = 2.0
RIDGE_PER_WEIGHT = 0.3  # as dropout would have it: best sellers are held back more
WEIGHTS_KEPT = 200
BLOCK = 256


def ease_weights(baskets: Baskets, order_weights: Float32s, noise: Bools) -> Lists:
    """By item number, the largest weights by size. Only the best sellers have any."""
    line_weights = np.repeat(order_weights, baskets.sizes)
    totals = np.bincount(baskets.items, line_weights, len(noise))
    eligible = (np.bincount(baskets.items, minlength=len(noise)) >= FEWEST_ORDERS) & ~noise
    ranked = np.argsort(-totals * eligible, kind="stable")
    chosen = np.sort(ranked[: min(MOST_ITEMS, eligible.sum())]).astype(np.int32)
    if not len(chosen):
        return Lists.empty()
    orders = csr_array(
        (np.sqrt(line_weights), baskets.items, baskets.offsets), (len(baskets), len(noise))
    )[:, chosen]
    return in_rows(_largest(_inverse(_gram(orders)), chosen), chosen, chosen[-1] + 1)


def _gram(orders: csr_array) -> Float32s:
    by_item = orders.T.tocsr()
    gram = np.empty((by_item.shape[0],) * 2, np.float32)
    for start in range(0, len(gram), BLOCK):
        gram[start : start + BLOCK] = (by_item[start : start + BLOCK] @ orders).toarray()
    return gram


def _inverse(gram: Float32s) -> Float32s:
    """Works in place. The result's lower triangle holds the inverse, and the rest is 0."""
    gram[np.diag_indices_from(gram)] += RIDGE + RIDGE_PER_WEIGHT * gram.diagonal()
    factor, _ = lapack.spotrf(gram.T, overwrite_a=True)
    inverse: Float32s = lapack.spotri(factor, overwrite_c=True)[0].T
    return inverse


def _largest(lower: Float32s, numbers: Int32s) -> Lists:
    """With P the inverse, item a weighs -P[a, b] / P[b, b] for item b, and 0 for itself."""
    parts, diagonal = [], lower.diagonal()
    for start in range(0, len(lower), BLOCK):
        rows = slice(start, start + BLOCK)
        weights = -(lower[rows] + lower[:, rows].T) / diagonal
        np.fill_diagonal(weights[:, start:], 0)
        sizes = np.full(len(weights), len(numbers))
        block = Lists.of(sizes, np.tile(numbers, len(weights)), weights.ravel(), 0)
        parts.append(block.strongest(WEIGHTS_KEPT))
    return Lists.chain(*parts)
