"""Lists for items that have sold too little to speak for themselves."""

import numpy as np

from cobuy.arrays import Float32s, Int32s
from cobuy.ranking.lists import Lists
from cobuy.ranking.neighbours import ItemLists, list_depths, vote_depths
from cobuy.ranking.shop import TINY, Read, Shop
from cobuy.serving.cards import Mark, Run, decode_item

ENOUGH_ORDERS = 5  # from here on an item stands on its own sales
NEWCOMERS = 2  # the most unsold lookalikes in the `similar` list of an item that sells
NEWCOMER_SHARE = 0.75  # of that list's best score, for a perfect lookalike


def with_stand_ins(shop: Shop, own: ItemLists, read_cards: Read) -> ItemLists:
    """Blend in what is alike in the catalogue or in ratings, less with every order.

    `read_cards` takes item ids.
    """
    rated_alike = shop.learned.rated_alike.rows(own.items)
    lookalikes = _lookalikes(shop, own.items)
    if not (len(rated_alike.items) or len(lookalikes.items)):
        return own
    need = _need(shop, own.items)
    rated_alike = rated_alike.only(need > 0)
    lenders = lookalikes.only((need > 0) & (rated_alike.sizes == 0))  # ratings say more
    borrowed = _borrowed(shop, own, lenders, read_cards).followed_by(rated_alike)

    def blended(mine: Lists, theirs: Lists) -> Lists:
        theirs = shop.shown(theirs.where(theirs.items != theirs.spread(own.items)))
        share = np.where(theirs.sizes > 0, need, 0)
        return mine.scaled(1 - share).followed_by(theirs.scaled(share)).merged()

    similar = blended(own.similar, lenders.followed_by(rated_alike))
    newcomers = _newcomers(shop, own, lookalikes.only(need == 0))
    votes = blended(own.votes, borrowed)
    depths = list_depths(shop, own.items)
    return ItemLists(
        own.items,
        blended(own.together, borrowed).best(depths),
        similar.followed_by(newcomers).best(depths),
        votes.strongest(vote_depths(shop, own.items)),
    )


def _need(shop: Shop, items: Int32s) -> Float32s:
    """The stand-ins' share in each item's lists: 1 without orders, 0 at `ENOUGH_ORDERS`."""
    return np.maximum(1 - shop.sales.counts[items] / ENOUGH_ORDERS, 0).astype(np.float32)


def _lookalikes(shop: Shop, items: Int32s) -> Lists:
    if shop.lookalikes is None:
        return Lists.empty(len(items))
    table, similarities = shop.lookalikes(items)
    found = (table >= 0) & (table < len(shop.hidden)) & (similarities > 0)
    lists = Lists.of(found.sum(axis=1), table[found], similarities[found], Mark.LOOKALIKE)
    return lists.where(~shop.noise[lists.items])


def _newcomers(shop: Shop, own: ItemLists, lookalikes: Lists) -> Lists:
    """An item that nobody has bought gets its first showing beside its lookalikes."""
    unsold = shop.shown(lookalikes.where(shop.sales.counts[lookalikes.items] == 0))
    return unsold.best(NEWCOMERS).scaled(NEWCOMER_SHARE * own.similar.first_scores(1))


def _borrowed(shop: Shop, own: ItemLists, lookalikes: Lists, read_cards: Read) -> Lists:
    """The mean of the lookalikes' `together` lists, by how alike they are and how much they sell.

    Only entries with orders behind them are lent, so no guess is ever built on a guess.
    """
    lenders = lookalikes.where(shop.sales.counts[lookalikes.items] > 0)
    trust = lenders.scores * (1 - _need(shop, lenders.items))
    trust /= lenders.spread(np.maximum(lenders.sums(trust), TINY))

    # A lender that is being ranked now lends its new list, and any other its published one.
    outside = np.setdiff1d(lenders.items, own.items)
    cards = read_cards([shop.item_ids[number] for number in outside.tolist()])
    runs = [decode_item(card).together if card else Run() for card in cards]
    published = Lists.of_runs(runs, Mark.LOOKALIKE)
    published = published.where(np.array([n > 0 for run in runs for n in run.evidence], bool))

    numbers = np.concatenate((own.items, outside))
    order = np.argsort(numbers)
    rows = order[np.searchsorted(numbers, lenders.items, sorter=order)]
    lent = Lists.chain(own.together.marked(Mark.LOOKALIKE), published).take(rows)
    return lent.scaled(trust).pooled(lenders.offsets)
