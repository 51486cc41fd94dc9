"""Measures of a ranking under binary relevance."""

from __future__ import annotations

import numpy as np

from cleverdon.measures.hits import Hits, PerTopic, Ratio
from cleverdon.measures.registry import measure, one_of


@measure("P", aliases=["precision"], cutoff="required", additive=True, on_spans="chunks")
def precision(hits: Hits) -> Ratio:
    """Share of the top k that is relevant.

    It divides by k even if fewer documents came back; SetP@k divides by those that did.
    """
    return Ratio(hits.count, np.asarray(hits.cutoff))


@measure("R", aliases=["recall"], ranked=False, on_spans="found")
def recall(hits: Hits) -> Ratio:
    """Share of all relevant documents that is in the top k."""
    return Ratio(hits.count, hits.relevant)


@measure("Success", aliases=["hit_rate"], ranked=False)
def success(hits: Hits) -> PerTopic:
    """1 if the top k holds a relevant document, otherwise 0."""
    return hits.count > 0


@measure("Hits", ranked=False, bounded=False, additive=True, on_spans="found")
def hit_count(hits: Hits) -> PerTopic:
    """Number of relevant documents in the top k.

    Some papers use this name for Success@k.
    """
    return hits.count


@measure("RR", aliases=["MRR", "recip_rank", "reciprocal_rank"])
def reciprocal_rank(hits: Hits) -> PerTopic:
    """One over the rank of the first relevant document; 0 if there is none.

    It takes few values, so it needs many topics to tell systems apart.
    """
    return hits.sum((hits.ordinal == 1) / hits.rank)


@measure("AP", aliases=["MAP", "map_cut", "average_precision"], limits={"over": one_of("relevant", "min")})
def average_precision(hits: Hits, over: str = "relevant") -> PerTopic:
    """Mean of the precision at each relevant document; one that is not retrieved counts as 0.

    With a cutoff it still divides by all relevant documents, as trec_eval's map_cut does. With over=min it divides
    by min(k, relevant), as Spark's meanAveragePrecisionAt does. Some textbooks divide by the relevant documents
    retrieved, which gives a higher value.
    """
    relevant = np.minimum(hits.relevant, hits.cutoff) if over == "min" and hits.cutoff else hits.relevant
    return hits.sum(hits.ordinal / hits.rank) / relevant


@measure("GMAP", aliases=["gm_map"], summary="geometric")
def geometric_average_precision(hits: Hits) -> PerTopic:
    """AP summarised by the geometric mean, which stresses the worst topics."""
    return average_precision(hits)


@measure("Rprec", aliases=["R-precision"])
def r_precision(hits: Hits) -> PerTopic:
    """Precision at rank R, where R is the number of relevant documents."""
    return hits.sum(hits.rank <= hits.relevant[hits.topic]) / hits.relevant


@measure("IPrec", aliases=["iprec_at_recall"], cutoff="level")
def interpolated_precision(hits: Hits, level: float) -> PerTopic:
    """Highest precision at any recall of at least the given level.

    The level is met exactly. trec_eval rounds the number of relevant documents needed, so it can be higher.
    """
    reached = hits.ordinal / hits.relevant[hits.topic] >= level
    return hits.max(reached * (hits.ordinal / hits.rank))


@measure("AP11", aliases=["11pt_avg"])
def eleven_point_average(hits: Hits) -> PerTopic:
    """Mean of IPrec at the recall levels 0.0, 0.1, ... 1.0."""
    return np.mean([interpolated_precision(hits, tenths / 10) for tenths in range(11)], axis=0)
