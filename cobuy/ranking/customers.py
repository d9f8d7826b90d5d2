"""A customer's lists: what they buy again, what goes with it, and what sells."""

from collections.abc import Callable
from dataclasses import dataclass
from operator import attrgetter

import numpy as np

from cobuy.arrays import Int64s
from cobuy.ranking.habits import Habits
from cobuy.ranking.lists import Lists
from cobuy.ranking.shop import TINY, Read, Shop
from cobuy.serving.cards import CustomerCard, ItemCard, Mark, Run, decode_item

OWN_DEPTH = 200
NEW_DEPTH = 100
LIKES = 30  # how many of a customer's items vote
DISLIKES = 6
VOTES_EACH = 20
RATING_EMPHASIS = 10  # an item that was only rated is not offered again, so its votes count more

_NO_CARD = ItemCard(0, 0, Run(), Run(), Run())


@dataclass(frozen=True)
class Candidates:
    """The items that the customers may want, besides their own."""

    discovered: Lists
    popular: Lists


def voting_part(card: ItemCard) -> ItemCard:
    """All that `candidates_of` needs of a card."""

    def head(run: Run) -> Run:
        return Run(run.items[:VOTES_EACH].tobytes(), run.scores[:VOTES_EACH].tobytes())

    return ItemCard(card.number, card.orders, Run(), head(card.similar), head(card.votes))


def candidates_of(shop: Shop, habits: Habits, read_cards: Read) -> Candidates:
    met = habits.met
    likes, dislikes = met.best(LIKES), met.best(DISLIKES, by=-met.scores)
    voters = np.union1d(likes.items, dislikes.items)
    packed = read_cards([shop.item_ids[number] for number in voters.tolist()])
    cards = [decode_item(card) if card else _NO_CARD for card in packed]

    def cast(seeds: Lists, run_of: Callable[[ItemCard], Run]) -> Lists:
        """Each seed shares out its taste among the items of its list."""
        wanted, rows = np.unique(np.searchsorted(voters, seeds.items), return_inverse=True)
        table = Lists.of_runs([run_of(cards[at]) for at in wanted.tolist()], Mark.DISCOVERED)
        table = shop.shown(table.head(VOTES_EACH))
        table = table.where(table.scores > 0)
        shares = table.scaled(1 / np.maximum(table.sums(table.scores), TINY))
        emphasis = np.where(seeds.evidence == Mark.RATED, RATING_EMPHASIS, 1)
        return shares.take(rows).scaled(seeds.scores * emphasis).pooled(seeds.offsets)

    discovered = cast(likes, attrgetter("votes"))
    if len(dislikes.items):
        against = cast(dislikes, attrgetter("votes")).followed_by(
            cast(dislikes, attrgetter("similar"))
        )
        # An item that only dislikes point to can be in the list only as a best seller.
        discovered = discovered.followed_by(against.marked(Mark.POPULAR))
    strength = likes.sums(likes.scores) - dislikes.sums(dislikes.scores)
    return Candidates(
        discovered.scaled(1 / np.maximum(strength, TINY)),
        shop.best_sellers.marked(Mark.POPULAR).heads(_new_depths(shop, met) + met.sizes),
    )


def customer_lists(
    shop: Shop, habits: Habits, read_cards: Read
) -> tuple[Lists, list[CustomerCard]]:
    """Each customer's public list and card."""
    blend, met = shop.learned.blend, habits.met
    candidates = candidates_of(shop, habits, read_cards)
    discovered, popular = candidates.discovered, candidates.popular
    everything = met.scored(habits.factor(blend.again)).followed_by(
        discovered.scored(discovered.scores * shop.factor(blend.discovery, discovered.items)),
        popular.scored(popular.scores * shop.factor(blend.popularity, popular.items)),
    )
    everything = everything.merged()  # each list still starts with the items of `met`
    own_ends = everything.spread(everything.offsets[:-1] + met.sizes)
    is_own = np.arange(len(everything.items)) < own_ends
    own = met.scored(np.maximum(everything.scores[is_own], TINY) * habits.wanted)
    new = shop.shown(everything.where(~is_own)).best(_new_depths(shop, met))

    # Unwanted items score 0 and come last, but stay on the card as part of the taste.
    offsets, positions = own.ranking(OWN_DEPTH, by=own.scores + np.abs(met.scores) * TINY)
    kept = own.pick(offsets, positions)
    left_out = met.evidence > 0
    left_out[positions] = False
    known, unwanted = met.where(left_out), met.where(~habits.wanted)
    cards = map(
        CustomerCard,
        kept.runs(),
        kept.split(habits.factor(blend.habit)[positions]),
        kept.split(1 + habits.factor(blend.boost)[positions]),
        kept.split(met.scores[positions]),
        kept.split(habits.last_days[positions]),
        new.runs(),
        known.split(known.items),
        unwanted.split(unwanted.items),
    )
    return shop.shown(kept).followed_by(new).best(shop.list_length), list(cards)


def _new_depths(shop: Shop, met: Lists) -> Int64s:
    return np.minimum(shop.list_length + met.sizes, max(NEW_DEPTH, shop.list_length))
