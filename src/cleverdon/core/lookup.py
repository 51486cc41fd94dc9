"""The join for a run of Python dicts or lists: each judged id is looked up there, so the run's ids are not copied.

It reports no faults. If anything is unusual it gives None, and the run is read in full, with every check.
"""

from __future__ import annotations

import math
import struct
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Collection, Container, Iterable, Iterator, Mapping, Sequence
from functools import cache, lru_cache
from itertools import accumulate, chain
from operator import itemgetter
from typing import Any

import numpy as np

from cleverdon.core.order import in_precision, score_trend
from cleverdon.core.qrels import BaseQrels
from cleverdon.core.ranking import JoinedBlock
from cleverdon.core.rows import MAX_ID_BYTES, UNNAMED
from cleverdon.core.run import GroupBlock
from cleverdon.core.segments import Floats, Ints
from cleverdon.core.strings import NO_STRINGS, Strings

# Costs, in the time that reading one result in full takes. Looking up pays for each topic and each judgment.
_TOPIC_COST = 15
_JUDGMENT_COST = 2
# Reading in full pays to start, and to turn each id that is a number into text.
_READING_COST = 8000
_NUMBER_COST = 2
# Past this many results, the ids of a dict that holds only text are not read, not even for their length.
_READ_IDS = 50
# The ids of this many judgments are kept as Python objects.
_KEPT_IDS = 1_000_000
_LARGEST_SCORE = 1e30  # one that is larger marks a masked result, and would leave the keys of the others no digits
_SAFE_LENGTH = MAX_ID_BYTES // 4  # a character takes at most four bytes
_WHOLE_NUMBERS = {int, np.int64, np.int32}
_SCORE = itemgetter(0)

Ids = Sequence[Any] | Mapping[int, Any]  # by qrels row
# The scores of all results and then of those that the qrels list; their rows; how many per group; the ids.
Found = tuple[Floats, list[int], list[int], Ids]


def look_up(qrels: BaseQrels, blocks: list[GroupBlock], has_scores: bool, precision: type) -> list[JoinedBlock] | None:
    """Dicts are ordered by score, and lists by position. None if the run should be read in full."""
    topic_ids = []
    rows = 0
    for ids, groups in blocks:
        topic_ids += ids
        rows += sum(map(len, groups))
    cost = len(topic_ids) * (_TOPIC_COST + _JUDGMENT_COST * len(qrels.grade) / len(qrels.topics))
    is_text = isinstance(next(chain.from_iterable(blocks[0][1]), ""), str)
    saved = (1 if has_scores else -1) if is_text else _NUMBER_COST  # for each result; a list is first made a dict
    if not rows or cost > _READING_COST + saved * rows:
        return None
    names = _texts(topic_ids)
    if names is None or UNNAMED in names or len(set(names)) < len(names):
        return None
    text_sizes = _sizes_of_text_dicts() if is_text and rows > _READ_IDS else ()
    joined = []
    for _, groups in blocks:
        own, names = names[: len(groups)], names[len(groups) :]
        at = qrels.topic_index.positions_of(own)
        found = _find(qrels, at, groups, has_scores, is_text, text_sizes)
        block = found and _ranked(own, at, groups, found, "score" if has_scores else "file", precision)
        if block is None:
            return None
        joined.append(block)
    return joined


def _ranked(
    names: list[str], at: list[int], groups: list[Any], found: Found, order: str, precision: type
) -> JoinedBlock | None:
    """`at` has the topics' positions in the qrels."""
    scores, rows, listed, ids = found
    scores = in_precision(scores, precision)
    sizes = list(map(len, groups))
    starts = [0, *accumulate(sizes)]
    total = starts[-1]
    count = len(at)
    numbers = np.array([*at, *sizes, *listed, *starts, *rows])  # one conversion is faster than five
    topic, length, per_topic = numbers[:count], numbers[count : 2 * count], numbers[2 * count : 3 * count]
    bounds, row = numbers[3 * count : 4 * count + 1], numbers[4 * count + 1 :]

    if not total or (keys := _keys(scores, numbers[count : 3 * count])) is None:
        return None
    trend = score_trend(bounds, scores[:total])
    keys, wanted = keys[:total], keys[total:]
    ordered = np.sort(keys) if trend.rises else keys
    by_rank = wanted.argsort()
    wanted = wanted[by_rank]
    position = tie_start = ordered.searchsorted(wanted)
    tie_size = ordered.searchsorted(wanted, "right") - position
    if len(tied := (tie_size > 1).nonzero()[0]):
        position = position.copy()
        docs = [(scores.item(total + number), str(ids[rows[number]])) for number in by_rank[tied].tolist()]
        by_key = keys.argsort().data if trend.rises else range(total)
        ties = zip(docs, position[tied].tolist(), tie_size[tied].tolist(), strict=True)
        placed = np.fromiter(chain.from_iterable(_place_tied(groups, starts, scores, by_key, ties)), np.int64)
        position[tied], tie_start[tied], tie_size[tied] = placed.reshape(-1, 3).T
        again = position.argsort()
        by_rank, position, tie_start, tie_size = by_rank[again], position[again], tie_start[again], tie_size[again]

    columns = JoinedBlock.columns(row[by_rank], (bounds[:-1] - 1).repeat(per_topic), position, tie_start, tie_size)
    unjudged = NO_STRINGS
    if -1 in at:
        unjudged = Strings.of([name for name, place in zip(names, at, strict=True) if place < 0])
        topic, length, per_topic = topic[topic >= 0], length[topic >= 0], per_topic[topic >= 0]
    return JoinedBlock(topic, length, per_topic, columns, unjudged, order, trend)


