import pytest

from cobuy.errors import InvalidArgument
from cobuy.events import Item, Kind, customer_key
from cobuy.mining.miner import mine
from cobuy.mining.published import first_by_item
from cobuy.mining.thresholds import Thresholds
from cobuy.ranking.learning import panel
from cobuy.serving.request import MAX_CART, METHODS
from tests.ranking.shops import GROCER, history, ids, order, published, shop_of, signal

CATALOGUE = {
    "K": Item("Kettle", "kitchen"),
    "M": Item("Mug", "kitchen"),
    "T": Item("Tea", "drink"),
    "W": Item("Water", "drink"),
}
EVENTS = [
    *GROCER,
    *(order("PQR", f"fan{n}") for n in range(4)),
    *[order("PZ")] * 6,
    *[order("QY")] * 6,
    order("PQ", "ann", 12),
    order("P", "ann", 20),
    signal("ann", "S", Kind.VIEW, 1),
    order(["7", "8"], customer_key("Bo@example.com")),
]


@pytest.fixture(scope="module")
def shop():
    shop, events = shop_of(EVENTS, catalogue=CATALOGUE), history(EVENTS)
    rules = mine(events.orders.baskets, events.item_ids, Thresholds(min_count=3)).rules
    shop.set_rules(first_by_item(rules.sorted_by(), 20))
    shop.fixed |= panel(shop.keys, events)
    return shop


def test_a_short_list_is_filled_with_best_sellers_that_score_no_higher(shop):
    results = shop.together("K", 4)
    assert ids(results)[:2] == list(published(shop, "together:K"))
    assert [result.source for result in results] == ["together"] * 2 + ["popular"] * 2
    assert results == sorted(results, key=lambda result: -result.score)
    assert len(set(ids(results))) == 4


def test_strangers_get_best_sellers(shop):
    best = shop.popular(3)
    assert shop.together("?", 3) == shop.cart([], 3) == shop.for_customer("?", 3) == best
    assert shop.similar("?", 3) == shop.buy_again("?", 3) == best


@pytest.mark.parametrize("method", METHODS)
def test_neither_the_cart_nor_excluded_items_come_back(shop, method):
    found = ids(shop.cart(["K", "P", "W", "?"], 100, customer="ann", exclude=["T"], method=method))
    assert set(found) == set(history(EVENTS).item_ids) - set("KPWT")
    assert len(found) == len(set(found))


def test_a_category_keeps_only_its_items(shop):
    assert ids(shop.cart(["K"], category="drink")) == ["T", "W"]
    assert ids(shop.together("T", category="kitchen")) == ["K", "M"]
    assert shop.popular(category="unheard of") == []


def test_rules_match_antecedents_of_several_items(shop):
    assert ids(shop.cart(["P"], 1, method="rules")) == ["Z"]
    (best,) = shop.cart(["P", "Q"], 1, method="rules", explain=True)
    assert (best.id, best.score, best.source) == ("R", 0.8, "rules")
    assert best.reason == "P + Q -> R: confidence 80%, lift 18.4, 4 orders"
    assert ids(shop.for_customer("ann", 2, method="rules", only_new=True)) == ["T", "R"]


def test_item_knn_sums_cosines(shop):
    (best,) = shop.cart(["K", "S"], 1, method="item_knn")
    assert (best.id, best.source) == ("T", "item_knn")
    assert best.score == pytest.approx(12 / (18 * 17) ** 0.5 + 5 / (5 * 17) ** 0.5)


def test_user_knn_offers_what_similar_customers_bought(shop):
    (best,) = shop.for_customer("ann", 1, method="user_knn", only_new=True, explain=True)
    assert (best.id, best.source) == ("R", "user_knn")
    assert best.reason.startswith("chosen by 4 of the")


def test_reasons_quote_real_counts(shop):
    tea, _, water = shop.together("K", 3, explain=True)
    assert (tea.name, tea.reason) == ("Tea", "Kettle -> Tea: confidence 66.7%, lift 3.6, 12 orders")
    assert water.reason == "fallback: a best seller, in 40 orders"
    reasons = {result.id: result.reason for result in shop.for_customer("ann", explain=True)}
    assert reasons["P"] == "bought 2 times, last 12 days ago"
    assert reasons["S"] == "looked at 1 day ago"
    assert shop.together("K", 1)[0].reason is None


def test_integers_are_their_digits_and_e_mail_addresses_are_hashed(shop):
    assert ids(shop.together(7, 1)) == ["8"]
    assert ids(shop.buy_again("bo@EXAMPLE.com", exclude=[8])) == ["7"]


@pytest.mark.parametrize(
    ("field", "ask"),
    [
        ("n", lambda shop: shop.popular(0)),
        ("n", lambda shop: shop.popular(101)),
        ("n", lambda shop: shop.popular(True)),
        ("n", lambda shop: shop.popular("3")),
        ("item", lambda shop: shop.together("")),
        ("item", lambda shop: shop.similar(1.5)),
        ("item", lambda shop: shop.similar("\ud800")),
        ("items", lambda shop: shop.cart("KT")),
        ("items", lambda shop: shop.cart(None)),
        ("items", lambda shop: shop.cart(range(MAX_CART + 1))),
        ("customer", lambda shop: shop.for_customer(None)),
        ("exclude", lambda shop: shop.popular(exclude="K")),
        ("category", lambda shop: shop.popular(category="x" * 300)),
        ("method", lambda shop: shop.cart(["K"], method="magic")),
    ],
)
def test_a_bad_argument_is_named(shop, field, ask):
    with pytest.raises(InvalidArgument, match=f"^{field} ") as error:
        ask(shop)
    assert error.value.field == field


def test_the_largest_cart_is_answered(shop):
    assert ids(shop.cart(["K", *range(100, 99 + MAX_CART)], 1)) == ["T"]
