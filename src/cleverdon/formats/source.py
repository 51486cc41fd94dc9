"""A user's file as bytes or UTF-8 text, decompressed and decoded within size limits."""

from __future__ import annotations

import codecs
import errno
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from copy import copy
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import IO, cast

import numpy as np

from cleverdon.core.classes import light_dataclass
from cleverdon.core.errors import InputError, UsageError, library_words, quote
from cleverdon.core.messages import msg, system_reason
from cleverdon.core.origin import Origin
from cleverdon.core.progress import stage
from cleverdon.core.segments import Ints
from cleverdon.core.strings import PADDING
from cleverdon.core.types import PathLike
from cleverdon.formats.folders import parts_of
from cleverdon.formats.registry import unsupported
from cleverdon.formats.studies import is_database
from cleverdon.formats.unheld import open_unheld

BLOCK_BYTES = 3 << 20
MAX_LINE_BYTES = 1 << 20
MAX_WHOLE_BYTES = 2 << 30  # for formats that must be parsed in one piece
# Runs compress about 5 to 1. A file that expands past both of these limits is treated as a decompression bomb.
MAX_EXPANSION = 200
FREE_EXPANSION_BYTES = 64 << 20

_HEAD_BYTES = 1 << 16
_DOS_END_OF_FILE = b"\x1a"
_COMPRESSION = {b"\x1f\x8b": "gzip", b"BZh": "bz2", b"\x28\xb5\x2f\xfd": "zstd", b"\xfd7zXZ\0": "xz"}
# Unicode, and what Windows writes in our users' languages. With more to choose from, short texts are misread.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252", "cp1251", "gb18030")


@light_dataclass
class LineBlock:
    """Whole lines of UTF-8. `padded` is a newline, then the lines, then the padding that `Strings` needs."""

    padded: bytes
    first: int  # the number of the first line
    count: int
    unended: bool = False  # the file's last line, which had no line break

    @classmethod
    def of(cls, text: str) -> LineBlock:
        return cls(b"\n" + text.encode() + PADDING, 1, text.count("\n"))

    @property
    def numbers(self) -> Ints:
        return np.arange(self.first, self.first + self.count)

    @property
    def content(self) -> bytes:
        return self.padded[1 : -len(PADDING)]


