"""From a method's candidates to the items that are shown: filter them, and fill a short list up."""

import math
from collections.abc import Iterator

import numpy as np

from cobuy.keys import category_code
from cobuy.serving.cards import Mark, integers
from cobuy.serving.context import Context
from cobuy.serving.proposals import FALLBACK, Entries, Entry, Proposal, listed

SPARES = 4  # ranked at once beyond those wanted, in case some are out of stock


def select(
    context: Context, candidates: Proposal | Entries, hidden: memoryview, categories: memoryview
) -> dict[int, Entry]:
    """The entries by item number, best first, with spares for the ids that are to be excluded.

    `hidden` and `categories` are the shelf's columns, by item number.
    """
    request = context.request
    wanted = request.n + len(request.excluded)
    banned = _banned(context)
    code = category_code(request.category) if request.category else None
    if isinstance(candidates, Proposal):
        if code is not None:
            # The loop below checks again; this saves it from walking through every candidate.
            members = np.asarray(categories).take(candidates.items, mode="clip") == code
            candidates.scores = candidates.scores * members
        candidates = candidates.best_first(wanted + SPARES)

    picks: dict[int, Entry] = {}
    n_hidden, n_categories = len(hidden), len(categories)
    for entries in _offers(context, candidates, picks):
        for entry in entries:
            number = entry[0]
            if code is not None and not (number < n_categories and categories[number] == code):
                continue
            if (number < n_hidden and hidden[number]) or number in banned or number in picks:
                continue
            picks[number] = entry
            if len(picks) == wanted:
                return picks
    return picks


def _offers(context: Context, own: Entries, picks: dict[int, Entry]) -> Iterator[Entries]:
    """The method's own entries, and then the charts, the closest first. `picks` grows meanwhile."""
    yield own
    if context.task == "buy_again" and context.customer:
        return
    charts = [each for each in (context.segment, context.category, context.shop.charts) if each]
    rising = [(each.trending, "trending") for each in charts if context.task == "trending"]
    for run, source in rising + [(each.popular, FALLBACK) for each in charts]:
        # A filler never outscores what it follows.
        lowest = next(reversed(picks.values()))[1] if picks else math.inf
        yield ((number, min(score, lowest), source) for number, score, _ in listed(run, source))


def _banned(context: Context) -> set[int]:
    """What this customer must not be offered."""
    customer = context.customer
    if not customer:
        return set()
    banned = set(integers(customer.unwanted))
    if context.task == "only_new":
        own = zip(integers(customer.own.packed_items), customer.own.evidence, strict=True)
        banned.update(number for number, evidence in own if evidence != Mark.VIEWED)
        banned.update(integers(customer.known))
    return banned
