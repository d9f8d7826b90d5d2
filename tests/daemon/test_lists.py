"""From events to published keys, with the daemon's loops run in this process."""

import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations, takewhile
from math import sqrt

import pytest

from cobuy import Recommender
from cobuy.baskets import DAY
from cobuy.events import Forget, ItemUpdate, Purchase, Refund, Signal
from cobuy.serving.cards import Mark, decode_customer
from cobuy.simulation import SimulatedShop
from daemon import policy
from daemon.settings import Settings
from daemon.stand_in import StandIn
from store.catalogue import read_catalogue
from store.jobs import ITEMSETS, Shard
from store.ledger import Ledger
from store.log import Notice
from store.models import Mining, read_status
from store.snapshot import Snapshot
from store.support import Supports
from store.table import Table
from store.verification import verify
from tests.model import brute_force, stored_counts
from tests.servers import wait_until

NOW = int(time.time() * 1000) - DAY
TEXTBOOK = ["125", "123", "24", "23", "124", "13", "23", "13", "1235"]


class Shop(StandIn):
    def __init__(self, store, **settings):
        super().__init__(store, Settings(**settings))
        self.store, self.ledger = store, Ledger(store)

    def send(self, *events):
        self.ledger.record(events)
        self.await_lists()

    def sell(self, baskets, first_id=0, **fields):
        self.send(
            *(Purchase(str(n), NOW + n, list(b), **fields) for n, b in enumerate(baskets, first_id))
        )

    def key(self, name):
        return json.loads(self.store.redis.get(f"{self.store.keys.prefix}:{name}") or "null")

    def items(self, name):
        return (self.key(name) or {}).get("items", [])


def simulated_baskets(orders):
    return [event_items(event) for event in SimulatedShop(items=60).purchases(orders)]


def event_items(event):
    return [line if isinstance(line, str) else line["id"] for line in event["items"]]


def test_neighbours_follow_every_change_even_of_other_items(any_store):
    baskets = simulated_baskets(300)
    with Shop(any_store) as shop:
        shop.sell(baskets[:299])
        shop.sell(baskets[299:], first_id=299)
        counts = brute_force(baskets)
        assert stored_counts(any_store) == counts
        for (item,) in (key for key in counts if len(key) == 1):
            cosines = [
                count / sqrt(counts[item,] * counts[key[1],])
                for key, count in counts.items()
                if key[:-1] == (item,)
            ]
            best = sorted(cosines, reverse=True)[:20]
            assert shop.key(f"similar:{item}")["scores"] == pytest.approx(best, rel=1e-3)


def test_a_customer_s_list_follows_what_others_come_to_buy_with_their_items(store):
    with Shop(store) as shop:
        shop.sell(["a"], customer_id="c1")
        shop.sell(["ab"] * 3 + ["x"] * 9, first_id=1)
        shop.sell(["ac"] * 9 + ["x"] * 9, first_id=20)
        card = decode_customer(store.redis.get(f"{store.keys.customer_card}c1"))
        ids = Snapshot.take(store).item_ids
        marks = {ids[n]: mark for n, mark in zip(card.new.items, card.new.evidence, strict=True)}
        assert marks == {"b": Mark.DISCOVERED, "c": Mark.DISCOVERED, "x": Mark.POPULAR}


def test_the_textbook_rules_are_published_and_their_counters_stay_live(store):
    with Shop(store, min_count=2, min_confidence=0.7) as shop:
        shop.sell(TEXTBOOK)
        rules = {("".join(r["antecedent"]), "".join(r["consequent"])) for r in shop.key("rules:5")}
        assert rules == {("5", "1"), ("5", "2"), ("5", "12"), ("15", "2"), ("25", "1")}
        assert len(Table.read(store, ITEMSETS)[1]) == 2
        shop.send(Refund("0", NOW, {"5": 1.0}))
        assert shop.key("rules:5") is None
        baskets = [{"1", "2"}, *map(set, TEXTBOOK[1:])]
        for items in combinations("12345", 3):
            assert Supports(store).of(items).count == sum(set(items) <= b for b in baskets)


def test_thresholds_over_budget_are_reported_and_never_cut_the_result(store):
    with Shop(store, min_count=2) as shop:
        shop.sell([list(map(str, range(1_000)))] * 2)
        mining = read_status(store, Mining)
        assert "min" in mining.failure
        assert "automatically" in mining.thresholds


def test_lists_without_support_are_removed(any_store):
    with Shop(any_store) as shop:
        shop.sell(["ab", "cd"], customer_id="c1", segment="uk")
        assert shop.items("together:a") == ["b"]
        assert shop.items("customer:c1") and shop.items("popular:segment:uk")
        shop.send(Refund("0", NOW), Refund("1", NOW))
        names = ("together:a", "similar:a", "customer:c1", "popular:segment:uk", "popular")
        assert [shop.key(name) for name in names] == [None] * len(names)


def test_the_oldest_orders_expire_with_their_profiles(store):
    with Shop(store, max_orders=2) as shop:
        shop.sell(["ab"], customer_id="old")
        shop.sell(["ac", "ad"], first_id=1)
        assert stored_counts(store) == brute_force(["ac", "ad"])
        assert shop.key("customer:old") is None


def test_a_later_command_keeps_the_limit_that_the_shop_was_given(store):
    with Shop(store, max_orders=2) as shop:
        shop.sell(["ab", "ac"])
    with Shop(store) as shop:
        shop.sell(["ad"], first_id=2)
    assert len(Snapshot.take(store).history.orders) == 2


