"""How events merge into records. The result depends on the set of events, not on their order."""

from array import array
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from hashlib import blake2b
from itertools import count, repeat
from typing import Any, TypeVar

from msgspec import UNSET
from msgspec.structs import replace

from cobuy.baskets import History
from cobuy.events import (
    MAX_ORDER_ITEMS,
    Event,
    Forget,
    Item,
    ItemUpdate,
    Kind,
    Purchase,
    Refund,
    Signal,
)
from cobuy.records import Mark, Order, digest, feedback_of, orders_of, packed_quantities

MAX_RETURNS = 2 * MAX_ORDER_ITEMS
MAX_ITEM_FIELDS = 1_000

Personal = TypeVar("Personal", Order, Mark)


class TooLarge(ValueError):
    """An event would grow its record past a limit."""


class ItemNumbers(dict[str, int]):
    """Numbers items in the order in which they are first looked up."""

    def __init__(self) -> None:
        self.ids: list[str] = []

    def __missing__(self, item_id: str) -> int:
        self[item_id] = number = len(self.ids)
        self.ids.append(item_id)
        return number

    def add(self, item_ids: Iterable[str]) -> None:
        for item_id in item_ids:
            self[item_id]

    def extend(self, new_ids: list[str]) -> None:
        """Like `add`, for ids that are all different and have no number yet."""
        self.update(zip(new_ids, count(len(self.ids))))
        self.ids += new_ids

    def truncate(self, length: int) -> None:
        while len(self.ids) > length:
            del self[self.ids.pop()]


@dataclass
class Books:
    """Records by key: all of a shop's, or just those that a batch of events touches."""

    numbers: ItemNumbers
    orders: dict[str, Order] = field(default_factory=dict)
    ratings: dict[str, Mark] = field(default_factory=dict)
    glances: dict[str, Mark] = field(default_factory=dict)  # views and add-to-carts
    catalogue: dict[str, Item] = field(default_factory=dict)
    forgotten: dict[str, int] = field(default_factory=dict)  # up to when, by `forgotten_key`

    def merge(self, event: Event) -> bool:
        """Merge an event into its record, and say whether that changed. May raise `TooLarge`."""
        name, key = place_of(event)
        book = getattr(self, name)
        before, known_items = book.get(key), len(self.numbers)
        try:
            after = book[key] = self._merged(before, event)
        except TooLarge:
            self.numbers.truncate(known_items)
            raise
        return bool(after != before)

    def scrubbed(self, record: Personal) -> Personal:
        """The record without its customer, if they were forgotten after it.

        The flag stays, so that a replay with a later time of its own can't restore the link.
        """
        if not (self.forgotten and record.customer):
            return record
        if record.time > self.forgotten.get(forgotten_key(record.customer), -1):
            return record
        if isinstance(record, Mark):
            return replace(record, kind=0, item=-1, customer="", erased=True)
        return replace(record, customer="", erased=True)

    def _merged(self, before: Any, event: Event) -> object:
        match event:
            case Purchase():
                return self.scrubbed(self._purchased(before, event))
            case Refund():
                return self._refunded(before or Order(event.time), event)
            case Signal():
                return self._marked(before and self.scrubbed(before), event)
            case ItemUpdate():
                return self._updated(before or Item(), event)
            case Forget():
                return max(before or 0, event.time)

    def _purchased(self, order: Order | None, event: Purchase) -> Order:
        numbers = list(map(self.numbers.__getitem__, event.items))
        if order is None and len(set(numbers)) == len(numbers):
            quantities = packed_quantities(event.quantities)
            items = array("i", numbers).tobytes()
            return Order(event.time, items, event.customer_id, event.segment, quantities)
        order = order or Order(event.time)
        bought: dict[int, float] = {}
        for number, units in zip(numbers, event.quantities or repeat(1.0), strict=False):
            bought[number] = bought.get(number, 0.0) + units
        lines = order.lines()
        lines |= {number: max(units, lines.get(number, 0.0)) for number, units in bought.items()}
        if len(lines) > MAX_ORDER_ITEMS:
            raise TooLarge(f"an order may hold at most {MAX_ORDER_ITEMS:,} different items")
        return replace(
            order,
            time=min(order.time, event.time),
            items=array("i", lines).tobytes(),
            quantities=packed_quantities(list(lines.values())),
            customer="" if order.erased else _first(order.customer, event.customer_id),
            segment=_first(order.segment, event.segment),
        )

    def _refunded(self, order: Order, event: Refund) -> Order:
        # A refund dates an order only until its purchase arrives, which is never later.
        order = replace(order, time=min(order.time, event.time))
        if event.items is None:
            return replace(order, cancelled=True)
        lines = ((event.refund_id, self.numbers[item], n) for item, n in event.items.items())
        returns = tuple(sorted({*order.returns, *lines}))
        if len(returns) > MAX_RETURNS:
            raise TooLarge(f"an order may have at most {MAX_RETURNS:,} refunded lines")
        return replace(order, returns=returns)

    def _marked(self, mark: Mark | None, event: Signal) -> Mark:
        if mark and (mark.time > event.time or (mark.erased and not event.is_dated)):
            return mark
        item = self.numbers[event.item_id]
        return self.scrubbed(Mark(event.time, event.kind, item, event.customer_id))

    def _updated(self, item: Item, event: ItemUpdate) -> Item:
        updated = dict(item.updated)

        def is_latest(name: str) -> bool:
            updated[name] = max(updated.get(name, 0), event.time)
            return updated[name] == event.time

        given = {name: getattr(event, name) for name in _ITEM_FIELDS}
        changes = {name: new for name, new in given.items() if new is not UNSET and is_latest(name)}
        named = (event.attributes or {}).items()
        attributes = item.attributes | {name: new for name, new in named if is_latest(f".{name}")}
        if len(updated) > MAX_ITEM_FIELDS:
            raise TooLarge(f"an item may have at most {MAX_ITEM_FIELDS:,} attributes")
        self.numbers.add([event.item_id, *changes.get("pinned", ())])
        attributes = {name: value for name, value in attributes.items() if value is not None}
        return replace(item, **changes, attributes=attributes, updated=updated)


_ITEM_FIELDS = [name for name in Item.__struct_fields__ if name not in ("attributes", "updated")]


def place_of(event: Event) -> tuple[str, str]:
    """The book and the key of the record that an event belongs to."""
    match event:
        case Purchase() | Refund():
            return "orders", event.order_id
        case Signal():
            slot = min(event.kind, Kind.LOWEST_RATING)
            text = f"{slot:d} {len(event.item_id)} {event.item_id}{event.customer_id}"
            key = blake2b(text.encode(), digest_size=12).hexdigest()
            return ("ratings" if slot == Kind.LOWEST_RATING else "glances"), key
        case ItemUpdate():
            return "catalogue", event.item_id
        case Forget():
            return "forgotten", forgotten_key(event.customer_id)


def forgotten_key(customer_id: str) -> str:
    return f"{digest(customer_id):x}"


def history_of(events: Iterable[Event]) -> History:
    """What a ledger would hold after these events."""
    books = Books(ItemNumbers())
    for event in events:
        with suppress(TooLarge):
            books.merge(event)
    orders = [books.scrubbed(order) for order in books.orders.values()]
    marks = [books.scrubbed(mark) for mark in (*books.ratings.values(), *books.glances.values())]
    return History(orders_of(orders), feedback_of(marks), books.numbers.ids)


def _first(one: str, other: str) -> str:
    return min(one, other) if one and other else one or other
