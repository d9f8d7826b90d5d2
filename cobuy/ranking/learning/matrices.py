"""`Lists` as the rows of a sparse matrix and back, for the products that learning needs."""

import numpy as np
from scipy.sparse import csr_array

from cobuy.ranking.lists import Lists


def matrix_of(lists: Lists, n_columns: int) -> csr_array:
    return csr_array((lists.scores, lists.items, lists.offsets), (len(lists), n_columns))


def lists_of(matrix: csr_array) -> Lists:
    return Lists.of(np.diff(matrix.indptr), matrix.indices, matrix.data, 0)