def test_a_forgotten_customer_leaves_no_trace_in_redis(store):
    def traces():
        keys = list(store.scan_keys(store.keys.prefix))
        return [key for key in keys if "ann-7" in key + repr(content(key))]

    def content(key):
        readers = {b"hash": store.redis.hgetall, b"stream": store.redis.xrange}
        return readers.get(store.redis.type(key), store.redis.dump)(key)

    with Shop(store) as shop:
        shop.sell(["ab"], customer_id="ann-7")
        shop.send(Signal("ann-7", "c", NOW, 50))
        assert traces()
        shop.send(Forget("ann-7", NOW + DAY))
        assert shop.key("customer:ann-7") is None
        assert shop.items("together:a") == ["b"]
        wait_until(lambda: not traces(), "the log to be trimmed", seconds=20)


def test_an_item_out_of_stock_leaves_every_key_and_comes_back(store):
    with Shop(store, min_count=2) as shop:
        shop.sell(TEXTBOOK, customer_id="c1", segment="uk")
        names = ["together:1", "similar:1", "popular", "popular:segment:uk", "customer:c1"]
        shop.ledger.record([ItemUpdate("2", NOW, available=False)])
        at_once = Recommender(store.redis, store.keys.prefix).together("1")
        assert at_once and "2" not in [result.id for result in at_once]
        shop.await_lists()
        assert all(shop.items(name) and "2" not in shop.items(name) for name in names)
        assert '"2"' not in json.dumps(shop.key("rules:1"))
        shop.send(ItemUpdate("2", NOW + 1, available=True))
        assert all("2" in shop.items(name) for name in names)


def test_pins_noise_and_categories(store):
    with Shop(store, min_count=2) as shop:
        shop.sell(TEXTBOOK)
        shop.send(
            ItemUpdate("1", NOW, pinned=["new"], category="tea"), ItemUpdate("2", NOW, noise=True)
        )
        assert shop.items("together:1")[0] == "new"
        assert shop.key("rules:2") is None
        assert "1" in shop.items("popular:category:tea")
        shop.send(ItemUpdate("1", NOW + 1, pinned=[], category="coffee"))
        shop.await_learning()
        assert "new" not in shop.items("together:1")
        assert shop.key("popular:category:tea") is None


def test_a_new_item_borrows_lists_and_a_category_from_its_lookalikes(store):
    names = {"1": "green tea", "2": "steel kettle", "3": "black tea", "4": "glass kettle"}
    with Shop(store) as shop:
        shop.send(*(ItemUpdate(i, NOW, name, name.split()[1]) for i, name in names.items()))
        shop.sell(["12"] * 5 + ["34"] * 5)
        shop.send(ItemUpdate("9", NOW, "green tea bags"))
        shop.await_learning()
        assert shop.items("similar:9")[0] == "1"
        assert "2" in shop.items("together:9")
        assert read_catalogue(store)["9"].inferred_category == "tea"


def test_verify_finds_damage_and_rebuild_mends_it(any_store):
    baskets = simulated_baskets(100)
    with Shop(any_store) as shop:
        shop.sell(baskets)
        assert not any(finding.wrong for finding in verify(any_store))
        table = Table(any_store, Shard("pairs", 3))
        wait_until(lambda: any_store.redis.hdel(table.rows_key, 3), "the row to be folded")
        any_store.redis.set(any_store.keys.together + "stray", "{}")
        assert [finding.shard for finding in verify(any_store) if finding.wrong] == ["pairs:3"]
        shop.ledger.notify(Notice.REBUILD)
        shop.await_lists()
        assert stored_counts(any_store) == brute_force(baskets)
        assert shop.key("together:stray") is None


def test_a_view_that_lost_its_data_heals_by_itself(any_store):
    baskets = simulated_baskets(100)
    with Shop(any_store) as shop:
        shop.sell(baskets)
        wait_until(lambda: not any_store.redis.xlen(any_store.key("log")), "the log to be trimmed")
        table = Table(any_store, Shard("pairs", 3))
        any_store.redis.delete(table.guard_key, table.rows_key)
        wait_until(lambda: stored_counts(any_store) == brute_force(baskets), "the shard to heal")


def test_a_daemon_keeps_a_larger_limit_unless_it_is_given_one(store):
    policy.remember(store, Settings(max_orders=10**7, window_days=5))
    plain = policy.for_daemon(store, Settings())
    assert (plain.max_orders, plain.window_days) == (10**7, None)
    assert policy.for_daemon(store, Settings(max_orders=9)).max_orders == 9
    assert policy.for_command(store, Settings(window_days=0)).window_days == 0


def test_lists_and_expiry_keep_up_while_stock_and_orders_never_stop_changing(store):
    with Shop(store, max_orders=20) as shop, ThreadPoolExecutor() as pool:
        shop.sell(TEXTBOOK, customer_id="idle")
        shop.sell(["12"] * 11, first_id=-11)
        stop = threading.Event()

        def churn():
            for n in takewhile(lambda _: not stop.wait(0.002), range(100_000)):
                flip = ItemUpdate("9", NOW + n, available=bool(n % 2))
                shop.ledger.record([flip, Purchase(f"old {n}", 1, ["8"])])

        pool.submit(churn)
        try:
            shop.send(ItemUpdate("2", NOW, blocked=True))
            assert "2" not in shop.items("customer:idle") != []
        finally:
            stop.set()
