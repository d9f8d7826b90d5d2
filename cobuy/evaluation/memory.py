"""A whole shop in memory: the daemon's counting, publishing and serving, over a dict."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
from msgspec import msgpack

from cobuy.arrays import Int32s
from cobuy.baskets import History, Labels, Orders
from cobuy.counting.tally import Tally
from cobuy.evaluation.cases import Case
from cobuy.evaluation.measures import CUTOFF, Answer
from cobuy.events import Item
from cobuy.keys import ID_END, IDS_PER_PAGE, Keys, category_code
from cobuy.ranking.model import Blend, Learned
from cobuy.ranking.neighbours import ItemLists, item_lists
from cobuy.ranking.publisher import Publisher
from cobuy.ranking.shop import Lookalikes, Publications, Shop
from cobuy.serving.plans import Fields, Need, Plan, Values, run
from cobuy.serving.proposals import FALLBACK
from cobuy.serving.recommender import Questions, Results
from cobuy.serving.request import Method

BATCH = 200
EPOCH = "memory"


class MemoryShop(Questions[Results]):
    """Answers like a `Recommender` whose daemon has caught up. It publishes a key when it is read.

    `catalogue` is by item id.
    """

    def __init__(
        self,
        history: History,
        learned: Learned | None = None,
        catalogue: dict[str, Item] | None = None,
        lookalikes: Lookalikes | None = None,
        list_length: int = Shop.list_length,
        similarity: str = Shop.similarity,
    ) -> None:
        self.keys = Keys()
        super().__init__(self.keys.prefix)
        self.tally = Tally(history)
        self.fixed: Publications = {}  # keys that no order changes: the shelf, rules, the panel
        self._history = history
        self._catalogue = catalogue or {}
        self._number_of = {item: number for number, item in enumerate(history.item_ids)}
        unlisted = Item()
        items = [self._catalogue.get(item, unlisted) for item in history.item_ids]
        self._categories = Labels.of([item.best_category for item in items])
        self.shop = Shop(
            self.tally.sales(),
            history.item_ids,
            np.array([item.hidden for item in items], bool),
            np.array([item.noise for item in items], bool),
            {n: self._numbers(item.pinned).tolist() for n, item in enumerate(items) if item.pinned},
            lookalikes,
            list_length=list_length,
            similarity=similarity,
        )
        self._stock_shelf()
        self.adopt(learned or Learned())

    def add(self, orders: Orders) -> None:
        # The names of absent customers would each be hashed again.
        codes = orders.customers.codes.tolist()
        present = Labels.of([orders.customers.names[code] if code >= 0 else "" for code in codes])
        self.tally.add(replace(orders, customers=present))
        self.adopt(self.shop.learned)

    def adopt(self, learned: Learned) -> None:
        """Rank by `learned` and the present counters from now on."""
        self.shop = replace(self.shop, sales=self.tally.sales(), learned=learned)
        self._publisher = Publisher(self.keys, self.shop)
        categories = self._categories if self._categories.names else None
        self._published = self._publisher.shop(EPOCH, categories)

    def adopt_blend(self, blend: Blend) -> None:
        self.adopt(replace(self.shop.learned, blend=blend))

    def set_rules(self, by_item: dict[str, bytes]) -> None:
        stem = self.keys.rules
        self.fixed = {key: value for key, value in self.fixed.items() if not key.startswith(stem)}
        self.fixed |= {stem + item: rules for item, rules in by_item.items()}

    def read(self, keys: list[str]) -> Values:
        """The values of any keys, published now if they are cards that have not been."""
        missing = [key for key in keys if key not in self._published]
        self.publish_items(self._numbers(_after(self.keys.item_card, missing)))
        self.publish_customers(_after(self.keys.customer_card, missing))
        return [self._published.get(key) or self.fixed.get(key) for key in keys]

    def read_item_cards(self, ids: list[str]) -> Values:
        return self.read([self.keys.item_card + item for item in ids])

    def answers(self, cases: Sequence[Case], method: Method = "blend") -> list[Answer]:
        """What an app would be told in each case. The cards are published together first."""
        ids = self._history.item_ids
        self.read_item_cards([ids[item] for item in {n for case in cases for n in case.items}])
        customers = {case.customer for case in cases if case.customer}
        self.read([self.keys.customer_card + customer for customer in customers])
        return [self._answer(case, method) for case in cases]

    def publish_items(self, numbers: Int32s) -> None:
        numbers = numbers[np.argsort(-self.shop.sales.counts[numbers], kind="stable")]
        for start in range(0, len(numbers), BATCH):
            lists = self._item_lists(numbers[start : start + BATCH])
            self._published |= self._publisher.items(lists, self._read_lenders)

    def publish_customers(self, customer_ids: list[str]) -> None:
        for start in range(0, len(customer_ids), BATCH):
            batch = customer_ids[start : start + BATCH]
            self._published |= self._publisher.customers(
                batch, self.tally.profiles(batch), self.read
            )

    def all_keys(self) -> dict[str, bytes]:
        """Every string key of the shop, as the daemon would have it in Redis."""
        orders, feedback = self._history.orders, self._history.feedback
        self.publish_items(self.shop.everything)
        self.publish_customers(list({*orders.customers.names, *feedback.customers.names}))
        return {key: value for key, value in (self.fixed | self._published).items() if value}

    def _answer(self, case: Case, method: Method) -> Answer:
        items = [self._history.item_ids[item] for item in case.items]
        if case.task == "item":
            results = self.together(items[0], CUTOFF, method=method)
        else:
            results = self.cart(items, CUTOFF, customer=case.customer, method=method)
        fallbacks = sum(result.source == FALLBACK for result in results)
        return Answer([self._number_of[result.id] for result in results], fallbacks)

    def _run(self, plan: Plan[Results]) -> Results:
        return run(plan, self._fetch)

    def _fetch(self, need: Need) -> Values:
        if isinstance(need, Fields):
            return [msgpack.encode(self._catalogue.get(item, Item())) for item in need.names]
        return self.read(need)

    def _read_lenders(self, keys: list[str]) -> Values:
        """Cards to borrow from. Only entries with orders behind them are lent, so a missing card
        is made without its own lookalikes, and the chain ends."""
        missing = [key for key in keys if key not in self._published]
        numbers = self._numbers(_after(self.keys.item_card, missing))
        plain = Publisher(self.keys, replace(self.shop, lookalikes=None))
        extra = plain.items(self._item_lists(numbers), self.read) if missing else {}
        return [self._published.get(key) or extra.get(key) for key in keys]

    def _item_lists(self, numbers: Int32s) -> ItemLists:
        return item_lists(self.shop, self.tally.pair_rows(numbers))

    def _numbers(self, ids: Iterable[str]) -> Int32s:
        return np.array(
            [self._number_of[item] for item in ids if item in self._number_of], np.int32
        )

    def _stock_shelf(self) -> None:
        keys, ids = self.keys, self._history.item_ids
        for page, start in enumerate(range(0, len(ids), IDS_PER_PAGE)):
            lines = [item.encode() + ID_END for item in ids[start : start + IDS_PER_PAGE]]
            self.fixed[f"{keys.item_ids}{page}"] = b"".join(lines)
        codes = np.array([*map(category_code, self._categories.names), 0], "<u4")
        self.fixed[keys.hidden] = np.packbits(self.shop.hidden).tobytes()
        self.fixed[keys.categories] = codes[self._categories.codes].tobytes()


def _after(stem: str, keys: list[str]) -> list[str]:
    return [key.removeprefix(stem) for key in keys if key.startswith(stem)]
