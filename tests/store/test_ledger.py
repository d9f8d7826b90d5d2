import random
from concurrent.futures import ThreadPoolExecutor

import pytest
import redis

from cobuy.baskets import DAY
from cobuy.errors import CobuyError
from cobuy.events import MAX_ORDER_ITEMS, Forget, ItemUpdate, Purchase, Refund, Reject, Signal
from store import counters
from store.books import ORDERS
from store.catalogue import read_catalogue
from store.erasure import erase
from store.errors import Lost
from store.expiry import expire
from store.ledger import Ledger
from store.log import Log
from store.positions import Advance, Misplaced, Position, read_positions
from store.redis_store import FORMAT, Store
from store.rejects import REJECTS_KEPT, latest_rejects, rejects_by_reason
from store.revision import Revision
from store.snapshot import Snapshot
from store.state import START, Head
from tests.servers import Proxy, RedisProcess

NOW = 20_000 * DAY


def order(number, days_ago=0, customer="", items=("a", "b")):
    return Purchase(str(number), NOW - days_ago * DAY, list(items), customer_id=customer)


def test_writers_in_parallel_lose_no_line_of_one_order(any_store):
    def write(writer):
        ledger = Ledger(any_store)
        for line in range(15):
            ledger.record([order(1, items=[f"{writer}-{line}"])])

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write, range(4)))
    history = Snapshot.take(any_store).history
    assert len(set(history.item_ids)) == len(history.orders.baskets.items) == 60


def test_a_lost_reply_stores_records_rejects_and_position_once():
    with RedisProcess() as server, Proxy(server.port) as proxy:
        store = Store(proxy.url)
        ledger = Ledger(store)
        batch = (
            [order(1)],
            [Reject("empty", "", "", 0)],
            Advance("t", {0: None}, {0: Position("id", 2)}),
        )
        proxy.drop_next_reply(to=b"EVAL")
        with pytest.raises(redis.ConnectionError):
            ledger.record(*batch)
        with pytest.raises(Misplaced):
            ledger.record(*batch)
        ledger.record([order(2, items=["c"])])
        assert Snapshot.take(store).item_ids == ["a", "b", "c"]
        assert (Head.read(store).orders, rejects_by_reason(store)) == (2, {"empty": 1})
        assert read_positions(store, "t") == {0: Position("id", 2)}


def test_a_follower_notices_a_ledger_that_went_back_and_on():
    with RedisProcess() as server:
        store = Store(server.url)
        ledger = Ledger(store)
        ledger.record([order(1)])
        saved = server.snapshot()
        ledger.record([order(2, items=["lost"])])
        ahead = Head.read(store).cursor
        server.restore(saved)
        store.redis.connection_pool.disconnect()
        for number in (3, 4):
            with pytest.raises(Lost):
                Log(store).read(ahead)
            Ledger(store).record([order(number, items=[f"new {number}"])])
        ledger.record([order(5, items=["lost"])])
        assert Snapshot.take(store).item_ids == ["a", "b", "new 3", "new 4", "lost"]


def test_the_log_is_kept_while_held_and_lost_once_trimmed(store):
    log = Log(store)
    with log.held():
        Ledger(store).record([order(1)])
        log.trim(Head.read(store).cursor)
        assert len(log.read(START)) == 1
    log.trim(Head.read(store).cursor)
    assert not log.continues_from(START)
    assert log.continues_from(Head.read(store).cursor)


def test_a_snapshot_includes_what_changes_while_it_is_read(store, monkeypatch):
    ledger = Ledger(Store(store.url, store.keys.prefix))
    ledger.record([order(number, days_ago=1) for number in range(3_000)])
    scan, later = store.scan_hash, iter(range(3_000, 4_000))

    def scan_while_writing(key):
        for page in scan(key):
            yield page
            ledger.record([order(next(later))])
            expire(ledger, 2_900, None)

    monkeypatch.setattr(store, "scan_hash", scan_while_writing)
    snapshot = Snapshot.take(store)
    assert snapshot.cursor == Head.read(store).cursor
    assert len(snapshot.history.orders) == 2_900


