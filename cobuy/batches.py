"""Cutting work into pieces of a bounded size."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

Element = TypeVar("Element")


def batched(values: Sequence[Element], size: int) -> Iterator[Sequence[Element]]:
    return (values[start : start + size] for start in range(0, len(values), size))


def by_weight(
    values: Iterable[Element], weigh: Callable[[Element], int], weight: int, size: int | None = None
) -> Iterator[list[Element]]:
    """Each batch ends with the value that brings it to `weight`, or to `size` values.

    >>> list(by_weight(["long", "a", "b", "c"], len, weight=3, size=2))
    [['long'], ['a', 'b'], ['c']]
    """
    batch, total = [], 0
    for value in values:
        batch.append(value)
        total += weigh(value)
        if total >= weight or len(batch) == size:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch
