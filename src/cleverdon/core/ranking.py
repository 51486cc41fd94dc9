"""The ranks at which a run has the documents that the qrels list. This is all that a measure needs."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import field
from typing import TYPE_CHECKING, Any

import numpy as np

from cleverdon.core.caching import cached_property
from cleverdon.core.classes import light_dataclass
from cleverdon.core.order import ScoreTrend
from cleverdon.core.qrels import BaseQrels
from cleverdon.core.segments import Flags, Floats, Ints, bounds_at, bounds_of, labels_of, ranges, stable_order
from cleverdon.core.strings import Strings

if TYPE_CHECKING:
    from cleverdon.core.coverage import Coverage

ALL = slice(None)


def is_judged(grade: Floats) -> Flags:
    """TREC writes -1 for a document that was pooled but not judged, and -2 for one judged to be junk."""
    return (grade >= 0) | (grade <= -2)


@light_dataclass
class ResultLists:
    """Every result of the run `name` for the judged topics, listed in the qrels or not, sorted by topic."""

    name: str
    topic: Ints
    rank: Ints
    docs: Strings

    def where(self, keep: Flags) -> ResultLists:
        return self if keep.all() else ResultLists(self.name, self.topic[keep], self.rank[keep], self.docs[keep])


@light_dataclass
class JoinedBlock:
    """Some whole topics of a run, joined to the qrels."""

    topic: Ints  # per judged topic in the block: its position in the qrels,
    length: Ints  # the documents retrieved
    listed: Ints  # and how many of them the qrels list
    docs: dict[str, Ints]  # per listed document, in order, as in `Ranking`
    unjudged_topics: Strings
    order: str
    trend: ScoreTrend
    dropped: int = 0
    lists: ResultLists | None = None

    @staticmethod
    def columns(row: Ints, above: Ints, position: Ints, tie_start: Ints, tie_size: Ints) -> dict[str, Ints]:
        """The `docs`, from rising positions in the block. `above` is the one before each document's topic."""
        rank = position - above
        start = rank if tie_start is position else tie_start - above
        return {"row": row, "rank": rank, "tie_start": start, "tie_size": tie_size}


