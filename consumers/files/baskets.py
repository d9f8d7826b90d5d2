"""Files with a basket on each line."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from hashlib import blake2b
from itertools import pairwise

import numpy as np

from cobuy.arrays import Int32s, Int64s, offsets_of
from cobuy.baskets import History, Labels
from cobuy.events import MAX_ID_LENGTH, MAX_ORDER_ITEMS, Event, Purchase
from cobuy.orders import ItemNumbers
from consumers.files.assembly import assemble, no_labels
from consumers.files.report import TOO_MANY_LINES, Report
from consumers.files.source import SEPARATORS, Source
from consumers.values import now

BLOCK_LENGTH = 1 << 16  # small enough for its items to stay in the processor's cache
OPENING_LINES = 100  # files that agree this far are taken for versions of one file

_DIGEST_BYTES = 8
_LINE_END = "\0"
_END, _TOO_LONG = -1, -2
_LEAST_SHARE_OF_LINES = 0.25  # that must hold a separator, for it to be more than punctuation
_MOST_LINES_OF_ONE_LENGTH = 0.6  # beyond this share, a file could be a table
_NUMBERS_ONLY = re.compile(r"[\d\s]*")


class _Numbers(ItemNumbers):
    def __missing__(self, item_id: str) -> int:
        return _TOO_LONG if len(item_id) > MAX_ID_LENGTH else super().__missing__(item_id)


def basket_events(source: Source, report: Report) -> Iterator[Event]:
    """A purchase for each line, whose id comes from its items, its place and the file's opening.

    No id depends on a later line, so a file that has grown keeps the ids that it had.
    """
    time, opening = now(), blake2b(digest_size=_DIGEST_BYTES)
    for line, items in enumerate(_baskets(source, report), 1):
        if items:
            digest = opening if line <= OPENING_LINES else opening.copy()
            digest.update("\n".join([*items, _LINE_END]).encode())
            yield Purchase(f"{digest.hexdigest()}-{line}", time, items)


def basket_history(source: Source, report: Report) -> History:
    numbers = _Numbers()
    blocks = _blocks_of_baskets(source, report, numbers)
    sizes, items = map(np.concatenate, zip(*blocks, strict=True))
    return assemble(
        np.repeat(np.arange(len(sizes)), sizes),
        Labels(items, numbers.ids),
        np.full(len(sizes), now()),
        no_labels(len(sizes)),
        no_labels(len(sizes)),
    )


def is_ragged(source: Source) -> bool:
    """Whether the lines vary too much in length to be a table's rows."""
    if not (separator := _separator_of(source)):
        return False
    lines = filter(str.strip, source.sample.split("\n"))
    lengths = Counter(len(_cells(line, separator)) for line in lines)
    return max(lengths.values()) <= _MOST_LINES_OF_ONE_LENGTH * lengths.total()


def _baskets(source: Source, report: Report) -> Iterator[list[str]]:
    numbers = _Numbers()
    for sizes, items in _blocks_of_baskets(source, report, numbers):
        ids = list(map(numbers.ids.__getitem__, items.tolist()))
        yield from (ids[start:end] for start, end in pairwise(offsets_of(sizes).tolist()))


def _blocks_of_baskets(
    source: Source, report: Report, numbers: _Numbers
) -> Iterator[tuple[Int64s, Int32s]]:
    """Each line's size, which is 0 if it is blank or left out, and the items of all."""
    if not (separator := _separator_of(source)):
        raise source.error("can be split in several ways; set --separator, as `,` or `space`")
    numbers[_LINE_END], first_line = _END, 1
    for block in source.blocks(BLOCK_LENGTH):
        tokens = _tokens(block.removesuffix("\n") + "\n", separator)
        codes = np.fromiter(map(numbers.__getitem__, tokens), np.int32, len(tokens))
        sizes = np.diff(np.flatnonzero(codes == _END), prepend=-1) - 1
        items = codes[codes != _END]
        if sizes.max() > MAX_ORDER_ITEMS or codes.min() == _TOO_LONG:
            sizes, items = _within_limits(sizes, items, first_line, report)
        report.take("baskets", int(np.count_nonzero(sizes)))
        first_line += len(sizes)
        yield sizes, items


def _within_limits(
    sizes: Int64s, items: Int32s, first_line: int, report: Report
) -> tuple[Int64s, Int32s]:
    lines = np.repeat(np.arange(len(sizes)), sizes)
    faults = dict.fromkeys(lines[items == _TOO_LONG], f"item is over {MAX_ID_LENGTH} characters")
    faults |= dict.fromkeys(np.flatnonzero(sizes > MAX_ORDER_ITEMS), TOO_MANY_LINES)
    is_sound = np.ones(len(sizes), bool)
    for line, reason in faults.items():
        report.leave_out(reason, [f"line {first_line + line}"])
        is_sound[line] = False
    return sizes * is_sound, items[is_sound[lines]]


def _tokens(block: str, separator: str) -> list[str]:
    """The items of all lines, with `_LINE_END` after each line's."""
    if '"' in block:
        lines = block.split("\n")[:-1]
        cells = [cell for line in lines for cell in (*_cells(line, separator), _LINE_END)]
    elif separator == " ":
        return block.replace("\n", f" {_LINE_END} ").split()
    else:
        cells = block.replace("\n", f"{separator}{_LINE_END}{separator}").split(separator)
    return list(filter(None, map(str.strip, cells)))


def _cells(line: str, separator: str) -> list[str]:
    if '"' in line and len(line) < csv.field_size_limit():
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    return line.split(separator)


def _separator_of(source: Source) -> str | None:
    if source.separator:
        return source.separator
    sample = source.sample
    if _NUMBERS_ONLY.fullmatch(sample):
        return " "
    lines = [line.strip() for line in re.sub(r'"[^"\n]*"', "x", sample).split("\n") if line.strip()]
    shares = {mark: sum(mark in line for line in lines) / len(lines) for mark in SEPARATORS}
    for mark, share in shares.items():
        if share >= _LEAST_SHARE_OF_LINES:
            return mark
    if source.suffix == ".csv":
        return ","
    return None if any(shares.values()) else " "
