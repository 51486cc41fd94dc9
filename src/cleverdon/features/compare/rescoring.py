"""Score runs again under other judgments.

To see whether unjudged documents could reverse a difference, the judgments are completed in the way that most helps
the run that is behind. To see whether the order of runs changes, the same documents get other grades.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from cleverdon.core.errors import InputError
from cleverdon.core.join import Joined
from cleverdon.core.messages import msg
from cleverdon.core.origin import Origin
from cleverdon.core.parallel import ordered_map
from cleverdon.core.progress import tracked
from cleverdon.core.qrels import BaseQrels
from cleverdon.core.ranking import is_judged
from cleverdon.core.rows import Rows
from cleverdon.core.run import BaseRun
from cleverdon.core.segments import Flags, Floats, Ints
from cleverdon.features.compare.overlap import Listing
from cleverdon.features.compare.pairs import Pair
from cleverdon.features.evaluate.panel import Panel
from cleverdon.features.evaluate.result import Scores, as_numbers
from cleverdon.features.evaluate.scoring import Plan
from cleverdon.measures.notation import Request
from cleverdon.stats.ranks import correlation_intervals, correlations, swaps

if TYPE_CHECKING:
    from cleverdon.features.compare.result import Comparison


@dataclass(frozen=True)
class Reversal:
    """Whether judging the unjudged documents could reverse the difference between two runs."""

    a: str
    b: str
    measure: str
    unjudged: int  # documents within the cutoff in either run
    difference: float
    worst_case: float | None  # b minus a, with the judgments that most help the run that is behind
    reversible: bool
    exact: bool  # no other judgments of these documents could do more


def can_rescore(request: Request) -> bool:
    entry = request.measure
    plain = set(entry.needs) <= {"collection"} and not (entry.reads_column or entry.pools)
    plain = plain and request.arguments.get("ties") != "average"
    return plain and bool(entry.better) and not entry.handles_unjudged


def reversals(comparison: Comparison, measure: str, plan: Plan, runs: Mapping[str, BaseRun]) -> list[Reversal]:
    request = next(request for request in comparison.requests if request.label == measure)
    pairs = [pair for pair in comparison.focus(measure) if pair.difference is not None]
    return [_reversal(pair, *for_rescoring(plan, request, [runs[pair.a], runs[pair.b]])) for pair in pairs]


def without_disadvantage(
    plan: Plan, request: Request, runs: Sequence[BaseRun], behind: int, *, shallow: bool, less_judged: bool
) -> Panel:
    """Score two runs again: cut the other to the depth of the one `behind`, or judge in that one's favour."""
    plan, listing = for_rescoring(plan, request, runs)
    if shallow:
        depth = np.bincount(listing.topic[listing.of_run(behind)], minlength=len(listing.topics))[listing.topic]
        # A topic with no results is a failure, not a matter of depth.
        kept = (listing.rank <= depth) | (depth == 0)
        cut = [listed_run(listing, at, kept) for at in range(2)]
        listing = Listing.of(cut, None, plan.conventions)
    if less_judged:
        return _best_case_for(behind, plan, listing, unjudged_rows(listing, plan))
    return Panel.of([plan.evaluate(listed_run(listing, at)) for at in range(2)], request.label)


def for_rescoring(plan: Plan, request: Request, runs: Sequence[BaseRun]) -> tuple[Plan, Listing]:
    used = plan.conventions
    # Once unjudged documents are removed, those below the cutoff move up.
    depth = None if used.judged_only or request.judged_only else request.cutoff
    inputs = {"collection": used.collection} if used.collection else {}
    again = Plan(plan.qrels, [request], replace(used, order="file", preset=None), inputs, plan.spans)
    if plan.qrels.has_spans:
        used = replace(used, duplicates="first")
    return again, Listing.of(list(map(plan.as_scored, runs)), depth, used)


def _is_exact(plan: Plan) -> bool:
    assert plan.requests
    (request,) = plan.requests
    condensed = plan.conventions.judged_only or request.judged_only
    # For an additive measure, what favours the trailing run document by document is its best case.
    return request.measure.additive and not condensed and "gain" not in request.arguments and not plan.qrels.has_spans


