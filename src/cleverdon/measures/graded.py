"""Measures that weigh grades, or model a user who reads down the ranking."""

from __future__ import annotations

import numpy as np

from cleverdon.core.errors import UsageError
from cleverdon.core.messages import msg
from cleverdon.core.ranking import Ranking
from cleverdon.core.segments import Floats, bounds_of, stable_order
from cleverdon.measures.hits import Hits, PerTopic
from cleverdon.measures.registry import FRACTION, NOT_NEGATIVE, POSITIVE, WHOLE, Limit, measure, number, one_of

Gain = str | dict[float, float]

# ir_measures calls the two rules log2 and exp-log2.
_LINEAR = ("linear", "log2")
_EXPONENTIAL = ("exp", "exp-log2")

GAIN: Limit = (
    lambda gain: (
        all(0 <= value < np.inf for value in gain.values())
        if isinstance(gain, dict)
        else gain in _LINEAR + _EXPONENTIAL
    ),
    msg("linear, exp, or a map from grade to a gain of 0 or more, such as {1:1,2:5}"),
)


def gain_of(grade: Floats, gain: Gain) -> Floats:
    """A grade that a map leaves out is its own gain, as in trec_eval. Negative grades give none."""
    if gain in _EXPONENTIAL:
        if grade.max(initial=0) > 1000:
            raise UsageError(msg("a grade above 1,000 is too high for gain=exp. Map the grades with --grades."))
        return np.maximum(np.exp2(grade) - 1, 0)
    gains = np.maximum(grade, 0)
    if isinstance(gain, dict):
        for level, value in gain.items():
            gains[grade == level] = value
    return gains


def docs_with_gain(hits: Hits, gain: Gain) -> tuple[Hits, Floats]:
    """The retrieved documents that may give gain, and their gains."""
    docs = hits.pooled if isinstance(gain, dict) else hits.graded
    return docs, docs.grade if gain in _LINEAR else gain_of(docs.grade, gain)


def ideal_for(hits: Hits, gain: Gain) -> Hits:
    """The best ranking under this gain. A map need not rise with the grade."""
    if not isinstance(gain, dict):
        return hits.ideal
    qrels = hits.qrels

    def best() -> Ranking:
        gains = gain_of(qrels.grade, gain)
        rows = np.flatnonzero(gains > 0)
        rows = rows[np.argsort(-gains[rows])]
        return Ranking.of_rows(qrels, rows[stable_order(qrels.topic[rows])])

    ranking = qrels.memo(("ideal", *gain.items()), best).of_topics(hits.docs.topics)
    return Hits.of(ranking, hits.threshold, hits.cutoff, hits.inputs)


def top_gain(hits: Hits, gain: Gain) -> float:
    """The highest gain on the scale: in the map, or else in the qrels."""
    qrels = hits.qrels
    top = qrels.memo(("top gain", str(gain)), lambda: float(np.fmax.reduce(gain_of(qrels.grade, gain))))
    return max(top, *gain.values()) if isinstance(gain, dict) else top


@measure("DCG", aliases=["dcg_burges(gain=exp)"], binary=False, limits={"gain": GAIN}, bounded=False, additive=True)
def discounted_gain(hits: Hits, gain: Gain = "linear") -> PerTopic:
    """Sum of each document's gain divided by log2(rank + 1).

    The gain is the grade, 2^grade - 1 with gain=exp, or given by a map such as gain={1:1,2:5}.
    """
    docs, gains = docs_with_gain(hits, gain)
    return docs.sum(gains / np.log2(docs.rank + 1))


@measure(
    "nDCG",
    aliases=["ndcg_cut", "ndcg_burges(gain=exp)"],
    binary=False,
    limits={"gain": GAIN, "ties": one_of("break", "average")},
    lay_meaning="How close the ranking comes to the ideal one, with the most relevant first: from 0 to 1.",
)
def normalised_discounted_gain(hits: Hits, gain: Gain = "linear", ties: str = "break") -> PerTopic:
    """DCG divided by that of the best possible ranking (Järvelin and Kekäläinen 2002).

    The ideal comes from all judgments, however few documents came back. The gain is the grade, as in TREC;
    gain=exp gives 2^grade - 1, as in learning to rank. The relevance threshold does not change it. With ties=average
    it is the mean over all orders of tied documents, as in scikit-learn's ndcg_score.

    Textbooks differ. Many use 2^grade - 1, so try gain=exp if your answer is not the book's. Some divide by log2(rank)
    from rank 2 on; here the discount is always log2(rank + 1).
    """
    ideal = hits.memo(("ideal DCG", str(gain), hits.cutoff), lambda hits: discounted_gain(ideal_for(hits, gain), gain))
    return (_averaged_over_ties if ties == "average" else discounted_gain)(hits, gain) / ideal


def _averaged_over_ties(hits: Hits, gain: Gain) -> PerTopic:
    """DCG in which each document has the mean discount of its tie group, which may reach past the cutoff."""
    docs, gains = docs_with_gain(Hits.of(hits.uncut, hits.threshold, None, {}), gain)
    depth = int(hits.retrieved.max())
    discounts = np.concatenate(([0], np.cumsum(1 / np.log2(np.arange(depth) + 2))))
    above = docs.docs.tie_start - 1
    size = docs.docs.tie_size
    return docs.sum(gains * (discounts[np.minimum(above + size, depth)] - discounts[np.minimum(above, depth)]) / size)


