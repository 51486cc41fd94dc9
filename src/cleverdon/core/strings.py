"""A column of text held as spans of one byte buffer, so that ids never become Python objects."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from cleverdon.core.classes import light_dataclass
from cleverdon.core.segments import Flags, Ints, Keys, bounds_of, ranges

if TYPE_CHECKING:
    import pyarrow

# Every buffer ends with this many spare bytes, so that a fixed-width read at any span stays inside it.
SLACK = 64
PADDING = bytes(SLACK)
_CACHED_ROWS = 100_000  # as many as the CPU's cache holds while they are hashed

# For each number of words, and each length of string, the bits that belong to the string.
_MASKS = {count: (np.tri(8 * count + 1, 8 * count, -1, np.uint8) * 255).view("<u8") for count in (1, 2, 4, 8)}
_ODD = np.uint64(0x9E3779B97F4A7C15)
_WEIGHTS = np.array([pow(0xD6E8FEB86659FD93, power, 2**64) for power in range(1, 9)], np.uint64)


def mix(keys: Keys) -> Keys:
    """Spread the bits of 64-bit keys in place, one to one. Zero stays zero."""
    keys *= _ODD
    keys ^= keys >> np.uint64(32)
    return keys


def _fold(words: Keys) -> Keys:
    """One hash key per row. Trailing zero words do not change it."""
    if words.shape[1] == 1:
        return np.multiply(mix(words), _WEIGHTS[0], out=words)[:, 0]
    return mix(words) @ _WEIGHTS[: words.shape[1]]


def _differ(a: Keys, b: Keys) -> Flags:
    return (a != b).view(f"u{a.shape[1]}")[:, 0] != 0


def _word_count(size: int) -> int:
    return 1 if size <= 8 else 2 if size <= 16 else 4 if size <= 32 else 8


@light_dataclass
class Strings:
    """UTF-8 strings. Indexing selects spans and copies no text."""

    data: NDArray[np.uint8]
    start: Ints
    size: Ints

    @classmethod
    def of(cls, items: Sequence[str]) -> Strings:
        strings = cls.split("\0".join(items), len(items))
        if strings is not None:
            return strings
        encoded = [item.encode(errors="surrogatepass") for item in items]
        size = np.fromiter(map(len, encoded), np.int64, len(items))
        return cls(np.frombuffer(b"".join([*encoded, PADDING]), np.uint8), bounds_of(size)[:-1], size)

    @classmethod
    def split(cls, joined: str, count: int) -> Strings | None:
        """Split `count` strings joined by NUL; None if they hold NULs of their own."""
        data = np.frombuffer(joined.encode(errors="surrogatepass") + PADDING, np.uint8)
        end = (data[: len(data) - SLACK + 1] == 0).nonzero()[0]
        if len(end) != count:
            return None
        start = np.concatenate(([0], end[:-1] + 1))
        return cls(data, start, end - start)

    @classmethod
    def from_arrow(cls, array: pyarrow.Array) -> Strings:
        """From an Arrow `large_string` or `large_binary` array."""
        if not len(array):
            return cls.of([])
        _, offsets, text = array.buffers()
        bounds = np.frombuffer(offsets, np.int64, len(array) + 1, 8 * array.offset)
        data = np.frombuffer(text or b"", np.uint8)[bounds[0] : bounds[-1]]
        padded = np.concatenate((data, np.frombuffer(PADDING, np.uint8)))
        return cls(padded, bounds[:-1] - bounds[0], np.diff(bounds))

    def to_arrow(self) -> pyarrow.Array:
        import pyarrow as pa

        bounds = bounds_of(self.size)
        is_packed = np.array_equal(self.start, bounds[:-1])
        buffers = [None, pa.py_buffer(bounds), pa.py_buffer(self.data[: bounds[-1]] if is_packed else self._bytes())]
        return pa.Array.from_buffers(pa.large_string(), len(self), buffers)

    @classmethod
    def concat(cls, parts: Sequence[Strings]) -> Strings:
        """Concatenate columns. Their whole buffers are copied, so `compact` selections first."""
        if len(parts) == 1:
            return parts[0]
        shifts = bounds_of(np.array([len(part.data) for part in parts]))
        return cls(
            np.concatenate([part.data for part in parts]),
            np.concatenate([part.start + shift for part, shift in zip(parts, shifts, strict=False)]),
            np.concatenate([part.size for part in parts]),
        )

    def __len__(self) -> int:
        return len(self.start)

    def __getitem__(self, rows: slice | Ints | Flags) -> Strings:
        return Strings(self.data, self.start[rows], self.size[rows])

    def text(self, row: int, errors: str = "replace") -> str:
        start = self.start.item(row)
        return self.data[start : start + self.size.item(row)].tobytes().decode(errors=errors)

    def tolist(self, errors: str = "replace") -> list[str]:
        size = self.size + 1
        joined = Strings(self.data, self.start, size)._bytes()
        joined[size.cumsum() - 1] = 0
        items = joined.tobytes().decode(errors=errors).split("\0")[:-1]
        return items if len(items) == len(self) else [self.text(row, errors) for row in range(len(self))]

    def exact_texts(self) -> list[str]:
        """As `tolist`, but ids that are not valid text stay distinct, and come back as `of` took them."""
        try:
            return self.tolist("surrogatepass")
        except UnicodeDecodeError:
            return self.tolist("surrogateescape")

    def longest(self) -> int:
        return int(self.size[self.size.argmax()]) if len(self.size) else 0

    def compact(self) -> Strings:
        """The same strings in a buffer of their own, which lets a larger one be freed."""
        width = self.longest()
        if 0 < width <= SLACK:
            data = self._windows(f"V{width}")[self.start].view(np.uint8)
            start = np.arange(len(self)) * width
        else:
            data = self._bytes()
            start = bounds_of(self.size)[:-1]
        return Strings(np.concatenate((data, np.frombuffer(PADDING, np.uint8))), start, self.size.copy())

    def trimmed(self) -> Strings:
        """The same strings with only the part of the buffer that they use. They must lie in buffer order."""
        low, high = (self.start[0], self.start[-1] + self.size[-1]) if len(self) else (0, 0)
        return Strings(self.data[low : high + SLACK], self.start - low, self.size)

    def fixed(self) -> NDArray[np.bytes_]:
        """As a numpy bytes array. No string may be longer than `SLACK`."""
        words = self.words()
        return words.view(f"S{8 * words.shape[1]}")[:, 0]

    def words(self, count: int = 0) -> Keys:
        """The first `count` 64-bit words of each string, first byte lowest, zero past its end.

        `count` is 1, 2, 4 or 8; by default the least that holds the longest string, or else 8.
        """
        count = count or _word_count(self.longest())
        words = self._windows(f"V{8 * count}")[self.start].view("<u8").reshape(-1, count)
        words &= _MASKS[count].take(self.size, axis=0, mode="clip")
        return words

    def last_word(self) -> Keys:
        """The eight bytes that end with each string. A shorter string has other bytes before it."""
        start = self.start + self.size
        start -= 8
        words = self._windows("<u8")[start]
        if start.min(initial=0) < 0:
            early = np.flatnonzero(start < 0)
            words[early] = self._windows("<u8")[0] << (-8 * start[early]).view(np.uint64)
        return words

    def after(self, offset: int) -> Strings:
        """Each string without its first `offset` bytes."""
        skipped = np.minimum(self.size, offset)
        return Strings(self.data, self.start + skipped, self.size - skipped)

    def hash(self) -> Keys:
        """Equal strings get equal keys. Different strings rarely do, so confirm with `equals`."""
        if len(self) > _CACHED_ROWS:
            starts = range(0, len(self), _CACHED_ROWS)
            return np.concatenate([self[start : start + _CACHED_ROWS].hash() for start in starts])
        keys = _fold(self.words())
        for rows, rest in self._tails():
            keys[rows] = mix(keys[rows]) + _fold(rest.words())
        return keys

    def equals(self, other: Strings) -> Flags:
        count = _word_count(self.longest())
        same = (self.size == other.size) & ~_differ(self.words(count), other.words(count))
        for (rows, rest), offset in zip(self._tails(), itertools.count(SLACK, SLACK)):
            same[rows] &= ~_differ(rest.words(8), other[rows].after(offset).words(8))
        return same

    def changes(self) -> Flags:
        """For each string but the first, whether it differs from the one before."""
        if self.longest() > SLACK:
            return ~self[1:].equals(self[:-1])
        words = self.words()
        return (self.size[1:] != self.size[:-1]) | _differ(words[1:], words[:-1])

    def argsort(self) -> Ints:
        """The order by bytes."""
        if self.longest() <= SLACK:
            words = self.words().byteswap().T
            if len(words) > 1:
                return np.lexsort(words[::-1])
            is_nearly_sorted = np.count_nonzero(words[0, 1:] < words[0, :-1]) < 32
            return words[0].argsort(kind="stable" if is_nearly_sorted else None)
        items = self.tolist()
        return np.array(sorted(range(len(items)), key=items.__getitem__), np.int64)

    def _tails(self) -> Iterator[tuple[Ints, Strings]]:
        """For each multiple of `SLACK` bytes: the rows that are longer, and the rest of their text."""
        if self.longest() <= SLACK:
            return
        rows = np.arange(len(self))
        rest = self
        while len(longer := np.flatnonzero(rest.size > SLACK)):
            rows = rows[longer]
            rest = rest[longer].after(SLACK)
            yield rows, rest

    def _windows(self, dtype: str) -> NDArray[Any]:
        """The buffer seen as overlapping items, one starting at every byte."""
        count = len(self.data) - np.dtype(dtype).itemsize + 1
        return np.ndarray((count,), dtype, self.data, strides=(1,))

    def _bytes(self) -> NDArray[np.uint8]:
        if len(self) > _CACHED_ROWS:  # the positions take far more memory than the bytes
            starts = range(0, len(self), _CACHED_ROWS)
            return np.concatenate([self[start : start + _CACHED_ROWS]._bytes() for start in starts])
        return self.data[ranges(self.start, self.size)]


NO_STRINGS = Strings.of([])
