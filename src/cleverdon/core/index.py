"""Finding equal ids: candidates come from a 64-bit key and are confirmed on the ids themselves."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from itertools import repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cleverdon.core.segments import Flags, Ints, Keys, bounds_at, sizes_of
from cleverdon.core.strings import Strings, mix

# Given two arrays of positions, says for each pair whether the items are really equal.
Same = Callable[[Ints, Ints], Flags]
# Up to this many Python strings, a dict finds them sooner than the hash table does.
_FEW = 2000
# Half a key sorts twice as fast, and among this many only a few halves are equal by chance.
_HALF_KEYS_SUFFICE = range(10_000, 300_000)
_NO_ENTRY = np.array([2**64 - 1], np.uint64)


class Index:
    """A hash table over distinct items, probed with whole arrays."""

    def __init__(self, keys: Keys) -> None:
        # At least eight slots a key, so that most absent keys stop at an empty slot; four if that outgrows the cache.
        bits = max(len(keys), 1024).bit_length() + (3 if len(keys) < 1 << 16 else 2)
        self._shift = np.uint64(64 - bits)
        self._count = np.uint64(len(keys))
        # An entry is a key with the item's number in its low bits, so one sort and one read serve both.
        self._key_bits = ~np.uint64((1 << len(keys).bit_length()) - 1)
        entries = keys & self._key_bits
        entries |= np.arange(len(keys), dtype=np.uint64)
        entries.sort()
        slots = (entries >> self._shift).view(np.int64)
        first = bounds_at(slots[1:] != slots[:-1])[:-1][: len(keys)]
        self._slots = np.zeros(1 << bits, np.int32)
        self._slots[slots[first]] = first + 1
        # No slot points to the first entry, and every search stops at the last.
        self._entries = np.concatenate((_NO_ENTRY, entries, _NO_ENTRY))

    def find(self, keys: Keys, same: Same) -> tuple[Ints, Ints]:
        """The queries that are present, in order, and their items. `same` confirms pairs, given in query order."""
        slots = self._slots.take((keys >> self._shift).view(np.int64))
        asked = (slots != 0).nonzero()[0]
        at = slots.take(asked).astype(np.int64)
        wanted = keys.take(asked) & self._key_bits
        entries = self._entries.take(at)
        behind = (entries < wanted).nonzero()[0]
        while len(behind):
            at[behind] += 1
            entries[behind] = self._entries.take(at[behind])
            behind = behind[entries[behind] < wanted[behind]]

        items = entries ^ wanted  # an item's number where the keys are equal, and a larger one elsewhere
        found = (items < self._count).nonzero()[0]
        result = asked.take(found), items.take(found).view(np.int64)
        wrong = found[~same(*result)]
        if not len(wrong):
            return result
        while len(wrong):  # another item has the same key
            at[wrong] += 1
            items[wrong] = self._entries[at[wrong]] ^ wanted[wrong]
            wrong = wrong[items[wrong] < self._count]
            wrong = wrong[~same(asked[wrong], items[wrong].view(np.int64))]
        found = items < self._count
        return asked[found], items[found].view(np.int64)


class StringIndex:
    """Positions of strings in a column of distinct strings."""

    def __init__(self, strings: Strings) -> None:
        self._strings = strings

    @cached_property
    def _index(self) -> Index:
        return Index(self._strings.hash())

    @cached_property
    def _by_text(self) -> dict[str, int]:
        return dict(zip(self._strings.exact_texts(), range(len(self._strings)), strict=True))

    def positions_of(self, texts: list[str]) -> list[int]:
        """As `positions`, for Python strings."""
        if len(texts) > _FEW:
            return self.positions(Strings.of(texts)).tolist()
        return list(map(self._by_text.get, texts, repeat(-1)))

    def positions(self, queries: Strings) -> Ints:
        """-1 where a query is absent."""
        positions = np.full(len(queries), -1)
        present, items = self._index.find(queries.hash(), lambda q, i: queries[q].equals(self._strings[i]))
        positions[present] = items
        return positions


def has_repeats(keys: Keys) -> bool:
    if len(keys) in _HALF_KEYS_SUFFICE:
        halves = (keys >> np.uint64(32)).astype(np.uint32)
        if len(suspects := _repeated(halves)) < 20:
            keys = keys[np.isin(halves, suspects, kind="sort")]
    return len(_repeated(keys)) > 0


def _repeated(keys: NDArray[Any]) -> NDArray[Any]:
    ordered = np.sort(keys)
    return ordered[1:][ordered[1:] == ordered[:-1]]


def first_equal(keys: Keys, same: Same) -> Ints:
    """For each item, the first item that equals it."""
    first = np.arange(len(keys))
    pending = first.copy()
    # An item's position goes into the low bits of its key, since sort is several times faster than argsort.
    position = np.uint64(2 ** len(keys).bit_length() - 1)
    while len(pending):
        packed = mix(keys[pending]) & ~position | pending.view(np.uint64)
        packed.sort()
        bounds = bounds_at((packed[1:] ^ packed[:-1]) > position)
        ordered = (packed & position).view(np.int64)
        first[ordered] = ordered[bounds[:-1]].repeat(sizes_of(bounds))
        pending = pending[first[pending] != pending]
        pending = pending[~same(pending, first[pending])]
    return first


def factorise(strings: Strings) -> tuple[Strings, Ints]:
    """The distinct strings in order of first appearance, and the position of each string among them."""
    keys = strings.hash()
    rows = np.arange(len(strings))
    if not has_repeats(keys):
        return strings, rows
    first = first_equal(keys, lambda a, b: strings[a].equals(strings[b]))
    is_first = first == rows
    return strings[is_first], (np.cumsum(is_first) - 1)[first]
