"""Fits a `Blend` to cases in steps: the votes, k, habits in a cart, the customer's list.

A step lists each case's candidates, marks the `wanted` ones, and spells the score that serving
would give them as the terms of a regression.
"""

import numpy as np
from msgspec import structs

from cobuy.arrays import Float32s, Int32s
from cobuy.baskets import Labels
from cobuy.evaluation.cases import Case
from cobuy.evaluation.memory import BATCH, MemoryShop
from cobuy.ranking.customers import OWN_DEPTH, candidates_of
from cobuy.ranking.habits import Habits, habits_of
from cobuy.ranking.learning.matrices import in_rows, lists_of, matrix_of
from cobuy.ranking.learning.regression import Term, fit
from cobuy.ranking.lists import Lists
from cobuy.ranking.model import Blend
from cobuy.ranking.neighbours import pair_scores, vote_depths
from cobuy.ranking.shop import Shop
from cobuy.serving.request import DEFAULT_RESULTS

NEIGHBOURS = (25, 50, 100, 200)
TOLERANCE = 0.005  # the share of hits that a smaller, and so faster, k may cost
CANDIDATES = 80
DEFAULTS = Blend()


def fitted_blend(memory: MemoryShop, cases: list[Case]) -> Blend:
    """A fit that starts from the defaults. It leaves `memory` ranking by some step of the fit."""
    carts, known, returning = (
        [case for case in cases if case.task == task] for task in ("cart", "known", "next")
    )
    memory.adopt_blend(structs.replace(DEFAULTS, neighbours=max(NEIGHBOURS)))
    voters = np.unique([item for case in carts + known for item in case.items]).astype(np.int32)
    pairs, bases = _vote_table(memory, voters)
    memory.adopt_blend(_fit_votes(memory.shop, carts, pairs, bases))
    votes = _blended(memory.shop, pairs, bases)
    memory.adopt_blend(_fit_neighbours(memory.shop, carts, votes))
    if known:
        votes = votes.strongest(memory.shop.learned.blend.neighbours)
        memory.adopt_blend(_fit_habits(memory, known, votes))
    return _fit_next(memory, returning) if returning else memory.shop.learned.blend


