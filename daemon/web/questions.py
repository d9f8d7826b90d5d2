"""What each recommendation route takes, and which call of `Recommender` it makes."""

from collections.abc import Awaitable
from typing import Annotated

from msgspec import Meta, Struct, field

from cobuy.serving.recommender import AsyncRecommender, Results
from cobuy.serving.request import (
    DEFAULT_RESULTS,
    MAX_CART,
    MAX_EXCLUDED,
    MAX_RESULTS,
    Method,
    Options,
)
from daemon.web.parameters import Id, Parameters

ItemId = Annotated[Id, Meta(description="An item's id.")]
CustomerId = Annotated[Id, Meta(description="A customer's id.")]
ItemIds = Annotated[list[Id], Meta(max_length=MAX_CART, description="Item ids.")]
AnyId = Id | int  # in JSON, an integer means its digits
CartIds = Annotated[list[AnyId], Meta(max_length=MAX_CART, description="Item ids.")]
Excluded = Annotated[
    list[AnyId], Meta(max_length=MAX_EXCLUDED, description="Item ids to leave out.")
]
ByMethod = Annotated[Method, Meta(description="The best blend, or one classic method alone.")]


class Question(Parameters, kw_only=True):
    n: Annotated[int, Meta(ge=1, le=MAX_RESULTS, description="How many items.")] = DEFAULT_RESULTS
    exclude: Excluded = field(default_factory=list)
    category: Annotated[Id | None, Meta(description="Only items of this category.")] = None
    segment: Annotated[Id | None, Meta(description="Whose best sellers fill up.")] = None
    explain: Annotated[bool, Meta(description="Add each result's `reason`.")] = False

    @property
    def options(self) -> Options:
        return {
            "exclude": self.exclude or (),
            "category": self.category,
            "segment": self.segment,
            "explain": self.explain,
        }

    def ask(self, shop: AsyncRecommender) -> Awaitable[Results]:
        raise NotImplementedError


class Together(Question):
    """What is bought together with the item."""

    item: ItemId
    method: ByMethod = "blend"

    def ask(self, shop: AsyncRecommender) -> Awaitable[Results]:
        return shop.together(self.item, self.n, method=self.method, **self.options)


class Similar(Question):
    """The item's nearest neighbours."""

    item: ItemId

    def ask(self, shop: AsyncRecommender) -> Awaitable[Results]:
        return shop.similar(self.item, self.n, **self.options)


class Cart(Question):
    """What the cart still lacks. Its own items never come back."""

    item: CartIds = field(default_factory=list)
    customer: Annotated[AnyId | None, Meta(description="Whose cart it is.")] = None
    method: ByMethod = "blend"

    def ask(self, shop: AsyncRecommender) -> Awaitable[Results]:
        return shop.cart(
            self.item, self.n, customer=self.customer, method=self.method, **self.options
        )


class Customer(Question):
    """What the customer is likely to buy next."""

    id: CustomerId
    only_new: Annotated[bool, Meta(description="Leave out all that they have bought.")] = False
    method: ByMethod = "blend"

    def ask(self, shop: AsyncRecommender) -> Awaitable[Results]:
        return shop.for_customer(
            self.id, self.n, only_new=self.only_new, method=self.method, **self.options
        )


class BuyAgain(Question):
    """The customer's past purchases, likeliest first."""

    id: CustomerId

    def ask(self, shop: AsyncRecommender) -> Awaitable[Results]:
        return shop.buy_again(self.id, self.n, **self.options)


class Popular(Question):
    """The best sellers of the last weeks."""

    def ask(self, shop: AsyncRecommender) -> Awaitable[Results]:
        return shop.popular(self.n, **self.options)


class Trending(Question):
    """The items that sell faster than they used to."""

    def ask(self, shop: AsyncRecommender) -> Awaitable[Results]:
        return shop.trending(self.n, **self.options)


class OneItem(Parameters):
    item: ItemId


class Itemset(Parameters):
    item: ItemIds


class Answer(Struct):
    """Best first. `name` is null for an item that the catalogue does not name."""

    items: Results
