"""One request from start to end: read the cards, score, select, name and explain."""

from collections.abc import Callable

from cobuy.keys import Keys
from cobuy.serving.blend import by_blend
from cobuy.serving.cards import ShopCard, decode_charts, decode_customer, decode_item, decode_shop
from cobuy.serving.classic import UserKnn, by_item_knn, by_rules
from cobuy.serving.context import Context, Task
from cobuy.serving.plans import Plan
from cobuy.serving.proposals import Proposal
from cobuy.serving.reasons import explain
from cobuy.serving.request import Method, Recommendation, Request
from cobuy.serving.selection import select
from cobuy.serving.shelf import NOTHING, Found, Shelf

_NO_SHOP = ShopCard()


class Engine:
    """Keeps what requests share: the shelf, and the panel of user k-NN."""

    def __init__(self, keys: Keys) -> None:
        self._keys = keys
        self._shelf = Shelf(keys)
        self._classic: dict[str, Callable[[Context], Plan[Proposal]]] = {
            "rules": by_rules,
            "item_knn": by_item_knn,
            "user_knn": UserKnn(),
        }

    def answer(
        self, task: Task, request: Request, method: Method = "blend"
    ) -> Plan[list[Recommendation]]:
        """The blend takes one round trip, unless the shelf has changed or reasons are wanted."""
        needs = self._needs(request)
        found = dict(zip(needs, (yield needs), strict=True))
        context = self._context(task, request, found)
        shelf, epoch = self._shelf, context.shop.epoch
        hidden = yield from shelf.hidden.current(epoch, found)
        categories = NOTHING
        if request.category:
            categories = yield from shelf.categories.current(epoch, found)

        if method == "blend":
            candidates = by_blend(context)
        else:
            candidates = yield from self._classic[method](context)
        picks = select(context, candidates, hidden, categories)

        # Scoring knows items by number, so the cart's own and the excluded ids drop out only now.
        ids = yield from shelf.ids(epoch, picks)
        excluded = request.excluded
        results = [
            Recommendation(item, score, source)
            for item, (_, score, source) in zip(ids, picks.values(), strict=True)
            if item and item not in excluded
        ][: request.n]
        if request.explain:
            yield from explain(context, results, dict(zip(ids, picks, strict=True)))
        return results

    def _needs(self, request: Request) -> list[str]:
        keys = self._keys
        needs = [keys.shop_card, *self._shelf.hidden.needs]
        needs += [keys.item_card + item for item in request.items]
        if request.customer:
            needs.append(keys.customer_card + request.customer)
        if request.segment:
            needs.append(keys.segment_card + request.segment)
        if request.category:
            needs += [keys.category_card + request.category, *self._shelf.categories.needs]
        return needs

    def _context(self, task: Task, request: Request, found: Found) -> Context:
        keys = self._keys
        shop = found[keys.shop_card]
        context = Context(keys, self._shelf, task, request, decode_shop(shop) if shop else _NO_SHOP)
        for item in request.items:
            if card := found[keys.item_card + item]:
                context.cart[item] = decode_item(card)
        if request.customer and (card := found[keys.customer_card + request.customer]):
            context.customer = decode_customer(card)
        if request.segment and (card := found[keys.segment_card + request.segment]):
            context.segment = decode_charts(card)
        if request.category and (card := found[keys.category_card + request.category]):
            context.category = decode_charts(card)
        return context
