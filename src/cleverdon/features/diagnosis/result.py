"""The result of `diagnose`."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from cleverdon.core.errors import quote
from cleverdon.core.messages import msg, plural
from cleverdon.core.origin import ModelLabels, Ungraded
from cleverdon.core.types import TableLike
from cleverdon.features.diagnosis.analysis import TopicDiagnosis
from cleverdon.features.diagnosis.failures import MISS_CAUSES, NOISE_CAUSES, Failure, FailureKind, read_causes
from cleverdon.features.diagnosis.render import diagnosis_blocks, totals_sentence
from cleverdon.features.diagnosis.sampling import MIN_TAGGED, SampledCauses, estimate
from cleverdon.features.search.builtin.settings import SearchSettings
from cleverdon.formats.sheets import plain_id
from cleverdon.output.blocks import Block
from cleverdon.output.language import Translator, translator
from cleverdon.output.result import Result, plain
from cleverdon.store.feedback import CAUSES

_FAILURE_KEYS = ("topic", "document", "kind", "reason", "cause", "detail", "rank", "grade", "title", "tagged")
_TOPIC_KEYS = "query relevant retrieved hits recall precision unjudged explained clauses suggestions".split()


@dataclass(frozen=True, eq=False, repr=False)
class Diagnosis(Result):
    """The misses and false results (noise) of a search, each with its reason.

    Attributes:
        topics: Each topic's counts, failures, clause effects and suggested terms.
        settings: The settings of the built-in engine that explain the search, or None if only runs were used.
        cutoff: The rank to which results were read, or None if they are an unranked set.
        rel: The lowest grade that counts as relevant.
        per_topic: Whether the display lists every failure of every topic.
        run: The name of the run, if one was given.
        others: The diagnoses of a study's other runs, if no run was named.
        ungraded: What has no grade yet, if the judgments are those of an unfinished study.
        seed: The seed of the random sample of failures.
        sheet: The file to which that sample was written, if any.
    """

    topics: Sequence[TopicDiagnosis]
    settings: SearchSettings | None
    cutoff: int | None
    rel: float
    warnings: list[str]
    model_labels: Sequence[ModelLabels]
    per_topic: bool
    run: str = ""
    others: Sequence[Diagnosis] = ()
    ungraded: Ungraded | None = None
    seed: int = 0
    sheet: str = ""

    @property
    def failures(self) -> list[Failure]:
        """Every miss and false result, topic by topic."""
        return [failure for topic in self.topics for failure in topic.failures]

    def reasons(self, kind: FailureKind) -> dict[str, int]:
        """The number of failures of this kind, for each reason."""
        counts = Counter(failure.reason for failure in self.failures if failure.kind == kind)
        return {reason: counts[reason] for reason in (MISS_CAUSES if kind == "miss" else NOISE_CAUSES)}

    @property
    def causes(self) -> dict[str, dict[str, int]]:
        """The number of failures for each cause, whether it was `detected` or `tagged`."""
        return _by_cause((cause, f.kind) for f in self.failures for cause in {f.cause, *f.tagged})

    @property
    def detected(self) -> dict[str, dict[str, int]]:
        """The number of failures for each cause that was detected, without people's tags."""
        return _by_cause((f.cause, f.kind) for f in self.failures)

    @property
    def tagged(self) -> dict[str, dict[str, int]]:
        """The number of failures for each cause that people gave."""
        return _by_cause((cause, f.kind) for f in self.failures for cause in f.tagged)

    @property
    def undetermined(self) -> dict[str, int]:
        """The number of failures whose reason shows no cause, so that only a person can tell."""
        counts = Counter(failure.kind for failure in self.failures if failure.cause is None)
        return {"misses": counts["miss"], "noise": counts["noise"]}

    @property
    def estimated(self) -> dict[str, SampledCauses]:
        """For "miss" and "noise", each cause's share with a 95% interval, if people tagged the random sample."""
        return estimate(self.failures, self.seed)

    def with_causes(self, causes: TableLike, *, encoding: str | None = None) -> Self:
        """A copy with the causes that people found.

        Args:
            causes: A table with the columns topic, document and cause, or a list of such triples. If it has a
                column `run`, the rows of other runs are left out.
            encoding: The text encoding of a file. By default it is detected.
        """
        added: dict[tuple[str, str], list[str]] = defaultdict(list)
        tagged, seed = read_causes(causes, encoding)
        known = {(failure.topic, failure.document) for failure in self.failures}
        for run, tag in tagged:
            if run in ("", self.run):
                typed, plain = (tag.topic, tag.document), (plain_id(tag.topic), plain_id(tag.document))
                added[plain if typed not in known and plain in known else typed].append(tag.cause)
        warnings = list(self.warnings)
        if tagged and not added:
            warnings.append(
                msg(
                    "the causes are left out, because they were tagged for other runs, such as {example}. Diagnose "
                    "that run, or remove the run column if they apply to this one too.",
                    example=quote(tagged[0][0]),
                )
            )

        def with_tags(failure: Failure) -> Failure:
            tags = dict.fromkeys([*failure.tagged, *added.pop((failure.topic, failure.document), ())])
            return replace(failure, tagged=tuple(tags)) if tags else failure

        topics = [replace(topic, failures=list(map(with_tags, topic.failures))) for topic in self.topics]
        if added:
            topic, document = next(iter(added))
            warnings.append(
                plural(
                    "{count} tagged document left out because each is neither a miss nor noise, such as {document} in "
                    "topic {topic}.",
                    "{count} tagged documents left out because each is neither a miss nor noise, such as {document} "
                    "in topic {topic}.",
                    len(added),
                    document=quote(document),
                    topic=quote(topic),
                )
            )
        result = replace(self, topics=topics, warnings=warnings, seed=self.seed if seed is None else seed)
        if seed is not None and not result.estimated:
            warnings.append(
                msg(
                    "no share is estimated, since too little of the sample is tagged. Tag at least {least} misses or "
                    "false results, from the first of the sheet down, and give the options with which it was drawn.",
                    least=MIN_TAGGED,
                )
            )
        return result

    def finding(self) -> str:
        return totals_sentence(self, translator("en")).removesuffix(".")

    def blocks(self, tr: Translator) -> list[Block]:
        return diagnosis_blocks(self, tr)

    def to_dict(self) -> dict[str, Any]:
        return {
            "run": self.run or None,
            "causes": self.causes,
            "detected": self.detected,
            "tagged": self.tagged,
            "undetermined": self.undetermined,
            "estimated": plain(self.estimated),
            "misses": self.reasons("miss"),
            "noise": self.reasons("noise"),
            "unjudged": sum(len(topic.unjudged) for topic in self.topics),
            "failures": [_fields(failure, _FAILURE_KEYS) for failure in self.failures],
            "topics": {topic.topic: _fields(topic, _TOPIC_KEYS) for topic in self.topics},
            "conventions": {
                "cutoff": self.cutoff,
                "rel": self.rel,
                **(self.settings.to_dict() if self.settings else {}),
            },
            "warnings": self.warnings,
            **({"others": [other.to_dict() for other in self.others]} if self.others else {}),
        }

    def records(self) -> Iterable[Sequence[Any]]:
        yield (*_FAILURE_KEYS, "run") if self.others else _FAILURE_KEYS
        for diagnosis in (self, *self.others):
            for failure in diagnosis.failures:
                row = _fields(failure, _FAILURE_KEYS) | {"tagged": " ".join(failure.tagged)}
                yield [*row.values(), diagnosis.run] if self.others else list(row.values())


def _by_cause(found: Iterable[tuple[str | None, str]]) -> dict[str, dict[str, int]]:
    counts = Counter(found)
    return {cause: {"misses": counts[cause, "miss"], "noise": counts[cause, "noise"]} for cause in CAUSES}


def _fields(item: Failure | TopicDiagnosis, keys: Sequence[str]) -> dict[str, Any]:
    return {key: plain(getattr(item, key)) for key in keys}
