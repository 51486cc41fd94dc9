"""The measures on one ranking, and the parts of its `Scores`. Each part is computed when it is first read."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from cleverdon.core.caching import cached_property
from cleverdon.core.classes import light_dataclass
from cleverdon.core.join import Joined
from cleverdon.core.messages import msg, plural
from cleverdon.core.ranking import ALL, Ranking
from cleverdon.core.segments import Flags, Floats, Ints, is_all
from cleverdon.core.strings import Strings
from cleverdon.features.evaluate.inputs import JUDGED_DEPTH
from cleverdon.features.evaluate.tops import TopResults, top_results
from cleverdon.measures.notation import Request
from cleverdon.measures.scoring import Scorer, Total, Values


@light_dataclass
class Tally:
    """What a run's summaries need to know of some topics. The tallies of different topics add up."""

    tops: dict[int | None, TopResults]
    totals: dict[str, tuple[Total, ...]]  # per measure: as ranked, then with ties in their best and worst order

    def __add__(self, other: Tally) -> Tally:
        totals = {label: tuple(map(Total.__add__, ours, other.totals[label])) for label, ours in self.totals.items()}
        return Tally({cutoff: ours + other.tops[cutoff] for cutoff, ours in self.tops.items()}, totals)


class Summaries:
    """The parts of a run's `Scores` that follow from a tally."""

    def __init__(self, requests: Sequence[Request], unranked: bool, tally: Tally) -> None:
        self.requests = requests
        self.unranked = unranked
        self.tally = tally
        self.totals = {label: ends[0] for label, ends in tally.totals.items()}
        self.weights: Floats | None = None

    @property
    def tops(self) -> dict[int | None, TopResults]:
        return self.tally.tops

    @property
    def judged_share(self) -> float | None:
        top = self.tops[None if self.unranked else JUDGED_DEPTH]
        return top.judged_share if top.results else None

    @property
    def tie_range(self) -> dict[str, tuple[float, float]]:
        ends = {r.label: [total.summary(r.measure) for total in self.tally.totals[r.label]] for r in self.requests}
        return {label: (min(found), max(found)) for label, found in ends.items() if max(found) - min(found) > 1e-12}

    def undefined_warnings(self, name: str) -> Iterator[str]:
        for request in self.requests:
            total = self.totals[request.label]
            if count := total.undefined:
                measure = request.measure
                effect = {"totals": msg("the summary is a ratio of totals"), "strict": msg("so is the summary")}.get(
                    measure.summary, msg("left out of the summary")
                )
                if total.left_out < count:
                    effect = msg("an empty result counts as {failed:g} in the summary", failed=measure.failed)
                yield plural(
                    "{name}: {label} is undefined for {count} topic; {effect}.",
                    "{name}: {label} is undefined for {count} topics; {effect}.",
                    count,
                    name=name,
                    label=request.label,
                    effect=effect,
                )


class Measured(Summaries):
    """Each measure on each topic of a ranking, and its total over the `scored` ones.

    If the ranking has only some topics and the rest count as empty, `empty` has all topics with no results.
    """

    def __init__(
        self,
        requests: Sequence[Request],
        scorer_of: Callable[[Ranking], Scorer],
        joined: Joined,
        scored: Flags,
        micro: bool,
        weights: Floats | None = None,
        empty: Measured | None = None,
    ) -> None:
        self.requests = requests
        self.unranked = joined.unranked
        self._scorer_of = scorer_of
        self._ranking = ranking = joined.ranking
        self._scored: Flags | slice = ALL if is_all(scored) else scored
        self._micro = micro
        self._weights = weights
        self.weights = None if weights is None else weights[self._scored]
        self._empty = empty
        scorer = scorer_of(ranking.all_tied() if joined.unranked else ranking)
        if lists := joined.lists:
            scorer.inputs = {**scorer.inputs, "lists": lists.where(scored[lists.topic])}
        self.values = scorer.all_values(requests)
        self.totals = {label: self._total(label, values) for label, values in self.values.items()}

    def _total(self, label: str, values: Values) -> Total:
        total = values.total(self._scored, self._micro, self._weights)
        return self._empty._with(label, self._ranking.topics, total) if self._empty else total

    def _with(self, label: str, topics: Ints | slice, other: Total) -> Total:
        """This total, with the other in place of these topics."""
        own = self.totals[label]
        if label in self._all_zero:
            return Total(own.topics, other.undefined, other.left_out, other.sum)
        return own - self.values[label].total(topics, self._micro) + other

    @cached_property
    def _all_zero(self) -> set[str]:
        """The measures to whose sums no topic adds anything."""
        zero = Total(len(self._ranking.length), 0, 0, 0.0)
        return {
            label for label, values in self.values.items() if self.totals[label] == zero and not values.per_topic.any()
        }

    @cached_property
    def tally(self) -> Tally:  # type: ignore[override]
        ranking = self._ranking
        totals: dict[str, tuple[Total, ...]] = {label: (total,) * 3 for label, total in self.totals.items()}
        tied = np.zeros(len(ranking.length), bool)
        tied[ranking.topic[ranking.tie_size > 1]] = True
        if len(topics := tied.nonzero()[0]):
            with_ties = ranking.where(tied[ranking.topic])
            extremes = [self._scorer_of(with_ties.with_ties(best)) for best in (True, False)]
            for request in self.requests:
                label = request.label
                if request.ranked and request.measure.reads != "lists":
                    others = (self.values[label].patched(topics, extreme.values(request)) for extreme in extremes)
                    totals[label] = (self.totals[label], *(self._total(label, other) for other in others))
        cutoffs = {None, JUDGED_DEPTH, *(request.cutoff for request in self.requests)}
        return Tally(top_results(ranking, self._scored, cutoffs), totals)

    @property
    def topic_ids(self) -> Strings:
        topics = self._ranking.qrels.topics
        return topics if self._empty else topics[self._ranking.topics][self._scored]

    @property
    def arrays(self) -> dict[str, Floats]:
        return {label: self._column(label, lambda values: values.per_topic) for label in self.values}

    @property
    def counted(self) -> dict[str, Floats]:
        return {label: self._column(label, lambda values: values.counted) for label in self.values}

    @property
    def ratios(self) -> dict[str, tuple[Floats, Floats]]:
        return {
            label: (
                self._column(label, lambda v: v.ratio.numerator),
                self._column(label, lambda v: v.ratio.denominator),
            )
            for label, total in self.totals.items()
            if total.denominator is not None
        }

    def _column(self, label: str, read: Callable[[Any], Floats]) -> Floats:
        """Some array of a measure's `Values`, for the topics in `topic_ids`."""
        if self._empty is None:
            return read(self.values[label])[self._scored]
        column = read(self._empty.values[label]).copy()
        column[self._ranking.topics] = read(self.values[label])
        return column
