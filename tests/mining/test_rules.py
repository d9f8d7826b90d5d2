import json

import msgspec
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cobuy import association_rules, frequent_itemsets
from cobuy.mining import selection
from cobuy.mining.miner import mine
from cobuy.mining.published import first_by_item
from cobuy.mining.rule import MEASURES, Rule
from cobuy.mining.rules import derive_rules
from cobuy.mining.stability import SEED, with_stability
from cobuy.mining.thresholds import Budget, OverBudget, Thresholds
from tests.mining.brute_force import (
    TEXTBOOK,
    frequent,
    itemset_table,
    packed,
    random_baskets,
    rule_table,
    rules_of,
    sides,
)

BASKETS = random_baskets(0, 300, 12, 7)
IDS = [f"item-{number}" for number in range(12)]


def test_textbook_case():
    rules = association_rules(frequent_itemsets(TEXTBOOK, min_count=2), min_confidence=0.7)
    expected = ["1, 5 -> 2", "2, 5 -> 1", "4 -> 2", "5 -> 1", "5 -> 1, 2", "5 -> 2"]
    assert sorted(map(str, rules)) == expected


@given(
    st.lists(st.lists(st.integers(0, 6), max_size=8), max_size=20),
    st.integers(1, 3),
    st.sampled_from(["0", "0.2", "0.5", "0.6", "1"]),
    st.sampled_from(["0", "1", "1.2", "2"]),
    st.none() | st.integers(1, 3),
)
def test_rules_and_measures_equal_brute_force(baskets, min_count, confidence, lift, longest):
    itemsets = frequent_itemsets(baskets, min_count=min_count)
    rules = association_rules(
        itemsets, float(confidence), min_lift=float(lift), max_consequent=longest
    )
    expected = rules_of(baskets, frequent(baskets, min_count), confidence, lift, longest)
    assert rule_table(rules) == expected


def test_confidence_and_lift_are_inclusive_and_exact():
    baskets = [["a", "b"]] * 7 + [["a"]] * 18 + [["b"]] * 3 + [[]] * 22
    rules = association_rules(frequent_itemsets(baskets, min_count=1), 0.28, min_lift=1.4)
    assert sorted(map(str, rules)) == ["a -> b", "b -> a"]


def test_rules_of_rare_items_know_the_counts_of_infrequent_subsets():
    itemsets = frequent_itemsets(BASKETS, 0.2, item_supports={11: 0.01, 9: 0.02, 0: 0.9})
    assert max(len(itemset.items) for itemset in itemsets) >= 4
    assert rule_table(association_rules(itemsets)) == rules_of(BASKETS, itemset_table(itemsets))


@pytest.mark.parametrize("budget", [Budget(rules=35), Budget(steps=100)])
def test_rules_over_the_budget_are_refused_not_cut(budget):
    itemsets = frequent_itemsets(TEXTBOOK, min_count=1, max_length=3)
    assert len(derive_rules(itemsets, Thresholds(), Budget(rules=46))) == 46
    with pytest.raises(OverBudget, match="raise the minimum confidence"):
        derive_rules(itemsets, Thresholds(), budget)


def test_a_rule_survives_json_with_infinite_conviction_as_null():
    rules = list(association_rules(frequent_itemsets(TEXTBOOK, min_count=2), 0.7))
    text = msgspec.json.encode(rules)
    assert [rule["conviction"] for rule in json.loads(text)] == [None] * 6
    assert list(json.loads(text)[0]) == ["antecedent", "consequent", *MEASURES]
    assert msgspec.json.decode(text, type=list[Rule]) == rules


@pytest.mark.parametrize("name", MEASURES)
def test_arrays_and_records_sort_alike(name):
    rules = association_rules(frequent_itemsets(BASKETS, min_count=3))
    assert list(rules.sorted_by(name)) == selection.ranked(rules, name)


def test_redundant_rules_are_those_no_better_than_a_shorter_one():
    rules = association_rules(frequent_itemsets(BASKETS, min_count=8), 0.3)
    table = {sides(rule): rule.confidence for rule in rules}
    expected = {
        (left, right)
        for (left, right), confidence in table.items()
        if not any(
            a < left and c == right and other >= confidence for (a, c), other in table.items()
        )
    }
    assert 0 < len(expected) < len(table)
    assert set(map(sides, selection.without_redundant(rules))) == expected


@pytest.mark.parametrize("hidden", [[], [0, 5], range(12)])
def test_each_item_gets_its_strongest_visible_rules(hidden):
    rules = mine(packed(BASKETS), IDS, Thresholds(min_count=5)).rules.sorted_by()
    hidden_ids = {IDS[number] for number in hidden}
    visible = [rule for rule in rules if hidden_ids.isdisjoint(rule.items)]
    expected = {item: [rule for rule in visible if item in rule.antecedent][:4] for item in IDS}
    published = first_by_item(rules.take(~rules.mention(np.isin(np.arange(12), hidden))), 4)
    assert published == {item: msgspec.json.encode(best) for item, best in expected.items() if best}


@pytest.mark.parametrize("own", [{}, {11: 0.01}])
def test_stability_is_the_number_of_parts_whose_mining_finds_the_rule(own):
    thresholds = Thresholds(0.05, min_confidence=0.4, min_lift=1.1, item_supports=own)
    rules = mine(packed(BASKETS), range(12), thresholds).rules
    parts = np.array_split(np.random.default_rng(SEED).permutation(len(BASKETS)), 4)
    found = [
        rule_table(mine(packed(BASKETS).take(part), range(12), thresholds).rules) for part in parts
    ]
    stable = with_stability(rules, packed(BASKETS), thresholds, 4)
    assert len({rule.stability for rule in stable}) > 2
    assert [r.stability for r in stable] == [sum(sides(r) in f for f in found) for r in rules]


def test_no_rules_can_be_published_and_tested_for_stability():
    rules = mine(packed(BASKETS), IDS, Thresholds(min_count=300)).rules
    assert first_by_item(rules.take(~rules.mention(np.ones(12, bool))), 4) == {}
    assert list(with_stability(rules, packed(BASKETS), Thresholds(), 2)) == []
