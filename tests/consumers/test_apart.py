"""Each case runs in a new interpreter, since one that has imported polars does not fork."""

import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")

SCRIPT = """
import os, sys
from cobuy.errors import CobuyError, InvalidArgument
from consumers.files.apart import read_apart
def refuse():
    raise InvalidArgument("--flag", "is wrong")
try:
    {}
except CobuyError as error:
    print("error:", error)
"""


@pytest.mark.parametrize(
    ("code", "printed"),
    [
        ("print(read_apart(os.getppid) == os.getpid())", "True"),
        ("print(len(read_apart(lambda: bytes(5_000_000))))", "5000000"),
        (
            "r, w = os.pipe(); print(read_apart(lambda: os.read(r, 1), lambda: os.write(w, b'!')))",
            "b'!'",
        ),
        ("import polars; print(read_apart(os.getpid) == os.getpid())", "True"),
        ("read_apart(refuse)", "error: --flag is wrong"),
        ("read_apart(lambda: os._exit(9))", "error: reading stopped midway"),
    ],
    ids=["in a child", "large", "meanwhile", "after polars", "refusal", "death"],
)
def test_reading_apart(code, printed):
    command = [sys.executable, "-c", SCRIPT.format(code)]
    result = subprocess.run(command, capture_output=True, text=True, timeout=60, check=True)
    assert result.stdout.startswith(printed)
    assert not result.stderr
