"""`Lists` as the rows of a sparse matrix and back, for the products that learning needs."""

import numpy as np
from scipy.sparse import csr_array

from cobuy.arrays import Int32s
from cobuy.ranking.lists import Lists


def in_rows(lists: Lists, rows: Int32s, n_rows: int) -> Lists:
    """The lists moved to `rows`, which must rise, with an empty list in every other row."""
    return lists.pooled(np.searchsorted(rows, np.arange(n_rows + 1)))


def matrix_of(lists: Lists, n_columns: int) -> csr_array:
    return csr_array((lists.scores, lists.items, lists.offsets), (len(lists), n_columns))


def lists_of(matrix: csr_array) -> Lists:
    return Lists.of(np.diff(matrix.indptr), matrix.indices, matrix.data, 0)
