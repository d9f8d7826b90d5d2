"""Events over HTTP: cobuy's own route, and the shops' webhooks."""

from typing import Any

from fastapi import APIRouter, Request, Response
from msgspec import Struct, structs
from starlette.concurrency import run_in_threadpool

from cobuy.events import Reject
from consumers.decoding import Decoder, Rejected
from consumers.values import now
from consumers.webhooks import VENDORS, is_authentic
from daemon.web.openapi import operation
from daemon.web.pacing import keep_pace
from daemon.web.parameters import body_of
from daemon.web.parts import Parts
from daemon.web.responses import Json, failure

Document = dict[str, Any]

_VENDOR = {"name": "vendor", "in": "path", "required": True, "schema": {"enum": list(VENDORS)}}
_SIGNED = {"parameters": [_VENDOR], "security": []}


class Receipt(Struct):
    """How many events changed something, and how many had been stored before."""

    stored: int
    repeats: int


def event_routes(parts: Parts) -> APIRouter:
    routes = APIRouter(tags=["events"])
    described = operation(Receipt, body=Document | list[Document])
    decoders = {vendor: Decoder(vendor, (), parts.settings.rating_scale) for vendor in VENDORS}
    plain = Decoder()

    def store(body: bytes, decoder: Decoder, origin: str) -> Response:
        received = now()
        try:
            events = decoder.decode_request(body, received)
        except Rejected as error:
            parts.intake.record([], [Reject(error.reason, error.detail, origin, received)])
            raise
        outcome = parts.intake.record(events, origin=origin)
        receipt = Receipt(outcome.stored.total(), outcome.repeated.total())
        if outcome.rejects:  # sound events that would grow an order past its limit
            reject = outcome.rejects[0]
            return failure(413, reject.detail, reason=reject.reason, **structs.asdict(receipt))
        return Json(receipt)

    @routes.post("/v1/events", openapi_extra=described)
    async def events(request: Request) -> Response:
        """One event or an array. A 2xx means that all are stored; if one is malformed, none is."""
        body = await body_of(request)
        await keep_pace(parts.store, body)
        return await run_in_threadpool(store, body, parts.decoder, "http")

    @routes.post("/v1/webhooks/{vendor}", openapi_extra=described | _SIGNED)
    async def webhook(request: Request) -> Response:
        """A shop's own payload, signed with the secret in `--<vendor>-secret`."""
        vendor = request.path_params["vendor"]
        secret = vendor in VENDORS and getattr(parts.settings, f"{vendor}_secret")
        if not secret:
            return failure(404, f"set the secret of one of {', '.join(VENDORS)} to open its route")
        body = await body_of(request)
        if not is_authentic(vendor, secret, body, request.headers, request.query_params):
            return failure(401, f"the signature does not match --{vendor}-secret")
        return await run_in_threadpool(store, body, decoders[vendor], f"{vendor} webhook")

    @routes.post("/dashboard/events", include_in_schema=False)
    async def dashboard_events(request: Request) -> Response:
        """In cobuy's own format, whatever `--event-format` and `--mapping` say."""
        return await run_in_threadpool(store, await body_of(request), plain, "dashboard")

    return routes
