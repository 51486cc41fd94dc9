"""Confidence intervals for a mean or a percentile over topics.

Those for a mean need only the mean and the variance, so they also serve Spark.

Scores are bounded, skewed and often 0 or 1, and a few topics may all miss the rare low or high ones. The t interval
then covers far less often than stated. Gaffke's bound (see Learned-Miller and Thomas 2019) allows for that:
it adds one observation at the limit of the scale, and takes a quantile of the mean under uniform Dirichlet weights.
Here that distribution is approximated by the beta distribution with the same mean and variance, which is exact for
scores of 0 and 1.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy

from cleverdon.core.segments import Floats, Ints

_BISECTIONS = 45


@dataclass(frozen=True)
class Sample:
    """For many samples at once, each field may be a column. Their intervals then have a row for each."""

    size: float  # of a weighted sample, the effective size
    mean: float
    variance: float  # the mean squared deviation

    @classmethod
    def of(cls, values: Floats) -> Sample:
        return cls(len(values), float(values.mean()), float(values.var()))


@dataclass(frozen=True)
class MeanInterval:
    """The mean of `count` independent values. Fewer than two have no interval."""

    mean: float
    low: float | None
    high: float | None
    count: int

    @classmethod
    def of(cls, values: Sequence[float], alpha: float, limits: tuple[float, float] | None = None) -> MeanInterval:
        """With the `limits` of a scale, the bounded interval. Otherwise Student's, cut at 0 if no value is below."""
        return cls.of_groups(np.array(values, float), np.zeros(len(values), np.int64), alpha, limits)[0]

    @classmethod
    def of_groups(
        cls, values: Floats, group: Ints, alpha: float, limits: tuple[float, float] | None = None
    ) -> dict[int, MeanInterval]:
        """As `of`, for the values of each group."""
        groups, place, sizes = np.unique(group, return_inverse=True, return_counts=True)
        means = np.bincount(place, values) / sizes
        variances = np.bincount(place, (values - means[place]) ** 2) / sizes
        columns: Any = np.array([np.maximum(sizes, 2), means, variances])[:, :, None]
        ends = bounded_interval(Sample(*columns), *limits, alpha) if limits else t_interval(Sample(*columns), alpha)
        low, high = ends.T
        low = np.where(np.bincount(place, values < 0), low, np.maximum(low, 0.0))
        rows = zip(*(column.tolist() for column in (groups, means, low, high, sizes)), strict=True)
        return {at: cls(mean, a, b, n) if n > 1 else cls(mean, None, None, n) for at, mean, a, b, n in rows}


def t_interval(sample: Sample, alpha: float) -> Floats:
    """Student's t interval. It needs at least two values."""
    half = -scipy.special.stdtrit(sample.size - 1, alpha / 2) * np.sqrt(sample.variance / (sample.size - 1))
    return sample.mean + half * np.array([-1, 1])


def bounded_interval(sample: Sample, minimum: float, maximum: float, alpha: float) -> Floats:
    """The mid-p form of Gaffke's bounds: the added observation is at either limit with equal chance.

    For scores of 0 and 1 this is the mid-p binomial interval.
    """
    return stratified_bounded_interval([sample], minimum, maximum, alpha)


def stratified_bounded_interval(samples: Sequence[Sample], minimum: float, maximum: float, alpha: float) -> Floats:
    """The same for the mean of several samples' means. All but the smallest need at least two values.

    The observation is added to the smallest sample, where it has the most weight.
    """
    smallest, *others = sorted(samples, key=lambda sample: (sample.size, sample.variance))
    a, b = _beta_shapes(smallest, minimum, maximum, 1)
    if others:
        width = maximum - minimum
        own = a / (a + b)
        centre = (own + sum(sample.mean - minimum for sample in others) / width) / len(samples)
        variance = own * (1 - own) / (a + b + 1) + sum(s.variance / (s.size - 1) for s in others) / width**2
        total = np.maximum(centre * (1 - centre) * len(samples) ** 2 / np.maximum(variance, 1e-30) - 1, 1)
        a, b = centre * total, (1 - centre) * total
    wanted = np.array([alpha / 2, 1 - alpha / 2])
    low = np.zeros_like(a)
    for step in 0.5 ** np.arange(1, _BISECTIONS):
        low += step * (scipy.special.betainc(a[..., None], b[..., None], low[..., None, :] + step).sum(-2) < 2 * wanted)
    ends = minimum + (maximum - minimum) * low.round(12)
    mean = sum(sample.mean for sample in samples) / len(samples)
    return np.where([True, False], np.minimum(ends, mean), np.maximum(ends, mean))


def lower_bound(sample: Sample, minimum: float, maximum: float, alpha: float, weight: float = 1) -> float:
    """Gaffke's one-sided bound; for scores of 0 and 1, Clopper and Pearson's. `weight` is the added observation's."""
    a, b = _beta_shapes(sample, minimum, maximum, weight)
    return minimum + (maximum - minimum) * float(scipy.special.betaincinv(a[0], b[0], alpha))


def _beta_shapes(sample: Sample, minimum: float, maximum: float, weight: float) -> tuple[Floats, Floats]:
    """The beta distribution's parameters on a scale from 0 to 1: with the added observation at 0, then at 1."""
    count = sample.size + weight
    share = weight / count
    mean = np.clip((sample.mean - minimum) / (maximum - minimum), 1e-14, 1 - 1e-14)
    added = np.array([0.0, 1.0])
    centre = (1 - share) * mean + share * added
    remainder = (1 - share) * (1 - mean) + share * (1 - added)
    spread = (1 - share) * (sample.variance / (maximum - minimum) ** 2 + share * (added - mean) ** 2)
    # The linearised values of a ratio can vary more than any values within the limits could.
    total = np.maximum(centre * remainder * (count + 1) / spread - 1, 1)
    return centre * total, remainder * total


def percentile_interval(values: Floats, percent: float, alpha: float) -> tuple[Floats, Floats]:
    """Per row, a distribution-free interval between two order statistics. NaN where there are too few values."""
    count = values.shape[1]
    at_most = scipy.special.bdtr(np.arange(count + 1), count, percent / 100)
    ordered = np.pad(np.sort(values, axis=1), ((0, 0), (1, 1)), constant_values=np.nan)
    return ordered[:, (at_most <= alpha / 2).sum()], ordered[:, (at_most < 1 - alpha / 2).sum() + 1]
