"""Mining from Python lists beside four libraries, and `cobuy mine` beside pandas with pyfim."""

import csv
import gzip
import json
import multiprocessing
import subprocess
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator, Sized
from contextlib import suppress
from functools import partial
from itertools import pairwise
from pathlib import Path

import efficient_apriori
import fim
import mlxtend.frequent_patterns
import numpy as np
import pandas as pd
import rusket

from benchmarks.harness import Figure, best_of, data_file, main
from cobuy import association_rules, frequent_itemsets
from cobuy.simulation import SimulatedShop

Lists = list[list[str]]
Miner = Callable[[Lists, int, int | None], Sized]

# By data set: the minimum count, the maximum length, and the number of itemsets if it is known.
CASES: dict[str, list[tuple[int, int | None, int | None]]] = {
    "groceries": [(99, None, 333), (2, None, None)],
    "retail": [(882, None, 159), (9, 4, 207_508)],
    "completejourney": [(500, None, None), (10, 4, 239_423)],
    "onlineretail": [(100, 4, 18_435), (50, None, None)],
    "chess": [(2557, None, 8_227), (1918, None, None), (1598, None, None)],
    "simulated shop": [(10, 4, None)],
    "random dense": [(1500, None, None)],
}
REPEATS = 2
PATIENCE = 0.5  # seconds past pyfim's time, after which a library is stopped

SCRIPT = """
import collections, json, sys
import fim, pandas
lines = pandas.read_csv(sys.argv[1], usecols=["order_id", "item_id", "quantity"])
lines = lines[lines.quantity > 0]
orders = collections.defaultdict(list)
for order, item in zip(lines.order_id.tolist(), lines.item_id.tolist()):
    orders[order].append(item)
baskets = list(orders.values())
if sys.argv[2] == "itemsets":
    rows = fim.eclat(baskets, supp=-10, zmax=4, report="as")
    names = "items", "count", "support"
else:
    rows = fim.fpgrowth(baskets, "r", supp=-10, conf=50, zmin=2, zmax=4, report="ascl", mode="o")
    names = "consequent", "antecedent", "count", "support", "confidence", "lift"
print(json.dumps([dict(zip(names, row)) for row in rows]))
"""
FLAGS = {"itemsets": "--itemsets", "rules": "--min-confidence 0.5 --max-consequent 1"}


def load(name: str) -> Lists:
    if name == "random dense":
        holds = np.random.default_rng(0).random((20_000, 50)) < np.linspace(0.2, 0.8, 50)
        return [list(map(str, np.flatnonzero(row))) for row in holds]
    if name == "simulated shop":
        history = SimulatedShop(seed=1).history(100_000)
        baskets = history.orders.baskets
        ids = [history.item_ids[item] for item in baskets.items]
        return [ids[start:end] for start, end in pairwise(baskets.offsets)]
    if name in ("groceries", "retail", "chess"):
        with gzip.open(data_file(f"{name}.dat.gz"), "rt") as file:
            return [line.split() for line in file]
    orders: dict[str, dict[str, None]] = defaultdict(dict)
    with gzip.open(data_file(f"{name}.csv.gz"), "rt") as file:
        for line in csv.DictReader(file):
            if float(line["quantity"]) > 0:
                orders[line["order_id"]][line["item_id"]] = None
    return [list(items) for items in orders.values()]


def with_pyfim(method: str, baskets: Lists, count: int, length: int | None) -> Sized:
    return getattr(fim, method)(baskets, supp=-count, zmax=length or -1)


def with_rusket(method: str, baskets: Lists, count: int, length: int | None) -> Sized:
    lines = pd.Series(baskets, name="item").explode().reset_index()
    matrix, names = rusket.from_transactions_csr(lines)
    share = (count - 0.5) / len(baskets)
    return rusket.mine(matrix, share, max_len=length, method=method, column_names=names)


def with_mlxtend(baskets: Lists, count: int, length: int | None) -> Sized:
    table = rusket.from_transactions(baskets, min_item_count=count)
    return mlxtend.frequent_patterns.fpgrowth(table, (count - 0.5) / len(baskets), max_len=length)


