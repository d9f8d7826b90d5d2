"""The test cases of the four tasks, drawn from orders that a model has not seen."""

from dataclasses import dataclass, replace

import numpy as np

from cobuy.baskets import History, Orders

TRAINING_SHARE = 0.8
CASES = 5_000
TASKS = {
    "cart": "an order with one item hidden",
    "known": "the same, with the customer's id",
    "item": "one item of an order; the rest are the targets",
    "next": "a returning customer; their next order is the target",
}


@dataclass(frozen=True)
class Case:
    """Given `items` and perhaps the customer, find the `targets`. `order` is its position."""

    task: str
    order: int
    items: list[int]
    customer: str | None
    targets: list[int]


def split(history: History, share: float = TRAINING_SHARE) -> tuple[History, Orders]:
    """The first orders by time with the feedback of their time, and the rest."""
    by_time = np.argsort(history.orders.times, kind="stable")
    cut = int(len(by_time) * share)
    training, later = history.orders.take(by_time[:cut]), history.orders.take(by_time[cut:])
    feedback = history.feedback
    if len(later):
        feedback = feedback.take(feedback.times < later.times[0])
    return replace(history, orders=training, feedback=feedback), later


def cases_of(training: Orders, later: Orders, most: int, seed: int = 0) -> list[Case]:
    """Up to `most` cases of each task, in the order of time."""
    random = np.random.default_rng(seed)
    codes, offsets = later.customers.codes, later.baskets.offsets
    several = later.baskets.sizes > 1
    returning = np.isin(codes, training.customers.codes) & (codes >= 0)
    is_first = np.zeros(len(later), bool)
    is_first[np.unique(codes, return_index=True)[1]] = True
    eligible = {
        "cart": several,
        "known": several & (codes >= 0),
        "item": several,
        "next": returning & is_first,
    }
    shuffled = random.permutation(len(later))
    cases = []
    for task in TASKS:
        for order in shuffled[eligible[task][shuffled]][:most].tolist():
            basket = later.baskets.items[offsets[order] : offsets[order + 1]]
            items, targets = _given_and_hidden(task, random.permutation(basket).tolist())
            customer = later.customers.names[codes[order]] if task in ("known", "next") else None
            cases.append(Case(task, order, items, customer, targets))
    return sorted(cases, key=lambda case: case.order)


def _given_and_hidden(task: str, basket: list[int]) -> tuple[list[int], list[int]]:
    if task == "next":
        return [], basket
    one, rest = basket[:1], basket[1:]
    return (one, rest) if task == "item" else (rest, one)
