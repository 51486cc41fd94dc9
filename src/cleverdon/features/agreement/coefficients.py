"""Every coefficient with its interval: for two assessors, for many, and by how the judgments were made."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations, groupby, islice, starmap
from math import comb
from typing import NamedTuple, TypeVar

import numpy as np

from cleverdon.core.errors import InputError
from cleverdon.core.messages import msg
from cleverdon.core.segments import Flags, Floats, Ints, bounds_at, bounds_of, labels_of, ranges, sizes_of, stable_order
from cleverdon.features.agreement.labels import Labels
from cleverdon.features.evaluate.result import as_numbers
from cleverdon.stats import agreement as formulas
from cleverdon.stats.agreement import ratio, with_each_left_out

MAX_GRADES = 101
# With fewer topics than this, intervals treat documents as independent.
MIN_TOPICS = 5
_JACKKNIFE_GROUPS = 100
_BATCH_CELLS = 1 << 17
FACETS = ("kind", "expertise", "scale", "shown")
MAX_FACET_VALUES = 30
# Past either number the assessors are a crowd. Two of them share few documents, so pairs are not measured one by one.
CROWD_ASSESSORS = 500
CROWD_PAIRS = 5000

KAPPAS = ("cohen_kappa", "cohen_kappa_linear", "cohen_kappa_quadratic", "cohen_kappa_binary")
CHANCE_CORRECTED = (
    *KAPPAS,
    "fleiss_kappa",
    "krippendorff_alpha",
    "krippendorff_alpha_nominal",
    "krippendorff_alpha_interval",
)
SHARES = ("observed_agreement", "overlap", "positive_agreement", "negative_agreement")
NAMES = (*CHANCE_CORRECTED, *SHARES)
_LOWEST_VALUES = np.array([-1.0] * len(CHANCE_CORRECTED) + [0.0] * len(SHARES))

T = TypeVar("T")


class Coefficient(NamedTuple):
    """A value and its interval. They are None if undefined, as kappa is when all grades are the same."""

    value: float | None
    low: float | None
    high: float | None


@dataclass(frozen=True)
class Agreement:
    """The agreement of a with b: two assessors, two kinds of them, or two rounds."""

    a: str
    b: str
    documents: int
    topics: int
    unit: str  # what the intervals take to be independent: "topics" or "documents"
    coefficients: dict[str, Coefficient]
    grades: list[float]
    counts: list[list[int]]  # of pairs of labels: a row for each of a's grades, and a column for each of b's

    def __getitem__(self, name: str) -> float | None:
        return self.coefficients[name].value


class _Sides(NamedTuple):
    """The first fields of an `Agreement`."""

    a: str
    b: str
    documents: int
    topics: int
    unit: str


@dataclass(frozen=True, eq=False)
class LabelTables:
    """Counts pairs of labels into confusion tables, one for each group that the jackknife leaves out."""

    labels: Labels
    rel: float
    alpha: float
    is_crowd: bool = False

    @classmethod
    def of(cls, labels: Labels, rel: float, alpha: float, is_crowd: bool = False) -> LabelTables:
        """Grades on different scales can only be compared as relevant or not relevant."""
        if labels.has_mixed_scales():
            return cls(replace(labels, grade=(labels.grade >= rel).astype(float)), 1, alpha, is_crowd)
        return cls(labels, rel, alpha, is_crowd)

    def has_too_many_pairs(self) -> bool:
        count = len(self.labels.assessors)
        if comb(count, 2) <= CROWD_PAIRS:
            return False
        return count > CROWD_ASSESSORS or any(islice(self.each_pair(), CROWD_PAIRS, None))

    @cached_property
    def grades(self) -> Floats:
        grades = np.unique(self.labels.grade)
        if len(grades) > MAX_GRADES:
            raise InputError(
                msg(
                    "there are {number:,} different grades, past the limit of {most}. If they are scores, round them "
                    "to a scale.",
                    number=len(grades),
                    most=MAX_GRADES,
                )
            )
        return grades

    @cached_property
    def level(self) -> Ints:
        return np.searchsorted(self.grades, self.labels.grade)

    def between(self, pairs: Iterable[tuple[str, str, Ints, Ints]]) -> Iterator[Agreement]:
        """For two names and the places of their labels, the agreement as if two assessors gave those labels."""

        def counted(a: str, b: str, first: Ints, second: Ints) -> tuple[_Sides, Floats]:
            group, unit = self._groups(first)
            return self._sides(a, b, first, unit), self._tables(group, first, second)

        for sides, tables in self._batches(starmap(counted, pairs)):
            yield from self._of_two_sides(sides, tables)

    def across(self, a: str, b: str, is_first: Flags) -> Agreement | None:
        """As `between`, for every two labels of an item of which one is on the first side and the other is not.

        The labels must be in order of item, and within an item those of the first side must come first.
        """
        item = self.labels.item
        if not len(second := np.flatnonzero(~is_first & np.isin(item, item[is_first]))):
            return None
        group, unit = self._groups(second)
        first_count, second_count = (np.bincount(item, side)[item[second]] for side in (is_first, ~is_first))
        weight = (1 / first_count + 1 / second_count) / 2 if self.is_crowd else 1.0
        counts, tables = self._with_earlier(group, second, is_first, [1.0, weight])
        (found,) = self._of_two_sides([self._sides(a, b, second, unit)], with_each_left_out(tables))
        return replace(found, counts=counts.sum(0).astype(int).tolist())

    def _of_two_sides(self, sides: Sequence[_Sides], tables: Floats) -> Iterator[Agreement]:
        both = tables + tables.transpose(0, 2, 1)
        return self._agreements(sides, self._kappas(tables), tables, both / 2, both)

    def _batches(self, pairs: Iterable[tuple[T, Floats]]) -> Iterator[tuple[Sequence[T], Floats]]:
        """Stack the jackknife's tables of pairs with equally many groups, so that one call computes them all."""
        for count, alike in groupby(pairs, lambda pair: len(pair[1])):
            while batch := list(islice(alike, 1 + _BATCH_CELLS // (count * len(self.grades) ** 2))):
                yield [pair for pair, _ in batch], np.concatenate([with_each_left_out(groups) for _, groups in batch])

    def each_pair(self) -> Iterator[tuple[int, int, Ints, Ints]]:
        """Two assessors, and their labels of the items that they share. The labels must be the `latest`."""
        assessor = self.labels.assessor
        bounds = bounds_at(np.diff(self.labels.item) != 0)
        later = bounds[1:].repeat(sizes_of(bounds)) - np.arange(1, len(assessor) + 1)
        for a, own in enumerate(_places(assessor)):
            first = np.repeat(own, later[own])
            second = ranges(own + 1, later[own])
            yield from ((a, b, first[at], second[at]) for b, at in enumerate(_places(assessor[second])) if len(at))

    def among(self, name: str = "") -> Agreement | None:
        """The agreement of all assessors, on the items that two or more judged. The labels must be the `latest`."""
        size = np.bincount(self.labels.item)[self.labels.item]
        if not len(shared := np.flatnonzero(size > 1)):
            return None
        group = np.zeros(len(size), np.int64)
        group[shared], unit = self._groups(shared)
        others = size[shared] - 1
        weights: list[Floats | float] = [1.0, 1 / (others * (others + 1)), 1 / others]
        pooled, by_item, by_label = map(with_each_left_out, self._with_earlier(group[shared], shared, True, weights))
        by_item, by_label = (part + part.transpose(0, 2, 1) for part in (by_item, by_label))
        sides = [self._sides(name, name, shared, unit)]
        if not self.is_crowd:
            return next(self._agreements(sides, self._mean_kappas(group), pooled, by_item, by_label))
        # Each label weighs the same. Otherwise a few test questions that everyone answered would make nearly all pairs.
        (found,) = self._agreements(sides, self._kappas(by_label), by_label, by_item, by_label)
        return replace(found, counts=pooled[0].astype(int).tolist())

    def _mean_kappas(self, group: Ints) -> Floats:
        """Over the pairs of assessors, weighted by the documents that they share."""
        count = int(group.max()) + 1
        sums, weights = np.zeros((2, len(KAPPAS), count + 1))
        pairs = ((a, self._tables(group[first], first, second, count)) for a, _, first, second in self.each_pair())
        for _, tables in self._batches(pairs):
            kappas = self._kappas(tables).reshape(len(KAPPAS), -1, count + 1)
            documents = tables.sum((1, 2)).reshape(-1, count + 1)
            sums += (np.nan_to_num(kappas) * documents).sum(1)
            weights += (~np.isnan(kappas) * documents).sum(1)
        return ratio(sums, weights)

    def _with_earlier(
        self, group: Ints, second: Ints, counts: Flags | bool, weights: Sequence[Floats | float]
    ) -> Floats:
        """For each weighting, the tables of the labels at `second` against the earlier ones of their items that count.

        The pairs are counted and not listed, since thousands of assessors may have judged one item.
        """
        width = len(self.grades)
        bounds = bounds_at(np.diff(self.labels.item) != 0)
        start = bounds[labels_of(bounds)[second]]
        cell = group * width + self.level[second]
        tables = np.zeros((len(weights), group.max() + 1, width, width))
        for level in range(width):
            before = bounds_of((self.level == level) & counts)
            earlier = before[second] - before[start]
            for table, weight in zip(tables, weights, strict=True):
                table[:, level] = np.bincount(cell, earlier * weight, len(table) * width).reshape(-1, width)
        return tables

    def _groups(self, labels: Ints) -> tuple[Ints, str]:
        topic = self.labels.topic[labels]
        place = np.cumsum(np.bincount(topic) > 0) - 1
        if place[-1] + 1 >= MIN_TOPICS:
            return place[topic] % _JACKKNIFE_GROUPS, "topics"
        # By hash, so that the order of the lines does not matter.
        keys = self.labels.rows.docs[self.labels.row[labels]].hash() + topic.astype(np.uint64)
        return np.unique(keys, return_inverse=True)[1] % _JACKKNIFE_GROUPS, "documents"

    def _tables(self, group: Ints, first: Ints, second: Ints, count: int = 0) -> Floats:
        width = len(self.grades)
        count = count or int(group.max()) + 1
        cell = (group * width + self.level[first]) * width + self.level[second]
        return np.bincount(cell, minlength=count * width**2).reshape(count, width, width).astype(float)

    def _kappas(self, tables: Floats) -> Floats:
        gap = np.abs(self.grades[:, None] - self.grades)
        relevant = self.grades >= self.rel
        distances = (gap > 0, gap, gap**2, relevant[:, None] != relevant)
        return np.array([formulas.kappa(tables, distance.astype(float)) for distance in distances])

    def _sides(self, a: str, b: str, labels: Ints, unit: str) -> _Sides:
        item = self.labels.item[labels]
        documents = len(item) if (item[1:] > item[:-1]).all() else len(np.unique(item))
        return _Sides(a, b, documents, int(np.count_nonzero(np.bincount(self.labels.topic[labels]))), unit)

    def _agreements(
        self, sides: Sequence[_Sides], kappas: Floats, pairs: Floats, by_item: Floats, by_label: Floats
    ) -> Iterator[Agreement]:
        """The stacks have equally many tables for each of `sides`: the whole, and then without each group."""
        gap = np.abs(self.grades[:, None] - self.grades)
        distances = (formulas.ordinal_distance(by_label), np.sign(gap), gap**2)
        neither, only_b, only_a, both = formulas.collapsed(pairs, self.grades >= self.rel).reshape(-1, 4).T
        split = only_a + only_b
        estimates = np.array(
            [
                *kappas,
                formulas.fleiss_kappa(by_item),
                *(formulas.alpha(by_label, distance) for distance in distances),
                ratio(np.trace(pairs, axis1=1, axis2=2), pairs.sum((1, 2))),
                ratio(both, both + split),
                ratio(2 * both, 2 * both + split),
                ratio(2 * neither, 2 * neither + split),
            ]
        ).reshape(len(NAMES), len(sides), -1)
        wholes = pairs[:: estimates.shape[2]]
        documents = np.array([each.documents for each in sides])
        # Items on which all give the commonest grade say little about agreement beyond chance.
        informative = np.round(documents * (1 - wholes.diagonal(0, 1, 2).max(1) / wholes.sum((1, 2))))
        cases = np.where(informative > 0, informative, documents)
        low, high = formulas.jackknife(estimates, _LOWEST_VALUES[:, None], cases, self.alpha)
        found = map(Coefficient, *(as_numbers(part.T.ravel()) for part in (estimates[..., 0], low, high)))
        for each, counts in zip(sides, wholes.astype(int).tolist(), strict=True):
            yield Agreement(*each, dict(zip(NAMES, found, strict=False)), self.grades.tolist(), counts)


def _places(assessor: Ints) -> list[Ints]:
    """For each assessor, the places of their labels."""
    small = assessor.astype(np.min_scalar_type(assessor.max(initial=0)))  # which numpy sorts in linear time
    return np.split(small.argsort(kind="stable"), bounds_of(np.bincount(assessor))[1:-1])


def by_facet(labels: Labels, facet: str, rel: float, alpha: float, is_crowd: bool) -> list[Agreement]:
    """Agreement within each value of the facet, and then between each two values.

    One assessor may be on both sides, having judged from the title and from the full text.
    """
    values, value = labels.condition(facet)
    if len(values) < 2:
        return []
    if len(values) > MAX_FACET_VALUES:
        raise InputError(
            msg(
                "{facet} has {number:,} values, past the limit of {most}. Group them.",
                facet=facet,
                number=len(values),
                most=MAX_FACET_VALUES,
            )
        )
    parts = [labels.where(value == at).latest() for at in range(len(values))]
    found = [LabelTables.of(part, rel, alpha, is_crowd).among(name) for name, part in zip(values, parts, strict=True)]
    for a, b in combinations(range(len(values)), 2):
        both = labels.where(np.searchsorted(labels.row, np.concatenate([parts[a].row, parts[b].row])))
        order = stable_order(both.item)
        tables = LabelTables.of(both.where(order), rel, alpha, is_crowd)
        found.append(tables.across(values[a], values[b], order < len(parts[a])))
    return [agreement for agreement in found if agreement]


def between_rounds(labels: Labels, rel: float, alpha: float, is_crowd: bool) -> list[Agreement]:
    """Each assessor's first and last round on an item, where the scale and what was shown are the same.

    A crowd's are taken together, under an empty name.
    """
    if not labels.condition("round")[0]:
        return []
    key = labels.item * len(labels.assessors) + labels.assessor
    for facet in ("scale", "shown"):
        values, value = labels.condition(facet)
        key = key * (len(values) + 1) + value + 1
    order = np.argsort(key, kind="stable")
    first, last = (order[np.diff(key[order], **{end: -1}) != 0] for end in ("prepend", "append"))
    _, rounds = labels.condition("round")
    found: list[Agreement] = []
    first, last = (side[rounds[first] != rounds[last]] for side in (first, last))
    whose = np.zeros_like(first) if is_crowd else labels.assessor[first]
    for assessor in np.unique(whose):
        own = whose == assessor
        name = "" if is_crowd else labels.assessors[assessor]
        both = labels.where(np.concatenate([first[own], last[own]]))
        earlier, later = np.split(np.arange(len(both)), 2)
        found += LabelTables.of(both, rel, alpha).between([(name, name, earlier, later)])
    return found