def _reversal(pair: Pair, plan: Plan, listing: Listing) -> Reversal:
    assert plan.requests and pair.difference is not None
    request = plan.requests[0]
    difference = pair.difference
    unjudged = unjudged_rows(listing, plan)
    if not len(unjudged):
        return Reversal(pair.a, pair.b, pair.measure, 0, difference, difference, False, True)

    lead = difference * request.measure.sign
    # In a tie, either run could come out ahead.
    for behind in [0] if lead > 0 else [1] if lead < 0 else [0, 1]:
        worst = _best_case_for(behind, plan, listing, unjudged).summaries()
        change = as_numbers(np.round(worst[1:] - worst[:1], 12) + 0.0)[0]
        gain = (change or 0) * request.measure.sign
        if reversible := gain > 0 if behind else gain < 0:
            break
    return Reversal(pair.a, pair.b, pair.measure, len(unjudged), difference, change, reversible, _is_exact(plan))


def _best_case_for(behind: int, plan: Plan, listing: Listing, unjudged: Ints) -> Panel:
    """Both runs, with the judgments that most help this run."""
    ranks = (listing.ranks_in(run)[unjudged] for run in (behind, 1 - behind))
    trailing, leading = (np.where(rank > 0, rank, np.inf) for rank in ranks)
    choices = [unjudged[:0], unjudged[trailing < leading]]
    if not _is_exact(plan):
        # More relevant documents also raise what nDCG, AP and recall divide by, and so shrink a lead.
        choices += [unjudged[np.isinf(leading)], unjudged[np.isfinite(trailing)], unjudged]
    scores = [list(_rescored(plan, listing, rows)) for rows in choices]
    return _smallest_lead([Panel.of(both, both[0].requests[0].label) for both in scores], behind)


def unjudged_rows(listing: Listing, plan: Plan) -> Ints:
    """One row for each document without a judgment, in a topic that has some."""
    rows, qrels = listing.rows, plan.qrels
    topics = qrels.topic_index.positions(rows.topics)
    unjudged = (listing.item == np.arange(len(rows))) & np.repeat(topics >= 0, rows.sizes)
    if qrels.has_spans:
        stride = len(rows) + 1
        keys = np.repeat(topics, rows.sizes) * stride + listing.rank
        for at in range(2):
            ranking = plan.join(listed_run(listing, at)).ranking
            own = listing.of_run(at)
            unjudged[listing.item[own][np.isin(keys[own], ranking.topic * stride + ranking.rank)]] = False
        return np.flatnonzero(unjudged)
    found, row = qrels.find(rows, rows.keys(), topics)
    unjudged[found[is_judged(qrels.grade[row])]] = False
    return np.flatnonzero(unjudged)


def _rescored(plan: Plan, listing: Listing, relevant: Ints) -> Iterator[Scores]:
    """Both runs, with these rows' documents given the top grade."""
    plan = with_judgments(plan, listing.rows.subset(relevant), np.full(len(relevant), plan.qrels.top_grade))
    return (plan.evaluate(listed_run(listing, at)) for at in range(2))


def with_judgments(plan: Plan, results: Rows, grades: Floats) -> Plan:
    """The plan, with these grades for these results added to its qrels."""
    added = replace(results, values={"grade": grades.astype(np.float64)})
    known = replace(plan.qrels.rows, values={"grade": plan.qrels.grade})
    rows = Rows.concat([added.compact(), known.compact()])
    # Of two grades for a document, the one on the earlier line is kept.
    rows = replace(rows, line=np.arange(len(rows)))
    return replace(plan, qrels=BaseQrels.from_rows(rows, _quiet(plan.qrels.origin), "first"))


def listed_run(listing: Listing, at: int, kept: Flags | None = None) -> BaseRun:
    """One of the listing's runs, with all its rows or those that are kept."""
    rows = listing.rows.segments(*np.searchsorted(listing.rows.bounds, listing.bounds[at : at + 2]))
    if kept is not None:
        rows = rows.subset(np.flatnonzero(kept[listing.of_run(at)]))
    return replace(BaseRun.from_rows(str(at), rows, "ranks"), origin=_quiet(listing.origins[at]))


def _quiet(origin: Origin) -> Origin:
    """An origin with no file and no warnings, which still knows the texts of its spans."""
    return Origin(origin.name, unit="", spans=origin.spans, passages=origin.passages)


