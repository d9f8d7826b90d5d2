"""What a request has read so far. Scoring methods take it, and leave in it what reasons need."""

from typing import Literal

import numpy as np
from msgspec import Struct

from cobuy.arrays import Float32s, Int32s
from cobuy.keys import Keys
from cobuy.mining.rule import Rule
from cobuy.serving.cards import FLOAT32, Charts, CustomerCard, ItemCard, ShopCard, decode_item
from cobuy.serving.plans import Plan, read_each
from cobuy.serving.request import Request
from cobuy.serving.shelf import Shelf

FAVOURITES = 50  # how many of a customer's items stand for their history

Task = Literal[
    "together", "similar", "cart", "customer", "only_new", "buy_again", "popular", "trending"
]


class Context(Struct, gc=False):
    keys: Keys
    shelf: Shelf
    task: Task
    request: Request
    shop: ShopCard
    cart: dict[str, ItemCard] = {}  # those of the request's items that the shop knows
    customer: CustomerCard | None = None
    segment: Charts | None = None
    category: Charts | None = None
    rules: dict[str, Rule] | None = None  # the rule behind each proposed id
    neighbours: list[set[int]] | None = None  # the items of the customers most like this one

    def item_cards(self, ids: list[str]) -> Plan[dict[str, ItemCard]]:
        values = yield from read_each(self.keys.item_card, ids)
        return {item: decode_item(card) for item, card in zip(ids, values, strict=True) if card}

    def interests(self) -> Plan[dict[str, float]]:
        """The cart's ids, or without a cart the customer's favourites, each with a weight."""
        if self.request.items or not self.customer:
            return dict.fromkeys(self.request.items, 1.0)
        numbers, tastes = tastes_of(self.customer, FAVOURITES)
        ids = yield from self.shelf.ids(self.shop.epoch, numbers.tolist())
        return dict(zip(ids, tastes.tolist(), strict=True))

    def liked(self) -> Plan[list[str]]:
        """The `interests` without the dislikes."""
        interests = yield from self.interests()
        return [item for item, weight in interests.items() if weight > 0]


def tastes_of(customer: CustomerCard, most: int) -> tuple[Int32s, Float32s]:
    """The items that say most about the customer, for or against, with their weights."""
    tastes = np.frombuffer(customer.tastes, FLOAT32)
    chosen = np.argsort(-np.abs(tastes), kind="stable")[: min(most, np.count_nonzero(tastes))]
    return customer.own.items[chosen], tastes[chosen]
