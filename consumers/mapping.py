"""A shop's own JSON: where it keeps each field, and the envelope around it."""

import re
from collections.abc import Sequence
from typing import Any

from cobuy.errors import InvalidArgument
from consumers.limits import Reason, Rejected
from consumers.schema import MESSAGES, Document

FIELDS = sorted({field for message in MESSAGES.values() for field in message.__struct_fields__})
CONDITIONS = {f"{name}_if": name for name in MESSAGES}
RECORD = "$"

_FIRST_EPOCH_MICROSECONDS = 10**14
_STEP = re.compile(r"[^.\[\]*]+")


class Path:
    """Steps joined by dots, alternatives joined by `|`, or a 'constant' in single quotes.

    >>> Path("sku|lines.sku").find({"lines": [{"sku": "A"}, {"sku": "B"}]}, {})
    ['A', 'B']
    """

    def __init__(self, text: str) -> None:
        self._choices = [
            choice[1:-1] if choice[:1] == choice[-1:] == "'" else _STEP.findall(choice)
            for choice in map(str.strip, text.split("|"))
        ]

    def find(self, start: Any, record: Any) -> Any:
        """The first alternative that holds something. One that starts with `$` is in `record`."""
        for steps in self._choices:
            if isinstance(steps, str):
                return steps
            found = _follow(record, steps[1:]) if steps[:1] == [RECORD] else _follow(start, steps)
            if found is not None and found != "":
                return found
        return None


class FieldMapping:
    """Rules of the form FIELD=PATH. A field without a rule is looked up under its own name."""

    def __init__(self, rules: Sequence[str]) -> None:
        given = dict(map(_parse_rule, rules))
        self._envelope = Path(given.pop("envelope", RECORD))
        self._paths = {field: Path(given.get(field, field)) for field in FIELDS}
        self._line_item = Path(given.get("item_id", "id|item_id"))
        self._types = {
            value.strip(): name
            for condition, name in CONDITIONS.items()
            if condition in given
            for value in given[condition].split("|")
        }
        self.renames = bool(given)

    def unwrap(self, record: Document) -> Document:
        """What the envelope holds, or the record itself if there is no envelope."""
        payload = self._envelope.find(record, record)
        if not isinstance(payload, dict):
            raise Rejected(Reason.MISSING_FIELD, "envelope: no object at its path; see --mapping")
        return payload

    def adapt(self, record: Document) -> list[Document]:
        """The record in cobuy's schema, or nothing if its type meets none of the conditions."""
        name = self._paths["type"].find(self._envelope.find(record, record), record)
        if self._types and not (name := self._types.get(_spelling(name))):
            return []
        payload = self.unwrap(record)
        found = {field: path.find(payload, record) for field, path in self._paths.items()}
        found["type"] = name
        lines = self._lines(found, record) if name in (None, "purchase", "refund") else None
        if lines is not None:
            found |= {"items": lines, "item_id": None, "quantity": None}
        if isinstance(found["timestamp"], int) and found["timestamp"] >= _FIRST_EPOCH_MICROSECONDS:
            found["timestamp"] //= 1000  # as Debezium writes a database's timestamps
        return [{field: value for field, value in found.items() if value is not None}]

    def _lines(self, found: Document, record: Document) -> list[Any] | None:
        lines = found["items"]
        if lines is None:  # the record is itself one line
            item = found["item_id"]
            return None if item is None else [{"id": item, "quantity": found["quantity"]}]
        fields = {"id": self._line_item, "quantity": self._paths["quantity"]}
        return [
            {field: path.find(line, record) for field, path in fields.items()}
            if isinstance(line, dict)
            else line
            for line in (lines if isinstance(lines, list) else [lines])
        ]


def _parse_rule(rule: str) -> tuple[str, str]:
    field, _, path = map(str.strip, rule.partition("="))
    known = ["envelope", *FIELDS, *CONDITIONS]
    if field not in known or not path:
        raise InvalidArgument(
            "--mapping", f"takes FIELD=PATH, not {rule!r}; the fields are {', '.join(known)}"
        )
    return field, path


def _spelling(value: Any) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def _follow(value: Any, steps: list[str]) -> Any:
    for position, step in enumerate(steps):
        if isinstance(value, dict):
            value = value.get(step)
        elif not isinstance(value, list):
            return None
        elif step.isdecimal():
            value = value[int(step)] if int(step) < len(value) else None
        else:
            return [_follow(element, steps[position:]) for element in value]
    return value
