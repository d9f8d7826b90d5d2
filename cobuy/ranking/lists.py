"""Many scored lists of items in one set of arrays, and the moves that ranking makes on them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
from msgspec import json
from numpy.typing import ArrayLike, NDArray

from cobuy.arrays import (
    Bools,
    Float32s,
    Float64s,
    Int32s,
    Int64s,
    offsets_of,
    select_runs,
    select_spans,
)
from cobuy.ranking.kernels import best_of_runs, group_runs, look_up_runs
from cobuy.serving.cards import Run, encode

SIGNIFICANT_DIGITS = 4


@dataclass(frozen=True)
class Lists:
    """List `r` is `offsets[r]:offsets[r + 1]` of each column. `evidence` is as in `Run`."""

    offsets: Int64s
    items: Int32s
    scores: Float32s
    evidence: Int32s

    @staticmethod
    def of(sizes: ArrayLike, items: ArrayLike, scores: ArrayLike, evidence: ArrayLike) -> "Lists":
        """One score, or one piece of evidence, may stand for all."""
        numbers = np.array(items, np.int32)
        return Lists(
            offsets_of(sizes),
            numbers,
            np.full(len(numbers), scores, np.float32),
            np.full(len(numbers), evidence, np.int32),
        )

    @staticmethod
    def empty(count: int = 0) -> "Lists":
        return Lists.of(np.zeros(count, np.int64), [], [], [])

    @staticmethod
    def of_runs(runs: Sequence[Run], evidence: int) -> "Lists":
        return Lists.of(
            [len(run.packed_items) // np.int32().nbytes for run in runs],
            np.frombuffer(b"".join([run.packed_items for run in runs]), np.int32),
            np.frombuffer(b"".join([run.packed_scores for run in runs]), np.float32),
            evidence,
        )

    @staticmethod
    def chain(*parts: "Lists") -> "Lists":
        """The lists of the first part, then those of the next."""
        return Lists(
            offsets_of(np.concatenate([part.sizes for part in parts])),
            np.concatenate([part.items for part in parts]),
            np.concatenate([part.scores for part in parts]),
            np.concatenate([part.evidence for part in parts]),
        )

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def sizes(self) -> Int64s:
        return self.offsets[1:] - self.offsets[:-1]

    @property
    def owners(self) -> Int64s:
        """The list that each entry is in."""
        return self.spread(np.arange(len(self)))

    def spread(self, by_list: NDArray[Any]) -> NDArray[Any]:
        """A value per list as a value per entry."""
        return by_list.repeat(self.sizes)

    def sums(self, by_entry: NDArray[Any]) -> NDArray[Any]:
        return np.bincount(self.owners, by_entry, len(self))

    def first_scores(self, default: float) -> Float32s:
        padded = np.append(self.scores, np.float32(0))
        return np.where(self.sizes > 0, padded[self.offsets[:-1]], np.float32(default))

    def scored(self, scores: NDArray[Any]) -> "Lists":
        return replace(self, scores=scores.astype(np.float32, copy=False))

    def scaled(self, by_list: NDArray[Any]) -> "Lists":
        return self.scored(self.scores * self.spread(by_list))

    def marked(self, evidence: int) -> "Lists":
        return replace(self, evidence=np.full_like(self.evidence, evidence))

    def pick(self, offsets: Int64s, positions: Int64s) -> "Lists":
        columns = (
            self.items.take(positions),
            self.scores.take(positions),
            self.evidence.take(positions),
        )
        return Lists(offsets, *columns)

    def take(self, chosen: NDArray[Any]) -> "Lists":
        return self.pick(*select_runs(self.offsets, chosen))

    def rows(self, chosen: Int32s) -> "Lists":
        """Like `take`, with an empty list for each row past the end."""
        starts, ends = (self.offsets.take(edge, mode="clip") for edge in (chosen, chosen + 1))
        return self._spans(starts, ends - starts)

    def where(self, kept: Bools) -> "Lists":
        positions = np.flatnonzero(kept)
        return self.pick(np.searchsorted(positions, self.offsets), positions)

    def only(self, kept: Bools) -> "Lists":
        """The same lists, with those that are not `kept` emptied."""
        return self.where(self.spread(kept))

    def pooled(self, offsets: Int64s) -> "Lists":
        """Lists `offsets[r]:offsets[r + 1]` run together as list `r`."""
        return replace(self, offsets=self.offsets[offsets])

    def followed_by(self, *others: "Lists") -> "Lists":
        """Each list with the same-numbered list of each of the others added to its end."""
        parts = [self, *(other for other in others if len(other.items))]
        if len(parts) == 1:
            return self
        order = np.arange(len(parts) * len(self)).reshape(len(parts), -1).T.ravel()
        return Lists.chain(*parts).take(order).pooled(np.arange(len(self) + 1) * len(parts))

    def grouped(self) -> tuple["Lists", Int64s]:
        """The first entry for each item of each list, and which of them each entry belongs to."""
        offsets, firsts, groups = group_runs(self.offsets, self.items, self._n_items)
        return self.pick(offsets, firsts), groups

    def merged(self) -> "Lists":
        """An entry for each item of each list, with its summed score and its first evidence."""
        distinct, groups = self.grouped()
        return distinct.scored(np.bincount(groups, self.scores))

    def ranking(self, depth: ArrayLike, by: NDArray[Any] | None = None) -> tuple[Int64s, Int64s]:
        """Offsets and positions of the entries that `best` keeps."""
        keys = self.scores if by is None else by.astype(np.float32, copy=False)
        depths = np.full(len(self), depth, np.int64)
        return best_of_runs(self.offsets, self.items, keys.view(np.int32), depths)

    def best(self, depth: ArrayLike, by: NDArray[Any] | None = None) -> "Lists":
        """The top of each list by score, or `by` another column; only positive values count."""
        return self.pick(*self.ranking(depth, by))

    def strongest(self, depth: ArrayLike) -> "Lists":
        """Like `best`, by the size of scores that may be negative."""
        return self.best(depth, by=np.abs(self.scores))

    def head(self, depth: int) -> "Lists":
        return self._spans(self.offsets[:-1], np.minimum(self.sizes, depth))

    def heads(self, depths: Int64s) -> "Lists":
        """For each depth, so much of the first list."""
        return self._spans(np.zeros_like(depths), np.minimum(self.offsets[1], depths))

    def scores_in(self, table: "Lists") -> Float32s:
        """For each entry, its item's score in the same-numbered list of `table`, or 0."""
        n_items = max(self._n_items, table._n_items)
        return look_up_runs(
            self.offsets, self.items, table.offsets, table.items, table.scores, n_items
        )

    def split(self, column: NDArray[Any]) -> list[bytes]:
        """The packed values of each list."""
        packed = column.tobytes()
        return [packed[a:b] for a, b in pairwise((self.offsets * column.itemsize).tolist())]

    def runs(self) -> list[Run]:
        evidence = self.evidence.tolist()
        packed = [encode(evidence[a:b]) for a, b in pairwise(self.offsets.tolist())]
        return list(map(Run, self.split(self.items), self.split(self.scores), packed))

    def documents(self, item_ids: Sequence[str], length: int) -> list[bytes | None]:
        """The head of each list as public JSON, or None if it is empty."""
        head = self.head(length)
        ids = list(map(item_ids.__getitem__, head.items.tolist()))
        scores = _rounded(head.scores).tolist()
        return [
            json.encode({"items": ids[a:b], "scores": scores[a:b]}) if b > a else None
            for a, b in pairwise(head.offsets.tolist())
        ]

    def _spans(self, starts: Int64s, sizes: Int64s) -> "Lists":
        return self.pick(*select_spans(starts, sizes))

    @property
    def _n_items(self) -> int:
        return int(self.items.max(initial=0)) + 1


def _rounded(scores: Float32s) -> Float64s:
    exact = scores.astype(np.float64)
    scale = 10 ** (SIGNIFICANT_DIGITS - np.ceil(np.log10(exact)))
    rounded: Float64s = np.rint(exact * scale) / scale
    return rounded
