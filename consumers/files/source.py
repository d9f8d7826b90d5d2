"""A file on disk: its bytes and its text, gzipped or not."""

import codecs
import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from gzip import BadGzipFile
from pathlib import Path
from typing import IO, cast

from isal import igzip, isal_zlib

from cobuy.errors import CobuyError, InvalidArgument
from consumers.files.options import FileOptions
from consumers.limits import MIB

Progress = Callable[[float, float | None], None]

SAMPLE_LENGTH = MIB // 4
MAX_LINE_LENGTH = 64 * MIB
SEPARATORS = "\t;,|"
SEPARATOR_NAMES = {"tab": "\t", r"\t": "\t", "space": " "}

_GZIP_MAGIC = b"\x1f\x8b"
_GZIP_ERRORS = (EOFError, BadGzipFile, cast(type[Exception], isal_zlib.error))

_gunzip: Callable[[IO[bytes]], IO[bytes]] = igzip.open  # as `gzip.open`, but faster


@dataclass(frozen=True)
class Source:
    path: Path
    options: FileOptions
    progress: Progress | None = None

    def __post_init__(self) -> None:
        if not self.path.is_file():
            problem = "is not a regular file" if self.path.exists() else "does not exist"
            raise self.error(f"{problem}; give the path of a file on disk")

    @property
    def suffix(self) -> str:
        return Path(self.path.name.lower().removesuffix(".gz")).suffix

    @property
    def separator(self) -> str | None:
        given = self.options.separator
        separator = given and SEPARATOR_NAMES.get(given, given)
        if separator and (len(separator.encode()) > 1 or separator in '"\r\n'):
            raise InvalidArgument("--separator", "must be one ASCII character, `tab` or `space`")
        return separator

    def error(self, problem: str) -> CobuyError:
        return CobuyError(f"{self.path} {problem}")

    def report_progress(self, done: int, total: int) -> None:
        if self.progress:
            self.progress(done, total)

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        with self.path.open("rb") as raw, self._unpacked(raw) as stream:
            yield stream

    @cached_property
    def sample(self) -> str:
        """The text that the file starts with, in whole lines."""
        return next(self._blocks(SAMPLE_LENGTH, keep_quotes_whole=False), ("", 0))[0]

    def blocks(self, length: int, *, keep_quotes_whole: bool = False) -> Iterator[str]:
        """All the text, in blocks of whole lines, with line feeds as their ends."""
        for block, position in self._blocks(length, keep_quotes_whole):
            yield block
            self.report_progress(position, self.path.stat().st_size)

    def _blocks(self, length: int, keep_quotes_whole: bool) -> Iterator[tuple[str, int]]:
        encoding = self.options.encoding
        try:
            codec = "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding
            with self.path.open("rb") as raw, self._unpacked(raw) as stream:
                text = io.TextIOWrapper(stream, codec)
                while block := text.read(length):
                    block += self._rest_of_line(text)
                    if keep_quotes_whole and '"' in block and block.count('"') % 2:
                        block += self._rest_of_quote(text)
                    yield block, raw.tell()
        except LookupError:
            raise InvalidArgument("--encoding", "must name a text encoding, as cp1252") from None
        except UnicodeError:
            raise self.error(
                f"is not {encoding.upper()} text; name its encoding with --encoding "
                "(Excel writes cp1252 or utf-16)"
            ) from None

    def _rest_of_line(self, text: IO[str]) -> str:
        rest = text.readline(MAX_LINE_LENGTH)
        if len(rest) == MAX_LINE_LENGTH:
            raise self.error(
                f"has a line of over {MAX_LINE_LENGTH // MIB} MiB; write one record a line"
            )
        return rest

    def _rest_of_quote(self, text: IO[str]) -> str:
        """The lines up to the closing quote. A stray quote, as in 12", has none."""
        rest = io.StringIO()
        while rest.tell() < SAMPLE_LENGTH and (line := self._rest_of_line(text)):
            rest.write(line)
            if line.count('"') % 2:
                break
        return rest.getvalue()

    @contextmanager
    def _unpacked(self, raw: io.BufferedReader) -> Iterator[IO[bytes]]:
        try:
            yield _gunzip(raw) if raw.peek().startswith(_GZIP_MAGIC) else raw
        except _GZIP_ERRORS:
            raise self.error("is a damaged or incomplete gzip file; copy it again") from None
