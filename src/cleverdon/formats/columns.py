"""Deciding which column has which role. The user's choice comes first, then a known layout, then the headings."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import field
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from cleverdon.core.classes import light_dataclass
from cleverdon.core.errors import InputError, UsageError, quote, role_name
from cleverdon.core.messages import commas, msg, sentences, with_and, with_or
from cleverdon.formats import header
from cleverdon.formats.header import Vocabulary, normalise

if TYPE_CHECKING:
    from cleverdon.formats.table import InputTable

Columns = dict[str, int]

_LAYOUTS = Path(__file__).with_name("layouts")
_SKIPPED = ("-", "_", "")


@light_dataclass
class ToolLayout:
    """The columns of one tool's files. A table has this layout if it has all the headings in `marks`."""

    tool: str
    marks: Sequence[str]
    columns: Mapping[str, str] = field(default_factory=dict)  # by role; "" if the tool has no such column
    source: str = ""  # where the tool documents or writes it


@light_dataclass
class Schema:
    """A kind of table. Its known layouts are in `layouts/NAME.toml`; `option` lets the user name its columns."""

    name: str
    vocabulary: Vocabulary
    option: str = ""

    def layout(self, headings: Sequence[str]) -> ToolLayout | None:
        """Return the first known layout that fits these headings."""
        present = set(map(normalise, headings))
        return next((one for one in known_layouts(self.name) if present >= set(map(normalise, one.marks))), None)

    def parse(self, chosen: str | None) -> dict[str, str]:
        """Parse `topic=Question,doc=Record` or `topic,doc,-,grade` into a heading, or `#3`, for each role."""
        if chosen is None:
            return {}
        by_heading = "=" in chosen
        roles: dict[str, str] = {}
        # A heading may hold a comma.
        for at, part in enumerate(re.split(r",(?=[^,=]*=)" if by_heading else ",", chosen), 1):
            name, equals, heading = (piece.strip() for piece in part.partition("="))
            if name in _SKIPPED and not by_heading:
                continue
            role = name.lower() if name.lower() in self.vocabulary else _role_named(name, self.vocabulary)
            if role is None or role in roles or bool(equals) != by_heading:
                first, second = list(self.vocabulary)[:2] if len(self.vocabulary) > 1 else [*self.vocabulary, ""]
                raise UsageError(
                    msg(
                        "{option} cannot use {part}. Give each role once, with its heading "
                        "({first}=HEADING,{second}=HEADING), or list the roles in the order of the columns, with - "
                        "for a column to skip. The roles are {roles}.",
                        option=self.option,
                        part=quote(part),
                        first=first,
                        second=second,
                        roles=", ".join(self.vocabulary),
                    )
                )
            roles[role] = heading if by_heading else f"#{at}"
        return roles

    def header_names(self, chosen: str | None) -> Vocabulary:
        """Return the names that identify the header row, including those that the user chose."""
        if chosen is None:
            return self.vocabulary
        named = self.parse(chosen)
        wanted = {
            role: (normalise(heading),)
            for role, heading in named.items()
            if heading != "-" and not _is_position(heading)
        }
        return {**self.vocabulary, **wanted} if len(wanted) < 2 else wanted

    def advice(self, table: InputTable, columns: Mapping[str, int | None]) -> str:
        """Return the option that reads the table with these columns, ready to paste. None marks an absent role."""
        given = {role: reference(table, at) for role, at in columns.items()}
        if not self.option:
            kept = with_and(
                msg("{heading} to {role}", heading=quote(heading), role=role)
                for role, heading in given.items()
                if heading != "-"
            )
            return msg("rename {kept}, and remove the other columns", kept=kept)
        if len(self.vocabulary) > 1 and not self.option.endswith("-field"):
            value = ",".join(f"{role}={heading}" for role, heading in given.items())
        else:
            value = next(iter(given.values()))
        mark = "'" if re.search(r'["$`!\\]', value) else '"'
        return f"{self.option} {mark}{value}{mark}"


@cache
def known_layouts(name: str) -> list[ToolLayout]:
    path = _LAYOUTS / f"{name}.toml"
    if not path.exists():
        return []
    import tomllib

    return [ToolLayout(**entry) for entry in tomllib.loads(path.read_text("utf-8"))["layout"]]


def assign(
    table: InputTable,
    schema: Schema,
    chosen: str | None = None,
    *,
    can_be: Callable[[str, int], bool] = lambda role, at: True,
) -> Columns:
    """Call `decide`, and record which column was read as which role."""
    columns = decide(table, schema, chosen, can_be=can_be)
    layout = schema.layout(table.headings)
    table.record_reading(columns, layout.tool if layout else "")
    return columns


def decide(
    table: InputTable,
    schema: Schema,
    chosen: str | None = None,
    *,
    can_be: Callable[[str, int], bool] = lambda role, at: True,
) -> Columns:
    """Return the position of each role that the table has. Two different columns for one role are refused.

    Roles that the user did not choose are still looked for, unless the choice is a list of roles by position.
    `can_be` rules out columns by what they hold.
    """
    named = schema.parse(chosen)
    columns = {role: position(table, heading, schema.option) for role, heading in named.items() if heading != "-"}
    if len(set(columns.values())) < len(columns):
        raise UsageError(
            msg("{option} gives one column two roles. Name a different column for each.", option=schema.option)
        )
    if chosen is None or "=" in chosen:
        layout = schema.layout(table.headings)
        in_layout = {role: heading for role, heading in (layout.columns if layout else {}).items() if role not in named}
        for role, heading in in_layout.items():
            if role in schema.vocabulary and (found := _with_heading(table.headings, heading, columns.values())):
                columns[role] = found[0]
        decided = {*columns, *named, *(role for role, heading in in_layout.items() if not heading)}
        columns = _add_roles_by_heading(table, schema, columns, decided, can_be)
    return {role: columns[role] for role in schema.vocabulary if role in columns}


