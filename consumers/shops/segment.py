"""Segment's e-commerce events, one at a time or in a `batch`."""

from collections.abc import Iterator

from msgspec import Struct, convert

from consumers.schema import Document

TYPES = {
    "order completed": "purchase",
    "order refunded": "refund",
    "order cancelled": "refund",
    "product viewed": "view",
    "product added": "add_to_cart",
    "product reviewed": "rating",
}


class Product(Struct):
    product_id: int | str | None = None
    sku: int | str | None = None
    id: int | str | None = None
    quantity: float | None = None

    @property
    def item(self) -> int | str | None:
        return self.product_id or self.sku or self.id


class Properties(Product):
    order_id: int | str | None = None
    products: list[Product] = []
    rating: float | None = None


class Call(Struct, rename="camel"):
    type: str
    event: str | None = None
    user_id: int | str | None = None
    anonymous_id: int | str | None = None
    message_id: str | None = None
    timestamp: str | float | None = None
    properties: Document | None = None


def adapt(payload: Document) -> Iterator[Document]:
    for call in convert(payload.get("batch", [payload]), list[Call], strict=False):
        name = (call.event or "").lower()
        if call.type == "delete":
            yield {"type": "forget", "customer_id": call.user_id}
        elif call.type == "track" and name in TYPES:
            yield _track(call, name)


def _track(call: Call, name: str) -> Document:
    properties = convert(call.properties or {}, Properties, strict=False)
    products = [] if name == "order cancelled" else properties.products
    return {
        "type": TYPES[name],
        "customer_id": call.user_id or call.anonymous_id,
        "timestamp": call.timestamp,
        "order_id": properties.order_id,
        "refund_id": call.message_id,
        "items": [{"id": line.item, "quantity": line.quantity} for line in products] or None,
        # Segment names an order's items in `products` alone; an `id` beside it is something else.
        "item_id": None if TYPES[name] == "refund" else properties.item,
        "value": properties.rating,
    }
