"""What each item brings to the score of any pair that it is the second of."""

import threading
from collections.abc import Callable

import numpy as np

from cobuy.arrays import Bools, Float32s, Int32s

# The factor in a `together` score, the share of sales, and the factor in a vote: by an item that
# EASE covers, and by any other.
COLUMNS = APPEAL, DEMAND, MODELLED_VOTE, OTHER_VOTE = range(4)


class Terms:
    """A row per item, worked out on first use: one order needs few, and a sweep needs each often.

    Thread-safe.
    """

    def __init__(self, n_items: int) -> None:
        self._table = np.empty((n_items, len(COLUMNS)), np.float32)
        self._is_missing = np.ones(n_items, bool)
        self._lock = threading.Lock()

    def covering(self, items: Int32s, columns_of: Callable[[Int32s], list[Float32s]]) -> Float32s:
        """The table, in which at least these items' rows are filled."""
        with self._lock:
            if self._is_missing.any():
                missing = np.flatnonzero(self._rows_to_fill(items)).astype(np.int32)
                self._table[missing] = np.column_stack(columns_of(missing))
                self._is_missing[missing] = False
        return self._table

    def _rows_to_fill(self, items: Int32s) -> Bools:
        """Items repeat. Given as many as there are rows, it is quicker to fill every row."""
        if len(items) >= len(self._table):
            return self._is_missing
        wanted = np.zeros(len(self._table), bool)
        wanted[items] = self._is_missing[items]
        return wanted
