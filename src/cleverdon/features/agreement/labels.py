"""All assessors' grades side by side, and their scale. Each (topic, document) pair has one number: an item."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from cleverdon.core.errors import InputError, UsageError, counted, first_few, numbered, quote, refuse_unused
from cleverdon.core.index import factorise
from cleverdon.core.messages import joined, msg, plural, sentences
from cleverdon.core.qrels import BaseQrels, natural_order
from cleverdon.core.rows import Rows
from cleverdon.core.segments import Flags, Floats, Ints

# Outlying grades are taken for mistakes up to this share of an assessor's labels. More may mean another scale.
_RARE = 0.01
_RANGE = re.compile(r"\s*(-?\d+(?:\.\d+)?)\s*(?:-|–|\.\.|:|,|to)\s*(-?\d+(?:\.\d+)?)\s*")
_GRADES = re.compile(r"-?\d+(\.\d+)?(,-?\d+(\.\d+)?)+")
Range = tuple[float, float]


@dataclass(frozen=True, eq=False)
class Assessment:
    """One assessor's judgments under one set of conditions, with at most one grade for each document."""

    assessor: str
    qrels: BaseQrels
    conditions: Mapping[str, str]


@dataclass(frozen=True, eq=False)
class Labels:
    """Arrays have an entry for each label. An assessor's later round comes later."""

    assessments: Sequence[Assessment]
    assessors: list[str]
    rows: Rows  # of all the assessments, end to end
    row: Ints
    item: Ints  # the first row with that topic and document
    topic: Ints  # the topic's place in natural order
    source: Ints  # the index of its assessment
    assessor: Ints
    grade: Floats

    @classmethod
    def of(cls, assessments: Sequence[Assessment]) -> Labels:
        names = {name: at for at, name in enumerate(dict.fromkeys(part.assessor for part in assessments))}
        parts = sorted(assessments, key=_round_order)
        rows = Rows.concat([replace(part.qrels.rows, values={"grade": part.qrels.grade}) for part in parts])
        topics, label = factorise(rows.topics)
        topic = np.repeat(np.argsort(natural_order(topics))[label], rows.sizes)
        item = rows.first_of_pair(topic, rows.keys())
        source = np.repeat(np.arange(len(parts)), [len(part.qrels.rows) for part in parts])
        assessor = np.array([names[part.assessor] for part in parts])[source]
        return cls(parts, list(names), rows, np.arange(len(rows)), item, topic, source, assessor, rows.values["grade"])

    def __len__(self) -> int:
        return len(self.row)

    def where(self, keep: Flags | Ints) -> Labels:
        columns = ("row", "item", "topic", "source", "assessor", "grade")
        return replace(self, **{name: getattr(self, name)[keep] for name in columns})

    def condition(self, name: str) -> tuple[list[str], Ints]:
        """The values of a condition such as "kind", and each label's index in them; -1 where it is not recorded."""
        values = [part.conditions.get(name) for part in self.assessments]
        used = np.flatnonzero(np.bincount(self.source)) if any(values) else ()
        places = {value: at for at, value in enumerate(sorted({values[at] or "" for at in used} - {""}))}
        return list(places), np.array([places.get(value or "", -1) for value in values]).take(self.source)

    def has_mixed_scales(self) -> bool:
        return len(self.condition("scale")[0]) > 1

    def latest(self) -> Labels:
        """Each assessor's latest grade for each item, in order of item and then of assessor."""
        key = self.item * len(self.assessors) + self.assessor
        order = np.argsort(key, kind="stable")
        return self.where(order[np.diff(key[order], append=-1) != 0])

    def has_shared_items(self) -> bool:
        return bool(np.bincount(self.item).max() > 1)

    def place(self, label: int) -> str:
        """Where a label is in the input, for a message."""
        origin = self.assessments[self.source[label]].qrels.origin
        row = int(self.row[label])
        pair = msg(
            "topic {topic}, document {doc}", topic=quote(self.rows.topic_at(row)), doc=quote(self.rows.docs.text(row))
        )
        return (
            msg("{source}, {place}", source=numbered(origin.unit, self.rows.line[row]), place=pair)
            if origin.unit
            else pair
        )

    def nothing_shared_error(self) -> InputError:
        if len(self.assessors) < 2:
            return InputError(
                msg(
                    "there is {assessors}, and agreement needs two. Give a file for each, or a table with an assessor "
                    "column.",
                    assessors=counted(len(self.assessors), "assessor"),
                )
            )
        firsts = np.unique(self.assessor, return_index=True)[1][:2]
        examples = joined(
            msg("{first}; {second}"),
            (
                msg("{assessor} has {place}", assessor=quote(self.assessors[self.assessor[at]]), place=self.place(at))
                for at in firsts
            ),
        )
        return InputError(
            msg("no two assessors judged the same document: {examples}. Make the ids agree.", examples=examples)
        )


