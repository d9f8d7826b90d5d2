"""A request's parameters and body, checked. msgspec does this in a fraction of FastAPI's time."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Annotated, Any, Self
from urllib.parse import unquote_plus

import msgspec
from fastapi import HTTPException, Request
from msgspec import Meta, Struct

from cobuy.errors import InvalidArgument
from cobuy.events import MAX_ID_LENGTH
from consumers.limits import MAX_REQUEST_BYTES, MIB, check_bounds

Id = Annotated[str, Meta(min_length=1, max_length=MAX_ID_LENGTH)]

_FIELD = re.compile(r" - at `\$\.(\w+).*| `([^`]*)`$")


class Parameters(Struct, forbid_unknown_fields=True):
    """Subclasses declare them. Reading raises `InvalidArgument`, which names the field."""

    @classmethod
    def from_query(cls, request: Request) -> Self:
        """A list repeats its name, and an empty value counts as left out."""
        given: dict[str, Any] = {}
        for pair in request.scope["query_string"].decode(errors="replace").split("&"):
            name, _, value = pair.partition("=")
            if value:
                given.setdefault(name, []).append(unquote_plus(value))
        for name in given.keys() - _lists_of(cls):
            if len(given[name]) == 1:
                given[name] = given[name][0]
        with _naming_the_field():
            return msgspec.convert(given, cls, strict=False)

    @classmethod
    async def from_body(cls, request: Request) -> Self:
        if name := next(iter(request.query_params), None):
            raise InvalidArgument(name, "belongs in the body of a POST, not in its URL")
        body = await body_of(request)
        check_bounds(body, MAX_REQUEST_BYTES)
        with _naming_the_field():
            return msgspec.json.decode(body, type=cls)


async def body_of(request: Request) -> bytes:
    too_large = HTTPException(413, f"longer than {MAX_REQUEST_BYTES // MIB} MiB; send less at once")
    if int(request.headers.get("content-length", 0)) > MAX_REQUEST_BYTES:
        raise too_large
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_REQUEST_BYTES:
            raise too_large
    return bytes(body)


@cache
def _lists_of(kind: type[Parameters]) -> set[str]:
    _, schemas = msgspec.json.schema_components([kind])
    fields = schemas[kind.__name__]["properties"]
    return {name for name, schema in fields.items() if schema.get("type") == "array"}


@contextmanager
def _naming_the_field() -> Iterator[None]:
    try:
        yield
    except (msgspec.DecodeError, UnicodeError) as error:
        found = _FIELD.search(str(error))
        problem = str(error).partition(" - at ")[0].replace("`", "")
        if found and found[1]:
            raise InvalidArgument(
                found[1], f"is wrong: {problem[0].lower()}{problem[1:]}"
            ) from None
        if found and problem.startswith("Object"):
            verdict = "is missing" if "missing" in problem else "is not a parameter of this route"
            raise InvalidArgument(found[2], verdict) from None
        raise InvalidArgument("body", "must be a JSON object") from None
