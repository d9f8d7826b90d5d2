import random
from collections import Counter
from itertools import permutations

import numpy as np
import pytest

from cobuy.baskets import DAY
from cobuy.counting.distinct import distinct
from cobuy.counting.pairs import pair_changes
from cobuy.counting.profiles import profile_changes
from cobuy.counting.rows import append, fold, pack, unpack
from cobuy.counting.tally import Tally
from cobuy.events import Purchase
from cobuy.orders import history_of


def random_purchases(seed, orders=300, days=400):
    rng = random.Random(seed)
    return [
        Purchase(
            str(number),
            (17_000 + rng.randrange(days)) * DAY,
            [str(item) for item in rng.sample(range(40), rng.randint(1, 8))],
            customer_id=rng.choice(["", "a", "b", "c"]),
        )
        for number in range(orders)
    ]


def pairs_of(tally, ids):
    rows = tally.pair_rows(np.arange(len(ids), dtype=np.int32))
    owners = np.repeat(rows.items, np.diff(rows.offsets))
    keys = [(ids[a], ids[b]) for a, b in zip(owners, rows.others, strict=True)]
    return dict(zip(keys, rows.counts, strict=True)), dict(zip(keys, rows.weights, strict=True))


@pytest.mark.parametrize("seed", range(5))
def test_rows_sum_their_runs(seed):
    rng = np.random.default_rng(seed)
    rows, counts, weights = {}, Counter(), Counter()
    for size in rng.choice([1, 5, 300], 40):
        entries = (
            rng.integers(0, 3, size),
            rng.integers(0, 50, size) << rng.choice([0, 52], size),
            rng.integers(-2, 3, size),
            rng.choice([0, 0, -1, 2**45], size),
        )
        append(rows, pack([0, 1, 2], *entries))
        for row, cell, count, weight in zip(*entries, strict=True):
            counts[row, cell] += count
            weights[row, cell] += weight
    for row, runs in rows.items():
        cells = sorted(c for r, c in counts if r == row and (counts[r, c] or weights[r, c]))
        for form in (runs, *fold([runs])):
            found = unpack([form])
            assert found.cells.tolist() == cells
            assert found.counts.tolist() == [counts[row, cell] for cell in cells]
            assert found.weights.tolist() == [weights[row, cell] for cell in cells]


@pytest.mark.parametrize("seed", range(3))
def test_counts_and_weights_equal_brute_force(seed):
    purchases = random_purchases(seed, orders=900)
    history = history_of(purchases)
    today = max(purchase.time for purchase in purchases) // DAY
    counts, weights, recent = Counter(), Counter(), Counter()
    for purchase in purchases:
        age = today - purchase.time // DAY
        for pair in permutations(purchase.items, 2):
            counts[pair] += 1
            weights[pair] += len(purchase.items) ** -0.75 * 2 ** (-age / 120)
        recent.update(dict.fromkeys(purchase.items, 2 ** (-age / 14)))

    tally = Tally(history)

    found_counts, found_weights = pairs_of(tally, history.item_ids)
    assert found_counts == counts
    assert found_weights == pytest.approx(weights, rel=1e-3)
    assert tally.sales().recent == pytest.approx([recent[i] for i in history.item_ids], rel=1e-3)
    assert tally.sales().orders == len(purchases)
    lines = sum(len(purchase.items) for purchase in purchases if purchase.customer_id == "a")
    assert tally.profiles(["a"]).counts.sum() == lines


def test_taking_orders_back_leaves_nothing():
    orders = history_of(random_purchases(7)).orders
    rows = pair_changes(orders)
    orders.signs[:] = -1
    for part in np.array_split(np.random.default_rng(0).permutation(len(orders)), 9):
        append(rows, pair_changes(orders.take(part)))
    assert set(fold(list(rows.values()))) == {b""}


@pytest.mark.parametrize("size", [0, 1, 5_000])
def test_distinct_agrees_with_numpy(size):
    rng = np.random.default_rng(size)
    values = rng.integers(0, 900, size) << rng.choice([0, 32, 52], size)
    expected = np.unique(values, return_inverse=True)
    assert [each.tolist() for each in distinct(values)] == [each.tolist() for each in expected]


def test_shards_share_out_the_profiles():
    history = history_of(random_purchases(3))
    everything = profile_changes(history.orders, history.feedback)
    for number, shards in enumerate(np.eye(16, dtype=bool)):
        expected = {key: row for key, row in everything.items() if key % 16 == number}
        assert profile_changes(history.orders, history.feedback, shards) == expected


def test_one_order_today_does_not_fade_an_old_history():
    old = random_purchases(1)
    before = Tally(history_of(old)).sales().weights
    after = Tally(history_of([*old, Purchase("new", 20_800 * DAY, ["new"])])).sales().weights
    assert after[:-1] == pytest.approx(before, rel=0.05)
