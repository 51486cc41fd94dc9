"""People's own indexing and searches, as levels of an experiment's first factor."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np

from cleverdon.core.documents import BREAK, HEADINGS, Collection, Document, Topic
from cleverdon.core.errors import InputError, quote
from cleverdon.core.messages import commas, msg
from cleverdon.core.origin import Origin
from cleverdon.core.qrels import BaseQrels
from cleverdon.core.strings import Strings
from cleverdon.core.types import TableLike
from cleverdon.features.experiment.design import ExperimentDesign, Factor, Values
from cleverdon.features.experiment.inputs import ExperimentInputs
from cleverdon.features.experiment.settings import ExperimentFile
from cleverdon.formats import header
from cleverdon.formats.costs import CHARGES, CURRENCY, Costs, read_costs
from cleverdon.formats.documents import as_paths
from cleverdon.formats.indexing import is_class_number, language_name, read_indexing, split_terms, term_key
from cleverdon.formats.numbers import typed_numbers
from cleverdon.formats.sheets import Spellings, plain_id, read_sheet
from cleverdon.measures.notation import parse_all

# The setting of a cell whose results are people's searches.
BY_PEOPLE = "searched by people"

_COLUMNS = {
    "topic": header.TOPIC,
    "document": header.DOC
    + header.names(
        "| documentsfound 检出文献 检出文献编号 检出结果 检索结果 命中文献 документы найденныедокументы "
        "номерадокументов выдача"
    ),
    "method": header.RUN_NAMES
    + header.names("search language scheme 检索方式 检索方法 检索语言 способ* видпоиска методпоиска ипя"),
    "searcher": header.SEARCHER,
    "minutes": CHARGES["minutes"] + header.names("time 用时 耗时 时间 检索时间 检索用时 время времямин* времяпоиска*"),
    "cost": CHARGES["fixed"] + header.names("检索费用"),
    "rank": header.RANK,
}
_OTHER_TIME_UNIT = re.compile(r"\b(?:h|hrs?|hours?|s|secs?|seconds?|ч|час\w*|с|сек\w*)\b|小时|秒", re.I)
# The index languages that are recognised by their usual names.
_LANGUAGES: dict[str, str] = {name: name for name in (msg("headings"), msg("keywords"), msg("terms"))}
_MANUAL = msg("manual")
_METHODS = {
    _MANUAL: "manual 手工 手检 手工检索 ручной ручнойпоиск вручную",
    msg("online"): "online 联机 机检 联机检索 онлайн",
}


@dataclass
class OwnSearch:
    """One person's search on one topic: the rank of each document found, and what it took."""

    ranks: dict[str, float] = field(default_factory=dict)
    spent: dict[str, float] = field(default_factory=dict)  # "minutes" and "cost"


Searches = Mapping[str, Mapping[str, OwnSearch]]  # by level and topic


def with_own_work(
    spec: ExperimentFile, design: ExperimentDesign, inputs: ExperimentInputs
) -> tuple[ExperimentFile, ExperimentDesign, ExperimentInputs]:
    """The new levels come first, and replace those of the same name. Without documents, they are the only ones."""
    spec.refuse_unused(msg("with your own indexing or searches"), "alerts diagnose start_from_known")
    notes: list[str] = []
    first, *others = design.factors or [Factor(msg("search"), {})]
    automatic = {} if inputs.collection is None else first.levels
    levels: dict[str, Values] = {}
    known = set(inputs.collection.ids) if inputs.collection else None
    searches: Searches = {}
    if spec.searches is not None:
        searches = _read_searches(
            _tables(spec.searches), _separator(known or inputs.qrels.rows.docs.tolist()), spec.encoding, notes
        )
    if inputs.collection and "fields" not in design.base:
        # The automatic levels must not search the fields that are added below.
        fields = [name for name in inputs.collection.fields if name != HEADINGS]
        design = replace(design, base={**design.base, "fields": fields})
    if spec.indexing is not None:
        inputs, levels = _with_indexing(spec, inputs, notes)
    if searches:
        inputs = _with_searches(spec, inputs, searches, known, notes)
        levels |= {
            msg("{name} (by hand)", name=name) if name in levels else name: {BY_PEOPLE: name} for name in searches
        }
        if held := [factor.name for factor in others if len(factor.levels) > 1]:
            notes.append(
                msg(
                    "people's searches cannot be repeated with other settings, so {factor} is not varied.",
                    factor=held[0],
                )
            )
        others = [Factor(factor.name, dict([next(iter(factor.levels.items()))])) for factor in others]
    own = msg("These levels are your own work: {levels}.", levels=commas(levels))
    levels |= {name: level for name, level in automatic.items() if name not in levels}
    design = replace(design, factors=[Factor(first.name, levels), *others])
    values = dict(spec.file.values)
    if isinstance(spec.costs, Mapping) and not any(len(factor.levels) > 1 for factor in others):
        values["costs"] = _costs(read_costs(spec.costs), levels, searches, inputs.topics, notes)
    elif any(search.spent for by_topic in searches.values() for search in by_topic.values()):
        notes.append(
            msg("the minutes and costs of the searches are not used, since the file's [costs] are not in use.")
        )
    spec = replace(spec.file, values=values).parse(ExperimentFile)
    return spec, design, replace(inputs, warnings=[*inputs.warnings, *notes], notes=[own])