def test_the_oldest_expire_first_while_few_are_indexed(any_store):
    ledger, picks = Ledger(any_store), random.Random(0)
    ages = {}
    for _ in range(12):  # some are repeats with an earlier time, and some are replays of expired
        arrived = {str(picks.randrange(4_000)): picks.randrange(300) for _ in range(300)}
        ledger.record([order(number, age) for number, age in arrived.items()])
        ages |= {number: max(age, ages.get(number, 0)) for number, age in arrived.items()}
        assert any_store.redis.zcard(ORDERS.by_time(any_store)) <= 900 * (len(ages) > 1_500)
        while expire(ledger, 1_500, None):
            pass
        ages = dict(sorted(ages.items(), key=lambda each: (-each[1], each[0]))[-1_500:])
        assert set(map(bytes.decode, any_store.redis.hkeys(ORDERS.key(any_store)))) == set(ages)


def test_writers_wait_while_the_ledger_is_far_over_its_limit(store, monkeypatch):
    monkeypatch.setattr(counters, "MOST_UNCOUNTED", 1_000)
    monkeypatch.setattr(counters, "uncounted", lambda _: 0)
    ledger = Ledger(store)
    ledger.record([order(number) for number in range(1_600)])
    waits = [counters.is_far_behind(store)]
    while expire(ledger, 10, None):
        waits.append(counters.is_far_behind(store))
    assert waits == [False, True, False, False, False]


def test_a_view_that_is_repeated_later_leaves_the_index(store):
    ledger = Ledger(store)
    ledger.record([Signal("c", item, NOW + time, 1) for time, item in enumerate("abc")])
    ledger.record([Signal("c", "tie", NOW, 1), Signal("c", "other tie", NOW, 1)])
    expire(ledger, 4, None)
    ledger.record([Signal("c", item, NOW + 9, 1) for item in ("a", "tie", "other tie")])
    expire(ledger, 3, None)
    assert Snapshot.take(store).history.feedback.times.tolist() == [NOW + 9] * 3


def test_expiry_goes_on_after_a_flush_while_it_was_indexing(store, monkeypatch):
    ledger, orders = Ledger(store), [order(day, days_ago=day) for day in range(20)]
    ledger.record(orders)
    with monkeypatch.context() as patch:
        patch.setattr(Revision, "revise", lambda *_: (store.delete_everything(), patch.undo()))
        expire(ledger, 1_000, window_days=10)
    ledger.record(orders)
    assert expire(ledger, 1_000, window_days=10) == 8


def test_an_erasure_that_a_restart_undid_is_done_again(monkeypatch):
    with RedisProcess() as server:
        store = Store(server.url)
        ledger = Ledger(store)
        ledger.record([order(1, customer="ann-7")])
        ledger.record([Forget("ann-7", NOW + 1)])
        saved, conclude = server.snapshot(), Revision.conclude

        def conclude_after_losing_writes(revision, marks):
            server.restore(saved)
            store.redis.connection_pool.disconnect()
            conclude(revision, marks)

        with monkeypatch.context() as patch:
            patch.setattr(Revision, "conclude", conclude_after_losing_writes)
            erase(ledger)
        assert erase(ledger)
        assert "ann-7" not in repr(Snapshot.take(store).records)


@pytest.mark.parametrize("units", [2, 255, 256, 2.5, 0.25, 3.0000000001])
def test_any_quantity_is_kept_until_all_of_it_is_refunded(store, units):
    ledger, bought = Ledger(store), Purchase("1", NOW, ["a", "b"], [units, 1.0])
    assert ledger.record([bought, bought]).repeated == {Purchase: 1}
    for part, left in enumerate((2, 1)):
        ledger.record([Refund("1", NOW, {"a": units / 2}, str(part))])
        assert len(Snapshot.take(store).history.orders.baskets.items) == left