def _vote_table(memory: MemoryShop, voters: Int32s) -> tuple[Lists, dict[str, Float32s]]:
    """By item number, the pairs that are worth a vote, and their bases by name in `Blend`: the
    EASE weight, the belief where EASE covers both items, and the belief elsewhere."""
    shop, parts = memory.shop, []
    for items in np.array_split(voters, len(voters) // BATCH + 1):
        beliefs, _, votes = pair_scores(shop, memory.tally.pair_rows(items))
        parts.append(beliefs.best(vote_depths(shop, items), by=np.abs(votes)))
    pairs = in_rows(Lists.chain(*parts), voters, len(shop.hidden))
    is_modelled = shop.learned.modelled.take(shop.everything, mode="clip")
    are_modelled = pairs.spread(is_modelled) & is_modelled[pairs.items]
    return pairs, {
        "ease": pairs.scores_in(shop.learned.ease.rows(shop.everything)),
        "modelled_pairs": pairs.scores * are_modelled,
        "other_pairs": pairs.scores * ~are_modelled,
    }


def _blended(shop: Shop, pairs: Lists, bases: dict[str, Float32s]) -> Lists:
    """The votes that `neighbours.pair_scores` would give these pairs under the shop's blend."""
    blend = shop.learned.blend
    terms = [base * shop.factor(getattr(blend, name), pairs.items) for name, base in bases.items()]
    return pairs.scored(np.sum(terms, axis=0))


def _fit_votes(shop: Shop, cases: list[Case], pairs: Lists, bases: dict[str, Float32s]) -> Blend:
    votes = _blended(shop, pairs, bases)
    wanted = _wanted(cases, _outside_carts(cases, _votes(cases, votes)).best(CANDIDATES))
    features = shop.features(wanted.items)
    terms = [
        Term(wanted.scores_in(_votes(cases, pairs.scored(base))), features, getattr(DEFAULTS, name))
        for name, base in bases.items()
    ]
    return structs.replace(shop.learned.blend, **dict(zip(bases, fit(wanted, terms), strict=True)))


def _fit_neighbours(shop: Shop, cases: list[Case], votes: Lists) -> Blend:
    """The smallest k that finds nearly as much as the best one."""
    hits = {}
    for k in NEIGHBOURS:
        totals = _votes(cases, votes.strongest(k))
        hits[k] = _wanted(cases, _outside_carts(cases, totals).best(DEFAULT_RESULTS)).scores.sum()
    enough = (1 - TOLERANCE) * max(hits.values())
    return structs.replace(shop.learned.blend, neighbours=min(k for k in hits if hits[k] >= enough))


def _fit_habits(memory: MemoryShop, cases: list[Case], votes: Lists) -> Blend:
    habits, rows = _habits(memory, cases)
    own, totals = _own(habits).take(rows), _votes(cases, votes)
    candidates = own.followed_by(totals.best(CANDIDATES)).grouped()[0]
    wanted = _wanted(cases, _outside_carts(cases, candidates))
    is_own, features = _habit_features(habits, own, wanted)
    cart_sizes = wanted.spread(np.log([len(case.items) for case in cases], dtype=np.float32))
    cast = wanted.scores_in(totals)
    with_size = np.vstack((features, cart_sizes))  # the weight of the size's log is its power
    terms = [
        Term(is_own, with_size, (*DEFAULTS.habit, DEFAULTS.cart_size_power)),
        Term(is_own * cast, features, DEFAULTS.boost),
    ]
    (*habit, power), boost = fit(wanted, terms, fixed=cast)
    blend = memory.shop.learned.blend
    return structs.replace(blend, habit=tuple(habit), cart_size_power=power, boost=boost)


def _fit_next(memory: MemoryShop, cases: list[Case]) -> Blend:
    shop, (habits, rows) = memory.shop, _habits(memory, cases)
    found = candidates_of(shop, habits, memory.read_item_cards)
    own, popular = _own(habits).take(rows), found.popular.take(rows)
    discovered = found.discovered.merged().take(rows)
    others = discovered.best(CANDIDATES), popular.best(CANDIDATES)
    wanted = _wanted(cases, own.followed_by(*others).grouped()[0])
    features = shop.features(wanted.items)
    terms = [
        Term(*_habit_features(habits, own, wanted), DEFAULTS.again),
        Term(wanted.scores_in(discovered), features, DEFAULTS.discovery),
        Term(wanted.scores_in(popular), features, DEFAULTS.popularity),
    ]
    again, discovery, popularity = fit(wanted, terms)
    return structs.replace(
        shop.learned.blend, again=again, discovery=discovery, popularity=popularity
    )


def _habits(memory: MemoryShop, cases: list[Case]) -> tuple[Habits, Int32s]:
    """The habits of the cases' customers, and each case's row in them."""
    customers = Labels.of([case.customer or "" for case in cases])
    return habits_of(memory.shop, memory.tally.profiles(customers.names)), customers.codes


def _own(habits: Habits) -> Lists:
    """The items that a card would hold, scored by their column in the features, plus 1."""
    columns = np.arange(1, len(habits.wanted) + 1)
    return habits.met.scored(columns).best(OWN_DEPTH, by=habits.factor(DEFAULTS.again))


def _habit_features(habits: Habits, own: Lists, candidates: Lists) -> tuple[Float32s, Float32s]:
    """1 for each candidate that is the customer's own, and its features."""
    columns = candidates.scores_in(own).astype(np.int64)
    return (columns > 0).astype(np.float32), habits.features[:, columns - 1]


def _votes(cases: list[Case], votes: Lists) -> Lists:
    """Each cart's summed votes."""
    carts = matrix_of(_listed([case.items for case in cases]), len(votes))
    return lists_of(carts @ matrix_of(votes, len(votes)))


def _outside_carts(cases: list[Case], lists: Lists) -> Lists:
    return lists.where(lists.scores_in(_listed([case.items for case in cases])) == 0)


def _wanted(cases: list[Case], candidates: Lists) -> Lists:
    """The candidates, scored by what each would add to its case's recall."""
    targets = _listed([case.targets for case in cases])
    worth = targets.scaled(1 / np.minimum(targets.sizes, DEFAULT_RESULTS))
    return candidates.scored(candidates.scores_in(worth))


def _listed(rows: list[list[int]]) -> Lists:
    return Lists.of([len(row) for row in rows], [item for row in rows for item in row], 1, 0)