class Source:
    """A path, or `-` for standard input. `book.xlsx#Sheet` names a sheet, and `runs.csv#system=bm25` some rows.

    A folder of parts, as Spark writes, is one source. It has `parts`, and no bytes of its own.

    `encoding` is used for text that is not Unicode. Without it, the encoding is guessed.
    """

    def __init__(
        self,
        path: PathLike,
        encoding: str | None = None,
        faults: list[InputError] | None = None,
        on_read: Callable[[int], None] | None = None,
    ) -> None:
        self.given = path
        name = os.fspath(path)
        self.origin = Origin(
            "stdin" if name == "-" else name, faults=faults, excerpt=self._line_text, path=None if name == "-" else name
        )
        self.path, fragments = without_fragments(name)
        self.sheet = "#".join(fragment for fragment in fragments if "=" not in fragment)
        self.selection = dict(fragment.split("=", 1) for fragment in fragments if "=" in fragment)
        self._legacy_encoding = encoding and _known_encoding(encoding)
        self._on_read = on_read
        self._encoding: str | None = None  # undecided while all is ASCII
        self._expansion_checked = False
        self.compression = ""
        with self._os_errors():
            self.parts = parts_of(self.path)
            if self.parts:
                return
            if is_database(self.path):
                raise self.origin.error(
                    msg("it is a study, which this command does not read. Use `cleverdon study export`.")
                )
            if name == "-":
                self._copy_to_temporary_file(sys.stdin.buffer)
            elif not self.path.is_file():
                with self.path.open("rb") as pipe:
                    self._copy_to_temporary_file(pipe)
            with self.path.open("rb") as file:
                magic = file.read(10)
        self.compression = next((kind for start, kind in _COMPRESSION.items() if magic.startswith(start)), "")
        if self.compression == "bz2" and magic[4:] not in (b"1AY&SY", b"\x17rE8P\x90"):
            self.compression = ""

    def unselected(self) -> Source:
        """Return the whole file without its row selection, for a reader that selects the rows itself."""
        whole = copy(self)
        whole.selection = {}
        self.origin.excerpt = whole._line_text
        return whole

    def part(self, path: Path) -> Source:
        """Open another file with the same options as this one."""
        return Source(path, self._legacy_encoding, self.origin.faults, self._on_read)

    @cached_property
    def magic(self) -> bytes:
        """The first bytes, after decompression."""
        return next(self.chunks(300), b"")

    @cached_property
    def head(self) -> str:
        """The first 64 KiB or so of text that is not blank lines; its last line may be cut."""
        parts: list[bytes] = []
        for chunk in self.utf8_chunks(_HEAD_BYTES):
            parts.append(chunk)
            if len(chunk.strip()) > _HEAD_BYTES // 2 or len(parts) * _HEAD_BYTES > MAX_LINE_BYTES:
                break
        return b"".join(parts).decode(errors="ignore")

    def read(self) -> bytes:
        return self._join_within_limit(self.chunks(BLOCK_BYTES))

    def text(self) -> str:
        return self._join_within_limit(self.utf8_chunks(BLOCK_BYTES)).decode()

    def chunks(self, size: int) -> Iterator[bytes]:
        """Yield the decompressed bytes, `size` at a time."""
        if self.selection:
            raise self.origin.error(msg("rows cannot be selected here. Save those rows in a file of their own."))
        with (
            self._os_errors(),
            open_unheld(self.path) as file,
            closing(self._decompressed(file)) as stream,
            stage(msg("Reading {file}", file=Path(self.origin.name).name), self.path.stat().st_size) as advance,
        ):
            total = position = 0
            while chunk := self._read(stream, size):
                total += len(chunk)
                if total > max(FREE_EXPANSION_BYTES, MAX_EXPANSION * file.tell()):
                    raise self.origin.error(
                        msg(
                            "it expands more than {limit}-fold, which is past the limit for compressed files. If it "
                            "is genuine, decompress it first.",
                            limit=MAX_EXPANSION,
                        )
                    )
                if total > MAX_EXPANSION * file.tell() and not self._expansion_checked:
                    # Decompressing alone reaches the limit long before parsing would.
                    self._expansion_checked = True
                    for _ in self.chunks(MAX_LINE_BYTES):
                        pass
                if self._on_read and size >= BLOCK_BYTES:
                    self._on_read(file.tell() - position)
                advance(file.tell() - position)
                position = file.tell()
                yield chunk

    def utf8_chunks(self, size: int) -> Iterator[bytes]:
        """Yield the text as UTF-8, without byte-order marks. A chunk may end inside a line."""
        decoder = None
        lone_returns = None  # whether lines end in a carriage return alone, as on old Macs
        for index, chunk in enumerate(chain(self.chunks(size), [b""])):
            if index == 0 and (cause := unsupported(chunk)):
                raise self.origin.error(cause)
            if self._encoding is None and (not _is_ascii(chunk) or (index == 0 and b"\0" in chunk[:1024])):
                self._encoding = self._detect_encoding(chunk)
            if self._encoding:
                decoder = decoder or codecs.getincrementaldecoder(self._encoding)()
                if not (self._encoding == "utf-8" and _is_ascii(chunk) and not decoder.getstate()[0]):
                    try:
                        chunk = decoder.decode(chunk, final=not chunk).replace("\ufeff", "").encode()
                    except UnicodeError:
                        raise self._decoding_error() from None
            if lone_returns is None:
                start = chunk[:_HEAD_BYTES]  # a cell may hold a newline even where rows end in a return
                returns = start[:-1].count(b"\r") if b"\r" in start and b"\r\n" not in start else 0
                lone_returns = returns > 0 and returns > start.count(b"\n")
            yield chunk.replace(b"\r", b"\n") if lone_returns else chunk

    def blocks(self, start: int = 1, max_line: int = MAX_LINE_BYTES) -> Iterator[LineBlock]:
        """Yield the text from line `start` on, in blocks of whole lines."""
        line = 1
        carry = b""  # the start of a line that the last chunk did not finish
        for chunk in self.utf8_chunks(BLOCK_BYTES):
            if line < start:
                *skipped, chunk = chunk.split(b"\n", start - line)
                line += len(skipped)
                if line < start:
                    continue
            cut = chunk.rfind(b"\n") + 1
            if cut:
                padded = b"".join((b"\n", carry, memoryview(chunk)[:cut], PADDING))
                self._check_lines(padded, line, max_line)
                count = int(np.count_nonzero(np.frombuffer(padded, np.uint8) == ord("\n"))) - 1
                yield LineBlock(padded, line, count)
                line += count
                carry = b""
            carry += chunk[cut:]
            self._check_lines(b"\n" + carry, line, max_line)
        if carry.rstrip(_DOS_END_OF_FILE):
            yield LineBlock(b"".join((b"\n", carry.rstrip(_DOS_END_OF_FILE), b"\n", PADDING)), line, 1, unended=True)

    def _check_lines(self, text: bytes, line: int, max_line: int) -> None:
        """Refuse an overlong line or a NUL byte."""
        stop = len(text) - (len(PADDING) if text.endswith(b"\n" + PADDING) else 0)
        at = 0
        cause = ""
        while not cause and at + max_line + 1 < stop:
            before = at
            at = text.rfind(b"\n", at, at + max_line + 2)
            if at == before:
                cause = msg(
                    "the line is longer than the limit of {limit} MiB. Check that it is the right file.",
                    limit=max_line >> 20,
                )
        if not cause and (at := text.find(b"\0", 0, stop)) >= 0:
            cause = msg("there is a NUL byte, so the file is damaged, or is not text. Write it again.")
        if cause:
            raise InputError(cause, self.origin.name, line + text.count(b"\n", 1, at + 1))

    def _detect_encoding(self, chunk: bytes) -> str:
        import chardet

        if b"\0" not in chunk:  # much English would outweigh a few Chinese or Russian words
            chunk = b" ".join(word for word in re.split(rb"[\s,;\x14]", chunk) if not word.isascii())
        chunk = chunk.replace(b"\x14", b"\t")  # Concordance's separator would be taken for binary data
        found = chardet.detect(chunk, max_bytes=len(chunk), include_encodings=_ENCODINGS, compat_names=False)
        if (encoding := found["encoding"]) is None:
            raise self.origin.error(
                msg("it is damaged, or is not text in a known encoding. Export it again, in UTF-8.")
            )
        if encoding.startswith("utf"):
            return encoding.removesuffix("-sig")
        self.origin.guessed_encoding = None if self._legacy_encoding else encoding
        return self._legacy_encoding or encoding

    def _decoding_error(self) -> InputError:
        decoder = codecs.getincrementaldecoder(self._encoding or "utf-8")()
        line = 1
        for chunk in self.chunks(_HEAD_BYTES):
            try:
                for piece in chunk.splitlines(keepends=True):
                    line += decoder.decode(piece).count("\n")
            except UnicodeError:
                break
        cause = msg(
            "the text is not in the file's encoding, {encoding}. Save the whole file as UTF-8.", encoding=self._encoding
        )
        return InputError(cause, self.origin.name, line)

    def _decompressed(self, file: IO[bytes]) -> IO[bytes]:
        if not self.compression:
            return file
        if self.compression == "xz":
            import lzma

            return cast("IO[bytes]", lzma.open(file))
        import pyarrow as pa

        return pa.CompressedInputStream(file, self.compression)

    def _read(self, stream: IO[bytes], size: int) -> bytes:
        try:
            return stream.read(size)
        except Exception as error:
            if not self.compression:
                raise
            raise self.origin.error(
                msg(
                    "the {format} data is cut short or damaged{detail}. Copy or write it again.",
                    format=self.compression,
                    detail=library_words(error),
                )
            ) from None

    def _join_within_limit(self, chunks: Iterator[bytes]) -> bytes:
        parts: list[bytes] = []
        total = 0 if self.compression else self.path.stat().st_size
        while total <= MAX_WHOLE_BYTES:
            if (chunk := next(chunks, None)) is None:
                return b"".join(parts)
            parts.append(chunk)
            total += len(chunk) if self.compression else 0
        raise self.origin.error(
            msg(
                "it is past the limit of {limit} GiB for this format. TREC, CSV, JSON Lines and Parquet files have no "
                "size limit.",
                limit=MAX_WHOLE_BYTES >> 30,
            )
        )

    def _line_text(self, number: int) -> str:
        try:
            block = next(self.blocks(number), None)
        except InputError:
            return ""
        return block.content.partition(b"\n")[0].decode().strip() if block else ""

    def _copy_to_temporary_file(self, pipe: IO[bytes]) -> None:
        """Save a pipe's content, because some inputs must be read twice."""
        import shutil
        import tempfile
        import weakref

        with tempfile.NamedTemporaryFile(prefix="cleverdon-", delete=False) as file:
            self.path = Path(file.name)
            weakref.finalize(self, self.path.unlink, missing_ok=True)
            shutil.copyfileobj(pipe, file, BLOCK_BYTES)

    @contextmanager
    def _os_errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise self.origin.error(_why_unreadable(self.path, error)) from None


