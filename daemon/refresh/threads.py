"""Ranking on several cores. Kernels and Redis calls run without the GIL, so threads suffice."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Part = TypeVar("Part")
Result = TypeVar("Result")

THREADS = min(os.cpu_count() or 1, 4)  # more would only wait for the one that encodes


def work_through(
    parts: Sequence[Part], prepare: Callable[[Part], Result], finish: Callable[[Result], object]
) -> None:
    """Prepare parts in other threads while this one finishes them, in order."""
    with ThreadPoolExecutor(THREADS, "ranking") as pool:
        for result in (pool.map if len(parts) > 1 else map)(prepare, parts):
            finish(result)
