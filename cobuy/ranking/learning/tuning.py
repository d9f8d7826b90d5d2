"""Fits the blend to a shop's newest orders, and keeps the fit only if it wins on later ones."""

from collections import defaultdict

import numpy as np
from msgspec import Struct

from cobuy.arrays import Bools
from cobuy.baskets import History, Orders
from cobuy.evaluation.cases import Case, cases_of, split
from cobuy.evaluation.measures import CUTOFF, Scorecard
from cobuy.evaluation.memory import MemoryShop
from cobuy.events import Item
from cobuy.ranking.learning.fitting import fitted_blend
from cobuy.ranking.learning.tables import learn, newest
from cobuy.ranking.model import Blend

MOST_LINES = 1_500_000
MOST_PAIRS = 100_000_000
NEWEST_SHARE = 0.1
NEWEST_ORDERS = 10_000
FEWEST_CARTS = 300
FITTING_SHARE = 0.6
FITTING_CASES = 3_000
TRIAL_CASES = 2_000
ROUNDS = 3  # an order gives a new case each time that another of its items is hidden
MOST_CART_LINES = 100_000


class Tuning(Struct):
    """`blend` is the one to use: the new fit if `adopted`, or else the one that was given.

    `before` and `after` are each task's NDCG on the orders that the fit has not seen.
    """

    blend: Blend
    adopted: bool
    summary: str
    before: dict[str, float] = {}
    after: dict[str, float] = {}


def tune(history: History, current: Blend | None = None, noise: Bools | None = None) -> Tuning:
    """Count all but the newest orders, fit on the first of those, and judge on the last."""
    current = current or Blend()
    history = newest(history, MOST_LINES, MOST_PAIRS)
    held_back = min(NEWEST_SHARE, NEWEST_ORDERS / max(len(history.orders), 1))
    training, later = split(history, 1 - held_back)
    if np.count_nonzero(later.baskets.sizes > 1) < FEWEST_CARTS:
        needed = f"{FEWEST_CARTS / NEWEST_SHARE:,.0f} orders of two or more items"
        return Tuning(current, False, f"Kept the blend: a fit needs about {needed}.")

    flagged = [] if noise is None else np.flatnonzero(noise[: len(history.item_ids)]).tolist()
    catalogue = {history.item_ids[number]: Item(noise=True) for number in flagged}
    memory = MemoryShop(training, learn(training, current, noise), catalogue)
    cut = int(len(later) * FITTING_SHARE)
    fitting = _cases(training, later.take(slice(cut)), FITTING_CASES)
    trial = _cases(training, later.take(slice(cut, None)), TRIAL_CASES)
    before = _ndcg(memory, current, trial)
    fitted = fitted_blend(memory, fitting)
    after = _ndcg(memory, fitted, trial)

    old, new = (sum(scores.values()) / max(len(scores), 1) for scores in (before, after))
    adopted = new > old
    summary = (
        f"{'Adopted a new' if adopted else 'Kept the'} blend: on the newest {len(later) - cut:,} "
        f"orders, which it has not seen, the fit has NDCG@{CUTOFF} {new:.4f} against {old:.4f}."
    )
    return Tuning(fitted if adopted else current, adopted, summary, before, after)


def _cases(training: History, later: Orders, most: int) -> list[Case]:
    """Up to `most` cases of each task that the blend has a say in."""
    most = min(most, MOST_CART_LINES * len(later) // len(later.baskets.items))
    by_task = defaultdict(list)
    for seed in range(ROUNDS):
        for case in cases_of(training.orders, later, most, seed):
            if case.task in ("cart", "known") or (case.task == "next" and seed == 0):
                by_task[case.task].append(case)
    return [case for cases in by_task.values() for case in cases[:most]]


def _ndcg(memory: MemoryShop, blend: Blend, cases: list[Case]) -> dict[str, float]:
    memory.adopt_blend(blend)
    cards: dict[str, Scorecard] = defaultdict(Scorecard)
    for case, answer in zip(cases, memory.answers(cases), strict=True):
        cards[case.task].add(case, answer)
    return {task: float(np.mean(card.ndcgs)) for task, card in cards.items()}
