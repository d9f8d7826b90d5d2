import asyncio
import json
import re
from urllib.parse import urlencode

import msgspec
import pytest

from benchmarks.http_load import load
from cobuy import Recommender
from daemon.web.reads import SharedReads
from store.redis_store import Store
from tests.web.samples import FILLERS, KETTLE, MUG, ODD_CUSTOMER, ODD_IDS, TEA, ids

CALLS = [
    ("together", {"item": KETTLE}, "together", [KETTLE], {}),
    ("together", {"item": MUG}, "together", [MUG], {"method": "rules"}),
    ("similar", {"item": KETTLE}, "similar", [KETTLE], {"exclude": [TEA, "jam"]}),
    ("cart", {"item": [KETTLE, "jam"]}, "cart", [[KETTLE, "jam"]], {"customer": "c2"}),
    ("cart", {"item": [KETTLE]}, "cart", [[KETTLE]], {"method": "item_knn", "category": "Kitchen"}),
    ("cart", {}, "cart", [[]], {"segment": "north"}),
    ("customer", {"id": "c1"}, "for_customer", ["c1"], {}),
    ("customer", {"id": "c1"}, "for_customer", ["c1"], {"only_new": True, "method": "user_knn"}),
    ("buy-again", {"id": "c2"}, "buy_again", ["c2"], {}),
    ("popular", {}, "popular", [], {"category": "Drinks"}),
    ("trending", {}, "trending", [], {}),
]


@pytest.mark.parametrize(("route", "subject", "call", "arguments", "options"), CALLS)
def test_each_route_answers_as_the_recommender(
    shop, redis_url, route, subject, call, arguments, options
):
    shop.settle()
    options = options | {"n": 3, "explain": True}
    with Recommender(redis_url, "web") as recommender:
        expected = getattr(recommender, call)(*arguments, **options)
    assert expected
    assert shop.get(f"/v1/{route}", **subject, **options) == {
        "items": msgspec.to_builtins(expected)
    }


def test_results_are_named_without_being_explained(shop):
    first = shop.get("/v1/together", item=KETTLE)["items"][0]
    assert (first["id"], first["name"], first["reason"]) == (TEA, "Green tea", None)


def test_rules_and_supports(shop):
    rules = shop.get("/v1/rules", item=MUG)
    assert ([MUG], [TEA], 20) in [(r["antecedent"], r["consequent"], r["count"]) for r in rules]
    assert shop.get("/v1/rules", item="unknown") == []
    assert shop.support(KETTLE, TEA) == 60


@pytest.mark.parametrize(
    ("request_", "field"),
    [
        ("together", "item"),
        ("together?item=", "item"),
        ("together?item=a&item=b", "item"),
        ("together?item=a&method=magic", "method"),
        (f"similar?item={'x' * 257}", "item"),
        ("cart?items=a", "items"),
        (f"cart?{'item=a&' * 5001}", "item"),
        ("customer", "id"),
        ("customer?id=c1&only_new=perhaps", "only_new"),
        ("popular?n=0", "n"),
        ("popular?n=101", "n"),
        ("popular?n=ten", "n"),
        ("popular?explain=why", "explain"),
        ("support", "item"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_parameter_is_named(shop, request_, field):
    response = shop.http.get(f"/v1/{request_}")
    assert (response.status_code, response.json()["field"]) == (400, field)
    assert response.json()["error"].startswith(field)


@pytest.mark.parametrize(
    ("body", "field"),
    [
        (b"", "body"),
        (b"[]", "body"),
        (b'{"item": ["\xff"]}', "body"),
        (b'{"item": "a"}', "item"),
        (b'{"item": [""]}', "item"),
    ],
)
def test_a_bad_body_is_named(shop, body, field):
    response = shop.http.post("/v1/cart", content=body)
    assert (response.status_code, response.json()["field"]) == (400, field)


def test_the_largest_real_cart_fits_a_url_and_a_larger_one_a_body(shop):
    cart = [KETTLE, *FILLERS[1:]]
    answer = shop.get("/v1/cart", item=cart, explain=True)
    assert TEA in ids(answer)
    assert set(cart).isdisjoint(ids(answer))
    longer = cart + [f"gid://shop/ProductVariant/{number}" for number in range(3_000)]
    assert TEA in ids(shop.http.post("/v1/cart", json={"item": longer}).json())


def test_a_posted_cart_takes_integer_ids_and_ignores_no_option(shop):
    shop.post(*({"order_id": f"digits-{n}", "items": [71, 72, "073"]} for n in range(2)))
    shop.settle()
    cart = {"item": [71], "customer": 7, "exclude": [72], "n": 1}
    assert ids(shop.http.post("/v1/cart", json=cart).json()) == ["073"]
    assert "073" not in ids(shop.get("/v1/cart", item="71", exclude="073"))
    misplaced = shop.http.post("/v1/cart?exclude=72", json={"item": [71]})
    assert (misplaced.status_code, misplaced.json()["field"]) == (400, "exclude")


@pytest.mark.parametrize("odd", ODD_IDS)
def test_any_text_is_an_id(shop, odd):
    others = set(ODD_IDS[:4] if odd in ODD_IDS[:4] else ODD_IDS[4:]) - {odd}
    assert shop.support(odd) == 15
    for route in ("together", "similar", "cart"):
        assert set(ids(shop.get(f"/v1/{route}", item=odd, n=3))) == others
    assert odd not in ids(shop.get("/v1/popular", exclude=odd, n=20))
    assert shop.get("/dashboard/search", words=odd)[0]["id"] == odd


def test_any_text_is_a_customer(shop):
    assert set(ids(shop.get("/v1/buy-again", id=ODD_CUSTOMER))) == set(ODD_IDS[:4])


def test_more_clients_than_redis_connections_meet_no_error(shop):
    query = urlencode({"item": KETTLE, "customer": "c1", "explain": "true"})
    result = load(shop.port, [f"/v1/cart?{query}", "/v1/rules?item=tea"], clients=400, seconds=0.5)
    assert len(result.latencies) >= 400
    assert result.errors == 0


def test_shared_reads_give_each_request_its_own_values(any_redis_url, prefix):
    store = Store(any_redis_url, prefix)
    for number in range(0, 100, 2):
        store.redis.set(f"{prefix}:{number}", number)
    wishes = [[(start * step) % 100 for step in range(1, 9)] for start in range(300)]

    async def ask_all():
        reads = SharedReads(store)
        reads.mget([prefix]).cancel()  # a request that gave up must not hold up the others
        keys = ([f"{prefix}:{number}" for number in wish] for wish in wishes)
        answers = await asyncio.gather(*map(reads.mget, keys))
        await reads.aclose()
        return answers

    expected = [[None if n % 2 else b"%d" % n for n in wish] for wish in wishes]
    assert asyncio.run(ask_all()) == expected


def test_the_schema_describes_every_route_and_refers_only_to_what_it_holds(shop):
    schema = shop.get("/openapi.json")
    assert {f"/v1/{route}" for route, *_ in CALLS} < schema["paths"].keys()
    parameters = {p["name"]: p for p in schema["paths"]["/v1/together"]["get"]["parameters"]}
    assert [name for name in parameters if parameters[name]["required"]] == ["item"]
    assert parameters["n"]["schema"]["maximum"] == 100
    assert all(parameter["description"] for parameter in parameters.values())
    referred = set(re.findall(r"#/components/schemas/(\w+)", json.dumps(schema)))
    assert referred == schema["components"]["schemas"].keys()
