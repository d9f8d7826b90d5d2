"""Association rules: the result, and its derivation from frequent itemsets."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from cobuy.arrays import Bools, Int32s
from cobuy.baskets import Selection
from cobuy.jit import kernel
from cobuy.mining.itemsets import Itemsets
from cobuy.mining.results import Results
from cobuy.mining.rule import MEASURES, STRENGTH, Rule
from cobuy.mining.thresholds import Budget, OverBudget, Thresholds
from cobuy.mining.tree import COUNT, ITEM, PARENT, ROOT, find_child

WHOLE, ANTECEDENT, CONSEQUENT = PARTS = range(3)
# A consequent waiting to grow: its places in the path as bits, and the last place that it took.
BITS, NODE, SIZE, LAST = WAITING = tuple(range(4))
MAX_LENGTH = 63  # a consequent is a bit per item
STEPS_PER_LOOKUP = 8


@dataclass(frozen=True, repr=False, eq=False)
class Rules(Results[Rule]):
    """A rule is three nodes of the itemsets' tree. Its measures follow from their counts."""

    itemsets: Itemsets
    nodes: Int32s  # a row of `PARTS` per rule
    stability: Int32s | None = None

    def __len__(self) -> int:
        return len(self.nodes)

    def take(self, chosen: Selection) -> Self:
        stability = None if self.stability is None else self.stability[chosen]
        return replace(self, nodes=self.nodes[chosen], stability=stability)

    def part(self, part: int) -> Itemsets:
        """The `WHOLE` itemset, the `ANTECEDENT` or the `CONSEQUENT` of each rule."""
        return replace(self.itemsets, nodes=np.ascontiguousarray(self.nodes[:, part]))

    def measure(self, name: str) -> NDArray[Any]:
        """One of `MEASURES` for every rule. A conviction may be infinite."""
        return measure(name, self.itemsets.tree.counts, self.nodes)

    def sorted_by(self, name: str = STRENGTH[0]) -> Self:
        """Highest first, with ties broken by `STRENGTH`."""
        names = dict.fromkeys((name, *STRENGTH))
        return self.take(np.lexsort([-self.measure(name) for name in reversed(names)]))

    def mention(self, items: Bools) -> Bools:
        """Which rules hold an item that is flagged, by item number."""
        whole = self.part(WHOLE).baskets
        return np.logical_or.reduceat(items[whole.items], whole.offsets[:-1])

    def _records(self) -> Iterator[Rule]:
        columns = {name: self.measure(name) for name in MEASURES}
        conviction = columns["conviction"]
        columns["conviction"] = np.where(np.isinf(conviction), np.array(None), conviction)
        if self.stability is not None:
            columns["stability"] = self.stability
        sides = self.part(ANTECEDENT).ids(), self.part(CONSEQUENT).ids()
        return map(Rule, *sides, *(column.tolist() for column in columns.values()))


def measure(name: str, counts: NDArray[Any], nodes: Int32s) -> NDArray[Any]:
    """A measure of rules, given the count of every node.

    Each is one division of exact integers, so it is the float nearest to the true value, and
    equals a threshold whenever the true value does.
    """
    orders = int(counts[ROOT])
    both, antecedent, consequent = counts[nodes].astype(np.int64).T
    formulas = {
        "count": lambda: both,
        "support": lambda: both / orders,
        "confidence": lambda: both / antecedent,
        "lift": lambda: both * orders / (antecedent * consequent),
        "leverage": lambda: (both * orders - antecedent * consequent) / orders**2,
        "conviction": lambda: np.where(
            both == antecedent,
            np.inf,
            antecedent * (orders - consequent) / ((antecedent - both) * orders),
        ),
    }
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.asarray(formulas[name]())  # type: ignore[no-untyped-call]


def derive_rules(itemsets: Itemsets, thresholds: Thresholds, budget: Budget) -> Rules:
    """Every split of an itemset that meets the thresholds, or `OverBudget`."""
    found = np.empty((budget.rules + 1, len(PARTS)), np.int32)  # takes no memory until used
    size, steps = _split(
        itemsets.tree.nodes,
        itemsets.tree.children,
        itemsets.nodes,
        float(thresholds.min_confidence or 0),
        float(thresholds.min_lift or 0),
        int(min(thresholds.max_consequent or MAX_LENGTH, MAX_LENGTH)),
        budget.steps,
        found,
    )
    if size > budget.rules or steps > budget.steps:
        excess = f"over {budget.rules:,} rules" if size > budget.rules else "too many rules to try"
        raise OverBudget(
            f"these thresholds give {excess}; raise the minimum confidence or support, "
            "or lower the maximum length of rules or consequents"
        )
    found.resize((size, len(PARTS)), refcheck=False)
    return Rules(itemsets, found)


@kernel
def _split(
    nodes: Int32s,
    children: Int32s,
    chosen: Int32s,
    min_confidence: float,
    min_lift: float,
    max_consequent: int,
    max_steps: int,
    found: Int32s,
) -> tuple[int, int]:
    """Fill `found` until it is full or the steps run out. Returns the rows and steps used.

    Each itemset starts with an empty consequent, and items move there one at a time, depth first.
    They move in the order of the path, so each split comes up once, and its consequent is a child
    of the one before.
    """
    path = np.empty(MAX_LENGTH, np.int32)  # the itemset's node and its ancestors, upwards
    waiting = np.empty((MAX_LENGTH * MAX_LENGTH, len(WAITING)), np.int64)
    orders, size, steps = np.int64(nodes[ROOT, COUNT]), 0, 0
    for whole in chosen:
        length, path[0] = 0, whole
        while path[length] != ROOT:
            path[length + 1] = nodes[path[length], PARENT]
            length += 1
        waiting[0, BITS], waiting[0, NODE], waiting[0, SIZE], waiting[0, LAST] = 0, ROOT, 0, length
        both, depth = nodes[whole, COUNT], int(length > 1)
        while depth:
            depth -= 1
            bits, shorter, taken = waiting[depth, BITS], waiting[depth, NODE], waiting[depth, SIZE]
            for place in range(waiting[depth, LAST]):
                # The antecedent shares the path down to the first item that has been moved.
                moved, antecedent = bits | (1 << place), ROOT
                for kept in range(length - 1, -1, -1):
                    if moved >> kept == 0:
                        antecedent = path[kept]
                    elif not (moved >> kept) & 1:
                        item = nodes[path[kept], ITEM]
                        antecedent = find_child(nodes, children, antecedent, item)
                steps += STEPS_PER_LOOKUP * length
                # Moving more items to the consequent can only lower the confidence.
                if both / nodes[antecedent, COUNT] < min_confidence:
                    continue
                consequent = find_child(nodes, children, shorter, nodes[path[place], ITEM])
                expected = np.int64(nodes[antecedent, COUNT]) * nodes[consequent, COUNT]
                found[size, WHOLE] = whole
                found[size, ANTECEDENT], found[size, CONSEQUENT] = antecedent, consequent
                size += both * orders / expected >= min_lift  # or the next rule overwrites it
                if size == len(found) or steps > max_steps:
                    return size, steps
                if taken + 1 < min(max_consequent, length - 1):
                    waiting[depth, BITS], waiting[depth, NODE] = moved, consequent
                    waiting[depth, SIZE], waiting[depth, LAST] = taken + 1, place
                    depth += 1
    return size, steps
