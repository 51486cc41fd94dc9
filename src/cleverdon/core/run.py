"""A run: what a system retrieved for each topic, readable in blocks of whole topics."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal, Self, TypeVar

import numpy as np

from cleverdon.core.classes import light_dataclass
from cleverdon.core.errors import InputError, printable
from cleverdon.core.index import has_repeats
from cleverdon.core.order import ScoreTrend, in_rank_order, trend_of
from cleverdon.core.origin import Origin
from cleverdon.core.parallel import ordered_map
from cleverdon.core.rows import Rows
from cleverdon.core.segments import Keys, bounds_of, stable_order

T = TypeVar("T")

# A piece parses one block of rows when called, so that the parsing can happen on another thread.
Piece = Callable[[], Rows]

# What the order of a run's rows means:
#   ranks   it is the ranking
#   lines   they are lines of a file, which are usually in rank order
#   rows    they are rows of a data frame, which may be in rank order
#   keys    nothing; they are the keys of a dict
#   scores  nothing; an engine gave the scores, which decide even if all are equal
#   set     the results are unranked
RowOrder = Literal["ranks", "lines", "rows", "keys", "scores", "set"]

# Topic ids, and for each its dict of scores or its list of ids, as the caller gave them.
GroupBlock = tuple[list[Any], list[Any]]

BLOCK_ROWS = 100_000
_BUCKET_BITS = 6


@light_dataclass
class Blocks:
    """The `pieces` of a run that is in memory."""

    blocks: list[Rows]

    def __call__(self) -> Iterator[Piece]:
        return map(_ready, self.blocks)


@light_dataclass
class SplitCheck:
    """The `check_split` of a run that is in memory: the errors that checking its source gave."""

    error: InputError | None = None
    error_if_restart_allowed: InputError | None = None

    def __call__(self, allow_restart: bool) -> None:
        if error := self.error_if_restart_allowed if allow_restart else self.error:
            raise error


@dataclass(frozen=True, eq=False)
class BaseRun:
    """The documents that a system retrieved for each topic."""

    name: str
    origin: Origin
    pieces: Callable[[], Iterable[Piece]]
    sequence: RowOrder = "lines"
    # The ranks come from an unnamed column, which is a rank only if it counts up in every topic.
    ranks_guessed: bool = False
    # What `pieces` reads, if that is plain dicts or lists. Whoever changes `pieces` must set it to None.
    groups: list[GroupBlock] | None = None
    # False if reading is pure Python, which threads do not speed up.
    threaded: bool = True
    # Raises if an ignored column, such as a system name, splits a topic into several rankings. Unless its argument
    # is True, it also raises if the ranks start again within a topic.
    check_split: Callable[[bool], None] = SplitCheck()  # noqa: RUF009

    @staticmethod
    def from_rows(name: str, rows: Rows, sequence: RowOrder) -> BaseRun:
        """From rows that were computed, not read from a file, so errors have no line number."""
        return BaseRun(name, Origin(name, unit=""), Blocks([rows]), sequence)

    def __repr__(self) -> str:
        return f"<Run {printable(self.name)}>"

    def __getstate__(self) -> dict[str, object]:
        """A run is pickled with its rows, not with the functions that read them."""
        return vars(self.loaded())

    @property
    def base(self) -> BaseRun:
        """The plain dataclass behind a public `Run`, whose own constructor `dataclasses.replace` cannot call."""
        return self

    def loaded(self) -> Self:
        """The same run in memory: it is parsed only once, and no longer needs its source."""
        if isinstance(self.pieces, Blocks):
            return self
        blocks = self.map_topics(Rows.compact)
        check = self.check_split
        if not isinstance(check, SplitCheck):
            # The check reads the source again, so it is run only if scoring could ask for it.
            is_needed = _may_be_split(blocks)
            check = SplitCheck(_error_of(check, False), _error_of(check, True)) if is_needed else SplitCheck()
        return replace(self, pieces=Blocks(blocks), groups=None, check_split=check)

    def map_topics(self, function: Callable[[Rows], T]) -> list[T]:
        """Call `function` on blocks of rows. Each topic is complete, and in exactly one block.

        A run that is grouped by topic is streamed. Any other run is read a second time, into memory.
        """
        try:
            return _map_grouped(self.pieces(), function, ordered_map if self.threaded else map)
        except _Interleaved:
            return _map_interleaved(self.pieces(), function)


class _Interleaved(Exception):
    """The rows of some topic are not consecutive."""


def _ready(rows: Rows) -> Piece:
    return lambda: rows


def _may_be_split(blocks: list[Rows]) -> bool:
    """Whether a document is repeated within a topic, or the ranking seems to start again, in any order of the rows."""

    def inspect(rows: Rows) -> tuple[bool, ScoreTrend, ScoreTrend]:
        as_given = trend_of(rows, ranks_guessed=False)
        ranked = in_rank_order(rows)
        return has_repeats(rows.keys()), as_given, as_given if ranked is rows else trend_of(ranked, ranks_guessed=False)

    if not blocks:
        return False
    repeats, as_given, by_rank = zip(*ordered_map(inspect, blocks), strict=True)
    return any(repeats) or sum(as_given, ScoreTrend()).may_restart or sum(by_rank, ScoreTrend()).may_restart


def _error_of(check: Callable[[bool], None], allow_restart: bool) -> InputError | None:
    try:
        check(allow_restart)
    except InputError as error:
        return error.with_traceback(None)
    return None


def _flag_single(pieces: Iterable[Piece]) -> Iterator[tuple[Piece, bool]]:
    """Each piece, and whether it is the only one."""
    rest = iter(pieces)
    first = next(rest, None)
    second = next(rest, None)
    for piece in (first, second):
        if piece is not None:
            yield piece, second is None
    del first, second  # let their memory be freed
    for piece in rest:
        yield piece, False


def _map_grouped(
    pieces: Iterable[Piece], function: Callable[[Rows], T], mapper: Callable[..., Iterable[list[Rows]]]
) -> list[T]:
    """A block's first and last topics may continue in the neighbouring blocks, so they are collected and joined."""
    results: list[T] = []
    seen: list[Keys] = []

    def apply(rows: Rows) -> None:
        if len(rows.topics):
            seen.append(rows.topics.hash())
            results.append(function(rows))

    def apply_to_middle(job: tuple[Piece, bool]) -> list[Rows]:
        """Returns the first and last topics, which may be incomplete."""
        piece, is_single = job
        rows = piece()
        count = len(rows.topics)
        if is_single:
            apply(rows.grouped())
            return []
        if has_repeats(rows.topics.hash()):
            raise _Interleaved
        if count <= 2:
            return [rows.compact()] if count else []
        apply(rows.segments(1, count - 1))
        return [rows.segments(0, 1).compact(), rows.segments(count - 1, count).compact()]

    pending: list[Rows] = []
    pending_rows = 0
    for edges in mapper(apply_to_middle, _flag_single(pieces)):
        for edge in edges:
            if pending_rows > BLOCK_ROWS and edge.topics.text(0) != pending[-1].topics.text(-1):
                apply(Rows.concat(pending).grouped())
                pending = []
                pending_rows = 0
            pending.append(edge)
            pending_rows += len(edge)
    if pending:
        apply(Rows.concat(pending).grouped())
    if len(seen) > 1 and has_repeats(np.concatenate(seen)):
        raise _Interleaved
    return results


def _map_interleaved(pieces: Iterable[Piece], function: Callable[[Rows], T]) -> list[T]:
    """Partition the rows into buckets by topic, so that each bucket can be grouped within the CPU's cache."""

    def partition(piece: Piece) -> tuple[Rows, list[int]]:
        rows = piece()
        bucket = (rows.topics.hash() >> np.uint64(64 - _BUCKET_BITS)).view(np.int64)
        cuts = bounds_of(np.bincount(bucket, minlength=1 << _BUCKET_BITS))
        return rows.reordered(stable_order(bucket)).compact(), cuts.tolist()

    def gather(partitioned: list[tuple[Rows, list[int]]], bucket: int) -> list[T]:
        rows = Rows.concat([rows.segments(*cuts[bucket : bucket + 2]).trimmed() for rows, cuts in partitioned])
        return [function(rows.grouped())] if len(rows.topics) else []

    buckets = ordered_map(partial(gather, list(ordered_map(partition, pieces))), range(1 << _BUCKET_BITS))
    return [result for results in buckets for result in results]
