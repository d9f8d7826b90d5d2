"""Who may ask what."""

import hmac
from base64 import b64decode
from contextlib import suppress
from functools import lru_cache
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from daemon.settings import Settings
from daemon.web.responses import failure

HEALTH_PATHS = ("/health", "/health/live", "/health/ready")
WEBHOOK_PATHS = "/v1/webhooks/"  # each checks its vendor's signature instead
READING_METHODS = ("GET", "HEAD")
READING_PATHS = ("/v1/cart",)  # a POST there only asks
PROXY_HEADERS = ("forwarded", "x-forwarded-for", "x-real-ip")


class Access:
    """On loopback with no token set, every local program may do all. Otherwise tokens decide."""

    def __init__(self, app: ASGIApp, settings: Settings, host: str) -> None:
        self._app = app
        self._read_token, self._write_token = settings.read_token, settings.write_token
        self._is_open = is_loopback(host) and not (self._read_token or self._write_token)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = self._refusal(scope) if scope["type"] == "http" else None
        await (refusal or self._app)(scope, receive, send)

    def _refusal(self, scope: Scope) -> Response | None:
        if scope["path"] in HEALTH_PATHS or scope["path"].startswith(WEBHOOK_PATHS):
            return None
        headers = Headers(scope=scope)
        is_reading = scope["method"] in READING_METHODS or scope["path"] in READING_PATHS
        if _is_from_another_site(headers) and not (is_reading and scope["path"] == "/"):
            return failure(403, "pages of other sites may not call cobuy")
        if self._is_open:
            if any(name in headers for name in PROXY_HEADERS):  # it only seems to be local
                return failure(403, "a request through a proxy needs a token; set --write-token")
            # A page can point its own name at 127.0.0.1, but it can't change that name.
            if _names_loopback(headers.get("host", "localhost")):
                return None
            return failure(403, "ask for localhost or 127.0.0.1, or set --write-token")
        token = _token(headers.get("authorization", ""))
        if _matches(token, self._write_token):
            return None
        if _matches(token, self._read_token):
            return None if is_reading else failure(403, "this token may only read")
        refusal = failure(401, "send the daemon's --read-token or --write-token as a bearer token")
        refusal.headers["WWW-Authenticate"] = 'Basic realm="cobuy: the token is the password"'
        return refusal


def closed_routes(settings: Settings, host: str) -> str:
    """What no client can reach for want of a token, in a line for the log; or nothing."""
    if settings.write_token:
        return ""
    if settings.read_token:
        return "POST /v1/events is closed; set COBUY_WRITE_TOKEN to open it."
    if is_loopback(host):
        return ""
    return "Beyond loopback, only health and webhooks are open; set COBUY_WRITE_TOKEN for the rest."


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ip_address(host).is_loopback
    return host == "localhost"


@lru_cache(maxsize=64)
def _names_loopback(host_header: str) -> bool:
    with suppress(ValueError):
        return is_loopback(urlsplit(f"//{host_header}").hostname or "")
    return False


def _is_from_another_site(headers: Headers) -> bool:
    """Browsers say where a request comes from; other clients send neither header."""
    if site := headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    origin = headers.get("origin")
    return origin is not None and origin.partition("://")[2] != headers.get("host")


def _token(authorization: str) -> bytes:
    scheme, _, value = authorization.partition(" ")
    if scheme.lower() == "bearer":
        return value.strip().encode("latin-1")
    with suppress(ValueError):
        return b64decode(value).partition(b":")[2]  # Basic, as a browser sends it
    return b""


def _matches(given: bytes, token: str | None) -> bool:
    return bool(token and hmac.compare_digest(given, token.encode()))
