"""Any interleaving of events, expiry, erasure, folding and restarts equals a plain model."""

import uuid
from collections import Counter
from math import inf

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, rule, run_state_machine_as_test

from cobuy.baskets import DAY
from cobuy.events import Forget, Purchase, Refund
from cobuy.records import digest
from store.counters import Counters
from store.erasure import erase
from store.expiry import expire
from store.jobs import COUNTING
from store.ledger import Ledger
from store.log import Log
from store.redis_store import Store
from store.state import Head
from store.support import Supports
from tests.model import Model, brute_force, stored_counts, stored_profiles

ITEMS = st.sampled_from(["a", "b", "007", "7", "{x}:y/z", "🍵 tea"])
TIMES = st.integers(19_000, 19_400).map(lambda day: day * DAY)
CUSTOMERS = ["", "c1", "c2"]


@st.composite
def purchases(draw):
    order, items = draw(st.integers(0, 7)), draw(st.lists(ITEMS, min_size=1, max_size=4))
    quantities = draw(st.lists(st.sampled_from([1.0, 2.0]), min_size=4, max_size=4))
    customer = draw(st.sampled_from(["", CUSTOMERS[order % 3]]))
    return Purchase(str(order), draw(TIMES), items, quantities[: len(items)], customer)


REFUNDS = st.builds(
    Refund,
    st.integers(0, 7).map(str),
    TIMES,
    st.none() | st.dictionaries(ITEMS, st.sampled_from([1.0, inf]), min_size=1, max_size=2),
    st.sampled_from(["", "r1"]),
)
FORGETS = st.builds(Forget, st.sampled_from(CUSTOMERS[1:]), TIMES)


def machine(url):
    class Shop(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            self.store = Store(url, f"test-{uuid.uuid4().hex}")
            self.model, self.sent = Model(), []
            self.restart()

        @rule()
        def restart(self):
            self.ledger = Ledger(self.store)
            self.counters = Counters(self.store, COUNTING.values())

        @rule(events=st.lists(purchases() | purchases() | REFUNDS | FORGETS, min_size=1))
        def send(self, events):
            self.ledger.record(events)
            self.sent += events
            for event in events:
                self.model.add(event)

        @rule(random=st.randoms())
        def replay(self, random):
            self.send(random.sample(self.sent, len(self.sent) // 2))

        @rule(limit=st.integers(3, 8))
        def expire(self, limit):
            expire(self.ledger, limit, None)
            self.model.expire(limit)

        @rule()
        def count(self):
            erase(self.ledger)
            cursor = self.counters.tables[0].state.cursor
            for changes in Log(self.store).between(cursor, Head.read(self.store).cursor):
                self.counters.add(changes)

        @rule()
        def fold(self):
            for table in self.counters.tables:
                if table.state.changes:
                    table.fold_some()

        @rule(items=st.sets(ITEMS, min_size=1, max_size=3))
        def support_is_exact_even_before_counting(self, items):
            expected = sum(items <= basket for basket in self.model.baskets())
            assert Supports(self.store).of(items).count == expected

        def teardown(self):
            self.count()
            assert Head.read(self.store).orders == len(self.model.baskets())
            assert stored_counts(self.store) == brute_force(self.model.baskets())
            profiles = self.model.profiles().items()
            assert stored_profiles(self.store) == Counter(
                {(digest(customer), item): count for (customer, item), count in profiles}
            )
            self.store.redis.close()

    return Shop


def test_the_store_equals_the_model(any_redis_url):
    quick = settings(max_examples=20, stateful_step_count=20)
    run_state_machine_as_test(machine(any_redis_url), settings=quick)
