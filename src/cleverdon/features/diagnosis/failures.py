"""A failure is a miss or a false result. Its reason is detected, and some reasons show one of six causes."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

from cleverdon.core.documents import HEADINGS
from cleverdon.core.errors import quote
from cleverdon.core.messages import msg
from cleverdon.core.types import TableLike
from cleverdon.features.search.builtin.tokens import Tokens
from cleverdon.formats import header
from cleverdon.formats.opening import read_table
from cleverdon.formats.sheets import plain_id
from cleverdon.store.feedback import CAUSES, Tag

FailureKind = Literal["miss", "noise"]

# The cause that each reason shows. None where it fits several, and only a person who reads the document can tell:
# a term that is absent, or that matches wrongly, may be the fault of the indexer, the vocabulary or the searcher.
MISS_CAUSES = {
    "not_in_database": "database",
    "other_id": None,
    "field_not_searched": "strategy",
    "not_indexed": "indexing",
    "word_form": "functions",
    "synonym": "vocabulary",
    "no_shared_vocabulary": None,
    "and_clause": None,
    "not_clause": "strategy",
    "cluster": "functions",
    "below_cutoff": None,
    # Runs alone show where a document was lost, but not the cause.
    "lost_in_reranking": None,
    "wrong_chunk": None,
    "found_by_other": None,
    "just_below_cutoff": None,
    "far_below_cutoff": None,
    "not_retrieved": None,
    "unexplained": None,
}
NOISE_CAUSES = {
    "term": None,
    "co_occurrence": None,
    "truncation": "strategy",
    "stemming": "functions",
    "or_clause": None,
    "descriptor": None,
    "expansion": "vocabulary",
    "feedback": "functions",
    "raised_in_reranking": None,
    "shared_with_other": None,
    "judged_not_relevant": None,
    "unexplained": None,
}
DESCRIPTORS = frozenset([HEADINGS, "descriptors", "keywords", "mesh", "subjects", "tags", "categories"])

_MAX_WORDS_SHOWN = 6
_COLUMNS = {
    "topic": header.TOPIC,
    "document": header.DOC,
    "cause": ("cause", "causes", "原因", "失误原因", "失败原因", "причина", "причинанеудачи", "causeoffailure"),
}
_OPTIONAL_COLUMNS = {
    "run": ("run", "运行结果", "прогон"),
    "reason": ("reason",),
    "seed": ("seed", "随机种子", "начальноечисло"),
}
_OTHER_NAMES = {
    "indexing": "标引 标引错误 индексирование ошибкаиндексирования",
    "vocabulary": "indexlanguage 词表 标引语言 检索语言 словарь ипя",
    "functions": "searchfunctions 检索功能 функциипоиска поисковыефункции",
    "interaction": "userinteraction 用户交互 交互 взаимодействие",
    "strategy": "searchstrategy 检索策略 策略 стратегия стратегияпоиска поисковаястратегия",
    "database": "choiceofdatabase 数据库选择 数据库 выборбазыданных базаданных",
}
_CAUSE_BY_NAME = {name: cause for cause, names in _OTHER_NAMES.items() for name in (cause, *names.split())}


class Explanation(NamedTuple):
    """The reason for a failure, with the words or the clause that show it."""

    reason: str
    detail: str = ""


@dataclass(frozen=True, slots=True)
class Failure:
    """A relevant document that was missed, or a non-relevant one that was retrieved."""

    topic: str
    document: str
    kind: FailureKind
    reason: str
    detail: str
    rank: int | None
    grade: float | None  # None: not judged
    title: str
    tagged: tuple[str, ...] = ()  # the causes that people gave

    @property
    def cause(self) -> str | None:
        return (MISS_CAUSES if self.kind == "miss" else NOISE_CAUSES)[self.reason]


def word_list(tokens: Tokens, words: Mapping[int, str], with_fields: bool = False) -> str:
    """The first few words as text. `words` maps each word's number to the field that it is in."""
    shown = [f"{field}:{tokens.shown(word)}" if with_fields else tokens.shown(word) for word, field in words.items()]
    return ", ".join(shown[:_MAX_WORDS_SHOWN]) + (", …" if len(shown) > _MAX_WORDS_SHOWN else "")


def field_reason(searched: Iterable[str]) -> str:
    """The reason for a match in another field. If only descriptors were searched, the indexer left the word out."""
    return "not_indexed" if DESCRIPTORS.issuperset(searched) else "field_not_searched"


def read_causes(data: TableLike, encoding: str | None = None) -> tuple[list[tuple[str, Tag]], int | None]:
    """Read tagged causes from a table or a list of (topic, document, cause). Rows with no cause are skipped.

    Each comes with the run that it is for. That is empty, for any run, unless a column names it.
    A sheet of a random sample also gives its seed.
    """
    if isinstance(data, list | tuple):
        data = [row if isinstance(row, Mapping) else dict(zip(_COLUMNS, row, strict=False)) for row in data]
        if not data:
            return [], None
    tags = []
    seeds: set[str] = set()
    for cells in read_table(
        data,
        "causes",
        {**_COLUMNS, **_OPTIONAL_COLUMNS},
        list(_COLUMNS),
        encoding,
    ):
        seeds.update(map(plain_id, filter(None, cells.texts("seed") if "seed" in cells.columns else ())))
        if len(seeds) > 1 or not all(map(str.isdecimal, seeds)):
            raise cells.origin.error(msg("the column seed must have one whole number, as it was written. Restore it."))
        ids = (cells.ids(role).tolist() for role in ("topic", "document"))
        texts = (
            cells.texts(role) if role in cells.columns else [""] * len(cells.line)
            for role in ("cause", "run", "reason")
        )
        for line, topic, document, name, run, reason in zip(cells.line, *ids, *texts, strict=True):
            if not name:
                continue
            if (cause := _CAUSE_BY_NAME.get(header.normalise(name))) is None:
                raise cells.origin.error(
                    msg("the cause is {name}; it must be one of {causes}.", name=quote(name), causes=", ".join(CAUSES)),
                    line,
                )
            # In a diagnosis's own CSV, a cause that still matches the reason is ours, and not a person's.
            if cause != (MISS_CAUSES | NOISE_CAUSES).get(reason):
                tags.append((run, Tag(topic, document, cause)))
    return tags, int(min(seeds)) if seeds else None