def _smallest_lead(cases: list[Panel], behind: int) -> Panel:
    """Topics are judged one by one, so each may take whichever case helps most."""
    cases = [case.part([0, 1], cases[0].present[0] & cases[0].present[1]) for case in cases]
    leads = np.array([case.sign * (case.linear()[1 - behind] - case.linear()[behind]) for case in cases])
    if cases[0].ratio:
        return cases[int(np.nan_to_num(cases[0].mean(leads), nan=np.inf).argmin())]
    chosen = np.nan_to_num(leads, nan=np.inf).argmin(0)
    return replace(cases[0], values=np.choose(chosen, [case.values for case in cases]))


@dataclass(frozen=True)
class Reordering:
    """The order of the runs under judgments b, against that under a. None where undefined."""

    a: str
    b: str
    measure: str
    topics: int
    kendall_tau: float | None = None
    kendall_tau_low: float | None = None
    kendall_tau_high: float | None = None
    tau_ap: float | None = None
    tau_ap_low: float | None = None
    tau_ap_high: float | None = None
    swaps: int | None = None  # pairs of runs that change places
    best_a: str | None = None
    best_b: str | None = None


@dataclass(frozen=True, eq=False)
class JoinedRuns:
    """Runs joined to the judgments once, to be scored under any grades for those documents."""

    plan: Plan
    runs: Sequence[BaseRun]
    joins: Sequence[Joined]
    scores: Sequence[Scores]

    @classmethod
    def of(cls, plan: Plan, runs: Sequence[BaseRun]) -> JoinedRuns:
        joins = list(tracked(msg("Scoring"), ordered_map(plan.join, runs), len(runs)))
        return cls(plan, runs, joins, list(map(plan.pooled(joins).score, runs, joins)))

    def rescored(self, label: str, grade: Floats) -> Panel | None:
        """With this grade for each row of the qrels, NaN being no judgment. None if nothing is then relevant."""
        qrels = self.plan.qrels
        request = next(r for r in self.scores[0].requests if r.label == label)
        gone = np.isnan(grade)
        values = {role: np.where(gone, np.nan, column) for role, column in qrels.rows.values.items()}
        other = BaseQrels.from_rows(replace(qrels.rows, values={**values, "grade": grade}), qrels.origin)
        if qrels.subtopics is not None:
            kept = np.flatnonzero(~gone[qrels.positions(qrels.subtopics)])
            other = replace(other, subtopics=qrels.subtopics.subset(kept))
        try:
            plan = replace(self.plan, qrels=other, requests=[request])
        except InputError:
            return None
        joins = [replace(joined, ranking=joined.ranking.under(other)) for joined in self.joins]
        plan = plan.pooled(joins)
        return Panel.of(list(map(plan.measure, self.runs, joins, self._scored)), label)

    @cached_property
    def _scored(self) -> Flags:
        """For each run, the topics of the qrels on which it was scored."""
        flags = np.zeros((len(self.scores), len(self.plan.qrels.topics)), bool)
        for row, scores in zip(flags, self.scores, strict=True):
            row[self.plan.qrels.topic_index.positions(scores.topic_ids)] = True
        return flags

    def reordering(
        self, sides: tuple[str, str], panels: Sequence[Panel | None], label: str, topics: Flags, alpha: float, seed: int
    ) -> Reordering:
        """On these topics of the qrels, where every run has a value under both."""
        first, second = panels
        if first is None or second is None:
            return Reordering(*sides, label, 0)
        shared = topics[self.plan.qrels.topic_index.positions(first.topics)]
        shared &= first.present.all(0) & second.present.all(0)
        if not shared.any():
            return Reordering(*sides, label, 0)
        parts = [panel.part(np.arange(len(self.runs)), shared) for panel in (first, second)]
        a, b = (part.sign * part.summaries() for part in parts)
        found = correlations(a, b)
        by_topic = [part.sign * part.linear() for part in parts]
        low, high = correlation_intervals(by_topic[0], by_topic[1], alpha, seed).T
        numbers = as_numbers(np.array([found, np.minimum(low, found), np.maximum(high, found)]).T.ravel())
        best = (self.runs[int(merit.argmax())].name if np.ptp(merit) > 0 else None for merit in (a, b))
        figures: list[Any] = [*numbers, swaps(a, b), *best]
        return Reordering(*sides, label, int(shared.sum()), *figures)