def _is_ascii(chunk: bytes) -> bool:
    """Faster than `chunk.isascii()`, and other threads can work meanwhile."""
    return bool(np.frombuffer(chunk, np.uint8).max(initial=0) < 128)


def _why_unreadable(path: Path, error: OSError) -> str:
    """Windows says "permission denied" for a folder or a file in use, and "invalid argument" for a name with `*`."""
    if os.path.isdir(path):  # noqa: PTH112
        return msg("it is a folder. Name a file in it.")
    if sys.platform == "win32" and isinstance(error, PermissionError):
        return msg("it cannot be read. If it is open in another program, close it there. Otherwise check your rights.")
    is_invalid_name = error.errno == errno.EINVAL and not os.path.lexists(path)
    if not (isinstance(error, FileNotFoundError) or is_invalid_name):
        return msg("it cannot be read: {cause}.", cause=system_reason(error))
    if '"' in str(path) and os.path.isdir(str(path).partition('"')[0]):  # noqa: PTH112
        return msg(
            "the shell took the backslash at the end of the folder's name for a quote. Leave that backslash out."
        )
    if re.search("[\b\t\n\f\r]", str(path)):
        return msg("there is no such file. In a TOML file, put a path with backslashes in single quotes.")
    return msg("there is no such file. Check the path.")


def without_fragments(name: str) -> tuple[Path, list[str]]:
    """Split `book.xlsx#Sheet#a=b` into the path that exists and the parts after each `#`."""
    path = name
    fragments: list[str] = []
    while "#" in path and not os.path.lexists(path):
        path, _, fragment = path.rpartition("#")
        fragments.insert(0, fragment)
    return (Path(path), fragments) if fragments and os.path.lexists(path) else (Path(name), [])


def _known_encoding(name: str) -> str:
    try:
        "".encode(name)
    except LookupError:
        raise UsageError(msg("{name} is not a known encoding. Try utf-8, cp1251 or gbk.", name=quote(name))) from None
    return codecs.lookup(name).name
