"""Scoring a run: the join with the qrels, each measure on each topic, and the summaries."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import fields, replace
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np

from cleverdon.core.caching import cached_property
from cleverdon.core.classes import light_dataclass
from cleverdon.core.errors import UsageError, quote
from cleverdon.core.join import Joined, join
from cleverdon.core.messages import msg, plural, sentences
from cleverdon.core.qrels import BaseQrels, regraded
from cleverdon.core.ranking import Ranking
from cleverdon.core.run import BaseRun
from cleverdon.core.segments import Flags, Floats
from cleverdon.core.spans import MAX_OFFSET, has_spans
from cleverdon.core.strings import NO_STRINGS
from cleverdon.features.evaluate.inputs import Conventions, SpanRules
from cleverdon.features.evaluate.pairing import like_comments, refuse_swapped, review_pairing
from cleverdon.features.evaluate.result import Scores, as_number
from cleverdon.features.evaluate.tallies import Measured, Summaries, Tally
from cleverdon.formats.grades import scale_text
from cleverdon.formats.reading import Reader
from cleverdon.measures.notation import Request, parse_all
from cleverdon.measures.registry import defaults_for
from cleverdon.measures.scoring import Scorer

if TYPE_CHECKING:
    from cleverdon.features.evaluate.traffic import Traffic

DEFAULT_MEASURES = ("nDCG@10", "AP", "RR", "P@10", "R@100", "Judged@10")
DEFAULT_SET_MEASURES = ("SetR", "SetP", "F", "Judged")
DEFAULT_SPAN_MEASURES = ("SpanR@5", "SpanP@5", "SpanIoU@5", "nDCG@10", "RR", "Chars@5")
DEFAULT_SPAN_SET_MEASURES = ("SpanR", "SpanP", "SpanIoU", "Chars")
DEFAULT_SAMPLED_MEASURES = ("infNDCG", "xinfAP", "infP@10", "Judged@10")
DEFAULT_SUBTOPIC_MEASURES = ("alpha_nDCG@20", "ERR_IA@20", "NRBP", "StRecall@20", "Judged@10")
# From this many judged topics on, it pays to score those that a run lacks only once for all runs.
_MANY_TOPICS = 100


@light_dataclass
class Plan:
    """Judgments, measures and conventions, checked once and applied to any number of runs."""

    qrels: BaseQrels
    requests: Sequence[Request] | None  # None: the defaults, which depend on whether a run is ranked
    conventions: Conventions
    # By name. One that differs from run to run is a function of the run, the topics scored and a list of warnings.
    inputs: Mapping[str, Any]
    spans: SpanRules = SpanRules()
    traffic: Traffic | None = None

    def __post_init__(self) -> None:
        for request in self.requests_for(unranked=False):
            self._require_usable(request)

    def evaluate(self, run: BaseRun) -> Scores:
        return self.score(run, self.join(run))

    def evaluate_in_loop(self, run: BaseRun) -> Scores:
        """As `evaluate`, at the cost of the run's topics only. The details of the scores are computed when read."""
        if not self._is_plain:
            return self.evaluate(run)
        sparse = self.conventions.missing == "skip" or len(self.qrels.topics) >= _MANY_TOPICS
        return self._score(run, self.join(run, sparse=sparse))

    @cached_property
    def _is_plain(self) -> bool:
        """Whether each topic's values are known to depend on nothing but its results and the qrels."""
        is_built_in = all(request.measure.built_in for request in self.requests or ())
        return is_built_in and not (
            self.inputs or self.traffic or self.qrels.has_spans or len(like_comments(self.qrels))
        )

    def join(self, run: BaseRun, whole: bool = True, sparse: bool = False) -> Joined:
        if self.conventions.order is None:
            refuse_swapped(self.qrels, run)
        if self.qrels.has_spans:
            return self._join_chunks(run, whole)
        if not (run.origin.spans or self.spans.maxp):
            joined = self._join_documents(run, whole, sparse)
            # Ids are searched for spans only if none is judged, so that an ordinary run is not slowed.
            if len(joined.ranking.topic) or not is_chunked(run):
                return joined
        return replace(self._join_documents(self.as_scored(run), whole, sparse), rolled_up=True)

    def as_scored(self, run: BaseRun) -> BaseRun:
        """The run itself or, if the qrels judge documents and it has chunks, the documents of those."""
        return run if self.qrels.has_spans else self.by_document(run)

    def by_document(self, run: BaseRun) -> BaseRun:
        if not (self.spans.maxp or is_chunked(run)):
            return run
        from cleverdon.features.evaluate.chunks import rolled_up

        return rolled_up(run, self.conventions, self.spans)

    def _join_chunks(self, run: BaseRun, whole: bool) -> Joined:
        from cleverdon.features.evaluate.chunks import join_chunks

        if not whole:
            raise UsageError(msg("judgments of spans cannot be scored on Spark. Use `cleverdon.evaluate`."))
        joined = join_chunks(self.qrels, run, self.conventions, self.spans)
        assert joined.ranking.chunks
        counts_text = [r.label for r in self.requests_for(joined.unranked) if r.measure.reads == "spans"]
        if counts_text and np.diff(joined.ranking.chunks.bounds).max(initial=0) == MAX_OFFSET:
            raise run.origin.error(
                msg(
                    "it has whole documents, whose lengths {label} needs. Give the documents with --docs.",
                    label=counts_text[0],
                )
            )
        return joined

    def _join_documents(self, run: BaseRun, whole: bool, sparse: bool) -> Joined:
        order = self.conventions.order
        if self.conventions.preset:
            from cleverdon.features.evaluate.presets import prepared

            run, order = prepared(self.conventions.preset, run, order)
        return join(self.qrels, run, order, self.conventions.duplicates, whole, self._list_depth, sparse=sparse)

    @cached_property
    def _list_depth(self) -> float:
        """The depth down to which some measure reads all results, judged or not."""
        return max((r.cutoff or np.inf for r in self.requests_for(False) if r.measure.reads == "lists"), default=0)

    @property
    def pools(self) -> bool:
        """Whether a measure compares each run with the others, so that `pooled` must come before `score`."""
        return any(request.measure.pools for request in self.requests or ())

    def pooled(self, joins: Sequence[Joined]) -> Plan:
        """The plan for these runs scored together."""
        if not self.pools or len(joins) < 2:
            return self
        from cleverdon.measures.user import RunPool

        return replace(self, inputs={**self.inputs, "pool": RunPool([joined.ranking for joined in joins])})

    def scorer(self, ranking: Ranking) -> Scorer:
        return Scorer(ranking, self.conventions.rel, self.conventions.judged_only, self.inputs)

    def score(self, run: BaseRun, joined: Joined) -> Scores:
        return self._score(run, joined).completed()

    def _score(self, run: BaseRun, joined: Joined) -> Scores:
        topics, warnings = review_pairing(self.qrels, run, joined, self.conventions.missing)
        warnings = [*self.qrels.origin.warnings, *joined.warnings, *warnings]
        own = {name: value(run, topics, warnings) for name, value in self.inputs.items() if callable(value)}
        plan = replace(self, inputs={**self.inputs, **own}) if own else self
        if "holdings" in plan.inputs:
            warnings += _holdings_warnings(run, joined.ranking, plan.inputs["holdings"], self.conventions.rel)
        result = plan.measure(run, joined, topics, warnings)
        return plan._with_pertinence(result, run, joined, topics) if "pertinence" in self.inputs else result

    def _with_pertinence(self, result: Scores, run: BaseRun, joined: Joined, topics: Flags) -> Scores:
        """Score the same ranking under the pertinence judgments. The gap is over the topics that have both."""
        other = self.inputs["pertinence"]
        qrels = self.qrels.memo(("regraded", other), lambda: regraded(self.qrels, other))
        both = topics & (qrels.count(~np.isnan(qrels.grade)) > 0)
        if not both.any():
            raise other.origin.error(msg("it has none of the topics that are scored for {name}.", name=run.name))
        second = replace(self, qrels=qrels, requests=result.requests)
        pertinence = second.measure(run, replace(joined, ranking=joined.ranking.under(qrels)), both).completed()
        relevance = result
        warnings = [msg("by pertinence, {warning}", warning=warning) for warning in pertinence.warnings]
        if lacking := int(topics.sum() - both.sum()):
            relevance = self.measure(run, joined, both)
            warnings.append(
                plural(
                    "{name}: {count} judged topic has no pertinence judgments: left out of pertinence and the gap.",
                    "{name}: {count} judged topics have no pertinence judgments: left out of pertinence and the gap.",
                    lacking,
                    name=other.origin.name,
                )
            )
        gap = {
            label: None if value is None or pertinence[label] is None else value - pertinence[label]
            for label, value in relevance.items()
        }
        return replace(result, pertinence=pertinence, gap=gap, warnings=[*result.warnings, *warnings])

    def measure(self, run: BaseRun, joined: Joined, topics: Flags, warnings: Sequence[str] = ()) -> Scores:
        """The measures on these topics. Inputs that differ from run to run must be this run's already.

        The scores hold on to the ranking until they are `completed`, and compute details only when asked.
        """
        self.require_ranking(run, joined.unranked)
        scores = self._scores(run, self.measured(joined, topics), joined.order, warnings)
        if self.traffic:
            scores.conventions["traffic"] = self.traffic.column
        if joined.ranking.chunks or joined.rolled_up:
            scores.conventions["chunks"] = "maxp" if joined.rolled_up else "spans"
        return scores

    def require_ranking(self, run: BaseRun, unranked: bool) -> None:
        if unranked and (ranked := [request.label for request in self.requests_for(unranked) if request.ranked]):
            cause = msg(
                "it is an unranked set, with one score and one rank throughout, but {label} needs a ranking. Use "
                "set measures such as SetR and SetP, or --order file if the lines are in rank order.",
                label=ranked[0],
            )
            hint = msg("If the scores only happen to be equal, --order score breaks the ties by id.")
            raise run.origin.error(sentences(cause, hint if run.sequence == "keys" else ""))

    def measured(self, joined: Joined, scored: Flags) -> Measured:
        """Each measure on every topic of the ranking, and the tally of the scored ones."""
        unranked = joined.unranked
        empty = None
        if self.conventions.missing == "zero" and not isinstance(joined.ranking.topics, slice):
            if unranked not in self._empty:
                nothing = Joined.of_nothing(self.qrels, unranked)
                self._empty[unranked] = self.measured(nothing, ~nothing.present)
            empty = self._empty[unranked]
        return Measured(self.requests_for(unranked), self.scorer, joined, scored, self.micro, self.weights, empty)

    def conclude(self, run: BaseRun, tally: Tally, order: str, unranked: bool, warnings: Sequence[str]) -> Scores:
        """The summaries of a whole run, without per-topic values."""
        scores = self._scores(run, Summaries(self.requests_for(unranked), unranked, tally), order, warnings)
        return replace(scores, topic_ids=NO_STRINGS, arrays={}, counted={}, ratios={})

    def _scores(self, run: BaseRun, parts: Summaries, order: str, warnings: Sequence[str]) -> Scores:
        totals = parts.totals
        origin = self.qrels.origin
        subtopics = {"subtopics": True} if self.qrels.subtopics else {}
        return Scores.deferred(
            parts,
            name=run.name,
            requests=parts.requests,
            summary={r.label: as_number(totals[r.label].summary(r.measure), r.measure.integer) for r in parts.requests},
            unranked=parts.unranked,
            conventions={
                **vars(self.conventions),
                "order": order,
                **subtopics,
            },
            warnings=[*warnings, *parts.undefined_warnings(run.origin.name)],
            model_labels=origin.model_labels,
            ungraded=origin.ungraded,
            weights=parts.weights,
        )

    @cached_property
    def _empty(self) -> dict[bool, Measured]:
        """The measures of a ranked and of an unranked run with no results, once they were needed."""
        return {}

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @cached_property
    def weights(self) -> Floats | None:
        """The traffic of each judged topic, if means are weighted."""
        return None if self.traffic is None else self.traffic.of(self.qrels.topics)

    @property
    def micro(self) -> bool:
        return self.conventions.average == "micro"

    def requests_for(self, unranked: bool) -> Sequence[Request]:
        return self.requests or self._defaults[unranked]

    @cached_property
    def _defaults(self) -> list[Sequence[Request]]:
        return [self._default_requests(unranked) for unranked in (False, True)]

    def _default_requests(self, unranked: bool) -> Sequence[Request]:
        labels: Sequence[str] = DEFAULT_MEASURES
        if self.qrels.has_spans:
            labels = DEFAULT_SPAN_SET_MEASURES if unranked else DEFAULT_SPAN_MEASURES
        elif unranked:
            labels = DEFAULT_SET_MEASURES
        elif self.qrels.subtopics is not None:
            labels = DEFAULT_SUBTOPIC_MEASURES
        elif "stratum" in self.qrels.rows.values and (self.qrels.grade == -1).any():
            labels = DEFAULT_SAMPLED_MEASURES
        # The collection's size adds no measure, and looking for one would load them all.
        added = [label for name in self.inputs if name != "collection" for label in defaults_for(name)]
        return parse_all([*labels, *added])

    def _require_usable(self, request: Request) -> None:
        if request.measure.reads == "deliveries":
            raise UsageError(
                msg("{label} needs deliveries with their periods. Use `cleverdon alerts`.", label=request.label)
            )
        if request.measure.reads_column == "subtopic" and not _has_subtopics(self.qrels):
            raise self.qrels.origin.error(
                msg(
                    "it has no subtopics, which {label} needs. Give judgments with the columns topic, subtopic, "
                    "document, grade, or name them with --qrels-columns topic,subtopic,doc,grade (columns= in "
                    "Qrels.read).",
                    label=request.label,
                )
            )
        self._require_right_unit(request)
        for need in request.measure.needs:
            if self.inputs.get(need) is None:
                hint = msg("For recommenders, use PopularityNovelty.") if request.measure.name == "Novelty" else ""
                cause = msg("{label} needs {options}.", label=request.label, options="--" + need.replace("_", "-"))
                raise UsageError(sentences(cause, hint))
        threshold = self.conventions.rel if request.rel is None else request.rel
        if threshold <= 0:
            raise UsageError(
                msg(
                    "the relevance threshold is {threshold:g}, but must be above 0. If 0 or less means relevant on "
                    "your scale, map it with --grades.",
                    threshold=threshold,
                )
            )
        if request.measure.binary and not self.qrels.top_grade >= threshold:
            raise self.qrels.origin.error(
                msg(
                    "no grade reaches the relevance threshold of {threshold:g} (the highest is {top:g}), so nothing "
                    "is relevant for {label}. Lower it with --rel, or map the scale with --grades.",
                    threshold=threshold,
                    top=self.qrels.top_grade,
                    label=quote(request.label),
                )
            )

    def _require_right_unit(self, request: Request) -> None:
        measure = request.measure
        if self.qrels.has_spans and (
            measure.pools or measure.reads_column or {"collection", "items", "train"} & {*measure.needs}
        ):
            raise UsageError(
                msg("{label} counts documents, and the judgments are spans. Add --maxp.", label=request.label)
            )
        if measure.reads != "spans":
            return
        if self.spans.maxp:
            raise UsageError(
                msg("{label} counts characters, and --maxp scores whole documents. Leave one out.", label=request.label)
            )
        if not self.qrels.has_spans:
            raise self.qrels.origin.error(
                msg(
                    "it judges whole documents, but {label} needs spans. Give each judgment the columns start and "
                    "end, or quote. Other measures, such as R@5, score the documents of the chunks.",
                    label=request.label,
                )
            )
        if self.conventions.judged_only if request.judged_only is None else request.judged_only:
            raise UsageError(
                msg("{label} pays for every chunk, judged or not. Leave out --judged-only.", label=request.label)
            )


