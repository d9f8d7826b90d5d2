import asyncio
import hmac
import json
import socket
from base64 import b64encode
from contextlib import suppress

import httpx
import pytest
from starlette.responses import Response

from consumers.limits import MAX_REQUEST_BYTES
from daemon.settings import Settings
from daemon.web.access import Access, closed_routes
from daemon.web.server import MAX_HEAD_BYTES
from tests.servers import HOST
from tests.web.samples import READ_TOKEN, SECRET, WRITE_TOKEN, bearer

READS = [
    "/",
    "/static/main.js",
    "/metrics",
    "/openapi.json",
    "/v1/customer?id=c1",
    "/dashboard/customers",
]
WRITES = ["/v1/events", "/dashboard/events"]
ORDER = {"order_id": "from-a-page", "items": ["from-a-page"]}


def payload(vendor, sku):
    lines = [{"sku": sku, "quantity": 1}]
    ga4 = {"name": "purchase", "params": {"transaction_id": sku, "items": [{"item_id": sku}]}}
    segment = {
        "type": "track",
        "event": "Order Completed",
        "properties": {"order_id": sku, "products": lines},
    }
    document = {
        "shopify": {"id": sku, "line_items": lines},
        "woocommerce": {"id": sku, "status": "processing", "line_items": lines},
        "segment": segment,
        "ga4": {"client_id": "1", "events": [ga4]},
    }[vendor]
    return json.dumps(document).encode()


def deliver(daemon, vendor, body, secret, signed=None):
    """Post a webhook as the vendor does."""
    sha256 = b64encode(hmac.digest(secret.encode(), signed or body, "sha256"))
    sha1 = hmac.digest(secret.encode(), signed or body, "sha1").hex()
    proof = {
        "shopify": {"headers": {"X-Shopify-Hmac-Sha256": sha256}},
        "woocommerce": {"headers": {"X-WC-Webhook-Signature": sha256}},
        "segment": {"headers": {"X-Signature": sha1}},
        "ga4": {"params": {"api_secret": secret}},
    }[vendor]
    return daemon.http.post(f"/v1/webhooks/{vendor}", content=body, **proof)


def exchange(daemon, request):
    """The start of the answer to raw bytes. The daemon may hang up before all are sent."""
    with socket.create_connection((HOST, daemon.port), timeout=30) as connection:
        with suppress(ConnectionError):
            connection.sendall(request)
        return connection.recv(1000).decode()


@pytest.mark.parametrize("path", ["/health", "/health/live", "/health/ready"])
def test_health_needs_no_token(guarded, path):
    assert guarded.http.get(path).status_code == 200


@pytest.mark.parametrize("path", READS)
def test_reading_needs_either_token(guarded, path):
    for headers in ({}, bearer("wrong"), bearer(READ_TOKEN[:-1]), {"Authorization": "Basic ?"}):
        assert guarded.http.get(path, headers=headers).status_code == 401
    for token in (READ_TOKEN, WRITE_TOKEN):
        assert guarded.http.get(path, headers=bearer(token)).status_code == 200
        assert guarded.http.get(path, auth=("anyone", token)).status_code == 200


@pytest.mark.parametrize("path", WRITES)
def test_writing_needs_the_write_token(guarded, path):
    logins = [{}, bearer(READ_TOKEN), bearer(WRITE_TOKEN)]
    statuses = [guarded.http.post(path, json=[], headers=login).status_code for login in logins]
    assert statuses == [401, 403, 200]


def test_posting_a_cart_is_reading(guarded):
    assert guarded.http.post("/v1/cart", json={}, headers=bearer(READ_TOKEN)).status_code == 200


def test_beyond_loopback_nothing_is_open_while_no_token_is_set():
    transport = httpx.ASGITransport(Access(Response(), Settings(), "0.0.0.0"))
    client = httpx.AsyncClient(transport=transport, base_url="http://localhost")
    asked = (
        client.get("/health"),
        client.get("/v1/popular"),
        client.post("/v1/events", auth=("", "")),
    )
    assert [asyncio.run(request).status_code for request in asked] == [200, 401, 401]


def test_routes_that_no_token_opens_are_announced():
    assert "only health" in closed_routes(Settings(), "0.0.0.0")
    assert "/v1/events" in closed_routes(Settings(read_token="r"), HOST)
    assert not closed_routes(Settings(), HOST)
    assert not closed_routes(Settings(write_token="w"), "0.0.0.0")


def test_no_secret_is_shown_or_logged(guarded):
    paths = ["/health", "/metrics", "/openapi.json", "/dashboard/status"]
    shown = "".join(guarded.http.get(path, headers=bearer(WRITE_TOKEN)).text for path in paths)
    assert not any(secret in shown + guarded.log for secret in (READ_TOKEN, WRITE_TOKEN, SECRET))