def _add_roles_by_heading(
    table: InputTable, schema: Schema, known: Columns, decided: set[str], can_be: Callable[[str, int], bool]
) -> Columns:
    """Return the known columns and, for each role that is not decided, the column whose heading fits best."""
    columns = dict(known)
    candidates = {}
    for role, synonyms in schema.vocabulary.items():
        if role not in decided:
            skip = {*columns.values(), *(at for at in range(len(table.headings)) if not can_be(role, at))}
            if found := _candidates(table, synonyms, skip):
                columns[role] = found[0]
                candidates[role] = found
    for role, (best, *others) in candidates.items():
        rivals = [at for at in others if at not in columns.values() and table.differ(best, at)]
        if rivals:
            raise _ambiguity_error(table, schema, columns, role, [best, *rivals])
    return columns


def position(table: InputTable, heading: str, option: str) -> int:
    """Return the position of the column that the user names by its heading, or as `#3` for the third."""
    found = _with_heading(table.headings, heading)
    if not found and _is_position(heading):
        if not 1 <= int(heading[1:]) <= table.width:
            raise table.origin.error(
                msg("it has {width} columns, fewer than {option} names.", width=table.width, option=option)
            )
        return int(heading[1:]) - 1
    if not found:
        row = table.names or next(iter(table.sample), [])
        if _with_heading(row, heading):
            raise table.origin.error(
                msg(
                    "{heading} alone does not show that the first row is a header, so a second column must be named "
                    "too. Add it to {option}.",
                    heading=quote(heading),
                    option=option,
                )
            )
        first = commas(map(quote, row[:20]))
        raise table.origin.error(
            msg(
                "no column is headed {heading}; the first row has {first}. Check {option}.",
                heading=quote(heading),
                first=first,
                option=option,
            )
        )
    if any(table.differ(found[0], at) for at in found[1:]):
        places = with_or(f"#{at + 1}" for at in found)
        raise table.origin.error(
            msg(
                "two columns are headed {heading}. In {option}, write {places} instead.",
                heading=quote(heading),
                option=option,
                places=places,
            )
        )
    return found[0]


def reference(table: InputTable, at: int | None) -> str:
    """Return how an option can name this column: by its heading, as `#3`, or as `-` for no column."""
    if at is None:
        return "-"
    heading = table.names[at] if table.names else ""
    is_usable = heading.isprintable() and "=" not in heading and not ("'" in heading and '"' in heading)
    return heading if is_usable and _with_heading(table.headings, heading) == [at] else f"#{at + 1}"


def _is_position(heading: str) -> bool:
    return bool(re.fullmatch(r"#[0-9]{1,6}", heading))


def _role_named(name: str, vocabulary: Vocabulary) -> str | None:
    return next(iter(header.match([name], vocabulary)), None)


def _with_heading(headings: Sequence[str], wanted: str, skip: Collection[int] = ()) -> list[int]:
    """Return the columns with exactly this heading or, if there are none, with another spelling of it."""
    spellings: tuple[Callable[[str], str], ...] = (str.strip, str.casefold, normalise)
    for spell in spellings if wanted else ():
        found = [at for at, heading in enumerate(headings) if at not in skip and spell(heading) == spell(wanted)]
        if found and spell(wanted):
            return found
    return []


def _candidates(table: InputTable, synonyms: Sequence[str], skip: Collection[int]) -> list[int]:
    """Return the columns whose headings fit best. Empty columns and row numbers count only as a last resort."""
    found = next(header.tiers(table.headings, synonyms, skip), [])
    if len(found) < 2:
        return found
    unused = [at for at in found if table.is_empty(at) or _counts_rows(table, at)]
    if not unused:
        return found
    return _candidates(table, synonyms, {*skip, *unused}) or found


def _counts_rows(table: InputTable, at: int) -> bool:
    values = table.values(at)
    is_id = normalise(table.headings[at]) == "id"
    return is_id and any(values == list(map(str, range(start, start + len(values)))) for start in (0, 1))


def _ambiguity_error(table: InputTable, schema: Schema, columns: Columns, role: str, found: list[int]) -> InputError:
    headings = [quote(table.headings[at]) for at in found]
    cause = msg(
        "the columns {headings} differ, and each could be the {role}.",
        headings=with_and(headings),
        role=role_name(role.rstrip("0123456789")),
    )
    if len(set(headings)) == 1:
        cause = msg("two columns are headed {heading}, and they differ.", heading=headings[0])
    if not schema.option:
        return table.origin.error(sentences(cause, msg("Remove or rename the one that is not meant.")))
    # Where the other roles are found again anyway, a long list of them would only hide the choice.
    others = columns if len(columns) <= 5 else {}
    choices = [{role: at} if schema.option.endswith("-field") else {**others, role: at} for at in found]
    return table.origin.error(
        sentences(cause, msg("Choose with {choices}.", choices=with_or(schema.advice(table, one) for one in choices)))
    )
