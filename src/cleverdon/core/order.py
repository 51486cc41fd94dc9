"""The ordering rule: higher key first, and among equal keys the higher document id, by bytes.

Only the wanted rows are placed. Sorted input is not sorted again, and a tie group is put in order only
as far as is needed to place the wanted rows in it.

`ScoreTrend` summarises how scores change with rank, which shows whether that rule gives the order that was meant.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from cleverdon.core.rows import Rows
from cleverdon.core.segments import (
    Flags,
    Floats,
    Ints,
    Keys,
    bounds_at,
    bounds_of,
    in_same_segment,
    labels_of,
    ranges,
    segment_of,
)
from cleverdon.core.strings import Strings

# One pass sorts by group and by this many bytes of the key, packed together into 64 bits.
_STEP = 5
_BITS = np.uint64(8 * _STEP)
_REST = np.uint64(64 - 8 * _STEP)


def place(key: Floats, docs: Strings, bounds: Ints, wanted: Ints) -> tuple[Ints, Ints, Ints]:
    """For each wanted row: its position once each segment is in order, and its tie group's start and size."""
    within = in_same_segment(bounds)
    if np.count_nonzero(within & (key[1:] > key[:-1])):
        groups = _Groups(bounds, wanted)
        bits = _descending_bits(key)
        groups.split(lambda rows: bits[rows] >> _REST)
        groups.split(lambda rows: bits[rows] << _BITS >> _BITS)
        return _break_ties(groups, docs)

    ones = np.ones(len(wanted), np.int64)
    tied = np.concatenate(([False], within & (key[1:] == key[:-1]), [False]))
    some = (tied[wanted] | tied[wanted + 1]).nonzero()[0]
    if not len(some):
        return wanted, wanted, ones
    edges = (tied[1:] != tied[:-1]).nonzero()[0]  # the first and the last row of each tie group
    edges[1::2] += 1
    position, tie_start, tie_size = wanted.copy(), wanted.copy(), ones
    position[some], tie_start[some], tie_size[some] = _break_ties(_Groups(edges, wanted[some]), docs)
    return position, tie_start, tie_size


def _break_ties(groups: _Groups, docs: Strings) -> tuple[Ints, Ints, Ints]:
    tie_start = groups.start.copy()
    tie_size = groups.size.copy()

    offset = 0
    while len(groups.rows) and offset < docs[groups.rows].longest():
        groups.split(lambda rows: ~docs[rows].after(offset).words(1)[:, 0].byteswap() >> _REST)  # noqa: B023
        offset += _STEP
    # Ids that differ only by trailing NUL bytes are still together.
    groups.split(lambda rows: ~docs.size[rows].view(np.uint64) << _REST >> _REST)
    return groups.start, tie_start, tie_size


def in_precision(scores: Floats, precision: type) -> Floats:
    """The scores as a program that holds them in this type of float compares them."""
    if precision is np.float64:
        return scores
    with np.errstate(over="ignore"):
        return scores.astype(precision).astype(np.float64)


def _descending_bits(values: Floats) -> Keys:
    """Integers that rise as the floats fall. Subtracting from zero gives 0.0 for both 0.0 and -0.0."""
    bits = (0.0 - values).view(np.int64)
    flipped = bits >> 63  # all bits of a negative number, and the sign of any other
    flipped |= -(2**63)
    bits ^= flipped
    return bits.view(np.uint64)


