"""A block of (topic, document, value) rows: the shape in which both runs and qrels are read."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import field
from typing import TypeVar

import numpy as np

from cleverdon.core.classes import light_dataclass
from cleverdon.core.index import factorise, first_equal, has_repeats
from cleverdon.core.segments import (
    Floats,
    Ints,
    Keys,
    bounds_at,
    bounds_of,
    labels_of,
    ranges,
    sizes_of,
    stable_order,
)
from cleverdon.core.strings import Strings, mix

T = TypeVar("T")

# The topic id given to a plain list of document ids, which has no topic column.
UNNAMED = "(list)"
MAX_ID_BYTES = 1 << 14


@light_dataclass
class Rows:
    """Consecutive rows of one topic form a segment; a segment may be empty, and a topic may recur."""

    topics: Strings
    bounds: Ints
    docs: Strings
    line: Ints
    values: dict[str, Floats] = field(default_factory=dict)  # by role: score, rank, grade

    @classmethod
    def of(cls, topics: Strings, docs: Strings, line: Ints, values: dict[str, Floats]) -> Rows:
        """From columns in which each row has its own topic id."""
        bounds = bounds_at(topics.changes()) if len(docs) else np.zeros(1, np.int64)
        return cls(topics[bounds[:-1]], bounds, docs, line, values)

    @classmethod
    def empty(cls, *roles: str) -> Rows:
        nothing = Strings.of([])
        return cls.of(nothing, nothing, np.zeros(0, np.int64), {role: np.zeros(0) for role in roles})

    @classmethod
    def concat(cls, parts: Sequence[Rows]) -> Rows:
        if len(parts) == 1:
            return parts[0]
        return cls(
            Strings.concat([part.topics for part in parts]),
            bounds_of(np.concatenate([part.sizes for part in parts])),
            Strings.concat([part.docs for part in parts]),
            np.concatenate([part.line for part in parts]),
            {role: np.concatenate([part.values[role] for part in parts]) for role in parts[0].values},
        )

    def __len__(self) -> int:
        return len(self.docs)

    @property
    def sizes(self) -> Ints:
        return sizes_of(self.bounds)

    def arranged(self, topics: Strings, bounds: Ints, rows: slice | Ints) -> Rows:
        """The selected rows, divided into the given segments."""
        values = {role: column[rows] for role, column in self.values.items()}
        return Rows(topics, bounds, self.docs[rows], self.line[rows], values)

    def segments(self, first: int, stop: int) -> Rows:
        """The segments from `first` up to, but not including, `stop`."""
        bounds = self.bounds[first : stop + 1]
        return self.arranged(self.topics[first:stop], bounds - bounds[0], slice(bounds[0], bounds[-1]))

    def reordered(self, segments: Ints) -> Rows:
        """The given segments, in the given order."""
        if len(self) == len(self.topics) and self.sizes.all():
            return self.arranged(self.topics[segments], np.arange(len(segments) + 1), segments)
        sizes = self.sizes[segments]
        return self.arranged(self.topics[segments], bounds_of(sizes), ranges(self.bounds[segments], sizes))

    def subset(self, rows: Ints) -> Rows:
        """The given rows, which must be in order."""
        return self.arranged(self.topics, np.searchsorted(rows, self.bounds), rows)

    def compact(self) -> Rows:
        """A copy that shares no memory with the block it was cut from."""
        values = {role: column.copy() for role, column in self.values.items()}
        return Rows(self.topics.compact(), self.bounds, self.docs.compact(), self.line.copy(), values)

    def trimmed(self) -> Rows:
        """A slice of a compact block, ready for `concat`."""
        return Rows(self.topics.trimmed(), self.bounds, self.docs.trimmed(), self.line, self.values)

    def grouped(self) -> Rows:
        """One segment per topic, with each topic's rows in their original order."""
        keys = self.topics.hash()
        if not has_repeats(keys):
            return self
        # Sorting by key brings nearly every topic together; `factorise` handles hash collisions.
        rows = self.reordered(stable_order((keys >> np.uint64(len(keys).bit_length() + 1)).view(np.int64))).merged()
        topics, label = factorise(rows.topics)
        return rows if len(topics) == len(rows.topics) else rows.reordered(stable_order(label)).merged()

    def merged(self) -> Rows:
        """Neighbouring segments of the same topic become one."""
        starts = bounds_at(self.topics.changes())
        return Rows(self.topics[starts[:-1]], self.bounds[starts], self.docs, self.line, self.values)

    def keys(self) -> Keys:
        """A 64-bit key for each (topic, document) pair."""
        keys = self.docs.hash()
        keys += mix(self.topics.hash()).repeat(self.sizes)
        return keys

    def repeats(self) -> tuple[Ints, Ints]:
        """Rows that repeat a (topic, document) pair, and the first row of each. The block must be grouped."""
        keys = self.keys()
        if not has_repeats(keys):
            return np.zeros(0, np.int64), np.zeros(0, np.int64)
        first = self.first_of_pair(labels_of(self.bounds), keys)
        later = np.flatnonzero(first != np.arange(len(first)))
        later = later[np.argsort(self.line[later], kind="stable")]
        return later, first[later]

    def first_of_pair(self, topic: Ints, keys: Keys) -> Ints:
        """For each row, the first with its topic and document. `topic` is each row's topic number."""
        return first_equal(keys, lambda a, b: (topic[a] == topic[b]) & self.docs[a].equals(self.docs[b]))

    def without(self, rows: Ints) -> Rows:
        keep = np.ones(len(self), bool)
        keep[rows] = False
        return self.subset(np.flatnonzero(keep))

    def topic_at(self, row: int) -> str:
        return self.topics.text(int(np.searchsorted(self.bounds, row, "right")) - 1)

    def spans(self) -> Iterator[tuple[str, slice]]:
        """Each segment's topic, and its rows."""
        bounds = self.bounds.tolist()
        return zip(self.topics.tolist(), map(slice, bounds, bounds[1:]), strict=True)

    def nested(self, values: Sequence[T]) -> dict[str, dict[str, T]]:
        """`{topic: {doc: value}}`, given a value for each row. The block must be grouped."""
        docs = self.docs.tolist()
        return {topic: dict(zip(docs[span], values[span], strict=True)) for topic, span in self.spans()}
