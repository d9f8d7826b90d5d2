import json
from math import inf

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cobuy.errors import InvalidArgument
from cobuy.events import (
    MAX_ID_LENGTH,
    MAX_ORDER_ITEMS,
    Forget,
    ItemUpdate,
    Kind,
    Purchase,
    Refund,
    Signal,
    customer_key,
)
from consumers.decoding import Decoder, Rejected, encode
from consumers.limits import MAX_NESTING, MAX_RECORD_BYTES, MAX_REQUEST_BYTES, MAX_VALUES, Reason

RECEIVED = 1_700_000_000_000
MARCH = 1_709_287_200_000  # 2024-03-01 10:00 UTC
ORDER = {"order_id": "1", "items": ["A"]}


def decode(event, **options):
    record = event if isinstance(event, bytes | None) else json.dumps(event).encode()
    return Decoder(**options).decode(record, RECEIVED)


def rejection(event, **options):
    with pytest.raises(Rejected) as caught:
        decode(event, **options)
    return caught.value


def nested(depth):
    return b'{"order_id": "1", "items": ["A"], "x": %b%b}' % (b"[" * depth, b"]" * depth)


def test_a_purchase_with_every_field():
    event = {
        "order_id": "1001",
        "customer_id": "c7",
        "timestamp": "2024-03-01T10:00:00Z",
        "segment": "uk",
        "items": ["KET-1", {"id": "TEA-G", "quantity": 2, "price": 6.5}],
        "value": {"not": "a rating"},
    }
    assert decode(event) == [Purchase("1001", MARCH, ["KET-1", "TEA-G"], [1, 2], "c7", "uk")]


@pytest.mark.parametrize(
    ("lines", "items", "quantities"),
    [
        (["007", 7, 2**70], ["007", "7", str(2**70)], []),
        (["a:b {c}/🙂", "null"], ["a:b {c}/🙂", "null"], []),
        ([{"id": 1}, {"id": "B", "quantity": None}], ["1", "B"], []),
        ([{"id": "A", "quantity": "2"}, {"id": "A", "quantity": 0.5}], ["A", "A"], [2, 0.5]),
        ([{"id": "A", "quantity": 0}, "B", {"id": "C", "quantity": -1}], ["B"], []),
    ],
)
def test_lines(lines, items, quantities):
    assert decode(ORDER | {"items": lines}) == [Purchase("1", RECEIVED, items, quantities)]


def test_an_order_with_nothing_bought_is_no_event():
    assert decode(ORDER | {"items": [{"id": "A", "quantity": -1}]}) == []


@pytest.mark.parametrize(
    ("given_id", "key"),
    [(None, ""), ("", ""), (0, "0"), ("Ann@Example.com", customer_key("ann@example.com"))],
)
def test_customers(given_id, key):
    assert decode(ORDER | {"customer_id": given_id})[0].customer_id == key


@pytest.mark.parametrize(
    ("timestamp", "time"),
    [
        ("2024-03-01T11:00:00+01:00", MARCH),
        ("2024-03-01 10:00:00.250", MARCH + 250),
        ("20240301", MARCH - 36_000_000),
        (MARCH, MARCH),
        (str(MARCH), MARCH),
        (MARCH / 1000 + 0.5, MARCH + 500),
        (0, 0),
        (None, RECEIVED),
        ("", RECEIVED),
        ("2099-01-01T00:00:00Z", RECEIVED),
    ],
)
def test_timestamps(timestamp, time):
    assert decode(ORDER | {"timestamp": timestamp})[0].time == time


def test_a_record_time_in_the_future_is_not_believed():
    in_2099 = 4_070_908_800_000
    assert Decoder().decode(json.dumps(ORDER).encode(), in_2099)[0].time < in_2099


def test_refunds():
    refund = {"type": "refund", "order_id": 1}
    lines = [
        "A",
        {"id": "B", "quantity": 1},
        {"id": "B", "quantity": -2},
        {"id": "C", "quantity": 0},
    ]
    assert decode(refund) == [Refund("1", RECEIVED)]
    assert decode(refund | {"items": lines}) == [Refund("1", RECEIVED, {"A": inf, "B": 3})]
    assert decode(refund | {"items": []}) == []
    assert decode(refund | {"item_id": 7}) == [Refund("1", RECEIVED, {"7": inf})]
    assert decode(refund | {"item_id": "B", "quantity": 2}) == [Refund("1", RECEIVED, {"B": 2})]
    with pytest.raises(Rejected, match="item_id: missing"):
        decode(refund | {"item_id": None, "quantity": 1})
    assert decode(refund | {"timestamp": "2024-03-01T10:00Z"})[0].refund_id == str(MARCH)
    assert decode(refund | {"timestamp": MARCH, "refund_id": 9})[0].refund_id == "9"


