"""Keeping neighbours up to date, and building them all, beside similaripy and implicit."""

import time
import warnings
from collections.abc import Iterator
from functools import partial
from itertools import islice, pairwise

import msgspec
import numpy as np
import similaripy
from implicit.nearest_neighbours import CosineRecommender
from scipy.sparse import csr_matrix

from benchmarks.freshness import new_orders
from benchmarks.harness import Figure, best_of, data_file, main
from benchmarks.shops import REAL, Backfill
from cobuy.baskets import History
from cobuy.batches import batched
from cobuy.counting.pairs import pair_changes, pair_rows
from cobuy.counting.rows import Packed
from cobuy.counting.totals import Totals
from cobuy.ranking.neighbours import nearest
from cobuy.ranking.shop import Shop
from consumers.files import read_history
from store.jobs import COUNTING, pending
from store.snapshot import Snapshot
from store.views import folded

NEIGHBOURS = 20
NEW_ORDERS = 100
ROUNDS = 9
LISTS = [job for job, shard in COUNTING.items() if shard.view in ("pairs", "profiles")]


def run() -> Iterator[Figure]:
    for name, file in REAL.items():
        yield from full_build(name, read_history(data_file(file))[0])


def by_similaripy(items: csr_matrix, threads: int) -> csr_matrix:
    options = {"verbose": False, "num_threads": threads, "format_output": "csr"}
    return similaripy.cosine(items, k=NEIGHBOURS + 1, **options)


def by_implicit(items: csr_matrix, threads: int) -> csr_matrix:
    model = CosineRecommender(K=NEIGHBOURS + 1, num_threads=threads)
    with warnings.catch_warnings(action="ignore"):
        model.fit(items.T.tocsr(), show_progress=False)
    return model.similarity


PEERS = {"similaripy": by_similaripy, "implicit": by_implicit}


def matrix(history: History) -> csr_matrix:
    """A row per item, and a column per order."""
    baskets = history.orders.baskets
    ones = np.ones(len(baskets.items), np.float32)
    shape = len(baskets), len(history.item_ids)
    return csr_matrix((ones, baskets.items, baskets.offsets), shape).T.tocsr()


def fastest(history: History, threads: int) -> tuple[float, str]:
    items = matrix(history)
    return min((best_of(2, partial(build, items, threads)), name) for name, build in PEERS.items())


def full_build(name: str, history: History) -> Iterator[Figure]:
    n_items, nothing = len(history.item_ids), np.zeros(len(history.item_ids), bool)

    def count() -> tuple[Totals, Packed]:
        totals = Totals()
        totals.add(history.orders, history.feedback)
        return totals, pair_changes(history.orders)

    def build(totals: Totals, pairs: Packed) -> None:
        shop = Shop(totals.sales(n_items), history.item_ids, nothing, nothing)
        for items in np.array_split(shop.everything, 200):
            stored = [pairs.get(item, b"") for item in items.tolist()]
            rows = pair_rows(items, stored, totals.clock, n_items)
            nearest(shop, rows, np.full(len(items), NEIGHBOURS))

    theirs, peer = fastest(history, threads=1)
    totals, pairs = count()
    ways = {
        "from its folded counters": partial(build, totals, folded(pairs)),
        "with counting from nothing": lambda: build(*count()),
    }
    for way, work in ways.items():
        ours = best_of(2, work)
        what = f"Full k-NN build on one thread, {name}, {way}"
        yield Figure(what, f"{ours:.2f} s", f"{peer} {theirs:.2f} s", f"{theirs / ours:.1f}x")


def update(shop: Backfill, records: list[bytes]) -> Figure:
    ours = np.median([update_seconds(shop, records) for _ in range(ROUNDS)])
    shop.daemons[0].stop()
    history = Snapshot.take(shop.store).history
    refit, peer = fastest(history, threads=2)
    neighbours = PEERS[peer](matrix(history), 2)
    theirs = refit + best_of(1, partial(write_lists, shop, history, neighbours))
    return Figure(
        f"Lists up to date after {NEW_ORDERS} new orders",
        f"{ours:.2f} s",
        f"{peer} refit and write {theirs:.1f} s",
        f"{theirs / ours:.1f}x",
    )


def update_seconds(shop: Backfill, records: list[bytes]) -> float:
    """Until the lists of every item and customer in the orders are published."""
    body = b"[" + b",".join(islice(new_orders(records), NEW_ORDERS)) + b"]"
    time.sleep(0.5)
    started = time.perf_counter()
    shop.daemons[0].http.post("/v1/events", content=body).raise_for_status()
    while pending(shop.store, LISTS):
        time.sleep(0.005)
    return time.perf_counter() - started


def write_lists(shop: Backfill, history: History, neighbours: csr_matrix) -> None:
    ids = np.array(history.item_ids, object)
    others, scores = (
        ids[neighbours.indices].tolist(),
        neighbours.data.astype(float).round(4).tolist(),
    )
    lists = [
        (f"peer:{item}", msgspec.json.encode({"items": others[a:b], "scores": scores[a:b]}))
        for item, (a, b) in zip(ids, pairwise(neighbours.indptr.tolist()), strict=True)
    ]
    for some in batched(lists, 1_000):
        shop.store.redis.mset(dict(some))


if __name__ == "__main__":
    main(run)
