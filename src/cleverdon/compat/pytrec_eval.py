"""pytrec_eval's interface and results: `from cleverdon.compat import pytrec_eval`."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import repeat
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from cleverdon.compat.trec_eval import catalogue, parameters
from cleverdon.compat.trec_eval.scoring import ScoringRules
from cleverdon.core.errors import InputError, UsageError, counted, quote
from cleverdon.core.qrels import BaseQrels
from cleverdon.core.run import BaseRun
from cleverdon.formats.cells import as_strings
from cleverdon.formats.reading import Reader

if TYPE_CHECKING:
    from cleverdon.features.evaluate.data import Qrels, Run

__all__ = [
    "RelevanceEvaluator",
    "compute_aggregated_measure",
    "parse_qrel",
    "parse_run",
    "supported_measures",
    "supported_nicknames",
]

T = TypeVar("T")

supported_nicknames = {nickname: set(names) for nickname, names in catalogue.nicknames(ScoringRules.release).items()}
supported_measures = set(supported_nicknames["all_trec"])

_READER = Reader()
_WITH_PARAMETERS = re.compile(r"(.+?)[._](-?\.?\d.*)")


class RelevanceEvaluator:
    """Judgments and measures, prepared once for any number of runs.

    A measure is a name such as "map", a name with parameters such as "ndcg_cut.5,10" or "P_10", or a nickname.
    """

    def __init__(
        self,
        query_relevance: Mapping[str, Mapping[str, int]] | Qrels,
        measures: Iterable[str],
        relevance_level: int = 1,
        judged_docs_only_flag: bool = False,
    ) -> None:
        if not isinstance(relevance_level, int | np.integer) or relevance_level < 1:
            raise TypeError(f"relevance_level is {relevance_level!r}; it must be a whole number from 1 up.")
        self._rules = ScoringRules(level=int(relevance_level), judged_only=bool(judged_docs_only_flag))
        columns = catalogue.select(map(_spelled_for_trec_eval, measures), self._rules.release)
        self._columns = columns
        self._keys = [_key(column, columns) for column in columns]
        has_judgments = isinstance(query_relevance, BaseQrels) or any(map(len, query_relevance.values()))
        self._qrels = _READER.qrels(query_relevance) if has_judgments else None

    def evaluate(self, scores: Mapping[str, Mapping[str, float]] | Run) -> dict[str, dict[str, float]]:
        """Each measure for each of the run's topics that has judgments, in the run's order."""
        if not scores or self._qrels is None:
            return {}
        if isinstance(scores, BaseRun):
            # trec_eval orders by score alone, so a run that is ordered by position needs scores that agree.
            scores = scores.to_dict() if scores.sequence == "ranks" else scores
        elif not isinstance(scores, Mapping) or not all(
            issubclass(k, Mapping) for k in set(map(type, scores.values()))
        ):
            raise TypeError("the run must be a dict from topic to a dict from document id to score.")
        ranking = self._rules.join(self._qrels, _READER.run(scores), sparse=True).ranking
        topics = list(scores)
        names = topics if set(map(type, topics)) == {str} else as_strings(topics).exact_texts()
        at = self._qrels.topic_index.positions_of(names)
        if -1 in at:
            topics = [topic for topic, place in zip(topics, at, strict=True) if place >= 0]
            at = [place for place in at if place >= 0]
        if not at:
            return {}
        judged = np.array(at)
        if not isinstance(ranking.topics, slice):
            judged = ranking.topics.searchsorted(judged)
        results = list(map(dict.copy, repeat(dict.fromkeys(self._keys, 0.0), len(judged))))
        for key, values in zip(self._keys, self._rules.values(ranking, self._columns), strict=True):
            if values.dtype.kind != "S":  # pytrec_eval returns only floats, so relstring stays 0
                for result, value in zip(results, values[judged].tolist(), strict=True):
                    result[key] = value
        return dict(zip(topics, results, strict=True))


def _spelled_for_trec_eval(measure: str) -> str:
    is_plain_name = measure in supported_nicknames or measure in supported_measures
    match = None if is_plain_name else _WITH_PARAMETERS.fullmatch(measure)
    name = match[1] if match else measure
    if not supported_nicknames.get(name, {name}) <= supported_measures:
        raise UsageError(f"unsupported measure {measure}")
    if not match:
        return name
    values = match[2].split(",")
    # Unlike trec_eval, pytrec_eval allows a repeated cutoff. Weights may be equal in both.
    return f"{name}.{','.join(values if name == 'utility' else dict.fromkeys(values))}"


def _key(column: catalogue.Column, columns: list[catalogue.Column]) -> str:
    """Only cutoffs and levels show in the key, unless two settings of one measure must be told apart."""
    entry = column.entry
    shown = entry.parser in (parameters.cutoffs, parameters.levels) or sum(c.entry is entry for c in columns) > 1
    return column.label if shown else entry.name


def compute_aggregated_measure(measure: str, values: Sequence[float]) -> float:
    """The sum for a count, the geometric mean for `gm_` (whose values are logarithms), or else the mean."""
    if measure.startswith("num_"):
        return float(np.sum(values))
    mean = np.mean(values)
    return float(np.exp(mean) if measure.startswith("gm_") else mean)


def parse_run(f_run: Iterable[str]) -> dict[str, dict[str, float]]:
    """The lines of a TREC run, as a dict from topic to a dict from document id to score."""
    return _parse(f_run, "run", 6, 4, float)


def parse_qrel(f_qrel: Iterable[str]) -> dict[str, dict[str, int]]:
    """The lines of TREC qrels, as a dict from topic to a dict from document id to grade."""
    return _parse(f_qrel, "qrels", 4, 3, int)


class _RepeatedDocument(InputError, AssertionError):
    """pytrec_eval asserts, and callers catch that."""


def _parse(
    lines: Iterable[str], name: str, width: int, value_field: int, read: Callable[[str], T]
) -> dict[str, dict[str, T]]:
    """The result is Python objects, one or two for each line, so splitting in bulk would gain nothing."""
    name = str(getattr(lines, "name", name))
    topics: dict[str, dict[str, T]] = defaultdict(dict)
    topic = None
    docs = {}
    for line, fields in enumerate(map(str.split, lines), 1):
        try:
            if len(fields) != width:
                raise ValueError(f"it has {counted(len(fields), 'field')}, not {width}")
            value = read(fields[value_field])
        except ValueError as error:
            if not fields or fields[0].lstrip("\ufeff")[:1] in ("#", ""):
                continue
            raise InputError(f"the line cannot be read: {error}.", name, line, " ".join(fields)) from None
        if fields[0] != topic:
            topic = fields[0]
            docs = {} if topic == "#" else topics[topic.lstrip("\ufeff")]
        if fields[2] in docs and topic != "#":
            raise _RepeatedDocument(f"topic {quote(topic)} lists document {quote(fields[2])} twice.", name, line)
        docs[fields[2]] = value
    return topics
