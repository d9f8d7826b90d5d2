"""Array types, and the moves on ragged arrays that several algorithms share."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Bools = NDArray[np.bool_]
Bytes = NDArray[np.uint8]
Int32s = NDArray[np.int32]
Int64s = NDArray[np.int64]
Float32s = NDArray[np.float32]
Float64s = NDArray[np.float64]


def offsets_of(sizes: ArrayLike) -> Int64s:
    """Where each run starts, and where the last one ends.

    >>> offsets_of([2, 0, 3]).tolist()
    [0, 2, 2, 5]
    """
    return np.concatenate(([0], np.cumsum(sizes, dtype=np.int64)))


def select_runs(offsets: Int64s, chosen: NDArray[Any] | slice) -> tuple[Int64s, Int64s]:
    """The offsets of the chosen runs once packed together, and where their values are now."""
    starts = offsets[:-1][chosen]
    return select_spans(starts, offsets[1:][chosen] - starts)


def select_spans(starts: Int64s, sizes: Int64s) -> tuple[Int64s, Int64s]:
    """Like `select_runs`, for runs given by their starts and sizes.

    >>> [each.tolist() for each in select_spans(np.array([7, 0]), np.array([2, 1]))]
    [[0, 2, 3], [7, 8, 0]]
    """
    packed = offsets_of(sizes)
    return packed, (starts - packed[:-1]).repeat(sizes) + np.arange(packed[-1])


def grown(array: NDArray[Any], length: int) -> NDArray[Any]:
    """The array with zeros added to its last axis, if that is shorter than `length`."""
    if array.shape[-1] >= length:
        return array
    longer = np.zeros((*array.shape[:-1], length), array.dtype)
    longer[..., : array.shape[-1]] = array
    return longer
