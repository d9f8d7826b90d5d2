"""The rules that are published under each item."""

from itertools import pairwise

import msgspec
import numpy as np

from cobuy.arrays import offsets_of
from cobuy.mining.rules import ANTECEDENT, Rules


def first_by_item(rules: Rules, n: int) -> dict[str, bytes]:
    """By item id, the first `n` rules whose antecedent holds it, as a JSON array."""
    antecedents = rules.part(ANTECEDENT).places()
    by_item = np.argsort(antecedents.items, kind="stable")
    rows = np.repeat(np.arange(len(rules)), antecedents.sizes)[by_item]
    places, starts, totals = np.unique(
        antecedents.items[by_item], return_index=True, return_counts=True
    )
    standing = np.arange(len(rows)) - np.repeat(starts, totals)  # among the item's own rules
    records = list(rules.take(rows[standing < n]))
    bounds = offsets_of(np.minimum(totals, n)).tolist()
    arrays = (msgspec.json.encode(records[start:end]) for start, end in pairwise(bounds))
    return dict(zip(rules.itemsets.vocabulary.ids[places], arrays, strict=True))
