"""Categories for the items that lack one, learned from those that have one."""

from msgspec import Struct

from cobuy.catalogue.classifier import KnnClassifier
from cobuy.catalogue.features import PRICE, of_item
from cobuy.events import Item


class Assignment(Struct):
    item_id: str
    category: str
    share: float  # of the vote


class Inference(Struct):
    k: int
    errors: dict[int, float]  # for each k tried, the share of held-out items that it got wrong
    assignments: list[Assignment]


def infer_categories(catalogue: dict[str, Item]) -> Inference:
    """Give a category to each item that lacks one and resembles an item that has one.

    A like price alone is no resemblance: nearly every item has that with some other.
    """
    items = sorted(catalogue.items())
    examples: list[Item] = []
    telling: set[str] = set()
    for _, item in items:
        if item.category and (features := of_item(item, with_category=False)):
            examples.append(item)
            telling.update(features)
    telling.discard(PRICE)
    queries = {
        item_id: item
        for item_id, item in items
        if not item.category and not telling.isdisjoint(of_item(item))
    }
    classifier = KnnClassifier[str]()
    if not examples:
        return Inference(classifier.k, {}, [])
    votes = classifier.fit(examples, [item.category for item in examples]).vote(queries.values())
    assignments = [
        Assignment(item_id, *vote) for item_id, vote in zip(queries, votes, strict=True) if vote
    ]
    return Inference(classifier.k, classifier.errors, assignments)