@measure(
    "ERR", binary=False, limits={"max_grade": number(lambda x: 0 < x <= 50, msg("a number above 0 and at most 50"))}
)
def expected_reciprocal_rank(hits: Hits, max_grade: float = 4) -> PerTopic:
    """Expected reciprocal of the rank at which the user is satisfied (Chapelle and others 2009).

    A document satisfies with probability (2^grade - 1) / 2^max_grade, as in TREC's Web track.
    """
    _require_grades_up_to(hits, max_grade, "ERR")
    docs = hits.graded
    satisfies = gain_of(docs.grade, "exp") / 2.0**max_grade
    reaches = np.exp(docs.above(np.log1p(-satisfies)))
    return docs.sum(reaches * satisfies / docs.rank)


@measure("RBP", limits={"p": FRACTION, "gain": GAIN}, graded_by="gain", additive=True)
def rank_biased_precision(hits: Hits, p: float = 0.8, gain: Gain | None = None) -> PerTopic:
    """Gain per document read by a user who goes on with probability p (Moffat and Zobel 2008).

    It is binary unless given a gain, which is then divided by the highest on the scale. It is a lower bound:
    RBPResidual says how much unjudged documents could add.
    """
    if gain is None:
        return (1 - p) * hits.sum(p ** (hits.rank - 1.0))
    docs, gains = docs_with_gain(hits, gain)
    return (1 - p) * docs.sum(gains * p ** (docs.rank - 1.0)) / top_gain(hits, gain)


@measure(
    "RBPResidual",
    aliases=["rbp_resid", "rbp_res"],
    better="lower",
    binary=False,
    limits={"p": FRACTION},
    handles_unjudged=True,
)
def rank_biased_residual(hits: Hits, p: float = 0.8) -> PerTopic:
    """How much RBP would rise if every unjudged document, and every rank past the end, were relevant."""
    return np.maximum(1 - rank_biased_precision(hits.judged, p), 0)


@measure("Q", aliases=["Qmeasure"], limits={"beta": NOT_NEGATIVE, "gain": GAIN})
def q_measure(hits: Hits, beta: float = 1, gain: Gain = "linear") -> PerTopic:
    """AP with cumulative gain blended in, weighted by beta (Sakai 2004).

    With beta=0 and no cutoff it is AP. With a cutoff k it divides by min(k, relevant), as NTCIREVAL does.
    """
    gains = gain_of(hits.grade, gain)
    best = ideal_for(hits, gain)
    best = best.pooled.where(best.pooled.grade >= hits.threshold)
    ideal = np.concatenate(([0], np.cumsum(gain_of(best.grade, gain))))
    first = bounds_of(best.count)[hits.topic]
    ideal_gain = ideal[first + np.minimum(hits.rank, best.count[hits.topic])] - ideal[first]
    blended = (hits.ordinal + beta * (hits.above(gains) + gains)) / (hits.rank + beta * ideal_gain)
    return hits.sum(blended) / np.minimum(hits.relevant, hits.cutoff or np.inf)


@measure(
    "INST",
    binary=False,
    limits={
        "T": number(lambda x: 0.5 <= x < 1e9, msg("a number from 0.5 up")),
        "max_grade": POSITIVE,
        "depth": WHOLE,
    },
)
def inst(hits: Hits, T: float = 1, max_grade: float | None = None, depth: int = 1000) -> PerTopic:
    """Gain per document read by a user who wants T units of gain (Moffat and others 2015).

    The gain is the grade divided by max_grade, by default the highest in the qrels. The user reads at most
    `depth` documents, as in cwl_eval.
    """
    from scipy.special import zeta

    _require_grades_up_to(hits, max_grade or np.inf, "INST")
    docs = hits.graded.where(hits.graded.rank <= depth)
    gains = docs.grade / (max_grade or hits.qrels.top_grade)
    # The user goes on from rank i with probability ((x - 1) / x)², where x = i + 2T - gain so far. Between
    # gains that product telescopes: rank i is reached with probability scale / (i + shift)².
    before = 2 * T - 1 - docs.above(gains)
    after = before - gains
    step = 2 * np.log(np.maximum(docs.rank + after, 1e-150) / np.maximum(docs.rank + before, 1e-150))
    scale = (2 * T) ** 2 * np.exp(docs.above(step))
    previous = np.where(docs.ordinal > 1, np.roll(docs.rank, 1), 0)
    read = docs.sum(scale * (zeta(2, previous + 1 + before) - zeta(2, docs.rank + 1 + before)))
    last = docs.max(docs.rank)
    shift = 2 * T - 1 - docs.sum(gains)
    read += (2 * T) ** 2 * np.exp(docs.sum(step)) * (zeta(2, last + 1 + shift) - zeta(2, depth + 1 + shift))
    return docs.sum(gains * scale / (docs.rank + before) ** 2) / read


def _require_grades_up_to(hits: Hits, highest: float, name: str) -> None:
    if hits.qrels.top_grade > highest:
        raise UsageError(
            msg(
                "{qrels} has the grade {grade:g}, above {measure}'s max_grade of {highest:g}. Use "
                "{measure}(max_grade={grade:g}), or map the grades with --grades.",
                qrels=hits.qrels.origin.name,
                grade=hits.qrels.top_grade,
                measure=name,
                highest=highest,
            )
        )
