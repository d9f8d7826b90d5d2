"""What each customer has done with each item, summed up as features and as a taste."""

from dataclasses import dataclass

import numpy as np

from cobuy.arrays import Bools, Bytes, Float32s, Int32s, Int64s
from cobuy.counts import Profiles
from cobuy.events import Kind
from cobuy.jit import kernel
from cobuy.ranking.lists import Lists
from cobuy.ranking.model import Weights, weighed
from cobuy.ranking.shop import TINY, Shop
from cobuy.serving.cards import Mark

HALF_LIFE_DAYS = 120
WEEK = 7  # added to the days since a purchase, so that today's doesn't tower over yesterday's
LEAST_SHARE = 1e-6

# What each kind of line says about a taste, counted in purchases.
INTEREST = np.zeros(Kind.HIGHEST_RATING + 1, np.float32)
INTEREST[[Kind.PURCHASE, Kind.VIEW, Kind.ADD_TO_CART]] = 1.0, 0.2, 0.5
INTEREST[Kind.LOWEST_RATING :] = np.linspace(-2, 2, len(INTEREST) - Kind.LOWEST_RATING)


@dataclass(frozen=True)
class Habits:
    """`met` lists each customer's items, scored by taste; the other columns follow it."""

    met: Lists
    features: Float32s  # a row for each of `HABIT_FEATURES`
    wanted: Bools  # bought or looked at, and not disliked: fit to be recommended
    last_days: Int32s

    def factor(self, weights: Weights) -> Float32s:
        return weighed(weights, self.features) * self.wanted


def habits_of(shop: Shop, profiles: Profiles) -> Habits:
    lines = Lists(profiles.offsets, profiles.items, profiles.ages, profiles.counts)
    met, groups = lines.grouped()
    fading = np.exp2(-profiles.ages / HALF_LIFE_DAYS) + np.float32(TINY)
    orders, interest, newest, verdict = _summed_up(
        len(met.items), groups, profiles.kinds, profiles.counts, profiles.days, fading
    )
    is_rated = verdict >= 0
    opinion = np.where(is_rated, INTEREST[profiles.kinds[verdict]] * fading[verdict], 0)
    taste = np.where(opinion < 0, opinion, interest + opinion) * ~shop.noise[met.items]

    totals = met.spread(met.sums(interest))
    quantities = (
        np.full(len(orders), np.e),
        np.maximum(taste, 0) / np.maximum(totals, TINY),
        np.maximum(orders, 1),
        WEEK + profiles.ages[newest],
        1 + totals,
        shop.trend(met.items),
        shop.demand[met.items],
    )
    logs = np.log(np.maximum(np.array(quantities, np.float32), LEAST_SHARE))
    evidence = np.where(orders > 0, orders, np.where(is_rated, Mark.RATED, Mark.VIEWED))
    return Habits(
        Lists.of(met.sizes, met.items, taste, evidence),
        np.vstack((logs, shop.traits(met.items))),
        (taste > 0) & (evidence != Mark.RATED),
        profiles.days[np.where(newest >= 0, newest, verdict)],
    )


@kernel
def _summed_up(
    n_groups: int, groups: Int64s, kinds: Bytes, counts: Int32s, days: Int32s, fading: Float32s
) -> tuple[Int32s, Float32s, Int64s, Int64s]:
    """For each group of lines: its orders, its faded interest, its latest purchase (or else its
    latest look) and its latest rating. Those two are lines, or -1. Purchases come first."""
    orders, interest = np.zeros(n_groups, np.int32), np.zeros(n_groups, np.float32)
    newest, verdict = np.full(n_groups, -1), np.full(n_groups, -1)
    for line, group in enumerate(groups):
        kind = kinds[line]
        if kind >= Kind.LOWEST_RATING:
            if verdict[group] < 0 or days[line] >= days[verdict[group]]:
                verdict[group] = line
            continue
        interest[group] += INTEREST[kind] * counts[line] * fading[line]
        if kind == Kind.PURCHASE:  # these come by day
            orders[group] += counts[line]
            newest[group] = line
        elif not orders[group] and (newest[group] < 0 or days[line] >= days[newest[group]]):
            newest[group] = line
    return orders, interest, newest, verdict
