"""The symmetric bootstrap of the t statistic, which holds its level better than the mean's percentiles do.

A resample is judged by its share, t²/(t² + n - 1), which rises with |t| and stays finite. Once a pair's differences
are centred, that is the square of the resample's mean over its mean square.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from cleverdon.core.messages import msg
from cleverdon.core.progress import tracked
from cleverdon.core.segments import Flags, Floats, Ints
from cleverdon.stats.paired import BLOCK_CELLS, Paired, PairedResult, batches, t_test, without_variance
from cleverdon.stats.resampling import ENOUGH_EXTREME, INTERVAL_TRIALS, Trials, batch_sizes, below_resolution, p_values

# The bootstrap-t tends to the t-test. When more topics than this differ, trials would add only their own noise.
BOOTSTRAP_TOPICS = 10_000
# Shares have single precision, which is twice as fast. Resamples within this relative error count as equal.
_SINGLE_ROUNDING = 1e-5
# Two runs need double precision if their means vary this many times more than their difference, or exceed it as much.
_ALIKE = 16
# A group of pairs holds this many blocks of cells. A block is worked on in this many parts, which fit the CPU's cache.
_GROUP_BLOCKS = 16
_BLOCK_PARTS = 8
# A mean square that is computed alone costs as much as this many that are computed together.
_SPARSE_COST = 25

Singles = NDArray[np.float32]


def bootstrap_test(paired: Paired, alpha: float, trials: Trials) -> PairedResult:
    topics = paired.topics
    mean, deviation, above, below = paired.moments
    use_t_test = above + below > BOOTSTRAP_TOPICS
    varied = np.flatnonzero((deviation > 0) & ~use_t_test)
    # The topics on which all runs tie are alike, so a last column stands for them all.
    untied = paired.scores[:, np.ptp(paired.scores, axis=0) > 0]
    kept = Paired(np.pad(untied, ((0, 0), (0, 1))), paired.a, paired.b)
    spread = (paired.scores - paired.scores.mean(0)).std(1)
    are_alike = np.minimum(deviation, np.abs(mean) * topics**0.5) * _ALIKE < spread[paired.a] + spread[paired.b]

    def groups(chosen: Ints, width: int) -> list[tuple[Ints, type]]:
        kinds = (chosen[~are_alike[chosen]], np.float32), (chosen[are_alike[chosen]], np.float64)
        return [(pairs, precision) for some, precision in kinds for pairs in batches(some, width // _GROUP_BLOCKS)]

    def resamples() -> Iterator[Singles]:
        random = np.random.default_rng(trials.seed)
        return (_counts(random, size, topics, kept.topics) for size in batch_sizes(trials.minimum, kept.topics))

    # Every group gets the same resamples, so they are drawn only once if there is room for them.
    held = list(resamples()) if len(varied) and trials.minimum * kept.topics <= _GROUP_BLOCKS * BLOCK_CELLS else []
    extreme = np.zeros(len(mean), np.int64)
    half = np.zeros(len(mean))
    for pairs, precision in tracked(msg("Random trials"), groups(varied, INTERVAL_TRIALS + kept.topics)):
        extreme[pairs], share = _Group(paired, kept, pairs, precision).first_trials(held or resamples(), trials, alpha)
        half[pairs] = deviation[pairs] * np.sqrt(share / (1 - share) * (topics - 1) / topics)
    p = np.ones(len(mean))
    p[varied] = (extreme[varied] + 1) / (trials.minimum + 1)
    is_clear = below_resolution(paired, trials)[varied] & (extreme[varied] == 0)
    p[varied[is_clear]] = 1 / (trials.maximum + 1)
    for pairs, precision in groups(varied[~is_clear & (extreme[varied] < ENOUGH_EXTREME)], kept.topics):
        p[pairs] = _Group(paired, kept, pairs, precision).further_trials(extreme[pairs], trials)

    limit = t_test(paired, alpha)
    p[use_t_test] = limit.p[use_t_test]
    half[use_t_test] = (limit.high - mean)[use_t_test]
    # With few topics there are few distinct resamples, and none may be extreme. All signs agree this often by chance.
    floor = 0.5 ** (topics - 1)
    half = half if floor <= alpha else np.full(len(mean), np.nan)
    return without_variance(PairedResult(np.maximum(p, floor), mean - half, mean + half), paired, alpha)


class _Group:
    """Some pairs. The weights of a batch of resamples have a row for each resample, and a column for each of `kept`."""

    def __init__(self, paired: Paired, kept: Paired, pairs: Ints, precision: type) -> None:
        self.topics = paired.topics
        self.width = kept.topics
        self.runs = np.array([paired.a[pairs], paired.b[pairs]])
        mean, deviation = paired.moments.mean[pairs], paired.moments.deviation[pairs]
        observed = 1 - 1 / (1 + (mean / deviation) ** 2 * self.topics / (self.topics - 1))
        self.observed = (observed * (1 - _SINGLE_ROUNDING)).astype(np.float32)
        unit = deviation.max()  # keeps very small and very large scores within the range of single precision
        scores = (kept.scores - kept.scores.mean(0)) / unit
        self.scores: Floats = (scores - scores.sum(1, keepdims=True) / self.topics).astype(precision)
        self.squares = np.empty((len(pairs), self.width), np.float32)
        for some in batches(np.arange(len(pairs)), self.width):
            centred = (kept.differences(pairs[some]) - mean[some, None]) / unit
            self.squares[some] = centred**2 + 1e-12 * (deviation[some, None] / unit) ** 2

    def first_trials(self, resamples: Iterable[Singles], trials: Trials, alpha: float) -> tuple[Ints, Floats]:
        """The extreme resamples among the minimum, and the share at the end of the interval."""
        every = np.arange(len(self.squares))
        extreme = np.zeros(len(every), np.int64)
        kept = np.empty((len(every), min(trials.minimum, INTERVAL_TRIALS)), np.float32)
        done = 0
        for counts in resamples:
            size = len(counts)
            weights = np.divide(counts, self.topics, dtype=self.scores.dtype)
            singles = weights.astype(np.float32, copy=False)
            for some, shares in self._squared_means(every, self.scores, weights):
                rows = slice(some[0], some[-1] + 1)  # indexing by `some` would copy
                shares /= self.squares[rows] @ singles.T
                extreme[rows] += _row_counts(shares >= self.observed[rows, None])
                if done < kept.shape[1]:
                    kept[rows, done : done + size] = shares[:, : kept.shape[1] - done]
            done += size
        rank = math.ceil((kept.shape[1] - 1) * (1 - alpha))
        kept.view(np.int32).partition(rank)  # twice as fast, and numbers from 0 up have the order of their bits
        return extreme, np.where(kept[:, rank] > 1 - _SINGLE_ROUNDING, np.nan, kept[:, rank].astype(np.float64))

    def further_trials(self, extreme: Ints, trials: Trials) -> Floats:
        """The p-values. One batch is reused with the topics shuffled, which costs far less than drawing another."""
        random = np.random.default_rng([trials.seed, 1])
        counts = _counts(random, next(batch_sizes(trials.maximum, self.width)), self.topics, self.width)
        weights = np.divide(counts, self.topics, dtype=self.scores.dtype)
        singles = weights.astype(np.float32, copy=False)
        least = self.observed * self._least_mean_squares(chance=1e-3 / trials.maximum)
        limits = self.squares * self.observed[:, None]

        def count(active: Ints, size: int) -> Ints:
            order = np.append(random.permutation(self.width - 1), self.width - 1)
            found = []
            is_sparse = True
            for some, squared in self._squared_means(active, self.scores.take(order, axis=1), weights[:size]):
                # With many topics, most resamples have too small a mean to be extreme, and need no mean square.
                if is_sparse:
                    possible = np.flatnonzero(squared >= least[some, None])
                    is_sparse = len(possible) * _SPARSE_COST < squared.size
                if is_sparse:
                    pair, trial = np.divmod(possible, size)
                    rows, row = np.unique(some[pair], return_inverse=True)
                    needed = np.vecdot(limits[rows].take(order, axis=1)[row], singles[trial])
                    is_extreme = squared[pair, trial] >= needed
                    found.append(np.bincount(pair[is_extreme], minlength=len(some)))
                else:
                    found.append(_row_counts(squared >= limits[some].take(order, axis=1) @ singles[:size].T))
            return np.concatenate(found)

        return p_values(count, extreme, trials, self.width)

    def _squared_means(self, pairs: Ints, scores: Floats, weights: Floats) -> Iterator[tuple[Ints, Singles]]:
        """For a few pairs at a time. One product serves all: a pair's mean is the difference of its runs' means."""
        runs, place = np.unique(self.runs[:, pairs].ravel(), return_inverse=True)
        a, b = place.reshape(2, -1)
        means = scores[runs] @ weights.T
        for some in batches(np.arange(len(pairs)), _BLOCK_PARTS * len(weights)):
            differences = means[b[some]]
            differences -= means[a[some]]
            squared = differences.astype(np.float32, copy=False)
            squared *= squared
            yield pairs[some], squared

    def _least_mean_squares(self, chance: float) -> Singles:
        """For each pair, a value that a resample's mean square falls below with at most this chance (Chernoff)."""
        shares = np.append(np.ones(self.width - 1), self.topics - self.width + 1) / self.topics
        exponent = -math.log(chance) / self.topics
        found = []
        for some in batches(np.arange(len(self.squares)), self.width):
            squares = self.squares[some].astype(np.float64)
            rate = np.sqrt(8 * exponent / (squares**2 @ shares))  # any rate gives a bound; this one is near the best
            found.append((-np.log(np.exp(-rate[:, None] * squares) @ shares) - exponent) / rate)
        return np.concatenate(found).astype(np.float32)


def _counts(random: np.random.Generator, size: int, topics: int, width: int) -> Singles:
    """How often each of `size` resamples draws each column. The last column stands for all the remaining topics."""
    untied = random.binomial(topics, (width - 1) / topics, size)
    drawn = random.integers(width - 1, size=untied.sum()) + np.repeat(width * np.arange(size), untied)
    counts = np.bincount(drawn, minlength=size * width).reshape(size, width)
    counts[:, -1] = topics - untied
    return counts.astype(np.float32)


def _row_counts(flags: Flags) -> Ints:
    return np.bitwise_count(np.packbits(flags, axis=1)).sum(1, dtype=np.int64)
