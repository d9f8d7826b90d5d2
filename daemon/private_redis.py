"""The Redis that cobuy runs for itself when it is given none.

Commands with the same data directory share it. The first starts it and the last stops it, which
file locks decide, so a killed command never leaves the others waiting.
"""

import fcntl
import shutil
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Self

import redis

from cobuy.errors import CobuyError

HOST = "127.0.0.1"
PROGRAMS = ("redis-server", "valkey-server")
POLL_SECONDS = 0.02
OWNER_ONLY = 0o077
CONFIG = {"bind": HOST, "appendonly": "yes", "save": "", "logfile": "redis.log"}


class PrivateRedis:
    def __init__(self, data_dir: Path) -> None:
        self._dir = data_dir.expanduser().resolve()
        self._dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._port_file = self._dir / "redis.port"
        self._log = self._dir / CONFIG["logfile"]
        self._child: subprocess.Popen[bytes] | None = None

    @property
    def url(self) -> str:
        return f"redis://{HOST}:{self._port()}"

    def __enter__(self) -> Self:
        self._users = (self._dir / "users.lock").open("w")
        with self._alone():
            fcntl.flock(self._users, fcntl.LOCK_SH)
        self.keep_alive()
        return self

    def __exit__(self, *_: object) -> None:
        with self._alone(), self._users, suppress(BlockingIOError):
            fcntl.flock(self._users, fcntl.LOCK_EX | fcntl.LOCK_NB)
            if self._is_running():
                self._client().shutdown()
            if self._child:
                self._child.wait()

    def keep_alive(self) -> None:
        with self._alone():
            if not self._is_running():
                self._start()

    def rewrite_journal(self) -> None:
        """Drop deleted data from the disk, which Redis does only once its file is large."""
        with self._client() as client:

            def await_rewrite() -> bool:
                while True:
                    state = client.info("persistence")
                    if not (state["aof_rewrite_in_progress"] or state["aof_rewrite_scheduled"]):
                        return bool(state["aof_last_bgrewrite_status"] == "ok")
                    time.sleep(POLL_SECONDS)

            await_rewrite()  # one that is under way may have begun too early
            with suppress(redis.ResponseError):  # another has just begun, or the status will tell
                client.bgrewriteaof()
            if not await_rewrite():
                raise CobuyError(f"Redis's file still holds the old data; see {self._log}")

    @contextmanager
    def _alone(self) -> Iterator[None]:
        with (self._dir / "start.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield

    def _port(self) -> int:
        return int(self._port_file.read_text() or 0) if self._port_file.exists() else 0

    def _client(self) -> redis.Redis:
        return redis.Redis.from_url(self.url, protocol=2, socket_timeout=30)

    def _is_running(self) -> bool:
        """Whether the port is served from this very directory. Waits while the data loads."""
        while self._port():
            try:
                with self._client() as client:
                    return bool(
                        client.config_get("dir") == {"dir": str(self._dir)} and client.ping()
                    )
            except redis.BusyLoadingError:
                time.sleep(POLL_SECONDS)
            except (redis.ConnectionError, redis.ResponseError, redis.InvalidResponse):
                break
        return False

    def _start(self) -> None:
        program = next(filter(None, map(shutil.which, PROGRAMS)), None)
        if not program:
            raise CobuyError(
                "no redis-server or valkey-server is on PATH; install one, or give --redis URL"
            )
        self._port_file.write_text(str(_free_port(self._port())))
        config = CONFIG | {"port": str(self._port()), "dir": str(self._dir)}
        self._child = subprocess.Popen(
            [program, *(part for name, value in config.items() for part in (f"--{name}", value))],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,  # Ctrl-C must reach cobuy first
            umask=OWNER_ONLY,  # the directory may be one that others can read
        )
        while not self._is_running():
            if self._child.poll() is not None:
                raise CobuyError(f"{program} did not start; see {self._log}")
            time.sleep(POLL_SECONDS)


def _free_port(last: int) -> int:
    """The last port if it is free, so that apps keep their URL."""
    for port in (last, 0):
        with suppress(OSError), socket.create_server((HOST, port)) as listener:
            return int(listener.getsockname()[1])
    raise CobuyError(f"no port is free on {HOST}; give --redis URL")
