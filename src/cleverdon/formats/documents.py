"""Collections of documents, in whatever form they are kept."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from cleverdon.core.documents import BODIES, BREAK, HEADINGS, Collection, Document
from cleverdon.core.errors import InputError, quote, refuse_unused
from cleverdon.core.messages import commas, msg, plural
from cleverdon.core.origin import Origin
from cleverdon.core.progress import tracked
from cleverdon.core.types import PathLike
from cleverdon.formats import header, irds
from cleverdon.formats.columns import Schema
from cleverdon.formats.datasets import TABLES, files_of, folder_and_split, qrels_files
from cleverdon.formats.jsonfile import looks_like_json
from cleverdon.formats.opening import is_irds, is_path
from cleverdon.formats.reading import is_data_set, run_name
from cleverdon.formats.source import Source
from cleverdon.formats.table import is_frame
from cleverdon.formats.texts import TextEntry, files, records, sgml, smart

_IDS = (
    *"docid docno documentid corpusid passageid id pid did itemid productid recordid documentnumber documentno "
    "corduid batesnumber controlnumber".split(),
    *(name for name in header.DOC if not name.isascii() and name not in ("文档", "文献", "文件", "документ")),
    *"编号 номер идентификатор".split(),
)
_OTHER_IDS = header.names("pmid | doi | accessionnumber | key | no number 序号 | url | filename | doc")
_DATES = ("date", "published", "publication_date", "year", "日期", "年份", "дата", "год")
_CITES = ("cites", "citations")
_RECORD = " record"  # the key of a citation's whole record; no heading starts with a space
_NOT_TEXT = frozenset(
    [_RECORD, files.FRONT_MATTER, *_DATES, *_CITES, "", "url", "doi", "pmid", "docid", "docoldno", "unnamed:_0"]
)
_UNREADABLE = frozenset(".doc .odt .rtf .ppt .pptx .epub .zip".split())
# What pages and Markdown files link to: pictures, sound, film, fonts and style sheets.
_MEDIA = frozenset(".png .jpg .jpeg .gif .svg .webp .ico .bmp .mp3 .mp4 .webm .woff .woff2 .ttf .css".split())


def read_documents(data: Any, encoding: str | None = None, id_field: str | None = None) -> Collection:
    """Read documents from files or folders, a data frame, a list of records, or a dict of texts or records by id."""
    if isinstance(data, Collection):
        return data
    only = data[0] if isinstance(data, list | tuple) and len(data) == 1 else data
    name = "documents"
    if is_irds(only):
        name = irds.name_of(only)
        data = irds.documents(only)
    elif is_data_set(only) and qrels_files(folder := folder_and_split(only)[0]):
        data = folder  # all splits have the same documents
    paths = as_paths(data)
    name = run_name(Path(paths[0]).absolute()) if paths else name
    found: dict[str, Document] = {}
    origins: list[tuple[int, Origin]] = []  # each with the number of documents before it
    citations: dict[str, Any] = {}
    warnings: list[str] = []
    for origin, entries in _sources(paths, encoding, id_field) if paths else [_in_memory(data, id_field)]:
        origins.append((len(found), origin))
        repeats = 0
        for entry in entries:
            if not entry.id:
                raise origin.error(msg("the document has no id. Give it one, or remove it."), entry.line)
            document = _document(entry)
            if (first := found.setdefault(entry.id, document)) is not document:
                if first != document and origin.unit != "citation":
                    at = list(found).index(entry.id)
                    earlier = next(each for start, each in reversed(origins) if start <= at)
                    other = "" if earlier is origin else msg(" (the other is in {name})", name=earlier.name)
                    cause = msg(
                        "two documents have the id {id}{other}. Give each its own.", id=quote(entry.id), other=other
                    )
                    raise origin.error(cause, entry.line)
                repeats += 1
            if _RECORD in entry.values:
                citations.setdefault(entry.id, entry.values[_RECORD])
        if repeats:
            origin.warn(plural("{count} repeated document left out.", "{count} repeated documents left out.", repeats))
        warnings += origin.notes()
    if not any(document.fields for document in found.values()):
        lack = msg("no document has any text") if found else msg("there are no documents")
        raise InputError(msg("{lack}. Check that it is the right file.", lack=lack), str(paths[0]) if paths else name)
    return Collection(name, list(found.values()), warnings, citations)


def as_paths(data: object) -> list[PathLike]:
    """Return the paths that were given, or none if the data is in memory."""
    if is_path(data):
        return [data]
    return list(data) if isinstance(data, list | tuple) and all(map(is_path, data)) else []


def _sources(
    paths: Sequence[PathLike], encoding: str | None, id_field: str | None
) -> Iterator[tuple[Origin, Iterable[TextEntry]]]:
    has_fields = False
    for path in paths:
        folder = Path(path) if str(path) and Path(path).is_dir() else None
        found = files_of(folder, "corpus") if folder else [Path(path)]
        if folder and (media := [file for file in found if file.suffix.lower() in _MEDIA]):
            found = [file for file in found if file.suffix.lower() not in _MEDIA]
            origin = Origin(str(path))
            origin.warn(
                msg(
                    "pictures and other media are not searched: {number:,}, such as {name}.",
                    number=len(media),
                    name=quote(media[0].name),
                )
            )
            yield origin, ()
        stems = Counter(_uncompressed_name(file).with_suffix("") for file in found if file.name)
        for file in tracked(msg("Reading"), found) if folder else found:
            source = Source(file if folder else path, encoding)
            entries = _with_fixed_ids(source, folder, stems)
            has_fields = has_fields or entries is None
            yield source.origin, _with_chosen_ids(source, id_field) if entries is None else entries
    if not has_fields:
        refuse_unused(msg("on these documents, whose format decides their ids"), id_field=id_field)


def _in_memory(data: Any, id_field: str | None) -> tuple[Origin, Iterable[TextEntry]]:
    origin = Origin("documents")
    return origin, _records(data, origin, id_field)


def _uncompressed_name(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() in (".gz", ".bz2", ".xz", ".zst") else path


def _with_fixed_ids(source: Source, folder: Path | None, stems: Counter[Path]) -> Iterable[TextEntry] | None:
    """Read SMART, SGML or a whole file. Return None for tables and citations, where the user may choose the id.

    A whole file's id is its path in the folder. It keeps its ending only if another file has the same stem.
    """
    from cleverdon.formats.citations import looks_like_citations

    name = _uncompressed_name(source.path)
    ending = name.suffix.lower()
    if ending in _UNREADABLE | _MEDIA:
        raise source.origin.error(
            msg("this kind of file cannot be searched. Save it as text, PDF or .docx, or move it away.")
        )
    if ending not in files.READERS:
        if records.is_binary(source):
            return None
        if smart.looks_like(source.head):
            return smart.read(source)
        if looks_like_citations(source):
            return None
        if tag := sgml.record_tag(source.head, sgml.DOCUMENT_TAGS):
            return sgml.read(source, tag)
        if not folder or TABLES.search(source.path.name):
            return None
    if ending in (*files.READERS, ".txt", ".text", ".rst") and stems[name.with_suffix("")] < 2:
        name = name.with_suffix("")
    values = files.READERS.get(ending, files.plain)(source)
    return [TextEntry(None, name.relative_to(folder or name.parent).as_posix(), values)]


def _with_chosen_ids(source: Source, id_field: str | None) -> Iterable[TextEntry]:
    from cleverdon.formats.citations import looks_like_citations
    from cleverdon.formats.library.lists import CitationKind, citation_kind

    is_workbook = source.path.suffix.lower() == ".xlsx"
    if looks_like_citations(source) or (is_workbook and citation_kind(source.path) is CitationKind.LIBRARY):
        return _citations(source, source.origin, id_field)
    return _records(source, source.origin, id_field)


def _records(data: Any, origin: Origin, id_field: str | None) -> Iterator[TextEntry]:
    try:
        ids = [header.normalise(id_field)] if id_field else _IDS
        yield from records.read(data, origin, Schema("", {"id": ids}, "--id-field"), "text")
        return
    except records.NoIds as error:
        names = error.args[0]
    plain = set(map(header.normalise, names))
    if not id_field and _is_export(data, plain):
        yield from _citations(data, origin, None)
    elif not id_field and plain & set(_OTHER_IDS):
        yield from records.read(data, origin, Schema("", {"id": _OTHER_IDS}, "--id-field"), "text")
    else:
        raise origin.error(
            msg(
                'no column or key is known as the document id; it starts with {names}. Head the ids "id", or name '
                "them with --id-field. For one document a file, give their folder.",
                names=commas(map(quote, names[:8])),
            )
        )


def _is_export(data: Any, names: set[str]) -> bool:
    """Return whether a table is a bibliographic database's export without full text, to be read as citations."""
    table = records.is_binary(data) or not looks_like_json(data.head) if isinstance(data, Source) else is_frame(data)
    cited = names & {"title", "articletitle", "ti"} and names & {"eid", "ut", "authors", "au"}
    return bool(table and cited and names.isdisjoint(BODIES))


