"""Runs and qrels as kinds of table: their roles, the headings of each, and advice on naming the columns."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Self

from cleverdon.core.classes import light_dataclass
from cleverdon.core.errors import InputError
from cleverdon.core.messages import msg, sentences
from cleverdon.formats import header
from cleverdon.formats.columns import Schema
from cleverdon.formats.header import Vocabulary, names
from cleverdon.formats.table import InputTable

SWAPPED = msg("Are the two swapped? The qrels come first.")


@light_dataclass
class InputKind:
    """Describes one kind of input table, a run or qrels: its roles and the headings that belong to it."""

    schema: Schema
    value: str  # the role of the number beside each document
    # How the document column's heading starts in a table that holds both retrieved and relevant documents.
    prefixes: tuple[str, ...]
    list_names: tuple[str, ...]  # further headings of the documents, if the cells hold lists

    @property
    def is_run(self) -> bool:
        return self.value == "score"

    @property
    def is_qrels(self) -> bool:
        return self.value == "grade"

    @property
    def meaning_without_values(self) -> str:
        """What a table of this kind means if it has only ids, as a clause for messages."""
        return msg("the rows are in rank order") if self.is_run else msg("every row is relevant")

    @cached_property
    def own_names(self) -> tuple[str, ...]:
        """The headings of documents that only this kind has, such as `retrieved_ids`."""
        ids = [f"{prefix}*{end}" for prefix in self.prefixes for end in ("id", "ids")]
        others = [f"{prefix}*{noun}{s}" for prefix in self.prefixes for noun in _DOCUMENTS for s in ("", "s")]
        return (*ids, "|", *others)

    def header_names(self, chosen: str | None) -> Vocabulary:
        """Return the names that identify the header row. A run may have a grade column, and qrels a rank."""
        return self._any_header.header_names(chosen)

    @cached_property
    def _any_header(self) -> Schema:
        documents = (*header.DOC, *self.own_names, *self.list_names, *self.prefixes)
        spans = {"start": header.START, "end": header.END, "text": (*header.PASSAGE, "references", "contexts")}
        return self.with_names(doc=documents, rank=header.RANK, **spans, other=header.GRADE + header.SCORE).schema

    def with_names(self, **roles: tuple[str, ...]) -> Self:
        """Return a copy in which these roles have these headings."""
        return replace(self, schema=replace(self.schema, vocabulary={**self.schema.vocabulary, **roles}))

    def advice(self, table: InputTable, columns: Mapping[str, int | None]) -> str:
        """Return the option that reads the table with these columns, with the roles in their usual order."""
        order = list(self.schema.vocabulary)
        return self.schema.advice(table, dict(sorted(columns.items(), key=lambda pair: order.index(pair[0]))))

    def unclear_error(self, table: InputTable, cause: str, example: str) -> InputError:
        """Return the error for a table whose columns the user must name."""
        advice = msg("Give it a header row with the headings topic, doc and grade.")
        if self.schema.option:
            advice = msg("Name the columns with {option}, as in {example}.", option=self.schema.option, example=example)
        return table.origin.error(sentences(cause, advice))

    def swapped_error(self, table: InputTable, why: str, otherwise: str) -> InputError:
        """Return the error for a run that looks like qrels, or qrels that look like a run."""
        if self.is_run:
            cause = msg("it was given as the run but looks like qrels: {why}.", why=why)
        else:
            cause = msg("it was given as the qrels but looks like a run: {why}.", why=why)
        return table.origin.error(sentences(cause, SWAPPED, otherwise))


_DOCUMENTS = ("doc", "document", "chunk", "node", "passage", "item", "source", "url", "file", "context")

RUN = InputKind(
    Schema(
        "run", {"topic": header.TOPIC, "doc": header.DOC, "score": header.SCORE, "rank": header.RANK}, "--run-columns"
    ),
    "score",
    names("retrieved retrieval predicted ranked reranked returned recommended result output"),
    names("results hits ranking prediction predictions recommendations recs neighbors matches topk 检索结果 выдача"),
)
QRELS = InputKind(
    Schema(
        "qrels",
        {
            "topic": header.TOPIC,
            "doc": header.DOC,
            "grade": (*header.GRADE, "|", *header.SCORE),
            "subtopic": names("subtopicid subtopic 子主题 подтема"),
            "stratum": names("stratumid stratum strata 抽样层 страта"),
        },
        "--qrels-columns",
    ),
    "grade",
    names("relevant expected gold reference positive groundtruth target correct true"),
    names("qrels judgments judgements positives targets pos 相关文档 相关文献"),
)