def test_the_window_ignores_a_stray_date_and_follows_real_traffic(store):
    ledger = Ledger(store)
    ledger.record([order(day, days_ago=3_000 + day) for day in range(20)] + [order("stray")])
    assert not expire(ledger, 1_000, window_days=30)
    assert expire(ledger, 1_000, window_days=10)
    assert Head.read(store).orders == 12
    ledger.record([order("second")])
    assert expire(ledger, 1_000, window_days=10)
    assert Head.read(store).orders == 2


def test_erasure_leaves_no_trace_and_survives_a_replay_dated_later(store):
    def events(time):
        return [
            Purchase("1", time, ["a"], [], "ann-7"),
            Signal("ann-7", "a", time, 50, is_dated=False),
        ]

    ledger = Ledger(store)
    ledger.record([*events(NOW), Forget("ann-7", NOW + 1)])
    assert erase(ledger)
    ledger.record(events(NOW + 2))
    records = Snapshot.take(store).records
    assert "ann-7" not in repr(records)
    assert Head.read(store).orders == 1

    ledger.record([order(2, days_ago=-1, customer="ann-7"), Signal("ann-7", "a", NOW + 3, 50)])
    history = Snapshot.take(store).history
    assert (history.orders.customers.names, len(history.feedback)) == (["ann-7"], 1)


def test_the_latest_rating_stands_whatever_the_order_of_arrival(store):
    Ledger(store).record([Signal("c", "a", NOW, 20), Signal("c", "a", NOW - 1, 50)])
    assert Snapshot.take(store).history.feedback.kinds.tolist() == [20]


def test_item_fields_keep_their_latest_values(store):
    Ledger(store).record(
        [
            ItemUpdate("a", 2, available=False, attributes={"size": "L", "old": None}),
            ItemUpdate("a", 1, name="Mug", available=True, attributes={"size": "S", "old": 1.0}),
        ]
    )
    item = read_catalogue(store)["a"]
    assert (item.name, item.available, item.attributes) == ("Mug", False, {"size": "L"})
    assert store.redis.getbit(store.keys.hidden, 0)


def test_an_order_cannot_grow_past_the_limit_line_by_line(store):
    ledger = Ledger(store)
    ledger.record([order(1, items=map(str, range(MAX_ORDER_ITEMS)))])
    (reject,) = ledger.record([order(1, items=["one more"])]).rejects
    assert reject.reason == "too_large"
    assert len(Snapshot.take(store).history.orders.baskets.items) == MAX_ORDER_ITEMS
    assert Head.read(store).item_ids == MAX_ORDER_ITEMS


def test_a_writer_says_so_when_item_ids_were_deleted(store):
    Ledger(store).record([order(1)])
    store.redis.delete(f"{store.keys.item_ids}0")
    with pytest.raises(CobuyError, match="restore a backup"):
        Ledger(store).record([order(2)])


def test_rejects_are_all_counted_and_only_the_latest_kept(store):
    for _ in range(2):
        Ledger(store).record([], [Reject("empty", "", str(n), 0) for n in range(REJECTS_KEPT)])
    kept = latest_rejects(store, 10 * REJECTS_KEPT)
    assert (len(kept), kept[0].origin) == (REJECTS_KEPT, str(REJECTS_KEPT - 1))
    assert rejects_by_reason(store) == {"empty": 2 * REJECTS_KEPT}


def test_a_newer_format_is_refused(store):
    Ledger(store).record([order(1)])
    store.check_format()
    assert store.redis.incr(store.key("format")) == FORMAT + 1
    with pytest.raises(CobuyError, match="upgrade cobuy"):
        store.check_format()


def test_large_baskets_are_counted_in_small_batches(store):
    for number in range(4):
        Ledger(store).record([order(number, items=map(str, range(4_000)))])
    assert list(map(len, Log(store).between(START, Head.read(store).cursor))) == [2, 2]
