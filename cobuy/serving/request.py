"""What an app asks for, checked, and what it gets back."""

from collections.abc import Iterable
from numbers import Integral
from typing import Literal, TypedDict, get_args

from msgspec import Struct

from cobuy.errors import InvalidArgument
from cobuy.events import MAX_ID_LENGTH, MAX_ORDER_ITEMS, customer_key

DEFAULT_RESULTS = 10
MAX_RESULTS = 100
MAX_CART = MAX_ORDER_ITEMS
MAX_EXCLUDED = 10_000

Id = str | int
Method = Literal["blend", "rules", "item_knn", "user_knn"]
METHODS: tuple[Method, ...] = get_args(Method)


class Recommendation(Struct, gc=False):
    """`source` is the method that proposed the item. `explain=True` fills `reason` and `name`."""

    id: str
    score: float
    source: str
    reason: str | None = None
    name: str | None = None


class Options(TypedDict, total=False):
    """The keywords that every call takes."""

    exclude: Iterable[Id]
    category: str | None
    segment: str | None
    explain: bool


class Request(Struct, gc=False):
    n: int
    items: list[str]
    customer: str | None
    excluded: set[str]  # the request's own items too
    category: str | None
    segment: str | None
    explain: bool


def request_of(
    n: int,
    items: list[str],
    customer: Id | None = None,
    /,
    exclude: Iterable[Id] | None = None,
    category: str | None = None,
    segment: str | None = None,
    explain: bool = False,
) -> Request:
    if not (_is_integer(n) and 1 <= n <= MAX_RESULTS):
        raise InvalidArgument("n", f"must be a whole number from 1 to {MAX_RESULTS}")
    excluded = set(items)
    if exclude is not None:
        excluded.update(checked_ids("exclude", exclude, MAX_EXCLUDED))
    return Request(
        int(n),
        items,
        None if customer is None else customer_key(checked_id("customer", customer)),
        excluded,
        None if category is None else checked_id("category", category),
        None if segment is None else checked_id("segment", segment),
        explain,
    )


def checked_id(field: str, value: object) -> str:
    if not isinstance(value, str):
        if not _is_integer(value):
            raise InvalidArgument(field, f"must be text or an integer, not {type(value).__name__}")
        value = str(value)
    if not 0 < len(value) <= MAX_ID_LENGTH:
        raise InvalidArgument(field, f"must have 1 to {MAX_ID_LENGTH} characters")
    if not value.isascii():
        try:
            value.encode()
        except UnicodeEncodeError:
            raise InvalidArgument(field, "must be valid Unicode") from None
    return value


def checked_ids(field: str, values: Iterable[Id], most: int) -> list[str]:
    """The distinct ids, in their order."""
    if isinstance(values, str | bytes) or not hasattr(values, "__iter__"):
        raise InvalidArgument(field, "must be a list of ids")
    ids = {}
    for value in values:
        ids[checked_id(field, value)] = True
        if len(ids) > most:
            raise InvalidArgument(field, f"may hold at most {most:,} ids")
    return list(ids)


def checked_method(method: Method) -> Method:
    if method not in METHODS:
        raise InvalidArgument("method", f"must be one of {', '.join(METHODS)}")
    return method


def _is_integer(value: object) -> bool:
    return type(value) is int or (isinstance(value, Integral) and not isinstance(value, bool))
