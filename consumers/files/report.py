"""What was taken from a file, and what was left out."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import islice

from cobuy.events import MAX_ORDER_ITEMS

MAX_EXAMPLES = 3
NOT_BOUGHT = "quantity is zero or less"
NOT_SOLD = "status is not that of a sale"
TOO_MANY_LINES = f"order has over {MAX_ORDER_ITEMS:,} lines"


@dataclass
class LeftOut:
    count: int = 0
    examples: list[str] = field(default_factory=list)  # where, and never a customer's details


@dataclass
class Report:
    taken: dict[str, int] = field(default_factory=dict)  # by what, such as "order lines"
    left_out: dict[str, LeftOut] = field(default_factory=dict)  # by reason
    columns: dict[str, str] = field(default_factory=dict)  # the header behind each field

    def take(self, what: str, count: int = 1) -> None:
        if count:
            self.taken[what] = self.taken.get(what, 0) + count

    def leave_out(self, reason: str, examples: Iterable[str], count: int = 1) -> None:
        entry = self.left_out.setdefault(reason, LeftOut())
        entry.count += count
        entry.examples += islice(examples, MAX_EXAMPLES - len(entry.examples))
