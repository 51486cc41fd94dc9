"""How deep a run's rankings are, and how much of their top is judged."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from cleverdon.core.ranking import Ranking, is_judged
from cleverdon.core.segments import Flags


@dataclass(frozen=True)
class TopResults:
    """Counts over the topics that have results. The counts of different topics add up."""

    longest: int  # the most results for one topic
    topics: int
    short_topics: int  # with fewer results than the cutoff
    results: int
    judged: int
    non_relevant: int  # judged, with a grade of 0 or less
    qrels_have_non_relevant: bool  # retrieved or not

    def __add__(self, other: TopResults) -> TopResults:
        sums = TopResults(*(a + b for a, b in zip(vars(self).values(), vars(other).values(), strict=True)))
        either = self.qrels_have_non_relevant or other.qrels_have_non_relevant
        return replace(sums, longest=max(self.longest, other.longest), qrels_have_non_relevant=either)

    @property
    def depth(self) -> float:
        """The mean number of results."""
        return self.results / max(self.topics, 1)

    @property
    def judged_share(self) -> float:
        return self.judged / max(self.results, 1)

    @property
    def rest_judged_share(self) -> float:
        """The same, of the results not known to be relevant. A better ranking does not raise it by itself."""
        rest = self.non_relevant + self.results - self.judged
        return self.non_relevant / rest if rest else float(self.qrels_have_non_relevant)


def top_results(ranking: Ranking, scored: Flags | slice, cutoffs: Iterable[int | None]) -> dict[int | None, TopResults]:
    """By cutoff, where None stands for all results."""
    judged = is_judged(ranking.grade)
    if not isinstance(scored, slice):
        judged &= scored[ranking.topic]
    length = ranking.length[scored]
    length = length[length > 0]
    longest = int(length.max(initial=0))
    qrels = ranking.chunks.excerpts.qrels if ranking.chunks else ranking.qrels
    in_qrels = qrels.memo("non-relevant", lambda: bool((is_judged(qrels.grade) & (qrels.grade <= 0)).any()))
    # A chunk that repeats relevant text has no credit, but nobody judged it not relevant.
    kinds = (judged, judged & (ranking.grade <= 0) & in_qrels)

    def down_to(cutoff: int | None) -> TopResults:
        last = min(cutoff or longest, longest)
        is_top = ranking.rank <= last
        judged, non_relevant = (int(np.count_nonzero(kind & is_top)) for kind in kinds)
        short = int(np.count_nonzero(length < cutoff)) if cutoff else 0
        results = int(np.minimum(length, last).sum())
        return TopResults(last, len(length), short, results, judged, non_relevant, in_qrels)

    return {cutoff: down_to(cutoff) for cutoff in cutoffs}
