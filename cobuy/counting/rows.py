"""Rows of counters, packed as bytes.

A row maps cells (numbers) to a count and a weight. Its bytes are a series of runs, each with
its cells in ascending order, and a cell's value is its sum over the runs. So adding a change
to a row is appending bytes, and `fold` can shrink the runs to one at any later time.

An entry is up to three varints: twice the gap to the previous cell, plus one if the count is 1;
the count, unless it is 1; the weight. A zero byte ends a run.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from cobuy.arrays import Bytes, Int64s, offsets_of
from cobuy.jit import inlined, kernel

Packed = dict[int, bytes]

ONE_SHARD = np.ones(1, bool)
MAX_ENTRY_BYTES = 30
MIN_ENTRY_BYTES = 2


@dataclass(frozen=True)
class Cells:
    """Some rows unpacked: in each, distinct cells in ascending order, none of them zero."""

    offsets: Int64s
    cells: Int64s
    counts: Int64s
    weights: Int64s


def pack(
    keys: Sequence[int], rows: Int64s, cells: Int64s, counts: Int64s, weights: Int64s
) -> Packed:
    """Sum entries that come in any order. `rows` are positions in `keys`."""
    order = np.argsort(cells)
    offsets = offsets_of(np.bincount(rows, minlength=len(keys)))
    entries = _by_row(order, rows, offsets, cells, counts, weights)
    return as_packed(keys, *_write_rows(offsets, entries))


def unpack(rows: Sequence[bytes]) -> Cells:
    offsets, entries = _read_rows(*joined(rows))
    return Cells(offsets, *np.ascontiguousarray(entries.T))


def fold(rows: Sequence[bytes]) -> list[bytes]:
    """Each row as one run, or as no bytes if nothing is left. Equal rows fold to equal bytes."""
    data, offsets = _write_rows(*_read_rows(*joined(rows)))
    return _split(data, offsets)


def append(rows: Packed, changes: Packed) -> None:
    longer = {key: rows[key] + changes[key] for key in rows.keys() & changes.keys()}
    rows |= changes
    rows |= longer


def joined(rows: Sequence[bytes]) -> tuple[Bytes, Int64s]:
    sizes = np.fromiter(map(len, rows), np.int64, len(rows))
    return np.frombuffer(b"".join(rows), np.uint8), offsets_of(sizes)


def as_packed(keys: Iterable[int], data: Bytes, offsets: Int64s) -> Packed:
    return {key: run for key, run in zip(keys, _split(data, offsets), strict=True) if run}


def _split(data: Bytes, offsets: Int64s) -> list[bytes]:
    whole = data[: offsets[-1]].tobytes()
    return [whole[start:end] for start, end in pairwise(offsets.tolist())]


@inlined
def _write_varint(data: Bytes, at: int, value: int) -> int:
    while value >= 128:
        data[np.uint64(at)] = value & 127 | 128
        value >>= 7
        at += 1
    data[np.uint64(at)] = value
    return at + 1


@inlined
def _read_varint(data: Bytes, at: int) -> tuple[int, int]:
    value = shift = 0
    while True:
        byte: Any = np.int64(data[np.uint64(at)])
        value |= (byte & 127) << shift
        shift += 7
        at += 1
        if byte < 128:
            return value, at


@inlined
def write_entry(data: Bytes, at: int, gap: int, count: int, weight: int) -> int:
    """Write one entry and return where the next goes. The gap of a run's first is its cell + 1."""
    at = _write_varint(data, at, 2 * gap + (count == 1))
    if count != 1:
        at = _write_varint(data, at, (count << 1) ^ (count >> 63))
    return _write_varint(data, at, (weight << 1) ^ (weight >> 63))


@inlined
def end_run(data: Bytes, start: int, at: int) -> int:
    """Close the run written since `start`, unless it is empty, and return where the next goes."""
    if at > start:
        data[at] = 0
        at += 1
    return at


