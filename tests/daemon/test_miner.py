"""Which changes of the catalogue make the background miner mine again."""

import pytest

from cobuy.events import ItemUpdate
from store.models import Mining, read_rules, read_status
from tests.daemon.test_lists import NOW, TEXTBOOK, Shop


@pytest.fixture
def shop(store, monkeypatch):
    monkeypatch.setattr("daemon.background.miner.SHORTEST_REST_SECONDS", 600)
    with Shop(store, min_count=2) as shop:
        shop.sell(TEXTBOOK)
        yield shop


def test_stock_filters_the_rules_without_mining(shop, store):
    before, rules = read_status(store, Mining), read_rules(store)
    shop.send(ItemUpdate("2", NOW, available=False))
    after = read_status(store, Mining)
    assert read_rules(store) == [rule for rule in rules if "2" not in rule.items]
    assert after.rules == len(read_rules(store)) < before.rules
    shop.send(ItemUpdate("2", NOW + 1, available=True))
    assert read_rules(store) == rules
    assert read_status(store, Mining) == before


def test_noise_is_mined_again_even_if_the_item_stays_hidden(shop, store):
    shop.send(ItemUpdate("2", NOW, available=False))
    before = read_status(store, Mining)
    shop.send(ItemUpdate("2", NOW + 1, noise=True))
    assert read_status(store, Mining).cursor != before.cursor
