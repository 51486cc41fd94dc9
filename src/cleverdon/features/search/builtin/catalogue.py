"""The fields of citation records that a strategy can search. Each is indexed when it is first searched."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np

from cleverdon.core.documents import HEADINGS, hash_of_texts
from cleverdon.core.messages import msg
from cleverdon.core.segments import Flags, Ints
from cleverdon.features.search.builtin import mesh
from cleverdon.features.search.builtin.clause import PUBMED, Clause, Remark, Verdict, as_regex, is_truncated
from cleverdon.features.search.builtin.mesh import Trees, key
from cleverdon.features.search.builtin.platforms import LANGUAGES, LIMIT_HEADINGS, period
from cleverdon.features.search.builtin.tokens import Tokens
from cleverdon.features.search.cache import is_large
from cleverdon.formats.citations import Record

_DATES = ("entry", "create", "MeSH", "completion", "revision")
_MONTHS = {name: at for at, name in enumerate("jan feb mar apr may jun jul aug sep oct nov dec".split(), 1)}


def _one(value: object) -> Sequence[str]:
    return (str(value),) if value else ()


def _date(name: str) -> Callable[[Record], Sequence[str]]:
    return lambda record: _one((record.dates or {}).get(name, "")[:10])


def _published(record: Record) -> Sequence[str]:
    """PubMed searches the dates of both the printed and the electronic article."""
    dates = record.dates or {}
    return [*_one(dates.get("published") or record.year), *_one(dates.get("electronic"))]


# What an export may or may not hold.
CONTENTS: dict[str, Callable[[Record], Sequence[str]]] = {
    "titles": lambda record: _one(record.title),
    "original titles": lambda record: record.other_titles,
    "abstracts": lambda record: _one(record.abstract),
    "keywords": lambda record: record.keywords,
    "headings": lambda record: record.headings,
    "substances": lambda record: record.substances,
    "types": lambda record: record.types,
    "authors": lambda record: record.authors,
    "first authors": lambda record: record.authors[:1],
    "last authors": lambda record: record.authors[-1:],
    "affiliations": lambda record: _one(record.address),
    "journals": lambda record: (*_one(record.journal), *_one(record.journal_abbreviation)),
    "languages": lambda record: _one(record.language),
    "status": lambda record: _one(record.status),
    "PMIDs": lambda record: _one(record.pmid),
    "DOIs": lambda record: _one(record.doi),
    "volumes": lambda record: _one(record.volume),
    "issues": lambda record: _one(record.issue),
    "years": lambda record: _one(record.year),
    "publication dates": _published,
    **{f"{name} dates": _date(name) for name in _DATES},
}
# A database has these for every record, so a record without one cannot be decided. Other contents may be truly empty,
# and are lacking only where no record of the export has them.
_IN_EVERY_RECORD = ("types", "journals", "languages", "status", "years", "publication dates", "entry dates")


def content_name(name: str) -> str:
    """What a person calls one of `CONTENTS`."""
    names = {
        "titles": msg("titles"),
        "original titles": msg("titles in the original language"),
        "abstracts": msg("abstracts"),
        "keywords": msg("authors' keywords"),
        "headings": msg("subject headings"),
        "substances": msg("names of substances"),
        "types": msg("publication types"),
        "affiliations": msg("affiliations"),
        "journals": msg("journal names"),
        "languages": msg("languages"),
        "status": msg("indexing status"),
        "PMIDs": "PMID",
        "DOIs": "DOI",
        **dict.fromkeys(("authors", "first authors", "last authors"), msg("authors' names")),
        **dict.fromkeys(("volumes", "issues"), msg("volume or issue numbers")),
        **dict.fromkeys(("years", "publication dates"), msg("publication dates")),
    }
    return names.get(name) or msg("entry and indexing dates")


def _names(heading: str) -> Iterable[str]:
    return {name for name, _, _ in mesh.heading_parts(heading)}


def _subheadings(heading: str) -> Iterable[str]:
    return [mesh.SUBHEADINGS[code] for _, code, _ in mesh.heading_parts(heading) if code]


def _substance(text: str) -> Iterable[str]:
    """PubMed writes the registry number and the name, as in "2RV7212BP0 (Psilocybin)"."""
    found = re.fullmatch(r"((?:EC )?\S+) \((.*)\)", text)
    return found.groups() if found else [text]


def _journal(text: str) -> Iterable[str]:
    return [text, re.sub(r" : .*| \(.*\)$", "", text).removeprefix("The ")]


def _author(name: str) -> Iterable[str]:
    """The forms that find "Smith, John A": Smith, Smith J, Smith JA, Smith John and Smith John A."""
    surname, _, given = name.partition(",") if "," in name else name.rpartition(" ")
    names = re.findall(r"[^\W\d_]+", given)
    initials = "".join(part if part.isupper() and len(part) < 4 else part[0] for part in names)
    forms = [initials[:end] for end in range(len(initials) + 1)] + [" ".join(names[:1]), given]
    return [name, *(f"{surname} {form}" for form in forms)]


def _languages(text: str) -> Iterable[str]:
    codes = {LANGUAGES.get(word, word) for word in key(text).split()}
    return [*codes, *(name for name, code in LANGUAGES.items() if code in codes)]


class RecordField(NamedTuple):
    content: str
    match: str  # "words", "whole" or "date"; the other kinds are each the name of a method
    forms: Callable[[str], Iterable[str]] | None = None  # the texts to search, from one value of the content


FIELDS = {
    "title": RecordField("titles", "words"),
    "abstract": RecordField("abstracts", "words"),
    "original title": RecordField("original titles", "words"),
    "author keywords": RecordField("keywords", "words"),
    "heading words": RecordField("headings", "words", _names),
    "subheading words": RecordField("headings", "words", _subheadings),
    "substance words": RecordField("substances", "words", _substance),
    "type words": RecordField("types", "words"),
    "author words": RecordField("authors", "words"),
    "journal words": RecordField("journals", "words"),
    "affiliation words": RecordField("affiliations", "words"),
    HEADINGS: RecordField("headings", "heading"),
    "MeSH subheadings": RecordField("headings", "subheading"),
    "publication types": RecordField("types", "type"),
    "has abstract": RecordField("abstracts", "present"),
    "whole keywords": RecordField("keywords", "whole"),
    "substance names": RecordField("substances", "whole", _substance),
    "author names": RecordField("authors", "whole", _author),
    "first author": RecordField("first authors", "whole", _author),
    "last author": RecordField("last authors", "whole", _author),
    "journal name": RecordField("journals", "whole", _journal),
    "language name": RecordField("languages", "whole", _languages),
    "MEDLINE status": RecordField("status", "whole"),
    "PubMed id": RecordField("PMIDs", "whole"),
    "DOI name": RecordField("DOIs", "whole"),
    "volume number": RecordField("volumes", "whole"),
    "issue number": RecordField("issues", "whole"),
    "publication year": RecordField("years", "date"),
    "publication date": RecordField("publication dates", "date"),
    **{f"{name} date": RecordField(f"{name} dates", "date") for name in _DATES},
}


def bits_of(flags: Flags) -> int:
    return int.from_bytes(np.packbits(flags, bitorder="little").tobytes(), "little")


def flags_of(bits: int, count: int) -> Flags:
    packed = np.frombuffer(bits.to_bytes(count // 8 + 1, "little"), np.uint8)
    return np.unpackbits(packed, count=count, bitorder="little").view(bool)


class RecordColumn:
    """One content of all records. Each distinct value is searched once, however many records have it."""

    def __init__(self, lists: list[Sequence[str]]) -> None:
        number: dict[str, int] = {}
        self._value = np.array([number.setdefault(text, len(number)) for text in chain.from_iterable(lists)], np.int64)
        self.values = list(number)
        self.sizes = np.fromiter(map(len, lists), np.int64, len(lists))
        self._record = np.repeat(np.arange(len(lists)), self.sizes)

    def records(self, values: Flags | Iterable[int]) -> int:
        """The records that have any of these values."""
        if not isinstance(values, np.ndarray):
            numbers = list(values)
            values = np.zeros(len(self.values), bool)
            values[numbers] = True
        if not values.any():
            return 0
        found = np.zeros(len(self.sizes), bool)
        found[self._record[values[self._value]]] = True
        return bits_of(found)


class RecordCatalogue:
    """`exports` names the exports that each record came from. By default all came from one.

    With `maps_entry_terms`, a name that is not known as a heading may stand for any heading, as on the platforms.
    With `on_disk`, the index of a large field is cached for later commands.
    """

    def __init__(
        self,
        records: Sequence[Record],
        exports: Sequence[tuple[str, ...]] | None = None,
        trees: Trees | None = None,
        maps_entry_terms: bool = True,
        on_disk: bool = False,
    ) -> None:
        self._on_disk = on_disk
        self._maps_entry_terms = maps_entry_terms
        self.records = records
        self.trees = trees
        self.everything = (1 << len(records)) - 1
        self._groups: dict[tuple[str, ...], int] = {}
        groups = [self._groups.setdefault(each, len(self._groups)) for each in exports or [()] * len(records)]
        self._group: Ints = np.array(groups, np.int64)
        self._columns: dict[str, RecordColumn] = {}
        self._lacking: dict[str, int] = {}
        self._wholes: dict[str, dict[str, list[int]]] = {}
        self._any_heading: dict[tuple[frozenset[str], bool], int] = {}

    def column(self, content: str) -> RecordColumn:
        if content not in self._columns:
            self._columns[content] = RecordColumn(list(map(CONTENTS[content], self.records)))
        return self._columns[content]

    def lacking(self, content: str) -> int:
        """The records whose export does not say what they have of this content."""
        if content not in self._lacking:
            has = self.column(content).sizes > 0
            if content not in _IN_EVERY_RECORD:
                filled = {group for group, n in zip(self._groups, np.bincount(self._group, has), strict=True) if n}
                by_group = [group in filled or any((name,) in filled for name in group) for group in self._groups]
                has = np.array(by_group, bool)[self._group]
            # PubMed's own format is complete, so what it leaves out is not there.
            self._lacking[content] = bits_of(~has & ~self._complete)
        return self._lacking[content]

    @cached_property
    def _complete(self) -> Flags:
        return np.array([bool(record.status) for record in self.records], bool)

    def tokens(self, name: str) -> Tokens:
        """The words of a field, with each distinct value as a document."""
        content, _, forms = FIELDS[name]
        values = self.column(content).values
        passages = ((at, 0, text) for at, value in enumerate(values) for text in (forms(value) if forms else (value,)))
        is_cached = self._on_disk and is_large(sum(map(len, values)))
        return Tokens((name,), len(values), passages, True, hash_of_texts(values) if is_cached else None)

    def find(self, term: Clause, name: str) -> Verdict:
        """Search a field that is not matched word by word."""
        content, match, _ = FIELDS[name]
        if match == "heading":
            return self._heading(term)
        if match == "subheading":
            return self._subheading(term)
        if match == "type":
            return self._type(term)
        if match == "date":
            return self._dated(term, content)
        if match == "present":
            return self._verdict(bits_of(self.column(content).sizes > 0), content)
        index = self._whole(name)
        return self._verdict(self.column(content).records(at for k in _keys(term, index) for at in index[k]), content)

    def _verdict(self, sure: int, content: str, doubt: int = 0, reason: Remark | None = None) -> Verdict:
        lacking = self.lacking(content) & ~sure
        reasons = {Remark("lacking", content) if lacking else None, reason if doubt & ~sure else None}
        return Verdict(sure, sure | lacking | doubt, frozenset(filter(None, reasons)))

    def _whole(self, name: str) -> dict[str, list[int]]:
        if name not in self._wholes:
            content, _, forms = FIELDS[name]
            index = self._wholes[name] = {}
            for at, value in enumerate(self.column(content).values):
                for text in forms(value) if forms else (value,):
                    index.setdefault(key(text), []).append(at)
        return self._wholes[name]

    @cached_property
    def headings(self) -> dict[str, list[tuple[int, str, bool]]]:
        """For each heading: its values in the column, with their subheadings and whether they are main topics."""
        index = defaultdict(list)
        for at, value in enumerate(self.column("headings").values):
            for name, code, major in mesh.heading_parts(value):
                index[key(name)].append((at, code, major))
        return dict(index)

    @cached_property
    def _by_subheading(self) -> dict[str, list[int]]:
        index = defaultdict(list)
        for at, code, _ in chain.from_iterable(self.headings.values()):
            index[code].append(at)
        return index

    def _heading(self, term: Clause) -> Verdict:
        own = " ".join(term.patterns())
        if own in mesh.OLD_NAMES and own not in self.headings:
            return self._heading(replace(term, text=mesh.OLD_NAMES[own]))
        trees = self.trees
        # Ovid searches a publication type that is written as a heading.
        is_type = trees.is_publication_type(own) if trees else own in mesh.PUBLICATION_TYPES
        if is_type and term.syntax != PUBMED and own not in self.headings:
            return self._type(term)
        codes = set(term.subheadings)
        if term.explode and term.syntax == PUBMED:
            codes = mesh.with_narrower_subheadings(codes)

        def having(names: Iterable[str]) -> int:
            entries = (entry for name in names for entry in self.headings.get(name, ()))
            fitting = (at for at, code, major in entries if (not codes or code in codes) and (major or not term.major))
            return self.column("headings").records(fitting)

        # Both platforms replace an entry term by its heading, except in a field search such as Ovid's ".sh.".
        is_literal = not (term.syntax and self._maps_entry_terms) or term.typed.endswith(".")
        is_heading = own in self.headings or own in LIMIT_HEADINGS or bool(trees and own in trees)
        if is_truncated(own) or own in mesh.CHECK_TAGS or (not term.explode and (is_heading or is_literal)):
            return self._verdict(having(_keys(term, self.headings)), "headings")
        if trees and own in trees:
            return self._verdict(having(trees.exploded(own)), "headings")
        reason = Remark("not_in_trees", term.text) if trees else Remark("no_trees" if term.explode else "entry_term")
        if (bound := (frozenset(codes), term.major)) not in self._any_heading:
            self._any_heading[bound] = having(self.headings)
        # Nothing is narrower than Humans.
        return self._verdict(having([own]), "headings", 0 if own == "humans" else self._any_heading[bound], reason)

    def _subheading(self, term: Clause) -> Verdict:
        codes = {mesh.subheading_code(term.text)}
        if is_truncated(term.text.replace("$", "*")):
            names = _keys(term, mesh.SUBHEADINGS.values())
            codes = {code for code, name in mesh.SUBHEADINGS.items() if name in names}
        codes = mesh.with_narrower_subheadings(codes) if term.explode else codes
        values = (at for code in codes if code for at in self._by_subheading.get(code, ()))
        return self._verdict(self.column("headings").records(values), "headings")

    def _type(self, term: Clause) -> Verdict:
        index = self._whole("publication types")
        own = " ".join(term.patterns())
        names = set(_keys(term, index))
        if term.explode:
            known = self.trees and own in self.trees
            names.update(self.trees.exploded(own) if self.trees and known else mesh.PUBLICATION_TYPES.get(own, ()))
        return self._verdict(self.column("types").records(at for name in names for at in index.get(name, ())), "types")

    def _dated(self, term: Clause, content: str) -> Verdict:
        column = self.column(content)
        wanted = period(term.text) or _truncated_period(term.text)
        if wanted is None:
            return self._verdict(0, content, self.everything, Remark("platform_only", str(term)))
        first, last = np.array([_days(value) for value in column.values], np.int64).reshape(-1, 2).T
        sure = column.records((wanted[0] <= first) & (last <= wanted[1]))
        maybe = column.records((wanted[0] <= last) & (first <= wanted[1]))
        return self._verdict(sure, content, maybe, Remark("coarse_dates"))


def _keys(term: Clause, keys: Iterable[str]) -> list[str]:
    """The keys that equal the term. A truncated term matches their beginning."""
    pattern = " ".join(term.patterns())
    if not is_truncated(pattern):
        return [pattern] if pattern in keys else []
    return list(filter(re.compile(as_regex(pattern)).fullmatch, keys))


def _truncated_period(text: str) -> tuple[int, int] | None:
    """Ovid's 201* is every date that starts with these digits."""
    found = re.fullmatch(r"(\d{1,8})[*$:#?]+", text)
    return (int(found[1].ljust(8, "0")), int(found[1].ljust(8, "9"))) if found else None


def _days(date: str) -> tuple[int, int]:
    """The first and last day that a record's date may mean, as YYYYMMDD."""
    if found := re.match(r"(\d{4}) ([A-Za-z]{3})[a-z]*(?: (\d\d?))?", date):
        month = _MONTHS.get(found[2].lower())
        date = "/".join(str(part) for part in (found[1], month, month and found[3]) if part)
    return period(date) or period(date[:4]) or (0, 99991231)