def _keys(scores: Floats, sizes: Ints) -> Floats | None:
    """Values that rise with the topic, and then as the score falls. Very close scores may get the same value.

    `sizes` goes through the topics twice, as the scores do. None if a score is NaN or too large.
    """
    highest = scores.item(scores.argmax())
    if len(sizes) == 2:
        return None if math.isnan(highest) else -scores
    largest = max(highest, -scores.item(scores.argmin()))
    if not largest < _LARGEST_SCORE:
        return None
    keys = (np.arange(len(sizes)) % (len(sizes) // 2) * np.float64(4 * largest or 1)).repeat(sizes)
    keys -= scores
    return keys


def _find(
    qrels: BaseQrels, topics: list[int], groups: list[Any], has_scores: bool, is_text: bool, text_sizes: Container[int]
) -> Found | None:
    """All that reads a group is done in one pass, while it is in the CPU's cache."""
    bounds = qrels.rows.bounds.data
    spans = [range(bounds[topic], bounds[topic + 1] if topic >= 0 else 0) for topic in topics]
    ids = _judged_ids(qrels, spans, is_text)
    rows: list[int] = []
    packed, scores, listed = [], [], []
    try:
        for given, span in zip(groups, spans, strict=True):
            is_all_text = type(given) is dict and given.__sizeof__() in text_sizes and "" not in given
            if not (is_all_text or _are_plain(given, is_text)):
                return None
            group = given if has_scores else dict(zip(given, range(0, -len(given), -1), strict=True))
            if len(group) < len(given):
                return None
            packed.append(packer(len(group))(*group.values()))
            before = len(rows)
            for row in span:
                if (score := group.get(ids[row])) is not None:
                    rows.append(row)
                    scores.append(score)
            listed.append(len(rows) - before)
    except (struct.error, OverflowError):
        return None
    packed.append(packer(len(scores))(*scores))
    return np.frombuffer(b"".join(packed)), rows, listed, ids


def _judged_ids(qrels: BaseQrels, spans: list[range], as_text: bool) -> Ids:
    """For at least these rows, the id as text or as a number."""

    def converted(docs: Strings) -> list[Any]:
        texts = docs.exact_texts()
        return texts if as_text else list(map(_whole_number, texts))

    if len(qrels.grade) <= _KEPT_IDS:
        return qrels.memo(("ids", as_text), lambda: converted(qrels.rows.docs))
    rows = list(chain.from_iterable(spans))
    return dict(zip(rows, converted(qrels.rows.docs[np.array(rows, np.int64)]), strict=True))


def _place_tied(
    groups: Sequence[Any],
    bounds: list[int],
    scores: Floats,
    by_key: Sequence[int],
    ties: Iterable[tuple[tuple[float, str], int, int]],
) -> Iterator[tuple[int, int, int]]:
    """The position of each (score, id), and the start and size of its tie group.

    Each comes with the start and number of the rows in `by_key` that have about its score, in rising order. Python
    orders text as its bytes are ordered, so these pairs sort from the last rank to the first.
    """
    score_of = scores.data
    stop = next_group = 0
    for doc, start, size in ties:
        if start >= next_group:
            number = bisect_right(bounds, start)
            ids, first, next_group = list(groups[number - 1]), bounds[number - 1], bounds[number]
        if start >= stop:
            stop = start + size
            pairs = sorted([(score_of[row], str(ids[row - first])) for row in by_key[start:stop]])
        lower, higher = bisect_left(pairs, doc[0], key=_SCORE), bisect_right(pairs, doc[0], key=_SCORE)
        yield stop - bisect_right(pairs, doc), stop - higher, higher - lower


@cache
def _sizes_of_text_dicts() -> frozenset[int]:
    """The sizes in memory that a dict has only if all its keys are text, since Python then stores no hashes in it."""

    def sizes(keys: Iterable[object]) -> frozenset[int]:
        growing: dict[object, None] = {}
        return frozenset(growing.setdefault(key) or growing.__sizeof__() for key in keys)

    return sizes(map(str, range(6000))) - sizes(range(6000))


def _are_plain(ids: Collection[Any], is_text: bool) -> bool:
    """Whether all are plainly valid ids: all text, or else all whole numbers."""
    if not is_text:
        return set(map(type, ids)) <= _WHOLE_NUMBERS
    try:
        return (len("".join(ids)) <= _SAFE_LENGTH or max(map(len, ids)) <= _SAFE_LENGTH) and "" not in ids
    except TypeError:
        return False


def _texts(ids: list[Any]) -> list[str] | None:
    if _are_plain(ids, is_text=True):
        return ids
    return list(map(str, ids)) if _are_plain(ids, is_text=False) else None


def _whole_number(text: str) -> object:
    """The number that is written exactly so, or else something that no dict holds."""
    is_number = len(text) <= 640 and text.removeprefix("-").isdecimal() and str(int(text)) == text
    return int(text) if is_number else _whole_number


@lru_cache(maxsize=1024)
def packer(count: int) -> Callable[..., bytes]:
    """The fastest converter of Python numbers to doubles. Unlike numpy, it refuses None and text."""
    return struct.Struct(f"{count}d").pack