def _citations(data: Any, origin: Origin, id_field: str | None) -> Iterator[TextEntry]:
    """Read citations as documents. The id is the first of library id, PMID, DOI and accession that all records have."""
    from cleverdon.formats.citations import read_citations

    found = read_citations(data)
    origin.unit = "citation"
    origin.excerpt = lambda line: ""
    kinds = ("library", "pmid", "doi", "accession")
    if id_field and id_field.lower() not in kinds:
        raise origin.error(
            msg(
                "--id-field is {id_field}; for citations it is one of {kinds}.",
                id_field=quote(id_field),
                kinds=", ".join(kinds),
            )
        )
    common = (kind for kind in kinds if all(kind in record.identifiers for record in found))
    chosen = id_field.lower() if id_field else next(common, "")
    if not all(chosen in record.identifiers for record in found):
        origin.warn(
            msg("its ids are of several kinds: PMID, DOI, accession number, or else the record's place in the file.")
        )
    for record in found:
        known = record.identifiers
        id = known.get(chosen) or next((known[kind] for kind in kinds if kind in known), "")
        values = {
            "title": [record.title, *record.other_titles],
            "abstract": record.abstract,
            "descriptors": record.terms,
            HEADINGS: record.headings,
            "authors": record.authors,
            "source": record.journal,
            "date": str(record.year or ""),
            _RECORD: record,
        }
        yield TextEntry(record.number, "_".join((id or f"{run_name(origin.name)}-{record.number}").split()), values)


def joined(value: str | Sequence[str]) -> str:
    return value.strip() if isinstance(value, str) else BREAK.join(filter(None, map(str.strip, value)))


def _document(entry: TextEntry) -> Document:
    values = entry.values
    fields = {}
    for name, value in values.items():
        if name == "text" and type(value) is str and value and not value.isspace():
            fields[name] = value  # it is not stripped, so that offsets into it hold
        elif name not in _NOT_TEXT and (text := joined(value)):
            fields[name] = text
    if len(fields) == len(values):
        return Document(entry.id, fields)
    date = next((joined(values[name]) for name in _DATES if values.get(name)), "")
    cites = next((values[name] for name in _CITES if name in values), ())
    cites = re.findall(r"""[^\s,;|\[\]'"]+""", cites) if isinstance(cites, str) else cites
    front_matter = values.get(files.FRONT_MATTER, "") if "text" in fields else ""
    return Document(entry.id, fields, date, tuple(cites), front_matter)