@pytest.mark.parametrize(
    ("scale", "value", "kind"),
    [("1-5", 4.5, 45), ("1-5", 0.5, 10), ("0-10", 5, 30), ("-1-1", -1, 10), ("0-1", 1, 50)],
)
def test_ratings_are_scaled(scale, value, kind):
    rating = {"type": "rating", "customer_id": "c", "item_id": "A", "value": value}
    assert decode(rating, rating_scale=scale) == [Signal("c", "A", RECEIVED, kind, False)]


def test_a_guests_view_is_no_event():
    assert decode({"type": "view", "customer_id": None, "item_id": "A"}) == []


def test_an_item_event_sets_only_what_it_names():
    event = {"type": "item", "item_id": 5, "price": None, "pinned": [6], "inferred_category": "x"}
    assert decode(event) == [ItemUpdate("5", RECEIVED, price=None, pinned=["6"])]


@pytest.mark.parametrize(
    ("record", "reason", "named"),
    [
        (None, "empty", "empty"),
        (b"\x00\x00\x00\x00\x07\x02A", "not_json", "JSON"),
        (b'{"order_id": "\xff", "items": ["A"]}', "not_json", "UTF-8"),
        (b'{"order_id": "\\ud800", "items": ["A"]}', "not_json", "JSON"),
        (b'{"order_id": "1", "items": ["A"], "timestamp": NaN}', "not_json", "JSON"),
        (b"null", "bad_field", "object"),
        ({"items": ["A"]}, "missing_field", "order_id"),
        (ORDER | {"items": []}, "missing_field", "items"),
        (ORDER | {"items": [{"sku": "A"}]}, "missing_field", "items[0].id"),
        (ORDER | {"items": "secret"}, "bad_field", "items"),
        (ORDER | {"items": ["A", ""]}, "bad_field", "items[1]"),
        (ORDER | {"items": [True]}, "bad_field", "items[0]"),
        (ORDER | {"items": [{"id": "A", "quantity": "nan"}]}, "bad_field", "items[0].quantity"),
        (ORDER | {"order_id": 1.5}, "bad_field", "order_id"),
        (ORDER | {"type": "secret"}, "unknown_type", "type"),
        (ORDER | {"type": ["secret"]}, "unknown_type", "type"),
        (ORDER | {"timestamp": "secret"}, "bad_timestamp", "timestamp"),
        (ORDER | {"timestamp": -1}, "bad_timestamp", "timestamp"),
        (ORDER | {"timestamp": 1e300}, "bad_timestamp", "timestamp"),
        (ORDER | {"timestamp": "2201-01-01"}, "bad_timestamp", "timestamp"),
        (ORDER | {"order_id": "secret" * MAX_ID_LENGTH}, "too_large", "order_id"),
        (ORDER | {"items": [10**MAX_ID_LENGTH]}, "too_large", "items"),
        (ORDER | {"items": ["A"] * (MAX_ORDER_ITEMS + 1)}, "too_large", "items"),
        ({"type": "rating", "customer_id": 1, "item_id": 1, "value": 6}, "bad_field", "value"),
        ({"type": "item", "item_id": 1, "attributes": {"secret": []}}, "bad_field", "attributes"),
        ({"type": "forget", "customer_id": ""}, "bad_field", "customer_id"),
    ],
)
def test_a_reject_names_the_fault_and_quotes_nothing(record, reason, named):
    error = rejection(record)
    assert error.reason == reason
    assert named in error.detail
    assert "secret" not in error.detail


def test_limits_are_inclusive():
    items = [f"{n:0{MAX_ID_LENGTH}}" for n in range(MAX_ORDER_ITEMS)]
    assert decode(ORDER | {"items": items})[0].items == items
    assert decode(nested(MAX_NESTING - 1))
    assert decode(ORDER | {"note": '\\"[{' * 1000})


def test_oversized_records():
    assert rejection(nested(MAX_NESTING)).reason == "too_large"
    assert rejection(b"[" * 1_000_000).reason == "too_large"
    assert rejection(ORDER | {"note": "x" * MAX_RECORD_BYTES}).reason == "too_large"
    assert rejection(ORDER | {"note": [0] * (MAX_VALUES + 1)}).reason == "too_large"


def test_a_request_is_one_event_or_an_array():
    one = b"\xef\xbb\xbf" + json.dumps(ORDER).encode()
    two = json.dumps([ORDER, {"type": "forget", "customer_id": "c"}]).encode()
    purchase = Purchase("1", RECEIVED, ["A"])
    assert Decoder().decode_request(one, RECEIVED) == [purchase]
    assert Decoder().decode_request(b" " + two, RECEIVED) == [purchase, Forget("c", RECEIVED)]


