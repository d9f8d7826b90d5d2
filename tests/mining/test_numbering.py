from datetime import date
from enum import Enum
from itertools import groupby, pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cobuy.errors import InvalidArgument
from cobuy.mining.numbering import FIRST_SLOTS, _through_pickle, numbered

LETTERS = "a7\0é茶"
Size = Enum("Size", ["SMALL", "LARGE"])


def assert_numbered(given_baskets, expected):
    baskets, items = numbered(given_baskets)
    runs = [baskets.items[start:end] for start, end in pairwise(baskets.offsets)]
    assert [{items[number] for number in run} for run in runs] == [set(b) for b in expected]
    assert baskets.sizes.tolist() == [len(set(basket)) for basket in expected]
    assert len(set(items)) == len(items)


@settings(max_examples=60)
@given(
    st.lists(st.lists(st.integers() | st.text(LETTERS) | st.sampled_from([7, "7", "007"]))),
    st.sampled_from([list, tuple, set, frozenset, dict.fromkeys, iter]),
    st.sampled_from([list, tuple, iter]),
)
def test_any_collections_of_integers_and_strings(baskets, inner, outer):
    assert_numbered(outer([inner(basket) for basket in baskets]), baskets)


@pytest.mark.parametrize("kind", [list, tuple, set, frozenset])
@pytest.mark.parametrize(
    "odd",
    [1.0, True, None, (), (1, 2), frozenset([1]), b"a", date(2026, 1, 1), Size.SMALL, "a" * 300],
)
def test_other_items_are_equal_when_python_says_so(kind, odd):
    baskets = [kind([1, "a", "2026-01-01"]), kind([odd, 2]), kind([1, odd])]
    assert_numbered(baskets, baskets)


def test_mixed_collections_arrays_and_views_that_do_not_last():
    assert_numbered([[1, 2], (2, 3), {1}, range(3)], [[1, 2], [2, 3], [1], [0, 1, 2]])
    assert_numbered(np.array([[1, 2], [2, 2]]), [[1, 2], [2]])
    views = (group for _, group in groupby(range(5), lambda item: item // 2))
    assert_numbered(views, [[0, 1], [2, 3], [4]])


def test_only_speed_depends_on_the_picklers_fast_mode(monkeypatch):
    monkeypatch.setattr("cobuy.mining.numbering._PlainPickler.fast", False)  # hides the real flag
    basket = ["tea", "milk", 7]
    baskets = [basket, ["milk", 7], basket]
    assert _through_pickle(baskets) is None
    assert_numbered(baskets, baskets)


def test_many_distinct_items():
    ids = [f"a-long-common-start-{number}" for number in range(FIRST_SLOTS // 2 + 5)]
    assert_numbered([ids, ids[::3]], [ids, ids[::3]])


@pytest.mark.parametrize("baskets", [["tea", "milk"], [1, 2], [["tea"], None]])
def test_a_basket_must_be_a_collection(baskets):
    with pytest.raises(InvalidArgument, match="collection of items"):
        numbered(baskets)


def test_a_list_is_no_item():
    with pytest.raises(TypeError, match="unhashable"):
        numbered([[1, [2]], [3]])
