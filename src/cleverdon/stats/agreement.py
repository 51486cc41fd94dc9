"""Coefficients of agreement from tables of counts, and their jackknife intervals.

A table has a row for each grade of one assessor and a column for each grade of the other. Every function takes a
stack of tables, so that one call gives the estimate and all its leave-one-out versions. Undefined is NaN.
"""

from __future__ import annotations

from typing import TypeVar

import numpy as np
import scipy

from cleverdon.core.segments import Flags, Floats

Number = TypeVar("Number", float, Floats)


def ratio(numerator: Floats, denominator: Floats) -> Floats:
    # Subtracting a group from a total can leave rounding error in place of zero.
    return numerator / np.where(denominator > 1e-9, denominator, np.nan)


def kappa(tables: Floats, distance: Floats) -> Floats:
    """Cohen (1960, 1968): one minus the disagreement seen over that expected from each assessor's own margins."""
    first, second = np.einsum("tij->ti", tables), np.einsum("tij->tj", tables)
    expected = np.einsum("tj,tj->t", first @ distance, second)
    return 1 - ratio(_weighted(tables, distance) * np.einsum("ti->t", first), expected)


def _weighted(tables: Floats, distance: Floats) -> Floats:
    # On small tables, einsum is several times faster than sum.
    return np.einsum("...ij,...ij->...", tables, distance)


def fleiss_kappa(tables: Floats) -> Floats:
    """Fleiss (1971), from symmetric tables in which each item's pairs of labels have a total weight of one."""
    return kappa(tables, 1 - np.eye(tables.shape[1]))


def alpha(coincidences: Floats, distance: Floats) -> Floats:
    """Krippendorff's alpha, from symmetric tables in which each label has a total weight of one."""
    margins = np.einsum("tij->tj", coincidences)
    expected = _weighted(np.einsum("ti,tj->tij", margins, margins), distance)
    return 1 - ratio(_weighted(coincidences, distance) * (margins.sum(1) - 1), expected)


def ordinal_distance(coincidences: Floats) -> Floats:
    """The squared difference of the grades' mean ranks among all labels."""
    margins = np.einsum("tij->tj", coincidences)
    rank = margins.cumsum(1) - margins / 2
    return (rank[:, :, None] - rank[:, None, :]) ** 2


def collapsed(tables: Floats, relevant: Flags) -> Floats:
    """The tables reduced to 2x2: not relevant, then relevant."""
    sides = np.array([~relevant, relevant], float)
    return sides @ tables @ sides.T


def with_each_left_out(groups: Floats) -> Floats:
    """The total of the groups' tables, and then the total without each group."""
    total = groups.sum(0, keepdims=True)
    return np.concatenate([total, total - groups])


def jackknife(estimates: Floats, floor: Floats, cases: Floats | int, alpha: float) -> tuple[Floats, Floats]:
    """Intervals for coefficients that lie from `floor` to 1. A row has the estimate, then one for each group left out.

    The variance gives an effective number of cases, and that gives Wilson's interval, which is shifted away from
    the nearer end. If the jackknife shows no variation, as with perfect agreement, `cases` is that number.
    """
    groups = estimates.shape[-1] - 1
    if groups < 2:
        return estimates[..., 0] * np.nan, estimates[..., 0] * np.nan
    shares = np.clip((estimates - floor[..., None]) / (1 - floor[..., None]), 0, 1)
    share = shares[..., 0]
    others = shares[..., 1:]
    variance = (groups - 1) * np.where(np.isnan(others), share[..., None], others).var(-1)
    size = np.where(variance > 1e-20, share * (1 - share) / np.maximum(variance, 1e-20), cases)
    ends = wilson_interval(share, size, scipy.special.stdtrit(groups - 1, alpha / 2))
    low, high = (floor + (1 - floor) * end for end in ends)
    return np.minimum(low, estimates[..., 0]), np.maximum(high, estimates[..., 0])


def wilson_interval(share: Floats, size: Floats, quantile: float) -> tuple[Floats, Floats]:
    shrinkage = quantile**2 / np.maximum(size, 1e-9)
    half = np.sqrt(shrinkage * share * (1 - share) + shrinkage**2 / 4)
    low, high = (np.clip((share + shrinkage / 2 + end) / (1 + shrinkage), 0, 1) for end in (-half, half))
    return low, high


def hooper(shared: Number, total: Number) -> Number:
    """Hooper's consistency of two sets of index terms: those in both, over those in either. `total` sums the sizes."""
    return shared / (total - shared)


def rolling(shared: Number, total: Number) -> Number:
    """Rolling's consistency: twice the terms in both, over the sum of the two counts."""
    return 2 * shared / total
