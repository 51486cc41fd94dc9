"""Apply requested measures to a ranking, and summarise them over topics."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from cleverdon.core.caching import cached_property
from cleverdon.core.classes import light_dataclass
from cleverdon.core.errors import Error, UsageError
from cleverdon.core.messages import msg
from cleverdon.core.ranking import ALL, Ranking, is_judged
from cleverdon.core.segments import Flags, Floats, Ints, is_all
from cleverdon.measures.hits import Hits, Ratio
from cleverdon.measures.notation import Request
from cleverdon.measures.registry import PERCENTILES, Measure

GEOMETRIC_FLOOR = 0.00001


def can_weight(measure: Measure) -> bool:
    """Means and ratios can be weighted by topic. Counts, percentiles and values of a whole run cannot."""
    return measure.summary not in ("sum", "whole", *PERCENTILES)


@dataclass
class Total:
    """What a measure's summary needs to know of some topics. The totals of different topics add up."""

    topics: int
    undefined: int
    left_out: int  # undefined, and not counted as a failure either
    sum: float  # of the values, of their logarithms for a geometric mean, or of the numerators
    denominator: float | None = None  # for a ratio of totals
    values: tuple[Floats, ...] = ()  # for a percentile, which needs them all

    def __add__(self, other: Total) -> Total:
        return Total(
            self.topics + other.topics,
            self.undefined + other.undefined,
            self.left_out + other.left_out,
            self.sum + other.sum,
            None if self.denominator is None else self.denominator + (other.denominator or 0),
            self.values + other.values,
        )

    def __sub__(self, part: Total) -> Total:
        """The total of the other topics. It is not defined for a percentile."""
        denominator = None if part.denominator is None else -part.denominator
        return self + Total(-part.topics, -part.undefined, -part.left_out, -part.sum, denominator)

    def summary(self, measure: Measure) -> float:
        """NaN if undefined."""
        kind = measure.summary
        defined = self.topics - self.left_out
        if self.denominator is not None:
            with np.errstate(all="ignore"):
                return float(finite(np.array([self.sum]) / self.denominator, measure.undefined)[0])
        if kind in ("sum", "whole"):
            return self.sum
        if not defined or (kind == "strict" and self.left_out):
            return np.nan
        if kind in PERCENTILES:
            return float(np.percentile(np.concatenate(self.values), PERCENTILES[kind]))
        return float(np.exp(self.sum / defined)) if kind == "geometric" else self.sum / defined


@light_dataclass
class Values:
    """A measure on every judged topic."""

    measure: Measure
    per_topic: Floats  # NaN where undefined
    empty: Flags  # the run returned nothing
    fraction: Ratio | None = None  # as the measure gave it, so the denominator may be one number
    whole: float | None = None  # the value of a measure that has none for a topic
    sum: float | None = None  # of all the values, if it is known and none is undefined

    @cached_property
    def ratio(self) -> Ratio | None:
        return self.fraction and Ratio(*(np.full(self.per_topic.shape, side, np.float64) for side in self.fraction))

    @property
    def counted(self) -> Floats:
        """The values that enter the summary: failing on a topic must not improve it."""
        if self.measure.failed is None:
            return self.per_topic
        return np.where(self.empty & np.isnan(self.per_topic), self.measure.failed, self.per_topic)

    def patched(self, topics: Ints, other: Values) -> Values:
        """These values, with the other's on the given topics."""

        def patch(own: Floats, replacement: Floats) -> Floats:
            result = own.copy()
            result[topics] = replacement[topics]
            return result

        ratio = self.ratio and other.ratio and Ratio(*map(patch, self.ratio, other.ratio))
        return Values(self.measure, patch(self.per_topic, other.per_topic), self.empty, ratio)

    def by_totals(self, micro: bool) -> bool:
        """Whether a `ratio` is summarised as the ratio of its totals."""
        return self.measure.summary == "totals" or (micro and self.measure.summary == "mean")

    def total(self, topics: Flags | Ints | slice = ALL, micro: bool = False, weights: Floats | None = None) -> Total:
        """`weights` has one for every judged topic. Totals with weights do not add up."""
        kind = self.measure.summary
        if self.sum is not None and topics is ALL and weights is None and kind == "mean" and not micro:
            return Total(len(self.per_topic), 0, 0, self.sum)
        values = self.counted[topics]
        if self.whole is not None:
            return Total(len(values), 0, 0, self.whole)
        absent = np.isnan(values)
        left_out = int(np.count_nonzero(absent))
        undefined = left_out if self.measure.failed is None else int(np.isnan(self.per_topic[topics]).sum())
        counts = len(values), undefined, left_out
        if self.by_totals(micro) and self.ratio:
            above, below = (side if weights is None else side * weights for side in self.ratio)
            return Total(*counts, float(above[topics].sum()), float(below[topics].sum()))
        defined = values[~absent] if left_out else values
        terms = np.log(np.maximum(defined, GEOMETRIC_FLOOR)) if kind == "geometric" else defined
        if weights is not None and can_weight(self.measure):
            kept = weights[topics][~absent]
            return Total(*counts, float(terms @ kept / kept.mean()) if kept.any() else np.nan)
        return Total(*counts, float(terms.sum()), values=(defined,) if kind in PERCENTILES else ())

    def summary(self, topics: Flags | slice = ALL, micro: bool = False, weights: Floats | None = None) -> float:
        """NaN if undefined."""
        return self.total(topics, micro, weights).summary(self.measure)