def _tables(given: Any) -> Sequence[TableLike]:
    return as_paths(given) or [given]


def _with_indexing(
    spec: ExperimentFile, inputs: ExperimentInputs, notes: list[str]
) -> tuple[ExperimentInputs, dict[str, Values]]:
    """Each language becomes a field. Only documents that have them all are kept, so that the levels compare fairly."""
    indexing = read_indexing(_tables(spec.indexing), spec.encoding)
    notes += indexing.warnings
    terms: dict[str, dict[str, list[str]]] = {}
    for language, by_indexer in indexing.terms.items():
        terms[language] = defaultdict(list)
        for docs in by_indexer.values():
            for doc, given in docs.items():
                terms[language][doc] += given
        if sum(map(len, by_indexer.values())) > len(terms[language]):
            notes.append(msg("where several people indexed a document in one language, all of their terms are used."))
    ids = list(dict.fromkeys(doc for docs in terms.values() for doc in docs))
    collection = inputs.collection or Collection(msg("the indexing"), [Document(id, {}) for id in ids])
    if unknown := [id for id in ids if id not in collection.position]:
        raise InputError(
            msg("{id} is indexed, but is not among the documents. Check its id, or --docs.", id=quote(unknown[0]))
        )
    fields = {_LANGUAGES.get(language, language): f"index{at}" for at, language in enumerate(terms, 1)}
    documents = [
        replace(d, fields={**d.fields, **{fields[name]: _text(docs[d.id], True) for name, docs in terms.items()}})
        for d in collection
        if all(d.id in docs for docs in terms.values())
    ]
    if not documents:
        raise InputError(
            msg(
                "no document is indexed in all of {languages}. Index the same documents in each.",
                languages=commas(terms),
            )
        )
    levels: dict[str, Values] = {}
    topics = list(inputs.topics)
    for language, name in fields.items():
        levels[language] = {"fields": [name]}
        asked = [_terms_of(topic, language) for topic in topics]
        used = {term for given in terms[language].values() for term in given}
        are_numbers = all(map(is_class_number, used))
        if are_numbers and not any(re.search("[,，]", term) for term in used):
            _refuse_commas(topics, asked)
        if any(asked):
            if not all(asked):
                lacking = quote(topics[asked.index([])].id)
                raise InputError(
                    msg(
                        "topic {topic} has no terms in {language}, but others do. Add them.",
                        topic=lacking,
                        language=quote(language),
                    )
                )
            topics = [Topic(t.id, {**t.fields, name: _text(own, False)}) for t, own in zip(topics, asked, strict=True)]
            levels[language] = {"fields": [name], "topic_fields": [name]}
        elif are_numbers:
            raise InputError(
                msg(
                    "{language} has class numbers, which the words of a topic cannot match. Give each topic's numbers "
                    "in a column of the topics headed {language}.",
                    language=quote(language),
                )
            )
    inputs = replace(inputs, topics=topics, collection=replace(collection, documents=documents))
    if len(documents) < len(collection):
        notes.append(
            msg(
                "documents that are not indexed in every language are left out, and {number:,} remain.",
                number=len(documents),
            )
        )
    return _within_collection(inputs, spec.rel), levels


def _refuse_commas(topics: Sequence[Topic], numbers: Sequence[Sequence[str]]) -> None:
    for topic, own in zip(topics, numbers, strict=True):
        if term := next((term for term in own if re.search("[,，]", term)), None):
            raise InputError(
                msg(
                    "topic {topic} has the class number {number}. Write a point inside a number, and a semicolon "
                    "between numbers.",
                    topic=quote(topic.id),
                    number=quote(term),
                )
            )


