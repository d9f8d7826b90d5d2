"""The event schema: each type as it is written in JSON, and the event that it stands for."""

from math import inf
from typing import Annotated, Any, Literal

from msgspec import UNSET, Meta, Struct, UnsetType

from cobuy.events import (
    MAX_ID_LENGTH,
    MAX_ORDER_ITEMS,
    Event,
    Forget,
    ItemUpdate,
    Kind,
    Purchase,
    Refund,
    Signal,
    customer_key,
)
from consumers.limits import (
    MAX_ATTRIBUTES,
    MAX_PINNED,
    MAX_QUANTITY,
    MAX_TEXT_LENGTH,
    Reason,
    Rejected,
)
from consumers.values import RatingScale, event_time, parse_time

Document = dict[str, Any]

IdText = Annotated[str, Meta(min_length=1, max_length=MAX_ID_LENGTH)]
Id = IdText | int
OptionalId = Annotated[str, Meta(max_length=MAX_ID_LENGTH)] | int | None
Text = Annotated[str, Meta(max_length=MAX_TEXT_LENGTH)]
Quantity = Annotated[float, Meta(ge=-MAX_QUANTITY, le=MAX_QUANTITY)]
Price = Annotated[float, Meta(ge=0, le=1e15)]
Attribute = Text | Annotated[float, Meta(ge=-1e30, le=1e30)] | bool | None
Attributes = Annotated[dict[IdText, Attribute], Meta(max_length=MAX_ATTRIBUTES)]


class Line(Struct, gc=False):
    id: Id
    quantity: Quantity | None = None


Lines = Annotated[list[Id | Line], Meta(max_length=MAX_ORDER_ITEMS)]


class Message(Struct, kw_only=True, gc=False):
    timestamp: str | float | None = None

    def events(self, received: int, scale: RatingScale) -> list[Event]:
        raise NotImplementedError


class PurchaseMessage(Message):
    order_id: Id
    items: Lines
    customer_id: OptionalId = None
    segment: OptionalId = None
    type: Literal["purchase"] | None = None

    def events(self, received: int, scale: RatingScale) -> list[Event]:
        if not self.items:
            raise Rejected(Reason.MISSING_FIELD, "items: expected at least one")
        time = event_time(self.timestamp, received)
        items, quantities = _bought(self.items)
        order_id = _text(self.order_id, "order_id")
        segment = "" if self.segment is None else _text(self.segment, "segment")
        customer_id = _customer(self.customer_id)
        return [Purchase(order_id, time, items, quantities, customer_id, segment)] if items else []


class RefundMessage(Message):
    order_id: Id
    items: Lines | None = None
    refund_id: OptionalId = None
    item_id: Id | None = None  # one line, spelled as in other events; ignoring it would refund all
    quantity: Quantity | None = None

    def events(self, received: int, scale: RatingScale) -> list[Event]:
        order_id, time = _text(self.order_id, "order_id"), event_time(self.timestamp, received)
        refund_id = _text(self.refund_id, "refund_id")
        if self.refund_id is None and self.timestamp:
            refund_id = str(parse_time(self.timestamp))
        lines = self.items
        if not lines and self.item_id is not None:
            lines = [Line(self.item_id, self.quantity)]
        if lines is None and self.quantity is not None:
            raise Rejected(Reason.MISSING_FIELD, "item_id: missing, though a quantity is given")
        items = None if lines is None else _returned(lines)
        return [] if items == {} else [Refund(order_id, time, items, refund_id)]


class SignalMessage(Message):
    item_id: Id

    def signal(self, customer_id: OptionalId, received: int, kind: int) -> list[Event]:
        item_id, time = _text(self.item_id, "item_id"), event_time(self.timestamp, received)
        customer = _customer(customer_id)
        return [Signal(customer, item_id, time, kind, bool(self.timestamp))] if customer else []


