"""Measure agreement among assessments, and its effect on the order of runs."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy import special

from cleverdon.core.errors import InputError, counted, first_few, quote, refuse_unused
from cleverdon.core.messages import joined, msg
from cleverdon.core.origin import Origin, distinct_model_labels
from cleverdon.core.progress import tracked
from cleverdon.core.qrels import BaseQrels
from cleverdon.core.run import BaseRun
from cleverdon.core.segments import Floats, Ints, bounds_at
from cleverdon.features.agreement.coefficients import FACETS, Agreement, LabelTables, between_rounds, by_facet
from cleverdon.features.agreement.labels import Assessment, Labels, Range, apply_scale
from cleverdon.features.agreement.result import AgreementConventions, AgreementResult, AssessorCounts
from cleverdon.features.compare.rescoring import JoinedRuns, Reordering
from cleverdon.features.evaluate.panel import Panel, shared_measures
from cleverdon.features.evaluate.result import as_numbers
from cleverdon.features.evaluate.scoring import Plan
from cleverdon.stats.agreement import ratio, wilson_interval
from cleverdon.store.setups import criterion_name

_MAX_NAMED = 10
EXTREMES = ("lowest grade", "highest grade")


def measure_agreement(
    assessments: Sequence[Assessment],
    runs: Sequence[BaseRun],
    plan_for: Callable[[BaseQrels], Plan],
    *,
    rel: float,
    scale: Range | None,
    off_scale: str,
    criterion: str | None,
    alpha: float,
    seed: int,
) -> AgreementResult:
    """`plan_for` says how to score the runs against a set of judgments."""
    warnings = [warning for part in assessments for warning in part.qrels.origin.warnings]
    labels = Labels.of(_of_one_criterion(assessments, criterion, warnings))
    labels, scale, off_scale_grades = apply_scale(labels, scale, off_scale == "drop", warnings)
    tables = LabelTables.of(labels.latest(), rel, alpha)
    if mixed := tables.labels.has_mixed_scales():
        warnings.append(msg("the scales differ, so across them only relevant and not relevant are told apart."))
    crowd = tables.has_too_many_pairs()
    tables = replace(tables, is_crowd=crowd)
    by = {facet: found for facet in FACETS if (found := by_facet(labels, facet, rel, alpha, crowd))}
    again = between_rounds(labels, rel, alpha, crowd)
    names = labels.assessors
    each_pair = tracked(msg("Comparing"), () if crowd else tables.each_pair())
    pairs = list(tables.between((names[a], names[b], first, second) for a, b, first, second in each_pair))
    overall = pairs[0] if len(pairs) == 1 else tables.among()
    if overall is None:
        if not (own := [*again, *by.get("shown", ()), *by.get("scale", ())]):
            raise labels.nothing_shared_error()
        overall = own[0]
        warnings.append(
            msg("no two assessors judged the same document, so the first figures are of an assessor alone.")
        )
    assessors = _assessor_counts(tables)
    warnings += _data_warnings(overall, assessors if tables.labels.has_shared_items() else [], tables)
    conventions = AgreementConventions(
        rel=rel,
        scale=None if scale is None else list(scale),
        binary=mixed,
        off_scale=off_scale,
        criterion=next(iter(labels.condition("criterion")[0]), None),
        alpha=alpha,
        seed=seed,
        crowd=crowd,
    )
    result = AgreementResult(overall, assessors, pairs, by, again, [], off_scale_grades, conventions, [])
    order = []
    if runs:
        order = _run_orders(tables, {(pair.a, pair.b) for pair in result.focus()}, runs, plan_for, seed, warnings)
    model_labels = distinct_model_labels(part.qrels.origin.model_labels for part in assessments)
    return replace(result, order=order, warnings=list(dict.fromkeys(warnings)), model_labels=model_labels)


def _of_one_criterion(
    assessments: Sequence[Assessment], criterion: str | None, warnings: list[str]
) -> list[Assessment]:
    """Relevance and pertinence are different questions, so they are never compared with each other."""
    criteria = sorted({part.conditions.get("criterion", "").lower() for part in assessments} - {""})
    if not criteria:
        refuse_unused(msg("here, since the judgments do not say which criterion they follow"), criterion=criterion)
    chosen = criterion or ("relevance" if "relevance" in criteria or not criteria else criteria[0])
    if criteria and chosen not in criteria:
        raise InputError(
            msg(
                "there are no judgments of {chosen}, only of {criteria}.",
                chosen=quote(chosen),
                criteria=joined(msg("{first} and {second}"), map(criterion_name, criteria)),
            )
        )
    if others := [name for name in criteria if name != chosen and not criterion]:
        warnings.append(
            msg(
                "judgments of {name} are left out; --criterion {other} measures those.",
                name=criterion_name(others[0]),
                other=others[0],
            )
        )
    return [part for part in assessments if part.conditions.get("criterion", chosen).lower() == chosen]


def _assessor_counts(tables: LabelTables) -> list[AssessorCounts]:
    labels = tables.labels
    others = np.bincount(labels.item)[labels.item] - 1
    flags = (slice(None), others > 0, labels.grade >= tables.rel)
    counts = (np.bincount(labels.assessor[flag], minlength=len(labels.assessors)).tolist() for flag in flags)
    alike = np.zeros(len(labels))
    for level in range(len(tables.grades)):
        own = np.flatnonzero(tables.level == level)
        alike[own] = np.bincount(labels.item[own])[labels.item[own]] - 1
    weights = (alike / np.maximum(others, 1), others > 0)
    agreeing, shared = (np.bincount(labels.assessor, each, len(labels.assessors)).astype(float) for each in weights)
    share = ratio(agreeing, shared)
    figures = map(as_numbers, (share, *wilson_interval(share, shared, special.ndtri(tables.alpha / 2))))
    return [AssessorCounts(*row) for row in zip(labels.assessors, *counts, *figures, strict=True)]


def _data_warnings(overall: Agreement, assessors: Sequence[AssessorCounts], tables: LabelTables) -> list[str]:
    apart = [one.name for one in assessors if not one.shared]
    names = apart if len(apart) <= _MAX_NAMED else [first_few(apart, _MAX_NAMED)]
    found: list[str] = [msg("{name}: no other assessor judged any of these documents.", name=name) for name in names]
    if alone := sum(one.judgments - one.shared for one in assessors):
        found.append(msg("{documents} with one assessor only: left out.", documents=counted(alone, "document")))
    if overall["krippendorff_alpha"] is None:
        found.append(msg("every shared document has the same grade, so kappa and alpha are undefined."))
    elif not tables.grades[0] < tables.rel <= tables.grades[-1]:
        found.append(
            msg(
                "the grades are all on one side of the threshold of {rel:g}, so overlap and positive and negative "
                "agreement say nothing. Set the lowest relevant grade with --rel.",
                rel=tables.rel,
            )
        )
    return found


def _run_orders(
    tables: LabelTables,
    pairs: Collection[tuple[str, str]],
    runs: Sequence[BaseRun],
    plan_for: Callable[[BaseQrels], Plan],
    seed: int,
    warnings: list[str],
) -> list[Reordering]:
    """Compare the runs' order under each document's lowest and highest grade, and then under each pair of assessors.

    A pair is compared on the documents that both judged.
    """
    labels = tables.labels
    starts = bounds_at(np.diff(labels.item) != 0)[:-1]
    lowest, highest = (extreme.reduceat(labels.grade, starts) for extreme in (np.minimum, np.maximum))
    rows = replace(labels.rows.subset(labels.item[starts]), values={"grade": highest})
    qrels = BaseQrels.from_rows(rows, Origin(msg("the assessors' judgments")))
    plan = plan_for(qrels)
    field = JoinedRuns.of(replace(plan, conventions=replace(plan.conventions, rel=tables.rel)), runs)
    place = qrels.positions(rows)
    row = np.repeat(place, np.diff(starts, append=len(labels)))

    def sides() -> Iterator[tuple[tuple[str, str], Ints, Floats, Floats]]:
        yield EXTREMES, place, lowest, highest
        for a, b, first, second in tables.each_pair() if pairs else ():
            if (names := (labels.assessors[a], labels.assessors[b])) in pairs:
                yield names, row[first], labels.grade[first], labels.grade[second]

    found = []
    for label in shared_measures(field.scores):
        # The first assessor of several pairs often has the same documents in each.
        cached_grades = np.zeros(0)
        cached_panel: Panel | None = None
        for names, judged, *given in tracked(msg("Scoring"), sides(), len(pairs) + 1):
            grades = np.full((2, len(qrels.rows)), np.nan)
            grades[:, judged] = given
            if not np.array_equal(cached_grades, grades[0], equal_nan=True):
                cached_grades = grades[0]
                cached_panel = field.rescored(label, grades[0])
            panels = [cached_panel, field.rescored(label, grades[1])]
            topics = qrels.count(~np.isnan(grades[0])) > 0
            found.append(field.reordering(names, panels, label, topics, tables.alpha, seed))
    warnings += [warning for scores in field.scores for warning in scores.warnings]
    return found
