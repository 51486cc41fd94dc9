"""The headings that people and tools give to columns, and how a heading is matched to a role."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import chain, groupby
from operator import itemgetter

from cleverdon.core.chinese import simplified
from cleverdon.formats.numbers import is_number

# For each role, the names of its column, as `names` gives them.
Vocabulary = Mapping[str, Sequence[str]]


def names(text: str) -> tuple[str, ...]:
    """Split a list of normalised headings at the spaces.

    `|` starts a weaker tier, which counts only if no column has a name of the tiers before it. `*` stands for any
    letters. A name with `~` in front never gives a column the role, but makes it a rival of one that has the role.
    """
    return tuple(text.split())


TOPIC_ID = names(
    "queryid qid topicid qryid questionid topicno topicnumber queryno querynumber querynum searchid "
    "查询id 查询编号 查询号 主题id 主题编号 课题编号 问题id 问题编号 idзапроса номерзапроса кодзапроса idтемы номертемы"
)
QUERY_TEXT = names(
    "query question querytext questiontext userinput searchterm searchquery "
    "查询 问题 检索式 检索词 查询词 запрос вопрос"
)
TOPIC = (
    *TOPIC_ID,
    *names("| userid uid customerid | topic 主题 课题 тема |"),
    *QUERY_TEXT,
    *names("| user | *question *query *userid"),
)
DOC = names(
    "docid docno documentid corpusid passageid pid did itemid iid movieid "
    "productid docuri recordid chunkid nodeid documentnumber "
    "documentno docids documentids chunkids itemids pmid pmids doi dois "
    "accessionnumber controlnumber batesnumber ~id "
    "文档id 文档编号 文档号 文献id 文献编号 文献号 文件编号 idдокумента номердокумента коддокумента "
    "| doc document passage item product ids documents docs 文档 文献 文件 документ ~id | id ~*docid | url"
)
# DOC without its weakest names, `id` and `url`.
SURE_DOC = DOC[: DOC.index("id")]
SCORE = names(
    "score scores sim similarity similarities relevancescores rsv prediction relevancescore retrievalscore "
    "predictedrating "
    "得分 分数 分值 评分 相似度 балл баллы скор оценка счет счёт вес сходство ~*score ~score* ~*scores ~*得分"
)
RANK = names(
    "rank ranks ranking position positions pos docposition resultposition docrank "
    "排名 排序 名次 位置 位次 ранг позиция место ~*rank ~rank* ~*排名 "
    "| distance distances dist l2 *distance 距离"
)
GRADE = names(
    "relevance rel grade relevancegrade relevancelevel relevancelabel judgment judgement label rating relevant "
    "labels grades ratings relevances rels isrelevant relevancy qrel responsive decision included include gain "
    "相关性 相关度 相关等级 相关性等级 是否相关 相关 等级 判定 标签 релевантность релевантен релевантный "
    "~*grade ~*label ~*rating ~*relevance ~*judgment ~*judgement ~*decision "
    "~grade* ~label* ~rating* ~relevance*"
)
SEARCHER = names(
    "searcher searcherid respondent participant assessor student user userid 检索者 检索员 受访者 被试 学生 用户 "
    "поисковик респондент участник студент пользователь "
    "| studentid studentnumber *学号 | person name fullname yourname *姓名 *фио фио* фамилия* | имя вашеимя"
)
NOTES = names("note notes remark remarks comment comments 备注 说明 примечание примечания комментарий комментарии")
ROW_NUMBER = names("no rownumber 序号 номер номерпп")
# The columns that name a span of a document.
START = names(
    "start startchar charstart startoffset spanstart chunkstart startpos begin metadatastart *startindex "
    "*startcharidx 起始 起点 开始 начало"
)
END = names(
    "end endchar charend endoffset spanend chunkend endpos stop metadataend *endindex *endcharidx 结束 终点 конец"
)
QUOTE = names("quote excerpt spantext chunktext 引文 摘录 цитата")
PASSAGE = QUOTE + names(
    "| text content pagecontent passagetext nodetext passage chunk context 文本 片段 текст фрагмент"
)
# Headings of a column that is taken to split the topics if it varies within one.
DATASETS = names("dataset datasetname split fold partition evalset istest istrain 数据集")
SURE_RUN_NAMES = names(
    "run runid runname runtag system systemid systemname algorithm algo 系统 系统名称 算法 система алгоритм"
)
# These may also describe the documents of one ranking.
RUN_NAMES = SURE_RUN_NAMES + names(
    "model modelname method retriever ranker reranker engine pipeline variant config configuration experiment "
    "snapshotname snapshotid 模型 方法 модель метод"
)
SYSTEMS = DATASETS + RUN_NAMES + names("session sessionid")

# In a tier, exact names come first, then patterns, then rivals.
_PATTERN = 10_000
_RIVAL = 10_001
_NARROW = {code + 0xFEE0: code for code in range(0x21, 0x7F)}  # from the full-width forms of ASCII
_IGNORED = re.compile(r"(?<=\S)\s*[(（\[].*[)）\]]\s*$|^.*\[\]\.|:(?:token|float)$|[\W_]")


@lru_cache(4096)
def normalise(name: str) -> str:
    """Return a heading in plain form, so that `Query-ID`, `Query ID (text)` and `hits[].query_id` are equal."""
    if name.startswith("№"):  # alone, it heads the rows' numbers
        name = "номер" + (name[1:].strip() or "пп")
    return simplified(_IGNORED.sub("", name.translate(_NARROW).casefold()))


def tiers(headings: Sequence[str], synonyms: Sequence[str], skip: Collection[int] = ()) -> Iterator[list[int]]:
    """Yield the positions of the columns that could have a role, tier by tier. In a tier, rivals come last."""
    if not headings:
        return
    fits = _matcher(tuple(synonyms))
    found = sorted((*fit, at) for at, heading in enumerate(headings) if at not in skip for fit in fits(heading))
    for _, group in groupby(found, itemgetter(0)):
        if (members := list(group))[0][1] != _RIVAL:
            yield [at for _, _, at in members]


def match(headings: Sequence[str], vocabulary: Vocabulary) -> dict[str, int]:
    """Return the first column whose heading fits each role. `columns.assign` also checks for ambiguity."""
    columns: dict[str, int] = {}
    for role, synonyms in vocabulary.items():
        if found := next(tiers(headings, synonyms, columns.values()), None):
            columns[role] = found[0]
    return columns


def is_named(heading: str, synonyms: Sequence[str]) -> bool:
    """Return whether a heading is one of these names, in any spelling."""
    return any(order != _RIVAL for _, order in _matcher(tuple(synonyms))(heading))


def is_rival(heading: str, synonyms: Sequence[str]) -> bool:
    """Return whether only a name that starts with `~` fits the heading."""
    fits = _matcher(tuple(synonyms))(heading)
    return bool(fits) and all(order == _RIVAL for _, order in fits)


def is_header(row: Sequence[str], vocabulary: Vocabulary) -> bool:
    """Return whether a row has no numbers, and known headings for two roles (one, if there is only one)."""
    filled = [cell for cell in row[:1000] if cell.strip()]
    if any(is_number(cell) for cell in filled if cell != "0"):
        return False
    fits_any_role = _matcher(tuple(chain.from_iterable(vocabulary.values())))
    known = list(filter(fits_any_role, filled))  # a row of prose has hundreds of cells, and few of them fit
    return len(match(known, vocabulary)) >= max(1, min(2, len(filled), len(vocabulary)))


@lru_cache(256)
def _matcher(synonyms: tuple[str, ...]) -> Callable[[str], list[tuple[int, int]]]:
    """Return a function that gives each tier that a heading fits, with its order in that tier."""
    exact: dict[str, list[tuple[int, int]]] = {}
    patterns = []
    tier = 0
    for at, name in enumerate(synonyms):
        tier += name == "|"
        start, star, end = name.removeprefix("~").partition("*")
        place = (tier, _RIVAL if name.startswith("~") else _PATTERN if star else at)
        if star:
            patterns.append((start, end, place))
        else:
            exact.setdefault(start, []).append(place)
    starts = tuple(start for start, _, _ in patterns if start)
    ends = tuple(end for start, end, _ in patterns if not start)

    @lru_cache(256)
    def fits(heading: str) -> list[tuple[int, int]]:
        name = normalise(heading)
        places = exact.get(name, []) if name else []
        if name.startswith(starts) or name.endswith(ends):
            places = places + [place for start, end, place in patterns if name.startswith(start) and name.endswith(end)]
        return list(dict(sorted(places, reverse=True)).items())

    return fits