def _terms_of(topic: Topic, language: str) -> list[str]:
    wanted = header.normalise(language)
    cells = (text for name, text in topic.fields.items() if header.normalise(language_name(name)) == wanted)
    return [term for text in cells for term in split_terms(text, language)]


def _text(terms: Iterable[str], with_broader: bool) -> str:
    """A class number becomes one word. A document is also found under each shorter number that its own starts with."""
    words = []
    for term in {term_key(term): term for term in terms}.values():
        if not is_class_number(term):
            words.append(term)
            continue
        for number in re.split("[:+]", term_key(term)):
            ends = range(1 if with_broader else len(number), len(number) + 1)
            words += [f"n{number[:end].encode().hex()}0" for end in ends]
    return BREAK.join(dict.fromkeys(words))


def _within_collection(inputs: ExperimentInputs, rel: float) -> ExperimentInputs:
    """Keep the judgments of the collection's documents, and the topics that still have a relevant one."""
    assert inputs.collection is not None
    qrels = inputs.qrels
    inside = np.array([id in inputs.collection.position for id in qrels.rows.docs.tolist()])
    names = qrels.topics.tolist()
    answered = {names[at] for at in qrels.topic[inside & (qrels.grade >= rel)].tolist()}
    if not answered:
        raise InputError(msg("none of the indexed documents is relevant to a topic. Check their ids, or index more."))
    inputs = inputs.limited_to([t for t in inputs.topics if t.id in answered], msg("no relevant document is indexed"))
    rows = inputs.qrels.rows
    kept = np.flatnonzero([id in inputs.collection.position for id in rows.docs.tolist()])  # type: ignore[union-attr]
    return replace(inputs, qrels=BaseQrels.from_rows(rows.subset(kept), qrels.origin))


def _separator(ids: Iterable[str]) -> re.Pattern[str]:
    """What stands between the documents in a cell: also a comma or a space, if no id has one."""
    used = set("".join(ids))
    return re.compile("[;；、\n" + "".join(marks for marks in (",，", " \u00a0\u3000") if used.isdisjoint(marks)) + "]")


def _read_searches(
    tables: Iterable[TableLike], separator: re.Pattern[str], encoding: str | None, notes: list[str]
) -> Searches:
    """If several people searched a topic by one method, each of them becomes a level."""
    found: dict[str, dict[tuple[str, str], OwnSearch]] = defaultdict(lambda: defaultdict(OwnSearch))
    methods = Spellings()
    people = Spellings()
    for data in tables:
        sheet = read_sheet(data, _COLUMNS, ["topic", "document"], encoding)
        if _OTHER_TIME_UNIT.search(heading := sheet.headings.get("minutes", "")):
            raise sheet.origin.error(
                msg("the times under {heading} are not minutes. Convert them.", heading=quote(heading))
            )
        if not (rows := [(line, row) for line, row in sheet.rows if any(row.values())]):
            raise sheet.origin.error(msg("it has no searches."))
        numbers = {role: _numbers(sheet.origin, rows, role) for role in ("minutes", "cost", "rank")}
        filled = [role for role in ("method", "searcher") if any(row[role] for _, row in rows)]
        for at, (line, row) in enumerate(rows):
            if empty := [role for role in ("topic", *filled) if not row[role]]:
                raise sheet.origin.error(
                    msg("the cell under {role} is empty. Fill it in on every row.", role=quote(empty[0])), line
                )
            usual = (name for name, words in _METHODS.items() if header.normalise(row["method"]) in words.split())
            method = next(usual, methods(row["method"]) or _MANUAL)
            topic = plain_id(row["topic"])
            search = found[method][people(row["searcher"]), topic]
            for doc in filter(None, map(str.strip, separator.split(row["document"]))):
                search.ranks.setdefault(doc, numbers["rank"].get(at, np.inf))
            for role in ("minutes", "cost"):
                if at in numbers[role] and search.spent.setdefault(role, numbers[role][at]) != numbers[role][at]:
                    message = msg(
                        "this search has two values under {role}. Give its total, on one or all rows.", role=quote(role)
                    )
                    raise sheet.origin.error(message, line)
        notes += sheet.origin.notes()
    levels: dict[str, dict[str, OwnSearch]] = defaultdict(dict)
    for method, searches in found.items():
        is_shared = len({topic for _, topic in searches}) < len(searches)
        for (person, topic), search in searches.items():
            levels[msg("{method} ({person})", method=method, person=person) if is_shared else method][topic] = search
    return levels


