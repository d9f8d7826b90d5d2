"""Shops of other shapes and sizes, and what each thing costs in Redis."""

from collections import Counter
from collections.abc import Iterator
from functools import partial
from random import Random
from statistics import median

import msgspec
import numpy as np

from benchmarks.harness import Figure, best_of, main
from benchmarks.neighbours import update
from benchmarks.shops import Backfill, item_ids, multiplied, real_orders
from cobuy import Recommender
from cobuy.batches import batched
from cobuy.counting.clock import Clock
from cobuy.counting.pairs import pair_rows
from cobuy.simulation import SimulatedShop
from store.jobs import COUNTING
from store.redis_store import Store
from store.state import Head
from store.table import Table
from tests.servers import Kafka, KafkaProcess

READS = 200


def run() -> Iterator[Figure]:
    with KafkaProcess() as kafka:
        yield from ten_times(kafka)
        for name, make in SIMULATED.items():
            records = make()
            with Backfill(kafka, records) as shop:
                yield from describe(f"Simulated, {name}", shop, records)


def simulated(orders: int, change=lambda number, order: {}, **shape) -> list[bytes]:
    purchases = SimulatedShop(seed=7, **shape).purchases(orders, days=365)
    return [msgspec.json.encode(each | change(n, each)) for n, each in enumerate(purchases)]


def with_long_tail(number: int, order: dict) -> dict:
    return {"items": [*order["items"], *(f"tail-{number}-{n}" for n in range(3))]}


def by_a_new_customer(number: int, order: dict) -> dict:
    return {"customer_id": f"customer-{number}"}


SIMULATED = {
    "a tiny shop": partial(simulated, 200),
    "a million items": partial(simulated, 250_000, with_long_tail, items=10**6, customers=50_000),
    "two million customers": partial(simulated, 2_000_000, by_a_new_customer, items=20_000),
    "baskets of 300 items": partial(simulated, 5_000, items=20_000, basket_size=300),
}


def ten_times(kafka: Kafka) -> Iterator[Figure]:
    usual, costs = real_orders("Complete Journey"), []
    for times in (1, 10):
        name = f"Complete Journey x{times}"
        with Backfill(kafka, multiplied(usual, times)) as shop:
            shop.await_learning()
            orders, pairs = Head.read(shop.store).orders, count_pairs(shop.store)
            costs.append((shop.counted_seconds / orders, shop.redis_megabytes(), orders + pairs))
            yield from describe(name, shop, usual)
            yield sizes(shop.store, pairs)
            yield update(shop, usual)
    time, memory, things = (large / small for small, large in zip(*costs, strict=True))
    yield Figure("Ten times the orders: time per order", "", "the usual size", f"{time:.2f}x")
    yield Figure(
        "Ten times the orders: Redis memory", f"{memory:.1f}x", f"orders + pairs {things:.1f}x"
    )


def describe(name: str, shop: Backfill, records: list[bytes]) -> Iterator[Figure]:
    head, customers = Head.read(shop.store), count_customers(shop.store)
    yield Figure(
        f"**{name}**: {head.orders:,} orders, {head.item_ids:,} items, {customers:,} customers",
        f"counted in {shop.counted_seconds:.1f} s, published in {shop.published_seconds:.1f} s; "
        f"Redis {shop.redis_megabytes():,.0f} MB, daemon {shop.peak_megabytes:,.0f} MB",
    )
    yield reads(shop, records)


def reads(shop: Backfill, records: list[bytes]) -> Figure:
    """The shop's own orders as questions, each asked once."""
    recommender, daemon = Recommender(shop.redis.url), shop.daemons[0]
    ways = {
        "key": lambda items, _: shop.store.redis.get(shop.store.keys.together + items[0]),
        "Python cart": lambda items, customer: recommender.cart(items, customer=customer),
        "HTTP cart": lambda items, customer: daemon.get("/v1/cart", item=items, customer=customer),
        "HTTP support": lambda items, _: daemon.support(*items[:2]),
    }
    orders = map(msgspec.json.decode, Random(0).sample(records, READS))
    carts = [(item_ids(each), each.get("customer_id", "guest")) for each in orders]
    seconds = {
        way: median(best_of(1, partial(ask, *cart)) for cart in carts) for way, ask in ways.items()
    }
    return Figure(
        "Median read", ", ".join(f"{way} {s * 1000:.2f} ms" for way, s in seconds.items())
    )


def count_customers(store: Store) -> int:
    shards = (shard for shard in COUNTING.values() if shard.view == "profiles")
    return sum(store.redis.hlen(Table(store, shard).labels_key) for shard in shards)


def count_pairs(store: Store) -> int:
    """Distinct directed pairs."""
    n_items = Head.read(store).item_ids
    shards = (shard for shard in COUNTING.values() if shard.view == "pairs")
    return sum(
        len(pair_rows(np.zeros(len(rows), np.int32), rows, Clock.of([]), n_items).others)
        for shard in shards
        for rows in batched(list(Table.read(store, shard)[1].values()), 100)
    )


def sizes(store: Store, pairs: int) -> Figure:
    head = Head.read(store)
    units = {
        "order": (head.orders, (":orders",)),
        "directed pair": (pairs, ("}:pairs",)),
        "customer": (count_customers(store), ("}:profiles", ":customer:")),
        "item": (head.item_ids, (":together:", ":similar:", ":item:", "}:totals", ":shelf:")),
    }
    used = Counter()
    for keys in batched(list(store.scan_keys("cobuy:")), 1_000):
        pipeline = store.pipeline()
        for key in keys:
            pipeline.memory_usage(key, samples=0)
        for key, size in zip(keys, pipeline.execute(), strict=True):
            owners = (unit for unit, (_, marks) in units.items() if any(m in key for m in marks))
            used[next(owners, "")] += size or 0
    each = (f"{unit} {used[unit] / count:,.1f}" for unit, (count, _) in units.items())
    return Figure("Redis bytes for each", f"{', '.join(each)}; the rest {used[''] / 1e6:.0f} MB")


if __name__ == "__main__":
    main(run)
