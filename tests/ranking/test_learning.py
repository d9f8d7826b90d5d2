from dataclasses import asdict

import msgspec
import numpy as np
import pytest

from cobuy.evaluation.memory import MemoryShop
from cobuy.keys import Keys
from cobuy.ranking.learning import Blend, Learned, Tuning, ease, learn, panel, tune
from cobuy.ranking.learning.fitting import _blended, _vote_table
from cobuy.ranking.learning.matrices import matrix_of
from cobuy.ranking.learning.regression import Term, fit
from cobuy.ranking.learning.tables import newest
from cobuy.ranking.lists import Lists
from cobuy.ranking.model import weighed
from cobuy.ranking.neighbours import item_lists
from cobuy.simulation import SimulatedShop
from tests.ranking.shops import GROCER, history, order, published, random_baskets, signal


def test_ease_weights_are_ridge_regressions():
    baskets = random_baskets(5, count=600, items=12)
    events = history(map(order, baskets))
    table = np.array([[item in b for item in events.item_ids] for b in baskets], float)
    table *= table.sum(axis=1, keepdims=True) ** (-0.75 / 2)
    found = matrix_of(learn(events).ease, 12).toarray()
    for target in range(12):
        others = np.delete(table, target, axis=1)
        gram = others.T @ others
        ridge = np.diag(ease.RIDGE + ease.RIDGE_PER_WEIGHT * gram.diagonal())
        expected = np.linalg.solve(gram + ridge, others.T @ table[:, target])
        assert np.delete(found[:, target], target) == pytest.approx(expected, abs=1e-5)


def test_votes_are_the_sum_of_the_terms_that_are_fitted():
    events = history(map(order, random_baskets(1)))
    learned = learn(events, noise=np.arange(len(events.item_ids)) % 3 == 0)
    memory = MemoryShop(events, learned)
    items = memory.shop.everything
    pairs, bases = _vote_table(memory, items)
    votes = item_lists(memory.shop, memory.tally.pair_rows(items)).votes
    assert all(base.any() for base in bases.values())
    assert _blended(memory.shop, pairs, bases).scores == pytest.approx(votes.scores, abs=1e-6)


def test_a_model_may_know_more_items_than_the_counters():
    memory = MemoryShop(history(GROCER[:12]), learn(history(GROCER)))
    assert list(published(memory, "together:K")) == ["T"]


def test_what_is_learned_survives_storage():
    learned = learn(history([*GROCER, signal("a", "K", 50), signal("a", "T", 50)]), Blend(25))
    again = Learned.from_bytes(learned.to_bytes())
    assert again.blend == Blend(25)
    assert len(again.ease.items) and len(again.rated_alike.items)
    np.testing.assert_equal(asdict(again), asdict(learned))


def test_an_empty_history_is_fine():
    nothing = history([])
    assert len(learn(nothing).ease) == 0
    assert not tune(nothing).adopted
    assert set(panel(Keys(), nothing).values()) == {None}


def test_the_panel_names_nobody():
    pages = panel(Keys(), history([order("KT", "annabel"), order("KM", "roberto")]))
    content = b"".join(filter(None, pages.values()))
    assert content and b"annabel" not in content and b"roberto" not in content


def test_only_the_newest_orders_within_the_limits_are_learned_from():
    events = history([order("ABC", days_ago=1), order("ABCD", days_ago=9), order("AB")])
    assert newest(events, 5, 100).orders.baskets.sizes.tolist() == [3, 2]
    assert newest(events, 100, 12).orders.baskets.sizes.tolist() == [2]


def test_the_regression_finds_the_proportions_that_made_the_choices():
    random = np.random.default_rng(0)
    cases, width = 3000, 8
    features = np.vstack((np.ones(cases * width), random.normal(size=(2, cases * width))))
    features = features.astype(np.float32)
    odds = weighed((0, 1.0, -0.5), features).reshape(cases, width)
    chosen = (np.log(odds) + random.gumbel(size=odds.shape)).argmax(axis=1)
    wanted = Lists.of(
        [width] * cases, np.tile(range(width), cases), np.eye(width)[chosen].ravel(), 0
    )
    [(_, first, second)] = fit(wanted, [Term(features[0], features, (0, 0, 0))])
    assert first > 0
    assert second / first == pytest.approx(-0.5, abs=0.08)


@pytest.fixture(scope="module")
def simulated():
    return SimulatedShop(seed=3, items=300, customers=400).history(8_000, end=1_700_000_000_000)


def test_a_fit_replaces_a_poor_blend(simulated):
    poor = Blend(neighbours=1, again=(0, -1, *Blend().again[2:]))
    tuning = tune(simulated, poor)
    assert tuning.adopted and tuning.blend != poor
    assert all(tuning.after[task] > tuning.before[task] for task in ("cart", "known", "next"))
    assert msgspec.json.decode(msgspec.json.encode(tuning), type=Tuning) == tuning


def test_a_fit_that_does_not_win_is_not_adopted(simulated):
    fitted = tune(simulated, Blend(neighbours=1)).blend
    again = tune(simulated, fitted)
    assert (again.adopted, again.blend) == (False, fitted)


def test_a_small_shop_keeps_the_defaults():
    tuning = tune(history(GROCER))
    assert (tuning.adopted, tuning.blend) == (False, Blend())
