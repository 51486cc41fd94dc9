"""Citations in a table: CSV or a workbook from a database, a screening tool or the user."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY

from cleverdon.core.classes import light_dataclass
from cleverdon.core.errors import quote
from cleverdon.core.messages import msg, sentences, with_and, with_or
from cleverdon.core.origin import Origin
from cleverdon.core.types import TableLike
from cleverdon.formats import id_checks
from cleverdon.formats.citations.answers import EXCLUDED, answer
from cleverdon.formats.citations.export import Export, ScreeningColumns
from cleverdon.formats.citations.grid import NESTED, Grid
from cleverdon.formats.citations.grid_opening import open_grid, unknown_table, wrong_encoding
from cleverdon.formats.citations.record import authors_in_cell, build, find_doi, identifier_role, separate_names
from cleverdon.formats.citations.roles import FIELDS, MULTI_COLUMN_FIELDS, OPTION, ReadOptions, field_of
from cleverdon.formats.columns import Schema, ToolLayout, assign, position, reference
from cleverdon.formats.header import match, normalise
from cleverdon.formats.source import Source
from cleverdon.formats.table import InputTable

Roles = dict[int, str]  # by column

_KEYS = ("title", "doi", "pmid", "library_id")
_HEADINGS = {name for names in FIELDS.values() for name in names}
_MENTION = re.compile(r"pmid|pubmed|^doi:|\bcl-[0-9a-f]{12}", re.I | re.M)
_ABOUT_OTHER_WORKS = re.compile(
    r"book|cit(?:ed|ing)|references|referenced|parent|related|preprint|dataset|erratum|notice"
)
_DATABASE = re.compile(
    r"(?:ovid )?(?:pubmed|medline|embase|scopus|web of science|wos|cochrane(?: library)?|central|cinahl|psycinfo|eric"
    r"|google scholar|cnki|wanfang|知网|万方|维普|elibrary|ринц|hand ?search\w*|unique|duplicate)",
    re.I,
)
_DIVIDER = "citations that are not yet labeled by anyone"  # a row that Abstrackr inserts
_SECTION = re.compile(r"(?:in|ex)cluded(?: (?:studies|records|papers|articles|references))?(?: \(.*\))?:?", re.I)
_COMMA = re.compile(r",(?![^()]*\))")


@light_dataclass
class _Schema(Schema):
    """A schema whose advice names the file, since one option applies to all files."""

    _: KW_ONLY
    options: ReadOptions

    def advice(self, table: InputTable, columns: Mapping[str, int | None]) -> str:
        return self.options.advice(**{role: reference(table, at) for role, at in columns.items()})


def read(data: Source | TableLike, origin: Origin, options: ReadOptions) -> Export:
    grid = open_grid(data, origin, options)
    _refuse_field_per_row(grid)
    if error := wrong_encoding(grid.origin, grid.headings):
        raise error
    schema = _Schema("citations", FIELDS, OPTION if options.name else "", options=options)
    layout = schema.layout(grid.headings) or ToolLayout(msg("table"), ())
    chosen = options.chosen([choice.heading for choice in options.choices if _has(grid, choice.heading)])
    options.used(chosen)
    roles = _roles(grid, schema, layout, chosen)
    has_key = {*_KEYS, "identifier"} & set(roles.values()) or match(grid.headings, {key: FIELDS[key] for key in _KEYS})
    if not has_key and not any(any(map(identifier_role, grid.texts[at])) for at in roles if roles[at] == "url"):
        raise unknown_table(grid.origin, grid.headings, options)
    if nested := [grid.headings[at] for at in roles if any(cell.startswith(NESTED) for cell in grid.texts[at])]:
        raise grid.origin.error(
            msg("{heading} holds objects, not text. Export the records as RIS or CSV.", heading=quote(nested[0]))
        )
    grid = _record_rows(grid, roles)

    ignored = _layout_columns(grid, layout, "ignored")
    unread = [at for at in range(grid.width) if at not in roles and at not in ignored]
    numbered = [] if "pmid" in chosen else [*unread, *(at for at in roles if roles[at] == "accession")]
    numbered_cells = [(reference(grid, at), grid.texts[at]) for at in numbered if not grid.is_empty(at)]
    roles |= {at: "custom" for at in unread if _mentions_identifiers(grid, at)}
    export = Export(grid.origin, options, layout.tool, chosen=chosen, roles=roles)
    for row, fields in enumerate(_fields(grid, roles, layout.tool)):
        export.records.append(record := build(row + 1, fields))
        if not record.pmid:
            export.note_numbers(record, ((heading, cells[row]) for heading, cells in numbered_cells))

    export.headings = [heading or msg("column {number}", number=at + 1) for at, heading in enumerate(grid.headings)]
    export.filled = [at for at in range(grid.width) if not grid.is_empty(at)]
    if options.screened:
        annotated = [at for at in roles if roles[at] in ("notes", "keywords")]
        export.screening = ScreeningColumns(grid, sorted(unread + annotated), is_table=True)
    return export


def _refuse_field_per_row(grid: Grid) -> None:
    first = grid.texts[0] if grid.texts else []
    named = [cell for cell in first if len(cell) < 25 and normalise(cell) in _HEADINGS]
    if len(set(named)) > 1 and 10 * len(named) > len(first):
        raise grid.origin.error(
            msg(
                "it has one field a row, such as {text}, and not one record a row. Export it as RIS, or as CSV with "
                "the fields by column.",
                text=quote(named[0]),
            )
        )


def _has(grid: Grid, heading: str) -> bool:
    return bool(re.fullmatch(r"#\d+", heading)) or normalise(heading) in map(normalise, grid.headings)


def _layout_columns(grid: Grid, layout: ToolLayout, role: str) -> list[int]:
    """The columns that the layout lists for a role."""
    headings = list(map(normalise, grid.headings))
    wanted = map(normalise, layout.columns.get(role, "").split(" | "))
    return [headings.index(heading) for heading in wanted if heading and heading in headings]


def _roles(grid: Grid, schema: _Schema, layout: ToolLayout, chosen: Mapping[str, str]) -> Roles:
    """The role of each column that is read, except for screening decisions."""
    placed = {role: position(grid, heading, OPTION) for role, heading in chosen.items() if heading != "-"}
    if len(set(placed.values())) < len(placed):
        raise grid.origin.error(
            msg("{option} gives one column two roles. Name a different column for each.", option=OPTION)
        )
    roles = {at: role for role, at in placed.items() if role in MULTI_COLUMN_FIELDS}
    for role in MULTI_COLUMN_FIELDS:
        if role not in chosen:
            roles |= {at: role for at in _layout_columns(grid, layout, role) if at not in placed.values()}
    taken = {*roles, *placed.values(), *_layout_columns(grid, layout, "ignored")}

    def can_be(role: str, at: int) -> bool:
        # "Source" heads the journal in some tables, and the database in others.
        if normalise(grid.headings[at]) in ("source", "来源", "источник") and any(
            map(_DATABASE.fullmatch, set(grid.texts[at]))
        ):
            return False
        # "Номер" is the issue after a volume, and elsewhere may be the record's own number.
        if normalise(grid.headings[at]) == "номер" and (at == 0 or normalise(grid.headings[at - 1]) != "том"):
            return False
        return at not in taken and not grid.is_empty(at)

    single = ",".join(
        f"{role}={f'#{placed[role] + 1}' if role in placed else '-'}" for role in chosen if role in FIELDS
    )
    roles |= {at: role for role, at in assign(grid, schema, single or None, can_be=can_be).items()}
    for at, heading in enumerate(grid.headings):
        if at not in roles and at not in taken:
            roles.update((at, role) for role in match([heading], MULTI_COLUMN_FIELDS) if role not in chosen)
    if "doi" not in chosen:
        unread = [at for at in range(grid.width) if at not in roles and at not in taken]
        roles |= _identifier_columns(grid, unread, schema.options, "doi" in roles.values())
    return roles


def _identifier_columns(grid: Grid, unread: Sequence[int], options: ReadOptions, has_dois: bool) -> Roles:
    """Columns that hold DOIs, perhaps among PMIDs, under any heading."""
    found = []
    for at in unread:
        if not _ABOUT_OTHER_WORKS.search(normalise(grid.headings[at])) and any(
            "10." in cell for cell in grid.texts[at]
        ):
            kinds = [identifier_role(cell) for cell in grid.texts[at] if cell]
            if "doi" in kinds and 2 * kinds.count("") <= len(kinds):
                found.append(at)
    for row in zip(*(grid.texts[at] for at in found), strict=True):
        if len(set(map(find_doi, row)) - {""}) > 1:
            if has_dois:
                return {}
            headings = with_and(quote(grid.headings[at]) for at in found)
            choices = with_or(options.advice(doi=reference(grid, at)) for at in found)
            remedy = msg("Choose with {choices}.", choices=choices) if options.name else msg("Head the right one DOI.")
            cause = msg("the columns {headings} differ, and each could be the DOI.", headings=headings)
            raise grid.origin.error(sentences(cause, remedy))
    return dict.fromkeys(found, "identifier")


def _mentions_identifiers(grid: Grid, at: int) -> bool:
    is_own = not _ABOUT_OTHER_WORKS.search(normalise(grid.headings[at]))
    return is_own and any(_MENTION.search(cell) for cell in grid.texts[at] if len(cell) < 500)


def _record_rows(grid: Grid, roles: Roles) -> Grid:
    """Drop empty rows, repeated headers and Markdown fences. Refuse totals, footers and section headings."""
    kept = []
    fenced = False
    keys = [at for at, role in roles.items() if role in ("title", "authors", "year", "doi")]
    for row, cells in enumerate(zip(*grid.texts, strict=True)):
        filled = list(filter(None, cells))
        texts = [cell for cell in filled if not cell.isdigit()]
        if texts and all(map(id_checks.is_decoration, filled)):
            fenced = fenced or bool(id_checks.FENCE.fullmatch(texts[0]))
        elif len(texts) == 1 and (id_checks.is_note(texts[0]) or (fenced and len(filled) == 1)):
            raise grid.error(msg("{text} does not look like a record. Remove the row.", text=quote(texts[0])), row)
        elif len(filled) == 1 and _SECTION.fullmatch(filled[0]) and any(cells[at] for at in keys):
            raise grid.error(
                msg("{text} heads a section. Use a column headed Include instead.", text=quote(filled[0])), row
            )
        elif sum(len(cells[at]) < 25 and normalise(cells[at]) in _HEADINGS for at in keys) > 1:
            if any(normalise(cells[at]) != normalise(grid.headings[at]) for at in keys):
                raise grid.error(msg("another header starts here. Keep each table in a file of its own."), row)
        elif any(cells[at] for at in roles) and texts != [_DIVIDER]:
            kept.append(row)
        elif texts not in ([], [_DIVIDER]) and any(answer(cell) != EXCLUDED for cell in texts):
            raise grid.error(
                msg("the row with {text} has no title, DOI or PMID. Add one, or remove it.", text=quote(texts[0])), row
            )
    return grid.take(kept)


def _fields(grid: Grid, roles: Roles, tool: str) -> Iterator[dict[str, list[str]]]:
    columns = [(field_of(role), grid.texts[at], _splitter(role, grid.headings[at], tool)) for at, role in roles.items()]
    columns.sort(key=lambda column: column[0] == "identifier")  # a named column comes first
    for row in range(len(grid.texts[0])):
        fields: dict[str, list[str]] = {}
        for field, cells, split in columns:
            if cell := cells[row]:
                role = (identifier_role(cell) or "custom") if field == "identifier" else field
                fields.setdefault(role, []).extend(split(cell))
        yield fields


def _splitter(role: str, heading: str, tool: str) -> Callable[[str], list[str]]:
    """How a column's cells become values."""
    if role == "authors" and tool == "Springer Link":
        return lambda cell: authors_in_cell(separate_names(cell))
    if role in ("authors", "other_authors"):
        return authors_in_cell
    if (role == "keywords" and tool in ("Embase", "Abstrackr")) or heading.startswith("Emtree"):
        return lambda cell: [term for part in _COMMA.split(cell) if (term := " ".join(part.split()))]
    if role in ("notes", "custom"):
        return lambda cell: [cell]
    return lambda cell: [" ".join(cell.split())]