def with_efficient_apriori(baskets: Lists, count: int, length: int | None) -> Sized:
    share, longest = (count - 0.5) / len(baskets), length or max(map(len, baskets))
    by_length, _ = efficient_apriori.itemsets_from_transactions(baskets, share, longest)
    return [itemset for itemsets in by_length.values() for itemset in itemsets]


PYFIM = {f"pyfim {method}": partial(with_pyfim, method) for method in ("eclat", "fpgrowth")}
OTHERS: dict[str, Miner] = {
    **{f"rusket {method}": partial(with_rusket, method) for method in ("eclat", "fpgrowth")},
    "mlxtend": with_mlxtend,
    "efficient-apriori": with_efficient_apriori,
}


def time_apart(work: Callable[[], Sized], expected: int, limit: float) -> float | None:
    """Seconds in a process of its own, or None if it takes too long or finds something else."""
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)

    def report() -> None:
        with suppress(MemoryError):
            sender.send(len(work()) == expected)
            sender.send(best_of(REPEATS, work))

    process = context.Process(target=report)
    process.start()
    try:
        agrees = receiver.poll(limit) and receiver.recv()
        return receiver.recv() if agrees and receiver.poll(limit * REPEATS) else None
    finally:
        process.kill()
        process.join()


def require(holds: bool, what: str) -> None:
    if not holds:
        raise SystemExit(f"results differ: {what}")


def from_lists(
    name: str, baskets: Lists, count: int, length: int | None, known: int | None
) -> Figure:
    what = f"Mining {name} from lists at count {count:,}" + (f", up to {length}" if length else "")
    mine = partial(frequent_itemsets, baskets, min_count=count, max_length=length)
    found = {itemset.items: itemset.count for itemset in mine()}
    size = len(found)
    theirs = {tuple(sorted(items)): n for items, n in with_pyfim("eclat", baskets, count, length)}
    require(found == theirs and known in (None, size), what)
    del found, theirs

    ours, as_objects = best_of(REPEATS, mine), best_of(1, lambda: list(mine()))
    times = {
        peer: best_of(REPEATS, partial(miner, baskets, count, length))
        for peer, miner in PYFIM.items()
    }
    limit = min(times.values()) + PATIENCE
    for peer, miner in OTHERS.items():
        if seconds := time_apart(partial(miner, baskets, count, length), size, limit):
            times[peer] = seconds
    best = min(times, key=times.__getitem__)
    return Figure(
        f"{what} ({size:,} itemsets)",
        f"{ours:.3f} s ({as_objects:.3f} s with an object for each)",
        f"{best} {times[best]:.3f} s",
        f"{times[best] / ours:.1f}x",
    )


def whole_process(result: str) -> Figure:
    orders = data_file("completejourney.csv.gz")
    flags = f"--min-count 10 --max-length 4 --json {FLAGS[result]}".split()
    commands = (
        [Path(sys.executable).with_name("cobuy"), "mine", orders, *flags],
        [sys.executable, "-c", SCRIPT, orders, result],
    )
    call = partial(subprocess.run, check=True, capture_output=True)
    counts = [sorted(row["count"] for row in json.loads(call(c).stdout)) for c in commands]
    require(counts[0] == counts[1], f"{result} of the whole process")
    ours, theirs = (best_of(1, partial(call, command)) for command in commands)
    return Figure(
        f"`cobuy mine --json` on completejourney ({len(counts[0]):,} {result})",
        f"{ours:.2f} s",
        f"pandas and pyfim {theirs:.2f} s",
        f"{theirs / ours:.1f}x",
    )


def run() -> Iterator[Figure]:
    rules = association_rules(frequent_itemsets(load("groceries"), 0.006), 0.25, max_consequent=1)
    lengths = np.bincount([len(rule.items) for rule in rules]).tolist()
    require(lengths == [0, 0, 150, 297, 16], "the rules that arules finds in groceries")
    for name, cases in CASES.items():
        baskets = load(name)
        yield from (from_lists(name, baskets, *case) for case in cases)
    yield from map(whole_process, FLAGS)


if __name__ == "__main__":
    main(run)
