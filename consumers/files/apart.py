"""Reading in a child process, so that the parent can do other work. A thread would need the GIL."""

import multiprocessing
import os
import pickle
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from select import select
from typing import IO, TypeVar

from cobuy.errors import CobuyError

Result = TypeVar("Result")


def read_apart(read: Callable[[], Result], *meanwhile: Callable[[], None]) -> Result:
    """What `read` returns. The steps of `meanwhile` are taken only while there is a wait."""
    if sys.platform != "linux" or "polars" in sys.modules:  # its threads don't survive a fork
        return read()
    read_end, write_end = os.pipe()
    with open(read_end, "rb") as receiver:
        with open(write_end, "wb") as sender:
            # As a daemon, the child is stopped when the parent exits.
            forked = multiprocessing.get_context("fork")
            forked.Process(target=_send, args=(read, sender, receiver), daemon=True).start()
        for step in meanwhile:
            has_answered, _, _ = select([receiver], [], [], 0)
            if not has_answered:
                step()
        try:
            outcome: Result | CobuyError = pickle.load(receiver)
        except (EOFError, pickle.UnpicklingError):
            raise CobuyError("reading stopped midway; check that there is enough memory") from None
    if isinstance(outcome, CobuyError):
        raise outcome
    return outcome


def _send(read: Callable[[], object], sender: IO[bytes], receiver: IO[bytes]) -> None:
    receiver.close()  # or sending to a parent that was killed would wait forever
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    try:
        outcome = read()
    except (CobuyError, OSError) as error:
        outcome = CobuyError(str(error))
    with suppress(BrokenPipeError), sender:
        pickle.dump(outcome, sender, pickle.HIGHEST_PROTOCOL)