@pytest.mark.parametrize(
    "headers",
    [
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
        {"Origin": "https://other.example"},
        {"Origin": "null"},
        {"Host": "rebound.example", "Sec-Fetch-Site": "same-origin"},
        {"Host": "127.0.0.1.rebound.example"},
    ],
    ids=str,
)
def test_a_page_of_another_site_can_neither_post_nor_read(shop, headers):
    for path in WRITES:
        assert shop.http.post(path, json=ORDER, headers=headers).status_code == 403
    assert shop.http.get("/v1/customer?id=c1", headers=headers).status_code == 403
    assert shop.support("from-a-page") == 0


@pytest.mark.parametrize("header", ["Forwarded", "X-Forwarded-For", "X-Real-IP"])
def test_a_proxy_for_the_webhooks_opens_nothing_else(shop, guarded, header):
    proxied = {header: "192.0.2.1"}
    assert shop.http.post("/v1/events", json=ORDER, headers=proxied).status_code == 403
    assert shop.http.get("/v1/customer?id=c1", headers=proxied).status_code == 403
    ping = shop.http.post("/v1/webhooks/woocommerce", content="webhook_id=1", headers=proxied)
    assert ping.status_code == 200
    assert guarded.http.get("/v1/popular", headers=proxied | bearer(READ_TOKEN)).status_code == 200


def test_a_login_that_the_browser_remembers_does_not_help_another_site(guarded):
    options = {"auth": ("", WRITE_TOKEN), "headers": {"Sec-Fetch-Site": "cross-site"}}
    assert guarded.http.post("/dashboard/events", json=ORDER, **options).status_code == 403


def test_another_site_may_link_to_the_dashboard_but_not_frame_it(shop):
    response = shop.http.get("/", headers={"Sec-Fetch-Site": "cross-site"})
    assert response.status_code == 200
    assert "frame-ancestors 'none'" in response.headers["Content-Security-Policy"]


def test_only_the_dashboards_own_files_are_served(shop):
    assert shop.http.get("/static/..%2fapp.py").status_code == 404


@pytest.mark.parametrize("vendor", ["shopify", "woocommerce", "segment", "ga4"])
def test_a_webhook_counts_only_with_the_right_signature(shop, vendor):
    sku = f"sold-by-{vendor}"
    body = payload(vendor, sku)
    assert shop.http.post(f"/v1/webhooks/{vendor}", content=body).status_code == 401
    assert deliver(shop, vendor, body, "another secret").status_code == 401
    assert shop.support(sku) == 0
    assert deliver(shop, vendor, body, SECRET).json() == {"stored": 1, "repeats": 0}
    assert deliver(shop, vendor, body, SECRET).json() == {"stored": 0, "repeats": 1}
    assert shop.support(sku) == 1


def test_a_signature_fits_one_body_only(shop):
    signed, changed = payload("shopify", "signed"), payload("shopify", "changed")
    assert deliver(shop, "shopify", changed, SECRET, signed).status_code == 401


def test_a_webhook_needs_no_token_and_is_closed_without_its_secret(guarded):
    assert deliver(guarded, "shopify", payload("shopify", "a"), SECRET).status_code == 200
    assert deliver(guarded, "segment", payload("segment", "a"), "").status_code == 404
    assert guarded.http.post("/v1/webhooks/unknown", json={}).status_code == 404


@pytest.mark.parametrize("path", ["/v1/events", "/v1/cart", "/v1/webhooks/shopify"])
def test_a_large_body_is_refused_before_it_is_sent(shop, path):
    head = (
        f"POST {path} HTTP/1.1\r\nHost: {HOST}\r\nContent-Length: {MAX_REQUEST_BYTES + 1}\r\n\r\n"
    )
    assert exchange(shop, head.encode()).startswith("HTTP/1.1 413")


@pytest.mark.parametrize(("spare", "status"), [(0, 200), (1, 413)])
def test_a_body_of_unknown_length_is_taken_up_to_the_limit(shop, spare, status):
    chunks = iter([b"[]", b" " * (MAX_REQUEST_BYTES - 2 + spare)])
    assert shop.http.post("/v1/events", content=chunks).status_code == status


def test_a_long_url_or_header_is_refused(shop):
    assert "by POST" in exchange(shop, b"GET /v1/cart?%s HTTP/1.1\r\n\r\n" % (b"item=a&" * 10_000))
    assert "too long" in exchange(shop, b"GET / HTTP/1.1\r\nCookie: " + b"x" * MAX_HEAD_BYTES)


@pytest.mark.parametrize(
    ("bad", "status"),
    [({"items": ["x" * 257]}, 413), ({"items": list(map(str, range(5_001)))}, 413), ({}, 400)],
    ids=["long id", "many items", "no items"],
)
def test_one_bad_event_keeps_the_whole_request_out(shop, bad, status):
    good = {"order_id": "beside-bad", "items": ["beside-bad"]}
    response = shop.http.post("/v1/events", json=[good, {"order_id": "bad", **bad}])
    assert response.status_code == status
    assert response.json()["error"].startswith("event 1: items")
    assert shop.support("beside-bad") == 0