def is_chunked(run: BaseRun) -> bool:
    """Whether the run names spans, to judge by its columns or by its first rows."""
    return bool(run.origin.spans) or any(has_spans(piece().docs) for piece in islice(run.pieces(), 1))


def with_grade_scale(scores: Scores, reader: Reader) -> Scores:
    """Add to the conventions of new scores the `grades` mapping that the qrels were read with."""
    scores.conventions["grades"] = None if reader.grades is None else scale_text(reader.grades)
    if scores.pertinence is not None:
        with_grade_scale(scores.pertinence, reader)
    return scores


def _has_subtopics(qrels: BaseQrels) -> bool:
    """A column with one value throughout is TREC's unused one."""
    return qrels.subtopics is not None and bool(np.ptp(qrels.subtopics.values["subtopic"]))


def _holdings_warnings(run: BaseRun, ranking: Ranking, holdings: BaseQrels, rel: float) -> Iterator[str]:
    rows = ranking.row[(ranking.grade >= rel) & ~ranking.qrels.among(holdings)[ranking.row]]
    if len(rows):
        yield plural(
            "{name}: it retrieved {count} relevant document that {holdings} does not list, such as {example}.",
            "{name}: it retrieved {count} relevant documents that {holdings} does not list, such as {example}.",
            len(rows),
            name=run.origin.name,
            holdings=holdings.origin.name,
            example=quote(ranking.qrels.rows.docs.text(rows[0])),
        )
