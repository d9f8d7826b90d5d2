"""Weighs features by how rare they are, and scales numbers by how much they vary."""

from collections.abc import Iterable
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cobuy.arrays import Bools, Float64s, Int32s, Int64s, grown, offsets_of, select_runs
from cobuy.catalogue.features import NUMBER, Features

NUMBER_SHARE = 0.2  # of the similarity of two things that have both numbers and other features
ROUNDING_NOISE = 1e-12  # of a mean: equal numbers can seem to vary this much

ENTRY = np.dtype([("feature", np.int32), ("weight", np.float32), ("value", np.float64)])
# The spread is a number's standard deviation, and 0 for any other feature.
SCALE = np.dtype([("rarity", np.float64), ("mean", np.float64), ("spread", np.float64)])
Entries = NDArray[Any]
Scales = NDArray[Any]


class Vectors(NamedTuple):
    """Row `i` is `entries[offsets[i]:offsets[i + 1]]`, rarest first, with weights of length 1."""

    offsets: Int64s
    entries: Entries

    def take(self, rows: Int32s) -> "Vectors":
        offsets, positions = select_runs(self.offsets, rows)
        return Vectors(offsets, self.entries[positions])

    def entry_rows(self) -> Int32s:
        sizes = np.diff(self.offsets)
        return np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)


def written(array: NDArray[Any], start: int, values: NDArray[Any]) -> NDArray[Any]:
    """The array with values put in from `start`; a copy with room to spare if they don't fit."""
    end = start + len(values)
    if end > len(array):
        array = grown(array, end + end // 4)
    array[start:end] = values
    return array


class Space:
    """The features seen so far. Each keeps its scale until `refit`, so that vectors stay valid."""

    def __init__(self) -> None:
        self.scales: Scales = np.zeros(0, SCALE)
        self._codes: dict[str, int] = {}
        self._rows_seen = 0

    def learn(self, described: Iterable[Features]) -> Vectors:
        """Encode, taking the scale of each new feature from these rows."""
        known = len(self._codes)
        vectors, new_names = self._encode(described)
        self._rows_seen += len(vectors.offsets) - 1
        new = vectors.entries[vectors.entries["feature"] >= known]
        numeric = np.array([name.startswith(NUMBER) for name in new_names], bool)
        scales = self._measure(new["feature"] - known, new["value"], numeric)
        self.scales = written(self.scales, known, scales)
        return self._weigh(vectors)

    def locate(self, described: Iterable[Features]) -> Vectors:
        """Encode without learning: unknown features are left out."""
        known = (
            {name: value for name, value in features.items() if name in self._codes}
            for features in described
        )
        return self._weigh(self._encode(known)[0])

    def refit(self, vectors: Vectors) -> Vectors:
        """Measure all scales on these rows and forget other features. Older vectors are void."""
        entries = vectors.entries
        used = np.bincount(entries["feature"], minlength=len(self._codes)) > 0
        numeric = self.scales["spread"][: len(used)][used] > 0
        self._codes = {name: code for code, name in enumerate(compress(self._codes, used))}
        self._rows_seen = len(vectors.offsets) - 1
        entries["feature"] = (np.cumsum(used, dtype=np.int32) - 1)[entries["feature"]]
        self.scales = self._measure(entries["feature"], entries["value"], numeric)
        return self._weigh(vectors)

    def _encode(self, described: Iterable[Features]) -> tuple[Vectors, list[str]]:
        """Vectors without weights, and the names that got a code just now."""
        sizes: list[int] = []
        codes: list[int] = []
        values: list[float] = []
        new_names: list[str] = []
        for features in described:
            sizes.append(len(features))
            values += features.values()
            for name in features:
                if (code := self._codes.get(name)) is None:
                    code = self._codes[name] = len(self._codes)
                    new_names.append(name)
                codes.append(code)
        entries = np.zeros(len(codes), ENTRY)
        entries["feature"], entries["value"] = codes, values
        return Vectors(offsets_of(sizes), entries), new_names

    def _measure(self, features: Int32s, values: Float64s, numeric: Bools) -> Scales:
        counts = np.bincount(features)
        means = np.bincount(features, values) / counts
        deviations = np.sqrt(np.bincount(features, (values - means[features]) ** 2) / counts)
        # A number that has not varied yet is measured against its own size.
        varies = deviations > np.abs(means) * ROUNDING_NOISE
        spreads = np.where(varies, deviations, np.maximum(np.abs(means), 1))
        scales = np.zeros(len(counts), SCALE)
        scales["rarity"] = 1 + np.log((1 + self._rows_seen) / (1 + counts))
        scales["mean"], scales["spread"] = means, spreads * numeric
        return scales

    def _weigh(self, vectors: Vectors) -> Vectors:
        entries, rows = vectors.entries, vectors.entry_rows()
        rarities = self.scales["rarity"][entries["feature"]]
        numeric = self.scales["spread"][entries["feature"]] > 0
        # Squared weights sum to 1 within a row's numbers and within the rest, then get their share.
        squares = np.where(numeric, 1, entries["value"] * rarities) ** 2
        parts = 2 * rows + numeric
        squares /= np.bincount(parts, squares)[parts]
        squares *= np.where(numeric, NUMBER_SHARE, 1 - NUMBER_SHARE)
        entries["weight"] = np.sqrt(squares / np.bincount(rows, squares)[rows])
        # The fraction is below 1, so entries move only within their row.
        rarest_first = np.argsort(rows + 1 / (1 + rarities), kind="stable")
        return Vectors(vectors.offsets, entries[rarest_first])