@light_dataclass
class Ranking:
    """Per judged topic, the number retrieved; per retrieved document that the qrels list, its rank.

    The documents are sorted by topic, then rank. A selection copies the rarely used columns only when they are read.
    """

    qrels: BaseQrels
    length: Ints
    topic: Ints
    rank: Ints  # the first is 1
    grade: Floats
    column: Callable[[str], Ints]  # gives the others
    # The positions in the qrels of the topics that it has, in order. `length` and `topic` count only these.
    topics: Ints | slice
    chunks: Coverage | None = None  # what the ranking was made from, if the qrels are spans
    _selections: dict[tuple[str, float], Ranking] = field(default_factory=dict, init=False)

    @classmethod
    def of(cls, qrels: BaseQrels, length: Ints, topics: Ints | slice = ALL, **columns: Ints) -> Ranking:
        grade = qrels.grade[columns["row"]]
        return cls(qrels, length, columns["topic"], columns["rank"], grade, columns.__getitem__, topics)

    @classmethod
    def of_rows(cls, qrels: BaseQrels, row: Ints, topics: Ints | slice = ALL) -> Ranking:
        """The ranking that holds just these qrels rows, in this order. They must be grouped by topic."""
        topic = qrels.topic[row] if isinstance(topics, slice) else topics.searchsorted(qrels.topic[row])
        length = np.bincount(topic, minlength=len(qrels.topics if isinstance(topics, slice) else topics))
        rank = np.arange(1, len(row) + 1) - bounds_of(length)[topic]
        ones = np.broadcast_to(np.int64(1), len(row))
        return cls.of(qrels, length, topics, topic=topic, row=row, rank=rank, tie_start=rank, tie_size=ones)

    @classmethod
    def of_nothing(cls, qrels: BaseQrels) -> Ranking:
        return cls.of_rows(qrels, np.zeros(0, np.int64))

    @cached_property
    def row(self) -> Ints:
        """The position in the qrels' rows."""
        return self.column("row")

    @cached_property
    def tie_start(self) -> Ints:
        """The first rank with the same score."""
        return self.column("tie_start")

    @cached_property
    def tie_size(self) -> Ints:
        """How many documents, listed or not, have that score."""
        return self.column("tie_size")

    @cached_property
    def count(self) -> Ints:
        """Per topic, the number of documents."""
        return np.bincount(self.topic, minlength=len(self.length))

    @cached_property
    def longest(self) -> int:
        return self.length.item(self.length.argmax())

    @cached_property
    def empty(self) -> Flags:
        """The topics with no results."""
        return self.length == 0

    def where(self, keep: Flags, length: Ints | None = None) -> Ranking:
        """Some of the documents, at the ranks that they had."""
        docs: Any = keep.nonzero()[0]
        if len(docs) == len(keep):
            if length is None:
                return self
            docs = ALL
        column = self.column  # and not `self`, which may keep the selection: that would be a cycle
        return Ranking(
            self.qrels,
            self.length if length is None else length,
            self.topic[docs],
            self.rank[docs],
            self.grade[docs],
            lambda name: column(name)[docs],
            self.topics,
        )

    def changed(self, qrels: BaseQrels | None = None, /, **columns: Ints) -> Ranking:
        kept = {name: getattr(self, name) for name in ("topic", "row", "rank", "tie_start", "tie_size")}
        return Ranking.of(self.qrels if qrels is None else qrels, self.length, self.topics, **kept | columns)

    def of_topics(self, topics: Ints | slice) -> Ranking:
        """Some topics of a ranking that `of_rows` made for all."""
        if isinstance(topics, slice):
            return self
        first = self.topic.searchsorted(topics)
        return Ranking.of_rows(self.qrels, self.row[ranges(first, self.length[topics])], topics)

    def under(self, other: BaseQrels) -> Ranking:
        """The same ranking under other grades. The other qrels must list the same topics and pairs."""
        if other is self.qrels:
            return self
        moved = other.memo(("rows of", self.qrels), lambda: other.positions(self.qrels.rows))
        return self.changed(other, row=moved[self.row])

    def cut(self, depth: int) -> Ranking:
        """The top `depth` of each topic."""
        if depth >= self.longest:
            return self
        if (key := ("cut", depth)) not in self._selections:
            self._selections[key] = self.where(self.rank <= depth, np.minimum(self.length, depth))
        return self._selections[key]

    def graded_from(self, grade: float) -> Ranking:
        """The documents with at least this grade."""
        if (key := ("grade", grade)) not in self._selections:
            self._selections[key] = self.where(self.grade >= grade, self.length)
        return self._selections[key]

    def condensed(self, keep: Flags) -> Ranking:
        """The ranking with all but the kept documents removed, and the gaps closed."""
        kept = self.where(keep)
        closed = Ranking.of_rows(self.qrels, kept.row, self.topics)
        bounds = kept._tie_groups()
        group = labels_of(bounds)
        return closed.changed(tie_start=closed.rank[bounds[group]], tie_size=np.diff(bounds)[group])

    def all_tied(self) -> Ranking:
        """An unranked set: each topic's documents form one tie group."""
        if self.chunks:
            return self
        return self.changed(tie_start=np.ones(len(self.topic), np.int64), tie_size=self.length[self.topic])

    def with_ties(self, best: bool) -> Ranking:
        """The ranking with each tie group in its best or its worst order."""
        bounds = self._tie_groups()
        group = labels_of(bounds)
        # Qrels rows run from best grade to worst.
        order = stable_order(self.row if best else len(self.qrels.rows) - self.row)
        order = order[stable_order(group[order])]
        rank = self.tie_start + np.arange(len(group)) - bounds[group]
        if not best:
            rank += self.tie_size - np.diff(bounds)[group]
        return self.changed(row=self.row[order], rank=rank)

    def _tie_groups(self) -> Ints:
        if not len(self.topic):
            return np.zeros(1, np.int64)
        return bounds_at((self.topic[1:] != self.topic[:-1]) | (self.tie_start[1:] != self.tie_start[:-1]))
