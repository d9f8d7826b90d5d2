"""Turns counters into the values of Redis keys. It writes nothing itself."""

from collections.abc import Iterable, Sequence

import numpy as np

from cobuy.arrays import Int32s
from cobuy.baskets import Labels
from cobuy.counts import Profiles, Sales
from cobuy.keys import Keys
from cobuy.ranking.charts import category_charts, rise, segment_charts
from cobuy.ranking.cold_start import with_stand_ins
from cobuy.ranking.customers import customer_lists
from cobuy.ranking.habits import habits_of
from cobuy.ranking.lists import Lists
from cobuy.ranking.neighbours import ItemLists
from cobuy.ranking.shop import Publications, Read, Shop
from cobuy.serving.cards import Charts, ItemCard, Mark, ShopCard, encode


class Publisher:
    """Cheap to make: make a new one whenever the shop has changed."""

    def __init__(self, keys: Keys, shop: Shop) -> None:
        self._keys = keys
        self._shop = shop

    def items(self, own: ItemLists, read: Read) -> Publications:
        """The `together` and `similar` lists and the card of each of `own.items`."""
        keys, shop = self._keys, self._shop
        lists = with_stand_ins(shop, own, self._card_reader(read))
        together, similar = self._pinned(own.items, lists.together), lists.similar
        votes = lists.votes.only(~shop.noise[own.items])
        numbers, counts = own.items.tolist(), shop.sales.counts[own.items]
        cards = map(
            ItemCard, numbers, counts.tolist(), together.runs(), similar.runs(), votes.runs()
        )
        ids = [shop.item_ids[number] for number in numbers]
        known = (counts + together.sizes + similar.sizes).tolist()
        return (
            _named(keys.together, ids, self._documents(together))
            | _named(keys.similar, ids, self._documents(similar))
            | _named(keys.item_card, ids, _packed(cards, known))
        )

    def customers(self, customer_ids: list[str], profiles: Profiles, read: Read) -> Publications:
        """Each customer's list and card, from their profile and the published item cards."""
        habits = habits_of(self._shop, profiles)
        lists, cards = customer_lists(self._shop, habits, self._card_reader(read))
        known = habits.met.sizes > 0
        documents = self._documents(lists.only(known))
        return _named(self._keys.customer, customer_ids, documents) | _named(
            self._keys.customer_card, customer_ids, _packed(cards, known.tolist())
        )

    def shop(self, epoch: str, categories: Labels | None = None) -> Publications:
        """The shop's charts and card, and those of the categories if they are given."""
        keys, shop = self._keys, self._shop
        popular, trending = shop.best_sellers, shop.chart(rise(shop.sales), shop.sales)
        charts = Charts(*popular.runs(), *trending.runs())
        sales, power = shop.sales, shop.learned.blend.cart_size_power
        publications: Publications = {
            keys.popular: self._documents(popular)[0],
            keys.trending: self._documents(trending)[0],
            keys.shop_card: encode(ShopCard(epoch, sales.orders, sales.today, power, charts)),
        }
        if categories is not None:
            lists = category_charts(shop, categories)
            publications |= self._charts("category", keys.category_card, categories.names, *lists)
        return publications

    def segment(self, name: str, sales: Sales) -> Publications:
        """A segment's charts and card."""
        nothing = Lists.empty(1)
        lists = segment_charts(self._shop, sales) if sales.orders else (nothing, nothing)
        return self._charts("segment", self._keys.segment_card, [name], *lists)

    def _charts(
        self, kind: str, card_stem: str, names: list[str], popular: Lists, trending: Lists
    ) -> Publications:
        cards = map(Charts, popular.runs(), trending.runs())
        return (
            _named(f"{self._keys.popular}:{kind}:", names, self._documents(popular))
            | _named(f"{self._keys.trending}:{kind}:", names, self._documents(trending))
            | _named(card_stem, names, _packed(cards, popular.sizes.tolist()))
        )

    def _pinned(self, items: Int32s, together: Lists) -> Lists:
        """Pinned items come first, in their own order, and score at least 1."""
        if not self._shop.pins:
            return together
        wanted = [self._shop.pins.get(item, []) for item in items.tolist()]
        flat = [pin for pins in wanted for pin in pins]
        pins = Lists.of([len(pins) for pins in wanted], flat, 1, Mark.PINNED)
        pins = self._shop.shown(pins.where(pins.items != pins.spread(items)))
        leading = pins.scaled(np.maximum(together.first_scores(1), 1))
        return leading.followed_by(together).grouped()[0]

    def _documents(self, lists: Lists) -> list[bytes | None]:
        return lists.documents(self._shop.item_ids, self._shop.list_length)

    def _card_reader(self, read: Read) -> Read:
        return lambda ids: read([self._keys.item_card + item for item in ids]) if ids else []


def _named(stem: str, names: Sequence[str], values: Iterable[bytes | None]) -> Publications:
    return {stem + name: value for name, value in zip(names, values, strict=True)}


def _packed(cards: Iterable[object], wanted: Iterable[object]) -> list[bytes | None]:
    return [encode(card) if keep else None for card, keep in zip(cards, wanted, strict=True)]