@dataclass(eq=False, repr=False)
class Scorer:
    """One ranking under the conventions in force. Measures with the same settings share their `Hits`."""

    ranking: Ranking
    rel: float = 1
    judged_only: bool = False
    inputs: Mapping[str, Any] = field(default_factory=dict)
    _hits: dict[tuple[float, bool, int | None], Hits] = field(default_factory=dict)
    _on_spans: dict[str, Scorer] = field(default_factory=dict)

    def hits(self, cutoff: int | None = None, rel: float | None = None, judged_only: bool | None = None) -> Hits:
        if rel is None:
            rel = self.rel
        if judged_only is None:
            judged_only = self.judged_only
        key = (rel, judged_only, cutoff)
        if (hits := self._hits.get(key)) is None:
            ranking = self._condensed if judged_only else self.ranking
            hits = self._hits[key] = Hits.of(ranking, rel, cutoff, self.inputs, judged_only)
        return hits

    def values(self, request: Request) -> Values:
        return self.all_values([request])[request.label]

    def all_values(self, requests: Iterable[Request]) -> dict[str, Values]:
        with np.errstate(all="ignore"):
            return {request.label: self._values(request) for request in requests}

    def _values(self, request: Request) -> Values:
        reads = request.measure.reads
        if reads == "spans":
            return self._span_values(request)
        if (chunks := self.ranking.chunks) and (counts := request.measure.on_spans) != "chunks":
            if counts not in self._on_spans:
                ranking = replace(chunks.ranking(counts), chunks=None)
                self._on_spans[counts] = Scorer(ranking, self.rel, self.judged_only, self.inputs)
            return self._on_spans[counts]._values(request)
        hits = self.hits(request.cutoff, request.rel, request.judged_only)
        return _apply(request, hits.table if reads == "table" else hits, hits.uncut.empty)

    def _span_values(self, request: Request) -> Values:
        from cleverdon.measures.spans import RetrievedText

        assert self.ranking.chunks
        text = RetrievedText(self.ranking.chunks, self.rel if request.rel is None else request.rel, request.cutoff)
        return _apply(request, text, self.ranking.empty)

    @cached_property
    def _condensed(self) -> Ranking:
        return self.ranking.condensed(is_judged(self.ranking.grade))


def apply(request: Request, subject: object, empty: Flags) -> Values:
    """Call the measure on what it reads, such as `Hits`. `empty` marks the topics with no results."""
    with np.errstate(all="ignore"):
        return _apply(request, subject, empty)


def _apply(request: Request, subject: object, empty: Flags) -> Values:
    entry = request.measure
    try:
        result = entry.function(subject, **request.arguments)
    except Exception as error:
        if isinstance(error, Error) or entry.built_in:
            raise
        raise UsageError(
            msg(
                "the measure {label} failed: {kind}: {error}",
                label=request.label,
                kind=type(error).__name__,
                error=error,
            )
        ) from error
    if entry.summary == "whole":
        return Values(entry, np.full(empty.shape, np.nan), empty, whole=float(result))
    ratio = result if isinstance(result, Ratio) else None
    values = np.asarray(np.divide(*ratio, dtype=np.float64) if ratio else result, np.float64)
    if values.shape != empty.shape or (entry.summary == "totals" and not ratio):
        if entry.summary == "totals":
            cause = msg("the measure {label} must return a Ratio with one value per topic, as hits.sum() does.")
        else:
            cause = msg("the measure {label} must return one value per topic, as hits.sum() does.")
        raise UsageError(msg(cause, label=request.label))
    # Only finite values have a finite sum.
    if math.isfinite(total := values.item() if values.size == 1 else np.add.reduce(values, None)):
        return Values(entry, values, empty, ratio, None, float(total))
    return Values(entry, finite(values, entry.undefined), empty, ratio)


def finite(values: Floats, undefined: float | None) -> Floats:
    """The values, with `undefined`, or else NaN, for each that is not a finite number."""
    is_finite = np.isfinite(values)
    return values if is_all(is_finite) else np.where(is_finite, values, np.nan if undefined is None else undefined)
