"""Relevance judgments, indexed once for any number of runs."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self, TypeVar

import numpy as np

from cleverdon.core.errors import counted, printable, quote, require_choice
from cleverdon.core.index import Index, StringIndex, factorise, first_equal
from cleverdon.core.messages import msg, plural, sentences
from cleverdon.core.origin import Origin
from cleverdon.core.rows import UNNAMED, Rows
from cleverdon.core.segments import Flags, Floats, Ints, Keys, bounds_of, labels_of, stable_order
from cleverdon.core.spans import has_spans
from cleverdon.core.strings import Strings, mix

T = TypeVar("T")

DUPLICATES = ("refuse", "first")


@dataclass(frozen=True, eq=False, repr=False)
class BaseQrels:
    """Judgments: one grade per (topic, document) pair.

    Rows are grouped by topic, best grade first, so each topic's rows are its ideal ranking. A NaN grade
    marks a document that is listed, so that the join finds it, but not judged. Sampled judgments have a
    `stratum` among the rows' values.
    """

    origin: Origin
    rows: Rows
    subtopics: Rows | None = None  # a grade per subtopic, of which `rows` has each document's highest
    _memo: dict[Hashable, Any] = field(default_factory=dict, init=False)

    @classmethod
    def from_rows(cls, rows: Rows, origin: Origin, duplicates: str = "refuse", hint: str = "") -> Self:
        """`hint` is added to the error for a pair that has two grades."""
        require_choice("duplicates", duplicates, DUPLICATES)
        if not len(rows):
            raise origin.error(msg("there are no judgments: it is empty."))
        rows = rows.merged()  # then the topics are usually distinct, which `factorise` sees quickly
        topics, label = factorise(rows.topics)
        by_name = natural_order(topics)
        number = np.empty_like(by_name)
        number[by_name] = np.arange(len(by_name))
        topic = np.repeat(number[label], rows.sizes)
        sizes = np.bincount(topic, minlength=len(topics))
        bounds = bounds_of(sizes[sizes > 0])
        by_topic = stable_order(topic) if (topic[1:] < topic[:-1]).any() else slice(None)
        rows = rows.arranged(topics[by_name][sizes > 0].compact(), bounds, by_topic)
        rows = without_repeats(rows, *rows.repeats(), origin, duplicates, hint)
        descending = -rows.values["grade"]
        levels = np.unique(descending, return_counts=True)[0]
        level = np.searchsorted(levels, descending)
        topic = labels_of(rows.bounds)
        if len(levels) * len(rows.topics) * len(rows) < 2**61:  # topic, level and row fit in one sort key
            order = stable_order(topic * len(levels) + level)
        else:
            order = np.lexsort((level, topic))
        return cls(origin, rows.arranged(rows.topics, rows.bounds, order))

    def __repr__(self) -> str:
        sizes = f"{counted(len(self.rows), 'judgment')}, {counted(len(self.topics), 'topic')}"
        return f"<Qrels {printable(self.origin.name)}: {sizes}>"

    def __getstate__(self) -> dict[str, object]:
        """The indexes are left out, and built again when they are needed."""
        return {"origin": self.origin, "rows": self.rows, "subtopics": self.subtopics, "_memo": {}}

    @property
    def base(self) -> BaseQrels:
        """The plain dataclass behind a public `Qrels`, whose own constructor `dataclasses.replace` cannot call."""
        return self

    @cached_property
    def topics(self) -> Strings:
        return self.rows.topics

    @cached_property
    def grade(self) -> Floats:
        return self.rows.values["grade"]

    @cached_property
    def topic(self) -> Ints:
        """The position in `topics` of each row."""
        return labels_of(self.rows.bounds)

    @cached_property
    def first_topic(self) -> str:
        return self.topics.text(0)

    @cached_property
    def top_grade(self) -> float:
        return float(np.fmax.reduce(self.grade))

    @cached_property
    def least_positive_grade(self) -> float:
        return float(self.grade.min(where=self.grade > 0, initial=np.inf))

    @cached_property
    def has_spans(self) -> bool:
        return has_spans(self.rows.docs)

    @cached_property
    def topic_index(self) -> StringIndex:
        return StringIndex(self.topics)

    @cached_property
    def _pair_index(self) -> Index:
        return Index(self._by_topic(self.rows.keys(), self.topic))

    @cached_property
    def _topic_regions(self) -> tuple[Keys, np.uint64]:
        """The least key of each topic, and the shift that fits a key into the largest topic's share of all keys."""
        count = len(self.rows) + 1
        starts = self.rows.bounds.astype(np.uint64) * np.uint64((2**64 - 1) // count)
        return starts, np.uint64((count // int(self.rows.sizes.max(initial=1))).bit_length() - 1)

    def _by_topic(self, keys: Keys, topic: Ints) -> Keys:
        """Move each topic's keys close together, so that its part of the index stays in the CPU's cache."""
        starts, shift = self._topic_regions
        moved = starts.take(topic)
        moved += keys >> shift
        return moved

    def memo(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Cache a value that depends only on the judgments, so that it is computed once for all runs."""
        if key not in self._memo:
            self._memo[key] = compute()
        return self._memo[key]

    def count(self, rows: Flags) -> Ints:
        """Per topic, how many of its rows are flagged."""
        return np.diff(bounds_of(rows)[self.rows.bounds])

    def find(self, rows: Rows, keys: Keys, topics: Ints) -> tuple[Ints, Ints]:
        """The positions of the given rows that these qrels list, and the matching positions in the qrels.

        `topics` has, for each segment of `rows`, its position in `self.topics`.
        """
        topic = topics.repeat(rows.sizes)

        def same(asked: Ints, row: Ints) -> Flags:
            return (topic[asked] == self.topic[row]) & rows.docs[asked].equals(self.rows.docs[row])

        return self._pair_index.find(self._by_topic(keys, topic), same)

    def positions(self, rows: Rows) -> Ints:
        """For each of the given rows, its position in these qrels, or -1."""
        positions = np.full(len(rows), -1)
        found, at = self.find(rows, rows.keys(), self.topic_index.positions(rows.topics))
        positions[found] = at
        return positions

    def among(self, other: BaseQrels) -> Flags:
        """Which rows the other lists too. A plain list of ids applies to every topic."""

        def find() -> Flags:
            if other.topics.text(0) == UNNAMED:
                return StringIndex(other.rows.docs).positions(self.rows.docs) >= 0
            return other.positions(self.rows) >= 0

        return self.memo(("among", other), find)


def natural_order(topics: Strings) -> Ints:
    """Sort topic ids by bytes. If all are short, as serial numbers are, shorter ids come first: 2 before 10."""
    order = topics.argsort()
    return order[stable_order(topics.size[order])] if topics.longest() <= 12 else order


def without_repeats(rows: Rows, later: Ints, first: Ints, origin: Origin, duplicates: str, hint: str = "") -> Rows:
    """Drop the `later` rows, which repeat the `first` ones. Two different grades are an error unless allowed."""
    if not len(later):
        return rows
    grade = rows.values["grade"]
    if duplicates == "refuse":
        conflict = (grade[later] != grade[first]) & ~(np.isnan(grade[later]) & np.isnan(grade[first]))
        origin.reject(
            (
                rows.line[row],
                sentences(
                    msg(
                        "topic {topic} gives document {doc} two grades, {first:g} and {second:g}{also_at}. Remove "
                        "one, or keep the first with --duplicates first.",
                        topic=quote(rows.topic_at(row)),
                        doc=quote(rows.docs.text(row)),
                        first=grade[earlier],
                        second=grade[row],
                        also_at=origin.also_at(rows.line[earlier]),
                    ),
                    hint,
                ),
            )
            for row, earlier in zip(later[conflict], first[conflict], strict=True)
        )
    origin.warn(
        plural(
            "{count} repeated judgment counted once, with the first grade given.",
            "{count} repeated judgments counted once, with the first grade given.",
            len(later),
        )
    )
    return rows.without(later)


def from_subtopics(rows: Rows, origin: Origin, duplicates: str) -> BaseQrels:
    """From rows with a `subtopic` and a `grade`. For other measures, a document has its highest grade."""
    rows = rows.grouped()
    later, first = rows.repeats()
    pair = np.arange(len(rows))
    pair[later] = first
    subtopic = rows.values["subtopic"]
    highest = rows.values["grade"].copy()
    keys = mix(pair.astype(np.uint64)) + subtopic.astype(np.uint64)
    same = first_equal(keys, lambda a, b: (pair[a] == pair[b]) & (subtopic[a] == subtopic[b]))
    repeated = np.flatnonzero(same != np.arange(len(rows)))
    distinct = np.flatnonzero(same[later] == later)
    np.maximum.at(highest, first[distinct], highest[later[distinct]])
    qrels = BaseQrels.from_rows(replace(rows, values={"grade": highest}).without(later), origin)
    return replace(qrels, subtopics=without_repeats(rows, repeated, same[repeated], origin, duplicates))


def with_documents_of(qrels: BaseQrels, other: BaseQrels) -> BaseQrels:
    """Add the other qrels' documents for the same topics, as not judged, so that one join finds both sets."""
    shared = (qrels.topic_index.positions(other.topics) >= 0)[labels_of(other.rows.bounds)]
    new = other.rows.subset(np.flatnonzero(shared & (qrels.positions(other.rows) < 0)))
    if not len(new):
        return qrels
    new = replace(new, values={role: np.full(len(new), np.nan) for role in qrels.rows.values})
    return replace(BaseQrels.from_rows(Rows.concat([qrels.rows, new]), qrels.origin), subtopics=qrels.subtopics)


def regraded(qrels: BaseQrels, other: BaseQrels) -> BaseQrels:
    """The (topic, document) pairs of `qrels`, with the grades of `other`."""
    at = other.positions(qrels.rows)
    values = {role: np.where(at < 0, np.nan, column[at]) for role, column in other.rows.values.items()}
    return replace(BaseQrels.from_rows(replace(qrels.rows, values=values), other.origin), subtopics=other.subtopics)