class InterestMessage(SignalMessage):
    type: Literal["view", "add_to_cart"]
    customer_id: OptionalId

    def events(self, received: int, scale: RatingScale) -> list[Event]:
        return self.signal(self.customer_id, received, Kind[self.type.upper()].value)


class RatingMessage(SignalMessage):
    customer_id: Id
    value: float

    def events(self, received: int, scale: RatingScale) -> list[Event]:
        return self.signal(self.customer_id, received, scale.kind_of(self.value))


class ItemMessage(Message):
    item_id: Id
    name: Text | int | UnsetType | None = UNSET
    category: OptionalId | UnsetType = UNSET
    price: Price | UnsetType | None = UNSET
    available: bool | UnsetType = UNSET
    attributes: Attributes | UnsetType = UNSET
    blocked: bool | UnsetType = UNSET
    noise: bool | UnsetType = UNSET
    pinned: Annotated[list[Id], Meta(max_length=MAX_PINNED)] | UnsetType = UNSET

    def events(self, received: int, scale: RatingScale) -> list[Event]:
        update = ItemUpdate(
            _text(self.item_id, "item_id"),
            event_time(self.timestamp, received),
            name=UNSET if self.name is UNSET else _text(self.name, "name"),
            category=UNSET if self.category is UNSET else _text(self.category, "category"),
            price=self.price,
            available=self.available,
            attributes=self.attributes,
            blocked=self.blocked,
            noise=self.noise,
            pinned=UNSET if self.pinned is UNSET else _texts(self.pinned, "pinned"),
        )
        return [update]


class ForgetMessage(Message):
    customer_id: Id

    def events(self, received: int, scale: RatingScale) -> list[Event]:
        return [Forget(_customer(self.customer_id), event_time(self.timestamp, received))]


MESSAGES: dict[str, type[Message]] = {
    "purchase": PurchaseMessage,
    "refund": RefundMessage,
    "rating": RatingMessage,
    "view": InterestMessage,
    "add_to_cart": InterestMessage,
    "item": ItemMessage,
    "forget": ForgetMessage,
}


def _text(value: str | int | None, field: str) -> str:
    if isinstance(value, str):
        return value
    digits = "" if value is None else str(value)
    _check_length(digits, field)
    return digits


def _check_length(digits: str, field: str) -> None:
    if len(digits) > MAX_ID_LENGTH:
        raise Rejected(Reason.TOO_LARGE, f"{field}: expected at most {MAX_ID_LENGTH} digits")


def _customer(customer_id: OptionalId) -> str:
    return customer_key(_text(customer_id, "customer_id"))


def _texts(ids: list[Any], field: str) -> list[str]:
    try:
        "".join(ids)  # the quickest way to see that all are text
    except TypeError:
        ids = list(map(str, ids))
        _check_length(max(ids, key=len), field)
    return ids


def _bought(lines: list[Any]) -> tuple[list[str], list[float]]:
    """The items and their quantities, which are left out if each is 1."""
    items, quantities = lines.copy(), [1.0] * len(lines)
    for index, line in enumerate(lines):
        if type(line) is Line:
            items[index] = line.id
            if line.quantity is not None:
                quantities[index] = line.quantity
    if quantities.count(1.0) == len(items):
        return _texts(items, "items"), []
    if min(quantities) <= 0:
        items = [item for item, units in zip(items, quantities, strict=True) if units > 0]
        quantities = [units for units in quantities if units > 0]
    return _texts(items, "items"), [] if quantities.count(1.0) == len(items) else quantities


def _as_line(line: Id | Line) -> Line:
    return line if isinstance(line, Line) else Line(line)


def _returned(lines: Lines) -> dict[str, float]:
    units: dict[str, float] = {}
    for line in map(_as_line, lines):
        if line.quantity != 0:
            item = _text(line.id, "items")
            # Shops write returned units with either sign.
            units[item] = units.get(item, 0) + abs(line.quantity or inf)
    return units
