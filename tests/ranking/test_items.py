import math
import weakref
from dataclasses import replace

import numpy as np
import pytest

from cobuy.evaluation.memory import MemoryShop
from cobuy.events import Item
from cobuy.ranking.learning import learn
from cobuy.ranking.neighbours import item_lists
from cobuy.ranking.publisher import Publisher
from tests.ranking.shops import GROCER, history, ids, order, published, random_baskets, shop_of

MEASURES = {
    "cosine": lambda a, b: len(a & b) / math.sqrt(len(a) * len(b)),
    "jaccard": lambda a, b: len(a & b) / len(a | b),
    "euclidean": lambda a, b: 1 / (1 + math.sqrt(len(a ^ b))),
}


def orders_by_item(baskets):
    items = {item for basket in baskets for item in basket}
    return {item: {n for n, basket in enumerate(baskets) if item in basket} for item in items}


@pytest.mark.parametrize("measure", MEASURES)
def test_similar_is_the_exact_nearest_neighbours(measure):
    baskets = random_baskets(1)
    shop = shop_of(map(order, baskets), similarity=measure, list_length=5)
    holders = orders_by_item(baskets)
    for item, mine in holders.items():
        exact = {
            b: MEASURES[measure](mine, theirs) for b, theirs in holders.items() if mine & theirs
        }
        del exact[item]
        found = published(shop, f"similar:{item}")
        assert list(found.values()) == pytest.approx(sorted(exact.values())[::-1][:5], rel=1e-3)
        assert found == pytest.approx({other: exact[other] for other in found}, rel=1e-3)


def test_together_follows_the_count_recipe():
    baskets = random_baskets(2)
    shop = shop_of(map(order, baskets), list_length=30)
    holders = orders_by_item(baskets)
    lines = sum(map(len, baskets))

    def weight(orders):
        return sum(len(baskets[n]) ** -0.75 for n in orders)

    def score(a, b):
        both = weight(a & b)
        return (
            (both**2 / (both + 3) + len(baskets) / 1000 * len(b) / lines)
            / weight(a)
            / weight(b) ** 0.2
        )

    mine = holders.pop("i3")
    expected = {item: score(mine, theirs) for item, theirs in holders.items() if mine & theirs}
    assert published(shop, "together:i3") == pytest.approx(expected, rel=2e-3)


def test_a_best_seller_does_not_drown_a_pair_in_a_small_shop():
    shop = shop_of([*[order("AB")] * 3, order("AW"), *[order("W")] * 20])
    assert list(published(shop, "together:A")) == ["B", "W"]


def test_a_shop_is_freed_without_the_garbage_collector():
    """The daemon makes a shop for each batch, and seldom collects."""
    memory = shop_of(GROCER)
    shop = replace(memory.shop)
    item_lists(shop, memory.tally.pair_rows(shop.everything))
    reference = weakref.ref(shop)
    del shop
    assert reference() is None


def test_an_item_without_support_loses_its_keys():
    events = history(GROCER)
    shop = shop_of(GROCER)
    sold = events.orders.take(slice(18, 28))
    shop.add(replace(sold, signs=-sold.signs))
    rows = shop.tally.pair_rows(np.array([events.item_ids.index("B")], np.int32))
    lists = item_lists(shop.shop, rows)
    assert set(Publisher(shop.keys, shop.shop).items(lists, shop.read).values()) == {None}


def test_a_hidden_item_is_in_no_list_but_has_its_own():
    shop = shop_of([*GROCER, order("KT", "ann")], catalogue={"T": Item(available=False)})
    lists = {key: value for key, value in shop.all_keys().items() if "cobuy:_" not in key}
    assert len(lists) > 10
    assert [key for key, value in lists.items() if b'"T"' in value] == []
    assert list(published(shop, "together:T")) == ["K", "S"]


def test_noise_in_a_cart_says_nothing():
    shop = shop_of(GROCER, catalogue={"B": Item(noise=True)})
    assert {result.source for result in shop.cart(["B"])} == {"popular"}


def test_pins_lead_in_their_order_unless_hidden():
    catalogue = {"K": Item(pinned=["J", "K", "S", "M", "J"]), "S": Item(blocked=True)}
    shop = shop_of(GROCER, catalogue=catalogue)
    assert list(published(shop, "together:K")) == ["J", "M", "T"]
    assert [result.source for result in shop.together("K", 3)] == ["pinned", "pinned", "together"]


def shop_with_new_kettle(sales):
    events = history([*GROCER, *sales, order("N")])
    events = replace(events, orders=events.orders.take(slice(-1)))
    old, new = events.item_ids.index("K"), events.item_ids.index("N")

    def lookalikes(items):
        table = np.select([items == old, items == new], [new, old], -1).astype(np.int32)[:, None]
        return table, np.full(table.shape, 0.9, np.float32)

    return MemoryShop(events, lookalikes=lookalikes)


def test_a_new_item_borrows_from_its_lookalike_and_appears_beside_it():
    shop = shop_with_new_kettle([])
    assert [(r.id, r.source) for r in shop.together("N", 2)] == [
        ("T", "lookalike"),
        ("M", "lookalike"),
    ]
    assert ids(shop.cart(["N"], 1)) == ["T"]
    assert published(shop, "similar:N") == {"K": 0.9}
    assert "N" in published(shop, "similar:K")
    assert list(published(shop, "together:N")) == ["T", "M"]


def test_a_new_items_own_sales_take_over():
    assert set(published(shop_with_new_kettle([order("NJ")] * 2), "together:N")) == set("JTM")
    assert list(published(shop_with_new_kettle([order("NJ")] * 5), "together:N")) == ["J"]


def test_items_newer_than_the_model_are_ranked():
    shop = shop_of([*GROCER, *[order("XY", "ann")] * 3], learned=learn(history(GROCER)))
    assert ids(shop.cart(["X"], 1, customer="ann")) == ["Y"]
    assert ids(shop.cart(["K"], 1)) == ["T"]
