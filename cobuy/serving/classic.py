"""The classic methods, each alone: Apriori rules, item k-NN and user k-NN."""

from dataclasses import dataclass
from operator import attrgetter

import numpy as np
from msgspec import json, msgpack

from cobuy.arrays import Float32s, Int32s, Int64s, offsets_of, select_runs, select_spans
from cobuy.mining.rule import STRENGTH, Rule
from cobuy.serving.cards import FLOAT32, INT32, PANEL_HEAD, PanelHead, PanelPage
from cobuy.serving.context import Context, tastes_of
from cobuy.serving.plans import Plan, read_each
from cobuy.serving.proposals import Proposal, best_positions, summed

TASTE_LENGTH = 100
NEAREST_CUSTOMERS = 50

_decode_rules = json.Decoder(list[Rule]).decode


def by_rules(context: Context) -> Plan[Proposal]:
    """The consequents of the rules whose whole antecedent is at hand, by confidence."""
    liked = yield from context.liked()
    values = yield from read_each(context.keys.rules, liked)
    at_hand = set(liked)
    rules = [rule for packed in values if packed for rule in _decode_rules(packed)]
    best: dict[str, Rule] = {}
    for rule in sorted(rules, key=attrgetter(*STRENGTH), reverse=True):
        if at_hand.issuperset(rule.antecedent):
            for item in rule.consequent:
                best.setdefault(item, rule)
    context.rules = best
    cards = yield from context.item_cards(list(best))
    numbers = np.array([card.number for card in cards.values()], np.int32)
    return Proposal(numbers, np.array([best[item].confidence for item in cards]), lambda _: "rules")


def by_item_knn(context: Context) -> Plan[Proposal]:
    """The sum of the `similar` lists of the items at hand."""
    interests = yield from context.interests()
    cards = context.cart
    if not context.request.items:
        cards = yield from context.item_cards(list(interests))
    runs = [card.similar for card in cards.values()]
    items = np.frombuffer(b"".join([run.packed_items for run in runs]), INT32)
    scores = np.frombuffer(b"".join([run.packed_scores for run in runs]), FLOAT32)
    sizes = [len(run.packed_items) // INT32.itemsize for run in runs]
    weights = np.array([interests[item] for item in cards], np.float32).repeat(sizes)
    return Proposal(items, summed(items, scores * weights), lambda _: "item_knn")


@dataclass(frozen=True)
class Panel:
    """A sample of customers' tastes. `by_item` orders the entries for look-up."""

    offsets: Int64s
    items: Int32s
    tastes: Float32s
    owners: Int64s  # the member that each entry belongs to
    by_item: Int64s

    @staticmethod
    def of(pages: list[PanelPage]) -> "Panel":
        sizes = np.frombuffer(b"".join(page.sizes for page in pages), INT32)
        items = np.frombuffer(b"".join(page.items for page in pages), INT32)
        tastes = np.frombuffer(b"".join(page.tastes for page in pages), FLOAT32)
        owners = np.repeat(np.arange(len(sizes)), sizes)
        return Panel(offsets_of(sizes), items, tastes, owners, np.argsort(items, kind="stable"))

    def cosines(self, items: Int32s, weights: Float32s) -> Float32s:
        """How close each member is to a taste. An item may be given more than once."""
        starts = np.searchsorted(self.items, items, "left", self.by_item)
        sizes = np.searchsorted(self.items, items, "right", self.by_item) - starts
        entries = self.by_item[select_spans(starts, sizes)[1]]
        products = self.tastes[entries] * np.repeat(weights / np.linalg.norm(weights), sizes)
        return np.bincount(self.owners[entries], products, len(self.offsets) - 1).astype(np.float32)


class UserKnn:
    """What the nearest customers in the panel bought. The panel is loaded on first use."""

    def __init__(self) -> None:
        self._copy: tuple[bytes | None, Panel] = (None, Panel.of([]))

    def __call__(self, context: Context) -> Plan[Proposal]:
        panel = yield from self._panel(context.keys.panel_card)
        items = np.array([card.number for card in context.cart.values()], np.int32)
        weights = np.ones(len(items), np.float32)
        if context.customer:
            own, tastes = tastes_of(context.customer, TASTE_LENGTH)
            items, weights = np.append(items, own), np.append(weights, tastes)
        cosines = panel.cosines(items, weights)
        nearest = best_positions(cosines, NEAREST_CUSTOMERS)
        offsets, entries = select_runs(panel.offsets, nearest)
        theirs = panel.items[entries]
        if context.request.explain:
            context.neighbours = [set(part.tolist()) for part in np.split(theirs, offsets[1:-1])]
        votes = panel.tastes[entries] * cosines[panel.owners[entries]]
        return Proposal(theirs, summed(theirs, votes), lambda _: "user_knn")

    def _panel(self, stem: str) -> Plan[Panel]:
        (head,) = yield [stem + PANEL_HEAD]
        known_head, panel = self._copy
        if head != known_head:
            count = msgpack.decode(head, type=PanelHead).pages if head else 0
            values = yield from read_each(stem, [str(page) for page in range(count)])
            panel = Panel.of([msgpack.decode(page, type=PanelPage) for page in values if page])
            self._copy = head, panel
        return panel
