"""Says why each item was recommended, from the counts in the cards."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec import msgpack

from cobuy.events import Item
from cobuy.serving.cards import ItemCard, Mark, Run, integers
from cobuy.serving.context import Context
from cobuy.serving.plans import Fields, Plan
from cobuy.serving.proposals import FALLBACK
from cobuy.serving.request import Recommendation

CLEAR_RISE = 0.5  # in standard deviations


class Link(NamedTuple):
    """An entry in a list of an item at hand, the anchor. The best link is the largest."""

    in_asked_list: bool
    score: float
    evidence: int
    anchor: str


def explain(
    context: Context, results: list[Recommendation], number_of: dict[str, int]
) -> Plan[None]:
    """Fill in each result's name and reason."""
    if not results:
        return
    anchors = context.cart
    if not context.request.items:
        liked = yield from context.liked()
        anchors = yield from context.item_cards(liked)
    ids = [result.id for result in results]
    numbers = [number_of[item] for item in ids]
    cards = yield from context.item_cards(ids)
    links = _best_links(context, anchors, set(numbers))
    rules = [rule for item, rule in (context.rules or {}).items() if item in ids]
    linked = [link.anchor for link in links.values()]
    in_rules = [item for rule in rules for item in rule.items]
    names = yield from _names(context, ids + linked + in_rules)
    reasons = _Reasons(context, anchors | cards, links, names)
    for result, number in zip(results, numbers, strict=True):
        result.name = names.get(result.id) or None
        result.reason = reasons.of(result, number)


def _names(context: Context, ids: list[str]) -> Plan[dict[str, str]]:
    entries = yield Fields(context.keys.catalogue, ids)
    return {
        item: msgpack.decode(entry, type=Item).name
        for item, entry in zip(ids, entries, strict=True)
        if entry
    }


def _best_links(
    context: Context, anchors: dict[str, ItemCard], numbers: set[int]
) -> dict[int, Link]:
    """For each result, the anchor that scores it highest, if possible in the list that was used."""
    asked = context.task if context.task in ("together", "similar") else "votes"
    links: dict[int, Link] = {}
    for anchor, card in anchors.items():
        for name in ("votes", "together", "similar"):
            for number, score, evidence in _entries(getattr(card, name)):
                if number in numbers and score > 0:
                    link = Link(name == asked, score, evidence, anchor)
                    links[number] = max(link, links.get(number, link))
    return links


def _entries(run: Run) -> Iterator[tuple[int, float, int]]:
    return zip(run.items.tolist(), run.scores.tolist(), run.evidence, strict=True)


class _Reasons(NamedTuple):
    """Puts into words what `explain` has read."""

    context: Context
    cards: dict[str, ItemCard]
    links: dict[int, Link]
    names: dict[str, str]

    def of(self, result: Recommendation, number: int) -> str:
        context = self.context
        if result.source in (FALLBACK, "trending"):
            return self._chart(result, number)
        if result.source == "history":
            return self._history(number)
        if result.source == "rules" and context.rules:
            rule = context.rules[result.id]
            return self._rule(
                rule.antecedent, rule.consequent, rule.count, rule.confidence, rule.lift
            )
        if result.source == "user_knn" and context.neighbours:
            buyers = sum(number in theirs for theirs in context.neighbours)
            return f"chosen by {buyers} of the {len(context.neighbours)} most similar customers"
        if number not in self.links:
            return "goes with items that this customer chose"
        return self._link(result, self.links[number])

    def _link(self, result: Recommendation, link: Link) -> str:
        anchor = self._name(link.anchor)
        if link.evidence == Mark.PINNED:
            return f"pinned to {anchor} by the shop"
        if link.evidence == Mark.RATED_ALIKE:
            return f"liked by customers who liked {anchor}"
        if link.evidence == Mark.LOOKALIKE:
            return f"found through the catalogue's likeness to {anchor}, as sales are few"
        both, of_anchor = link.evidence, self.cards[link.anchor].orders
        # Cards are refreshed one by one, so the other item's count may lag behind the pair's.
        of_item = max(self._orders(result.id), both)
        confidence = both / of_anchor
        lift = confidence * max(self.context.shop.orders, of_item, of_anchor) / of_item
        return self._rule([link.anchor], [result.id], both, confidence, lift)

    def _rule(
        self, given: Sequence[str], then: Sequence[str], orders: int, confidence: float, lift: float
    ) -> str:
        rule = " -> ".join(" + ".join(map(self._name, side)) for side in (given, then))
        measures = f"confidence {100 * confidence:.3g}%, lift {lift:,.1f}"
        return f"{rule}: {measures}, {_counted(orders, 'order')}"

    def _history(self, number: int) -> str:
        customer = self.context.customer
        assert customer
        at = customer.own.items.tolist().index(number)
        days = max(self.context.shop.today - integers(customer.last_days)[at], 0)
        when = f"{_counted(days, 'day')} ago" if days else "today"
        orders = customer.own.evidence[at]
        return (
            f"bought {_counted(orders, 'time')}, last {when}" if orders > 0 else f"looked at {when}"
        )

    def _chart(self, result: Recommendation, number: int) -> str:
        is_trending = result.source == "trending"
        pace = "selling faster than usual" if result.score >= CLEAR_RISE else "selling steadily"
        role = pace if is_trending else "a best seller"
        orders, where = self._orders(result.id), ""
        if segment := self.context.segment:
            run = segment.trending if is_trending else segment.popular
            if in_segment := next((n for item, _, n in _entries(run) if item == number), 0):
                orders, where = in_segment, f" of segment {self.context.request.segment}"
        facts = f"{role}, in {_counted(orders, 'order')}{where}" if orders else "well rated"
        return facts if self.context.task in ("popular", "trending") else f"fallback: {facts}"

    def _orders(self, item: str) -> int:
        return self.cards[item].orders if item in self.cards else 0

    def _name(self, item: str) -> str:
        return self.names.get(item) or item


def _counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'' if count == 1 else 's'}"
