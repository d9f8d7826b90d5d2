"""Lets a command wait until its changes are published, doing the work itself if no daemon does."""

import time
from contextlib import ExitStack

from cobuy.errors import CobuyError
from daemon import policy
from daemon.background.process import background_loops
from daemon.crew import running
from daemon.loops import Loop
from daemon.refresh.worker import Worker, counting_leases
from daemon.settings import Settings
from daemon.terminal import progress
from store.counters import is_far_behind
from store.jobs import pending
from store.log import Log
from store.models import Learning, read_status
from store.redis_store import Store
from store.state import Head

POLL_SECONDS = 0.05
GIVE_UP_SECONDS = 15.0
TRIM_WAIT_SECONDS = 120.0


def await_lists(store: Store, settings: Settings) -> None:
    """For a command that has made all its changes."""
    with StandIn(store, settings) as stand_in:
        stand_in.await_lists()


class StandIn(ExitStack):
    """Runs a daemon's loops from when they are first needed until the block ends."""

    def __init__(self, store: Store, settings: Settings) -> None:
        super().__init__()
        self._store = store
        self._settings = settings
        self._loops: list[Loop] = []
        self._last_healthy = time.monotonic()

    def keep_pace(self) -> None:
        """Call between writes, so that they never run far ahead of counting and expiry."""
        if self._loops or pending(self._store):
            self._attend()
        while is_far_behind(self._store):
            self._pause()

    def await_lists(self) -> None:
        """Wait until all that is stored now is visible."""
        with progress("Publishing lists"):
            # Expiry and erasure add changes of their own, which the second round waits for.
            for _ in range(2):
                goal = Head.read(self._store).cursor
                while pending(self._store, until=goal):
                    self._pause()

    def await_learning(self) -> None:
        """Wait until the ranking has been fitted to what is stored now, if that was due."""
        head = Head.read(self._store)
        with progress("Fitting the ranking to the shop"):
            while read_status(self._store, Learning).is_behind(head):
                self._pause()
        self.await_lists()

    def await_trim(self) -> bool:
        """Wait until the log drops what is stored now. A slow reader of the ledger can delay it."""
        goal, deadline = Head.read(self._store).cursor, time.monotonic() + TRIM_WAIT_SECONDS
        while not Log(self._store).is_trimmed_through(goal):
            if time.monotonic() > deadline:
                return False
            self._pause()
        return True

    def _pause(self) -> None:
        self._attend()
        time.sleep(POLL_SECONDS)

    def _attend(self) -> None:
        if not self._loops and not counting_leases(self._store).others_are_alive():
            settings = policy.for_command(self._store, self._settings)
            policy.remember(self._store, settings)
            worker = Worker(self._store, settings)
            background, background_leases = background_loops(self._store, settings)
            self.enter_context(running([worker.loop], worker.leases))
            self.enter_context(running(background, background_leases))
            self._loops = [worker.loop, *background]
            for loop in self._loops:  # all are told to stop before any is waited for
                self.callback(loop.stop)
        problem = next((loop.problem for loop in self._loops if loop.problem), None)
        if not problem:
            self._last_healthy = time.monotonic()
        elif time.monotonic() > self._last_healthy + GIVE_UP_SECONDS:
            raise CobuyError(problem.text)