def _round_order(part: Assessment) -> tuple[int, str]:
    """Round 10 comes after round 2."""
    name = part.conditions.get("round", "")
    return len(name), name


@dataclass(frozen=True)
class OffScale:
    """A grade outside the scale, and how often one assessor gave it."""

    assessor: str
    grade: float
    count: int
    counted_as: float | None  # None if they were left out
    first: str  # where it first occurs


def parse_range(scale: str | Sequence[float]) -> Range:
    """From `0-3` or a pair of numbers."""
    text = ",".join(map(str, scale)) if isinstance(scale, list | tuple) else str(scale)
    if not (found := _RANGE.fullmatch(text)) or float(found[1]) >= float(found[2]):
        raise UsageError(msg("the scale is {text}. Give its lowest and highest grade, as in 0-3.", text=quote(text)))
    return float(found[1]), float(found[2])


def apply_scale(
    labels: Labels, given: Range | None, drop: bool, warnings: list[str]
) -> tuple[Labels, Range | None, list[OffScale]]:
    """The labels to use, their scale, and the grades off the scale. Those are clamped, or left out with `drop`."""
    scale = given or _declared(labels)
    labels = _without_unjudged(labels, scale, warnings)
    if not given and labels.has_mixed_scales():
        refuse_unused(msg("where the scales differ, unless --scale is given"), off_scale=drop)
        return labels, scale, []
    labels, scale, off_scale = _fit_to_scale(labels, scale, drop, warnings)
    if not len(labels):
        raise InputError(msg("no label is on the scale. Check --scale."))
    return labels, scale, off_scale


def _without_unjudged(labels: Labels, scale: Range | None, warnings: list[str]) -> Labels:
    unjudged = np.isnan(labels.grade)
    if not (scale and scale[0] <= -1) and (marked := labels.grade == -1).any():
        unjudged |= marked
        warnings.append(
            plural(
                "{count} label of -1 left out, as TREC's mark for not judged. If -1 is a grade, state the scale, as "
                "in --scale=-1..3.",
                "{count} labels of -1 left out, as TREC's mark for not judged. If -1 is a grade, state the scale, as "
                "in --scale=-1..3.",
                int(marked.sum()),
            )
        )
    if unjudged.all():
        raise InputError(msg("there are no judgments."))
    return labels.where(~unjudged) if unjudged.any() else labels


def _declared(labels: Labels) -> Range | None:
    """The range of the scales that the labels name, as a study's do: `0,1,2,3`."""
    names, scale = labels.condition("scale")
    if (scale < 0).any() or not all(_GRADES.fullmatch(name) for name in names):
        return None
    grades = [float(grade) for name in names for grade in name.split(",")]
    return min(grades), max(grades)