def test_one_bad_event_fails_the_request():
    with pytest.raises(Rejected, match="event 1: items: missing"):
        Decoder().decode_request(json.dumps([ORDER, {"order_id": 2}]).encode(), RECEIVED)
    with pytest.raises(Rejected, match="MiB"):
        Decoder().decode_request(b"[%b]" % (b" " * MAX_REQUEST_BYTES), RECEIVED)


@pytest.mark.parametrize(
    "event",
    [
        Purchase("1", MARCH, ["A", "B"]),
        Purchase("1", 1_001, ["A", "B"], [1, 2.5], customer_key("a@example.com"), "uk"),
        Refund("1", MARCH),
        Refund("1", MARCH, {"A": inf, "B": 1}, "r1"),
        Signal("c", "A", MARCH, Kind.VIEW),
        Signal("c", "A", MARCH, Kind.ADD_TO_CART),
        Signal("c", "A", MARCH, 37),
        ItemUpdate("A", 0, name="Tea", price=None, attributes={"g": 1.0, "x": None}, noise=True),
        Forget("c", MARCH),
    ],
)
def test_encoding_is_undone_by_decoding(event):
    assert decode(encode(event)) == [event]


@pytest.mark.parametrize(
    "options",
    [
        {"rating_scale": "5-1"},
        {"event_format": "avro"},
        {"mapping": ["colour=a.b"]},
        {"event_format": "ga4", "mapping": ["order_id=id"]},
    ],
)
def test_bad_settings(options):
    with pytest.raises(InvalidArgument):
        Decoder(**options)


LINE = {"id": 1, "item_id": 1, "sku": "A", "quantity": 1, "line_item": {"sku": "A"}}
DETAILS = {"order_id": 1, "transaction_id": 1, "items": [LINE], "products": [LINE]}
SOUND_RECORDS = [
    ({}, ORDER | {"items": [LINE], "timestamp": 1, "customer_id": 1, "segment": 1}),
    ({}, {"type": "refund", "order_id": 1, "items": [LINE], "timestamp": 1, "refund_id": 1}),
    ({}, {"type": "rating", "customer_id": 1, "item_id": 1, "value": 1}),
    ({}, {"type": "item", "item_id": 1, "name": 1, "price": 1, "attributes": {"a": 1}}),
    (
        {"mapping": ["envelope=data", "items=items.sku", "type=$.op", "purchase_if=c"]},
        {"op": "c", "data": DETAILS | {"timestamp": 1}},
    ),
    ({"event_format": "shopify"}, {"id": 1, "line_items": [LINE], "customer": {"id": 1}}),
    ({"event_format": "shopify"}, {"id": 1, "order_id": 1, "refund_line_items": [LINE]}),
    ({"event_format": "woocommerce"}, {"id": 1, "line_items": [LINE], "customer_id": 1}),
    (
        {"event_format": "ga4"},
        {"timestamp_micros": 1, "events": [{"name": "purchase", "params": DETAILS}]},
    ),
    (
        {"event_format": "segment"},
        {"batch": [{"type": "track", "event": "Order Completed", "properties": DETAILS}]},
    ),
]
ODD_VALUES = [None, True, -1, 10**400, 1e308, "", "inf", "9" * 5000, "٣" * 10, [], [[]], {}, [None]]


def with_one_value_replaced(value):
    yield from ODD_VALUES
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from (value | {key: odd} for odd in with_one_value_replaced(inner))
    elif isinstance(value, list):
        yield from ([odd] for odd in with_one_value_replaced(value[0]))


def assert_decoded_or_rejected(decoder, body):
    try:
        events = decoder.decode_request(body, RECEIVED)
    except Rejected as error:
        assert error.reason in set(Reason)
    else:
        assert [Decoder().decode(encode(event), RECEIVED)[0] for event in events] == events


@pytest.mark.parametrize(("options", "record"), SOUND_RECORDS)
def test_no_value_anywhere_raises_anything_else(options, record):
    assert decode(record, **options)
    for odd in with_one_value_replaced(record):
        assert_decoded_or_rejected(Decoder(**options), json.dumps(odd).encode())


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.sampled_from(SOUND_RECORDS), st.integers(0, 200), st.binary(max_size=3), st.booleans())
def test_no_damage_to_the_bytes_raises_anything_else(sound, position, noise, in_array):
    options, record = sound
    body = json.dumps([record] if in_array else record).encode()
    assert_decoded_or_rejected(Decoder(**options), body[:position] + noise + body[position + 1 :])
