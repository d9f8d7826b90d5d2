"""The listening socket and the server on it."""

import signal
import socket

import uvicorn
from starlette.types import ASGIApp
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from cobuy.errors import CobuyError, InvalidArgument

BACKLOG = 2_048
STOP_SECONDS = 3
MAX_URL_BYTES = 65_535  # httptools parses no more
MAX_HEAD_BYTES = 1_000_000


class BoundedProtocol(HttpToolsProtocol):
    """Uvicorn alone would buffer a URL or a header of any length."""

    _head_bytes = 0
    url = b""

    def data_received(self, data: bytes) -> None:
        self._head_bytes += len(data)
        super().data_received(data)
        if self._head_bytes > MAX_HEAD_BYTES and not self.transport.is_closing():
            self.send_400_response("The headers are too long.")

    def on_body(self, body: bytes) -> None:
        self._head_bytes = 0
        super().on_body(body)

    def on_message_complete(self) -> None:
        self._head_bytes = 0
        super().on_message_complete()

    def send_400_response(self, msg: str) -> None:
        too_long = f"The URL is over {MAX_URL_BYTES:,} bytes; send a large cart by POST."
        super().send_400_response(too_long if len(self.url) > MAX_URL_BYTES else msg)


def bind(address: str) -> socket.socket:
    host, _, port = address.rpartition(":")
    if not (host and port.isdecimal() and int(port) < 2**16):
        raise InvalidArgument("--listen", "must be HOST:PORT, as in 127.0.0.1:8480")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host.strip("[]"), int(port)), family=family, backlog=BACKLOG)
    except OSError as error:
        cause = str(error.strerror).partition(" (")[0]  # the rest repeats the address
        raise CobuyError(f"can't listen on {address} ({cause}); change --listen") from None


def serve(app: ASGIApp, listener: socket.socket) -> None:
    """Blocks until SIGTERM or SIGINT."""
    config = uvicorn.Config(
        app,
        http=BoundedProtocol,
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        ws="none",
        timeout_graceful_shutdown=STOP_SECONDS,
    )
    server = uvicorn.Server(config)
    for stop in (signal.SIGINT, signal.SIGTERM):
        # Uvicorn raises the signal again when it is done, which would cut the clean-up short.
        signal.signal(stop, server.handle_exit)
    server.run([listener])
