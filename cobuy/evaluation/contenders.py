"""The methods that are measured: cobuy itself, best sellers and plain Apriori."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import islice

import numpy as np

from cobuy.baskets import History, Orders
from cobuy.counting.clock import RECENT
from cobuy.evaluation.cases import TASKS, Case
from cobuy.evaluation.measures import CUTOFF, Answer
from cobuy.evaluation.memory import MemoryShop
from cobuy.mining.itemsets import find_itemsets
from cobuy.mining.miner import TRIAL_BUDGET, mine
from cobuy.mining.published import first_by_item
from cobuy.mining.rules import ANTECEDENT, CONSEQUENT, Rules, derive_rules
from cobuy.mining.thresholds import BUDGET, OverBudget, Thresholds
from cobuy.ranking.learning import learn, panel, tune
from cobuy.ranking.learning.fading import totals_of
from cobuy.ranking.lists import Lists
from cobuy.serving.request import Method

APRIORI_SUPPORT = 0.001


class Contender(ABC):
    name: str
    tasks: tuple[str, ...] = tuple(TASKS)
    refit_days: float = 7  # in a live replay

    @abstractmethod
    def fit(self, history: History) -> None:
        """Learn from all that has happened so far."""

    def observe(self, orders: Orders) -> None:  # noqa: B027
        """Hear of orders between two fits."""

    @abstractmethod
    def answers(self, cases: Sequence[Case]) -> list[Answer]: ...


class Cobuy(Contender):
    """Tunes once, as an import does. After that it counts every order and learns at each fit."""

    refit_days = 1  # the daemon learns more often than this, but a replay of it would take hours

    def __init__(self, method: Method = "blend") -> None:
        self.name = "cobuy" if method == "blend" else f"cobuy {method}"
        self._method = method
        self._memory: MemoryShop | None = None

    def fit(self, history: History) -> None:
        if self._memory is None:
            self._blend = tune(history).blend if self._method == "blend" else None
            self._memory = MemoryShop(history)
        memory = self._memory
        memory.adopt(learn(history, self._blend))
        if self._method == "user_knn":
            memory.fixed |= panel(memory.keys, history)
        if self._method == "rules":
            rules = mine(history.orders.baskets, history.item_ids, Thresholds()).rules
            memory.set_rules(first_by_item(rules.sorted_by(), memory.shop.list_length))

    def observe(self, orders: Orders) -> None:
        assert self._memory
        self._memory.add(orders)

    def answers(self, cases: Sequence[Case]) -> list[Answer]:
        assert self._memory
        return self._memory.answers(cases, self._method)


class BestSellers(Contender):
    """The items that have sold most of late."""

    name = "best sellers"

    def fit(self, history: History) -> None:
        counts = totals_of(history.orders, RECENT)
        self._ranking = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)].tolist()

    def answers(self, cases: Sequence[Case]) -> list[Answer]:
        return [self.filled(case, []) for case in cases]

    def filled(self, case: Case, found: Iterable[int]) -> Answer:
        """The first of `found` that are not in the cart, and then best sellers."""
        taken = set(case.items)
        own = _first(CUTOFF, dict.fromkeys(found), taken)
        rest = _first(CUTOFF - len(own), self._ranking, taken.union(own))
        return Answer(own + rest, len(rest))


class Apriori(BestSellers):
    """The consequents of the matching rules at `APRIORI_SUPPORT`, by confidence."""

    name = "plain Apriori"
    tasks = ("cart", "known", "item")

    def fit(self, history: History) -> None:
        super().fit(history)
        rules = _plain_rules(history).sorted_by("confidence")
        antecedents = rules.part(ANTECEDENT).baskets  # of one item or two, so first and last do
        firsts = antecedents.items[antecedents.offsets[:-1]]
        self._lasts = antecedents.items[antecedents.offsets[1:] - 1]
        self._consequents = rules.part(CONSEQUENT).baskets.items
        sizes = np.bincount(firsts, minlength=len(history.item_ids))
        self._rules_by_first = Lists.of(sizes, np.argsort(firsts, kind="stable"), 0, 0)

    def answers(self, cases: Sequence[Case]) -> list[Answer]:
        return [self.filled(case, self._consequents_for(case.items)) for case in cases]

    def _consequents_for(self, cart: list[int]) -> list[int]:
        rules = self._rules_by_first.take(np.array(cart)).items
        matching = np.sort(rules[np.isin(self._lasts[rules], cart)])  # back in order of confidence
        found: list[int] = self._consequents[matching].tolist()
        return found


def _first(count: int, items: Iterable[int], taken: set[int]) -> list[int]:
    return list(islice((item for item in items if item not in taken), count))


def _plain_rules(history: History) -> Rules:
    """Rules of up to three items, or of two if there are millions of frequent triples."""
    baskets, ids = history.orders.baskets, history.item_ids
    counts = np.bincount(baskets.items, minlength=len(ids))
    triples = Thresholds(APRIORI_SUPPORT, min_count=2, max_length=3, max_consequent=1)
    with suppress(OverBudget):
        return derive_rules(
            find_itemsets(baskets, ids, counts, triples, TRIAL_BUDGET), triples, BUDGET
        )
    return mine(baskets, ids, Thresholds(APRIORI_SUPPORT, min_count=2, max_length=2)).rules
