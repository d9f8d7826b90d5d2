import json
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cobuy.ranking.lists import Lists

entries = st.tuples(
    st.integers(0, 12), st.sampled_from([-1.5, -0.5, -0.0, 0.0, 0.5, 1.0, 1.5, 3.0])
)
ragged = st.lists(st.lists(entries, max_size=20), max_size=6)


def lists_of(rows):
    flat = [entry for row in rows for entry in row]
    return Lists.of([len(row) for row in rows], [i for i, _ in flat], [s for _, s in flat], 0)


def rows_of(lists):
    flat = list(zip(lists.items.tolist(), lists.scores.tolist(), strict=True))
    return [flat[a:b] for a, b in zip(lists.offsets, lists.offsets[1:], strict=False)]


@given(ragged, st.integers(0, 8))
def test_best_keeps_the_top_positive_scores_and_breaks_ties_by_item(rows, depth):
    expected = [
        sorted((entry for entry in row if entry[1] > 0), key=lambda e: (-e[1], e[0]))[:depth]
        for row in rows
    ]
    assert rows_of(lists_of(rows).best(depth)) == expected


@pytest.mark.parametrize("levels", [1, 7, 10_000])
def test_best_is_exact_in_long_lists_of_any_range(levels):
    rng = np.random.default_rng(levels)
    scores = rng.choice(np.exp(rng.uniform(-80, 80, levels)).astype(np.float32), 3_000)
    row = list(zip(rng.permutation(len(scores)).tolist(), scores.tolist(), strict=True))
    for depth in (1, 20, 200):
        expected = sorted(row, key=lambda entry: (-entry[1], entry[0]))[:depth]
        assert rows_of(lists_of([row]).best(depth)) == [expected]


@given(ragged)
def test_merged_sums_each_item_in_order_of_appearance(rows):
    expected = []
    for row in rows:
        totals = Counter()
        for item, score in row:
            totals[item] += score
        expected.append(list(totals.items()))
    assert rows_of(lists_of(rows).merged()) == expected


@given(st.lists(st.tuples(st.lists(entries), st.lists(entries)), max_size=5))
def test_two_sets_of_lists_are_joined_and_looked_up_row_by_row(pairs):
    tables = [dict(right) for _, right in pairs]
    left, right = lists_of([row for row, _ in pairs]), lists_of([[*t.items()] for t in tables])
    both = list(zip(rows_of(left), tables, strict=True))
    assert rows_of(left.followed_by(right)) == [[*row, *table.items()] for row, table in both]
    assert left.scores_in(right).tolist() == [t.get(item, 0) for row, t in both for item, _ in row]


def test_rows_past_the_end_are_empty():
    table = lists_of([[(1, 1.0)], [(2, 2.0)]])
    assert rows_of(table.rows(np.array([1, 2, 9, 0]))) == [[(2, 2.0)], [], [], [(1, 1.0)]]


def test_documents_keep_four_digits_and_ids_as_text():
    lists = lists_of([[(0, 0.123456), (1, 0.000012345678), (2, 1e-9)], []])
    first, second = lists.documents(['a"b', "007", "c"], 2)
    assert json.loads(first) == {"items": ['a"b', "007"], "scores": [0.1235, 0.00001235]}
    assert second is None
