"""What a measure reads: the relevant documents that a run retrieved, for all topics at once."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cleverdon.core.caching import cached_property
from cleverdon.core.errors import UsageError
from cleverdon.core.messages import msg
from cleverdon.core.qrels import BaseQrels
from cleverdon.core.ranking import Ranking, is_judged
from cleverdon.core.segments import Flags, Floats, Ints, bounds_of, stable_order

# One value for each judged topic; NaN where it is undefined.
PerTopic = NDArray[Any]


class Ratio(NamedTuple):
    """A per-topic value kept as a fraction, so that it can also be summarised as a ratio of totals."""

    numerator: PerTopic
    denominator: PerTopic


@dataclass
class Contingency:
    """The 2x2 table of each topic."""

    a: PerTopic  # relevant and retrieved
    b: PerTopic  # non-relevant and retrieved
    c: PerTopic  # relevant and missed
    collection: int | None = None

    @property
    def d(self) -> PerTopic:
        """Non-relevant and not retrieved."""
        seen = self.a + self.b + self.c
        if self.collection is None or self.collection < seen.max():
            raise UsageError(
                msg(
                    "--collection must be at least {seen:,}, the number of documents that are retrieved or relevant "
                    "for one topic.",
                    seen=int(seen.max()),
                )
            )
        return float(self.collection) - seen


@dataclass(eq=False)
class Hits:
    """The relevant documents retrieved within the cutoff, sorted by topic and then by rank.

    `rank`, `ordinal`, `grade` and `topic` have one entry per document. `count`, `relevant` and `retrieved`
    have one per topic. `sum`, `max` and `min` reduce per-document values to per-topic values.
    """

    docs: Ranking
    uncut: Ranking  # every document that the qrels list, relevant or not, at any rank
    threshold: float
    cutoff: int | None = None
    inputs: Mapping[str, Any] = field(default_factory=dict)
    condensed: bool = False  # unjudged documents were removed first

    @classmethod
    def of(
        cls, ranking: Ranking, threshold: float, cutoff: int | None, inputs: Mapping[str, Any], condensed: bool = False
    ) -> Hits:
        docs = ranking.graded_from(threshold)
        return cls(docs if cutoff is None else docs.cut(cutoff), ranking, threshold, cutoff, inputs, condensed)

    @property
    def listed(self) -> Ranking:
        """Every document within the cutoff that the qrels list, relevant or not."""
        return self.uncut if self.cutoff is None else self.uncut.cut(self.cutoff)

    @property
    def qrels(self) -> BaseQrels:
        return self.docs.qrels

    @property
    def topic(self) -> Ints:
        """Index into the per-topic arrays: `hits.relevant[hits.topic]` has one entry per document."""
        return self.docs.topic

    @property
    def rank(self) -> Ints:
        """Per document, its rank in the run, from 1."""
        return self.docs.rank

    @property
    def grade(self) -> Floats:
        return self.docs.grade

    @cached_property
    def ordinal(self) -> Ints:
        """1 for a topic's first hit, 2 for its second, and so on."""
        return np.arange(1, len(self.docs.topic) + 1) - self._bounds[self.docs.topic]

    @property
    def retrieved(self) -> Ints:
        """Per topic, the documents retrieved within the cutoff, relevant or not."""
        return self.docs.length

    @property
    def count(self) -> Ints:
        """Per topic, the relevant documents retrieved."""
        return self.docs.count

    @property
    def relevant(self) -> Ints:
        """Per topic, the relevant documents, retrieved or not."""
        qrels = self.docs.qrels
        return self.memo(("relevant", self.threshold), lambda _: qrels.count(qrels.grade >= self.threshold))

    def memo(self, key: Hashable, compute: Callable[[Hits], PerTopic]) -> PerTopic:
        """Per topic, a value that does not depend on the run. It is computed once, from hits that have all topics."""
        docs = self.docs

        def for_all() -> PerTopic:
            if isinstance(docs.topics, slice):
                return compute(self)
            return compute(Hits.of(Ranking.of_nothing(docs.qrels), self.threshold, self.cutoff, self.inputs))

        return docs.qrels.memo(key, for_all)[docs.topics]

    @property
    def table(self) -> Contingency:
        a = self.count
        return Contingency(a, self.retrieved - a, self.relevant - a, self.inputs.get("collection"))

    def where(self, keep: Flags) -> Hits:
        """Only the documents that `keep` marks."""
        return self._with(self.docs.where(keep))

    def _with(self, docs: Ranking) -> Hits:
        return type(self)(docs, self.uncut, self.threshold, self.cutoff, self.inputs, self.condensed)

    @cached_property
    def pooled(self) -> Hits:
        """Every retrieved document that has a line in the qrels, even one marked as not judged."""
        return self._with(self.listed.where(~np.isnan(self.listed.grade)))

    @cached_property
    def judged(self) -> Hits:
        """The judged documents retrieved, relevant or not."""
        return self._with(self.listed.where(is_judged(self.listed.grade)))

    @property
    def graded(self) -> Hits:
        """The documents retrieved that have a positive grade, whatever the threshold."""
        docs = self.uncut.graded_from(self.qrels.least_positive_grade)
        docs = docs if self.cutoff is None else docs.cut(self.cutoff)
        return self if docs is self.docs else self._with(docs)

    @property
    def ideal(self) -> Hits:
        """The hits of the best possible ranking, under the same cutoff."""
        qrels = self.qrels
        best = qrels.memo("ideal", lambda: Ranking.of_rows(qrels, np.flatnonzero(qrels.grade > 0)))
        if not isinstance(self.docs.topics, slice):
            return Hits.of(best.of_topics(self.docs.topics), self.threshold, self.cutoff, self.inputs)
        hits = qrels.memo(
            ("ideal", self.threshold, self.cutoff), lambda: Hits.of(best, self.threshold, self.cutoff, {})
        )
        return replace(hits, inputs=self.inputs) if self.inputs else hits

    def sum(self, values: ArrayLike) -> Floats:
        """Per topic, the sum of these per-document values."""
        topic = self.docs.topic
        weights = values if getattr(values, "shape", None) == topic.shape else np.broadcast_to(values, topic.shape)
        return np.bincount(topic, weights, len(self.docs.length)).astype(np.float64, copy=False)

    def max(self, values: NDArray[Any], empty: float = 0.0) -> Floats:
        """Per topic, the highest of these per-document values; `empty` for a topic with no hits."""
        return self._reduce(np.maximum, values, empty)

    def min(self, values: NDArray[Any], empty: float = np.nan) -> Floats:
        """Per topic, the lowest of these per-document values; `empty` for a topic with no hits."""
        return self._reduce(np.minimum, values, empty)

    def above(self, values: NDArray[Any]) -> NDArray[Any]:
        """Per document, the sum of `values` over the documents above it in its topic."""
        before = np.cumsum(values) - values
        return before - before[self._bounds[self.topic]]

    def rank_of(self, ordinal: PerTopic) -> Floats:
        """Per topic, the rank of the hit with this ordinal; NaN if there are fewer."""
        reached = self.where(self.ordinal == ordinal[self.topic])
        return reached.min(reached.rank)

    def count_among(self, name: str) -> Floats:
        """Per topic, the hits that are in the named input's list of documents."""
        return self.sum(self.qrels.among(self.inputs[name])[self.docs.row])

    def retrieved_among(self, name: str) -> Ints:
        """Per topic, the documents retrieved that are in that list, relevant or not."""
        found = self.listed.topic[self.qrels.among(self.inputs[name])[self.listed.row]]
        return np.bincount(found, minlength=len(self.retrieved))

    def relevant_among(self, name: str) -> Ints:
        """Per topic, the relevant documents in that list, retrieved or not."""
        return self.qrels.count(self.qrels.among(self.inputs[name]) & (self.qrels.grade >= self.threshold))

    def total_among(self, name: str) -> Ints:
        """Per topic, the documents of the qrels that are in that list."""
        return self.qrels.count(self.qrels.among(self.inputs[name]))

    @cached_property
    def _bounds(self) -> Ints:
        return bounds_of(self.count)

    def _reduce(self, how: np.ufunc, values: NDArray[Any], empty: float) -> Floats:
        count = self.docs.count
        filled = count.nonzero()[0]
        result = np.empty(len(count))
        result.fill(empty)
        result[filled] = how.reduceat(values, self._bounds[filled])
        return result


def sums_before(label: Ints, *columns: NDArray[Any]) -> list[Ints]:
    """For each column of whole numbers, and each item, the sum over the earlier items that have its label."""
    order = stable_order(label)
    start = bounds_of(np.bincount(label))[label]
    place = np.empty_like(order)
    place[order] = np.arange(len(order))
    return [total[place] - total[start] for total in (bounds_of(column[order]) for column in columns)]
