"""The default method. Cards come scored, so it only adds them up, in few numpy calls."""

from collections.abc import Sequence

import numpy as np

from cobuy.serving.cards import FLOAT32, INT32, CustomerCard, ItemCard
from cobuy.serving.context import Context
from cobuy.serving.proposals import SOURCES, Entries, Proposal, listed, summed


def by_blend(context: Context) -> Proposal | Entries:
    """Nothing, if neither an item nor the customer is known: the charts then fill the list."""
    task, cart, customer = context.task, list(context.cart.values()), context.customer
    if cart and task == "together":
        return listed(cart[0].together, task)
    if cart and task == "similar":
        return listed(cart[0].similar, task)
    if cart:
        return _for_cart(cart, customer, context.shop.cart_size_power)
    if customer and task == "buy_again":
        return _bought_before(customer)
    if customer and task == "only_new":
        return listed(customer.new, "together")
    return _for_customer(customer) if customer else ()


def _for_cart(cart: Sequence[ItemCard], customer: CustomerCard | None, power: float) -> Proposal:
    """The cart's votes for b; for a customer's own b, votes * boost + habit * cart size^power."""
    packed_items = [card.votes.packed_items for card in cart]
    if customer:
        packed_items.append(customer.own.packed_items)
    items = np.frombuffer(b"".join(packed_items), INT32)
    votes = np.frombuffer(b"".join([card.votes.packed_scores for card in cart]), FLOAT32)
    scores = summed(items, votes)
    first_own = len(votes)
    if customer:
        own = scores[first_own:]  # they come last, so `summed` has gathered their votes here
        own *= np.frombuffer(customer.boosts, FLOAT32)
        own += np.frombuffer(customer.habits, FLOAT32) * len(cart) ** power
    return Proposal(items, scores, lambda at: "together" if at < first_own else "history")


def _for_customer(customer: CustomerCard) -> Proposal:
    """The customer's own items and the new ones, whose scores are on one scale."""
    own, new = customer.own, customer.new
    evidence = own.evidence + new.evidence
    return Proposal(
        np.frombuffer(own.packed_items + new.packed_items, INT32),
        np.frombuffer(own.packed_scores + new.packed_scores, FLOAT32),
        lambda at: SOURCES.get(evidence[at], "history"),
    )


def _bought_before(customer: CustomerCard) -> Proposal:
    own = customer.own
    return Proposal(own.items, own.scores * (np.array(own.evidence) > 0), lambda _: "history")