def _numbers(origin: Origin, rows: Sequence[tuple[int, Mapping[str, str]]], role: str) -> dict[int, float]:
    """The number in each cell that is not empty, by the position of its row."""
    texts = {at: CURRENCY.sub("", row[role]).strip() for at, (_, row) in enumerate(rows) if row[role]}
    values = dict(zip(texts, typed_numbers(Strings.of(list(texts.values())), False).tolist(), strict=True))
    for at, value in values.items():
        if not 0 <= value < np.inf:
            raise origin.error(
                msg("{text} under {role} is not a number from 0 up.", text=quote(texts[at]), role=quote(role)),
                rows[at][0],
            )
    return values


def _with_searches(
    spec: ExperimentFile, inputs: ExperimentInputs, searches: Searches, known: set[str] | None, notes: list[str]
) -> ExperimentInputs:
    """`known` has the ids of all documents, indexed or not, if they were given."""
    ids = dict.fromkeys(doc for level in searches.values() for search in level.values() for doc in search.ranks)
    if known and (unknown := [id for id in ids if id not in known]):
        raise InputError(
            msg("a search found {id}, which is not among the documents. Check its id.", id=quote(unknown[0]))
        )
    collection = inputs.collection
    if collection is None:
        if spec.collection is None and any(
            "collection" in r.measure.needs for r in parse_all(spec.measure_names or "AP")
        ):
            raise spec.error(
                msg("a measure needs the number of documents. Give --docs, or set collection in the file.")
            )
        every = dict.fromkeys([*ids, *inputs.qrels.rows.docs.tolist()])
        collection = Collection(msg("the searches"), [Document(id, {"title": id}) for id in every])
    elif outside := [id for id in ids if id not in collection.position]:
        notes.append(
            msg("results that are not indexed in every language are left out, such as {id}.", id=quote(outside[0]))
        )
    judged = {topic.id for topic in inputs.topics}
    if others := [topic for level in searches.values() for topic in level if topic not in judged]:
        notes.append(
            msg(
                "searches of topics that are unknown or not judged are left out, such as {topic}.",
                topic=quote(others[0]),
            )
        )
    topics = [topic for topic in inputs.topics if all(topic.id in level for level in searches.values())]
    if not topics:
        raise InputError(
            msg(
                "no judged topic was searched by all of {methods}. Check the topics' ids, and keep one search of each "
                "topic by each method.",
                methods=commas(searches),
            )
        )
    results = {
        name: {
            topic: [doc for doc in sorted(search.ranks, key=search.ranks.__getitem__) if doc in collection.position]
            for topic, search in level.items()
        }
        for name, level in searches.items()
    }
    inputs = inputs.limited_to(
        topics, msg("not searched by every method (if a search found nothing, give it an empty row)")
    )
    return replace(inputs, collection=collection, searches=results)


def _costs(
    charges: Mapping[str, Costs],
    levels: Mapping[str, Values],
    searches: Searches,
    topics: Sequence[Topic],
    notes: list[str],
) -> list[dict[str, Any]]:
    """A row for each level and topic. What people recorded takes the place of the file's minutes and charges."""
    rows = []
    for name, level in levels.items():
        usual = charges.get(name) or charges.get(name.partition(" (")[0]) or next(iter(charges.values()))
        totals = {key: getattr(usual, key) for key in ("fixed", "searches", "minutes", "benefit")}
        usual = replace(usual, **{key: total / len(topics) for key, total in totals.items() if total})
        spent = [searches[level[BY_PEOPLE]][t.id].spent if BY_PEOPLE in level else {} for t in topics]
        is_timed = any("minutes" in own for own in spent)
        has_costs = any("cost" in own for own in spent)
        if not is_timed:
            notes.append(
                msg(
                    "the minutes of {name} are those in the file's [costs], and were not measured.",
                    name=msg('"{name}"', name=name),
                )
            )
        for topic, own in zip(topics, spent, strict=True):
            costs = usual
            if is_timed:
                if "minutes" not in own:
                    raise InputError(
                        msg(
                            "{name} has no minutes for topic {id}. Add them.",
                            name=msg('"{name}"', name=name),
                            id=quote(topic.id),
                        )
                    )
                costs = replace(costs, minutes=own["minutes"], minutes_per_search=0, minutes_per_record=0)
            if has_costs:
                costs = replace(costs, fixed=own.get("cost", 0), per_search=0, per_record=0, per_full_text=0)
            rows.append({"name": name, "topic": topic.id, **asdict(costs)})
    return rows