class _Groups:
    """The groups of rows that are still equal and hold a wanted row: a radix sort that skips the rest."""

    def __init__(self, bounds: Ints, wanted: Ints) -> None:
        self.start = np.empty(len(wanted), np.int64)
        self.size = np.empty(len(wanted), np.int64)
        self._wanted_index = np.full(bounds[-1], -1, np.int32)
        self._wanted_index[wanted] = np.arange(len(wanted))
        self.rows = self._positions = np.arange(bounds[-1])
        self._narrow(bounds, np.sort(wanted))

    def split(self, digit: Callable[[Ints], Keys]) -> None:
        if not len(self.rows):
            return
        digits = digit(self.rows)
        if not np.count_nonzero(digits != digits[0]):
            return
        packed = (labels_of(self._bounds).view(np.uint64) << _BITS) | digits
        order = packed.argsort()
        self.rows = self.rows[order]
        packed = packed[order]
        self._narrow(bounds_at(packed[1:] != packed[:-1]), (self._wanted_index[self.rows] >= 0).nonzero()[0])

    def _narrow(self, bounds: Ints, marked: Ints) -> None:
        """`marked` are the places of the wanted rows, in rising order."""
        group = segment_of(bounds, marked)
        first = bounds[group]
        size = bounds[group + 1] - first
        wanted = self._wanted_index[self.rows[marked]]
        self.start[wanted] = self._positions[first]
        self.size[wanted] = size
        is_open = size > 1
        is_open[1:] &= group[1:] > group[:-1]  # each group once
        unresolved = is_open.nonzero()[0]
        if not len(unresolved):
            self.rows = unresolved
            return
        keep = ranges(first[unresolved], size[unresolved])
        self.rows = self.rows[keep]
        self._positions = self._positions[keep]
        self._bounds = bounds_of(size[unresolved])


@dataclass
class ScoreTrend:
    """Counts over the pairs of rows that are neighbours by rank within a topic."""

    pairs: int = 0
    falls: int = 0  # the score goes down
    rises: int = 0  # the score goes up
    rank_steps: int = 0  # the rank goes up
    miscounted: int = 0  # rows where a guessed rank column does not count 1, 2, 3...
    ranked_rows: int = 0  # rows that have a rank

    @property
    def is_flat(self) -> bool:
        return self.pairs > 0 and not (self.falls or self.rises or self.rank_steps)

    @property
    def may_restart(self) -> bool:
        """Whether the ranks or scores suggest that a topic holds more than one ranking."""
        return self.rank_steps < self.pairs and bool(self.rank_steps or self.rises or not self.falls)

    def __add__(self, other: ScoreTrend) -> ScoreTrend:
        return ScoreTrend(*(a + b for a, b in zip(vars(self).values(), vars(other).values(), strict=True)))


def in_rank_order(rows: Rows) -> Rows:
    rank = rows.values.get("rank")
    if rank is None or not (in_same_segment(rows.bounds) & (rank[1:] < rank[:-1])).any():
        return rows
    rank = rank - rank.min()
    if rank.max() * len(rows) > 2**50:
        rank = np.unique(rank, return_inverse=True)[1].astype(np.float64)
    order = np.argsort(labels_of(rows.bounds) * (rank.max() + 1.0) + rank)
    return rows.arranged(rows.topics, rows.bounds, order)


def trend_of(rows: Rows, ranks_guessed: bool) -> ScoreTrend:
    """The rows must be in rank order."""
    rank = rows.values.get("rank")
    trend = score_trend(rows.bounds, rows.values.get("score"), rank)
    if ranks_guessed and rank is not None and len(rows):
        trend.miscounted = int(np.count_nonzero(rank != ranges(np.full(len(rows.topics), rank.min()), rows.sizes)))
    return trend


def score_trend(bounds: Ints, score: Floats | None, rank: Floats | None = None) -> ScoreTrend:
    within = in_same_segment(bounds) if len(bounds) > 2 else None

    def inside(pairs: Flags) -> Flags:
        return pairs if within is None else pairs & within

    trend = ScoreTrend(max(bounds.item(-1) - 1, 0) if within is None else int(np.count_nonzero(within)))
    if rank is not None:
        steps = inside(rank[1:] > rank[:-1])
        trend.rank_steps = int(np.count_nonzero(steps))
        trend.ranked_rows = len(rank)
    if score is not None:
        before, after = score[:-1], score[1:]
        trend.falls = int(np.count_nonzero(inside(after < before)))
        trend.rises = int(np.count_nonzero(steps & (after > before) if trend.rank_steps else inside(after > before)))
    return trend