def _fit_to_scale(
    labels: Labels, scale: Range | None, drop: bool, warnings: list[str]
) -> tuple[Labels, Range, list[OffScale]]:
    low, high = scale or _inferred(labels, warnings)
    clamped = np.clip(labels.grade, low, high)
    outliers = np.flatnonzero(clamped != labels.grade)
    kinds = np.column_stack([labels.assessor[outliers], labels.grade[outliers]])
    _, firsts, counts = np.unique(kinds, axis=0, return_index=True, return_counts=True)
    found = [
        OffScale(
            labels.assessors[labels.assessor[at]],
            float(labels.grade[at]),
            int(count),
            None if drop else float(clamped[at]),
            labels.place(at),
        )
        for at, count in zip(outliers[firsts], counts, strict=True)
    ]
    remedy = "" if scale else msg("If the scale is wider, state it with --scale.")
    warnings += [sentences(_off_scale_warning(outlier, low, high), remedy) for outlier in found[:20]]
    if len(found) > 20:
        warnings.append(msg("{number:,} more grades are off the scale; the JSON lists them.", number=len(found) - 20))
    labels = labels.where(clamped == labels.grade) if drop else replace(labels, grade=clamped)
    return labels, (low, high), found


def _off_scale_warning(outlier: OffScale, low: float, high: float) -> str:
    return plural(
        "{assessor}: {count} label of {grade:g} off the scale of {low:g} to {high:g} ({first}): {treatment}.",
        "{assessor}: {count} labels of {grade:g} off the scale of {low:g} to {high:g} ({first}): {treatment}.",
        outlier.count,
        assessor=outlier.assessor,
        grade=outlier.grade,
        low=low,
        high=high,
        first=outlier.first,
        treatment=msg("left out")
        if outlier.counted_as is None
        else msg("counted as {grade}", grade=f"{outlier.counted_as:g}"),
    )


def _inferred(labels: Labels, warnings: list[str]) -> Range:
    """The grades that most assessors use, with 0 and the grades next to them. Rare grades beyond a gap are left out."""
    levels = np.unique(labels.grade)
    level = np.searchsorted(levels, labels.grade)
    assessors = len(labels.assessors)
    if len(levels) * assessors > 1_000_000:
        return float(levels[0]), float(levels[-1])
    uses = np.bincount(level * assessors + labels.assessor, minlength=len(levels) * assessors).reshape(-1, assessors)
    common = np.flatnonzero(2 * np.count_nonzero(uses, axis=1) > assessors)
    if not len(common):
        warnings.append(msg("the assessors have few grades in common. If their scales differ, map them with --grades."))
        return float(levels[0]), float(levels[-1])
    step = np.diff(levels[common]).max(initial=1)
    low = _last_on_scale(levels[: common[0] + 1][::-1], uses[: common[0] + 1][::-1], uses.sum(0), step)
    low = min(low, 0.0) if 0 in levels else low
    high = _last_on_scale(levels[common[-1] :], uses[common[-1] :], uses.sum(0), step)
    beyond = ((levels < levels[common[0]]) | (levels > levels[common[-1]])) & (levels >= low) & (levels <= high)
    lone = beyond & (levels != 0) & (np.count_nonzero(uses, axis=1) == 1)
    for assessor in np.flatnonzero(uses[lone].sum(0)):
        own = levels[lone & (uses[:, assessor] > 0)]
        warnings.append(
            sentences(
                plural(
                    "{assessor}: {count} label may be off the scale: no other assessor uses {grades}.",
                    "{assessor}: {count} labels may be off the scale: no other assessor uses {grades}.",
                    int(uses[lone, assessor].sum()),
                    assessor=labels.assessors[assessor],
                    grades=first_few((f"{grade:g}" for grade in own), 5),
                ),
                msg("They count as given, unless --scale says otherwise."),
            )
        )
    return low, high


def _last_on_scale(outward: Floats, uses: Ints, totals: Ints, step: float) -> float:
    """Going outward, the grade before the first gap that has only rare grades beyond it."""
    for at in np.flatnonzero(np.abs(np.diff(outward)) > step + 1e-9):
        if (uses[at + 1 :].sum(0) <= _RARE * totals).all():
            return float(outward[at])
    return float(outward[-1])