@inlined
def read_entry(data: Bytes, at: int) -> tuple[int, int, int, int]:
    """An entry's gap, count and weight, and where the next starts."""
    head, at = _read_varint(data, at)
    count = 2
    if not head & 1:
        count, at = _read_varint(data, at)
    weight, at = _read_varint(data, at)
    return head >> 1, (count >> 1) ^ -(count & 1), (weight >> 1) ^ -(weight & 1), at


@kernel
def _by_row(
    order: Int64s, rows: Int64s, offsets: Int64s, cells: Int64s, counts: Int64s, weights: Int64s
) -> Int64s:
    entries = np.empty((len(order), 3), np.int64)
    ends = offsets.copy()
    for source in order:
        at = ends[rows[source]]
        entries[at, 0], entries[at, 1] = cells[source], counts[source]
        entries[at, 2] = weights[source]
        ends[rows[source]] += 1
    return entries


@kernel
def _write_rows(offsets: Int64s, entries: Int64s) -> tuple[Bytes, Int64s]:
    """Pack rows of sorted (cell, count, weight), summing the entries of equal cells."""
    data = np.empty(len(entries) * MAX_ENTRY_BYTES + len(offsets), np.uint8)
    ends = np.zeros(len(offsets), np.int64)
    at = 0
    for row in range(len(offsets) - 1):
        previous, count, weight = -1, 0, 0
        for entry in range(offsets[row], offsets[row + 1]):
            cell = entries[entry, 0]
            count += entries[entry, 1]
            weight += entries[entry, 2]
            is_last = entry + 1 == offsets[row + 1] or entries[entry + 1, 0] != cell
            if is_last and (count or weight):
                at = write_entry(data, at, cell - previous, count, weight)
                previous, count, weight = cell, 0, 0
        at = ends[row + 1] = end_run(data, ends[row], at)
    return data, ends


@kernel
def _read_rows(data: Bytes, offsets: Int64s) -> tuple[Int64s, Int64s]:
    """Unpack each row by merging its runs, the shortest first, so that long ones move little."""
    entries = np.empty((len(data) // MIN_ENTRY_BYTES, 3), np.int64)
    spare = np.empty_like(entries)
    starts = np.empty(64, np.int64)  # of unmerged runs, each under half as long as the one before
    ends = np.zeros(len(offsets), np.int64)
    end = 0
    for row in range(len(offsets) - 1):
        at, runs = offsets[row], 0
        while at < offsets[row + 1]:
            starts[runs], cell = end, -1
            runs += 1
            while data[at]:
                gap, entries[end, 1], entries[end, 2], at = read_entry(data, at)
                cell += gap
                entries[end, 0] = cell
                end += 1
            at += 1
            while runs > 1:
                left, right = starts[runs - 2], starts[runs - 1]
                if at < offsets[row + 1] and 2 * (end - right) < right - left:
                    break
                end = _merge(entries, spare, left, right, end)
                runs -= 1
        ends[row + 1] = end
    return ends, entries[:end]


@kernel
def _merge(entries: Int64s, spare: Int64s, start: int, right: int, end: int) -> int:
    """Merge two adjacent runs in place, and return the new end."""
    left, size = 0, right - start
    for entry in range(size):
        for column in range(3):
            spare[entry, column] = entries[start + entry, column]
    at = start
    while left < size or right < end:
        from_left = right == end or (left < size and spare[left, 0] <= entries[right, 0])
        cell = spare[left, 0] if from_left else entries[right, 0]
        count = weight = 0
        if from_left:
            count, weight = spare[left, 1], spare[left, 2]
            left += 1
        if right < end and entries[right, 0] == cell:
            count += entries[right, 1]
            weight += entries[right, 2]
            right += 1
        if count or weight:
            entries[at, 0], entries[at, 1], entries[at, 2] = cell, count, weight
            at += 1
    return at
