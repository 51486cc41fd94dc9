"""Detecting the separator, the header and any title rows of a table, and a last line that was cut short."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from cleverdon.core.errors import quote
from cleverdon.core.messages import msg, plural, sentences
from cleverdon.core.origin import Origin
from cleverdon.formats import delimited, spaced
from cleverdon.formats.header import Vocabulary, is_header, match
from cleverdon.formats.numbers import has_digit, is_number

TITLE_ROWS = 30
_LINK = r"\b(?:https?://|10\.\d{4,}/)"

_DECIMAL = r"-?\d+(?:[.,](\d*))?"
_CUT_SHORT_ADVICE = msg("If the file was cut short, write it again; if it is whole, end it with a line break.")
_TREC_ITERATION = ("Q0", "0")  # the second field of a TREC line
_ROWS_BELOW = 5  # how many rows are compared with a possible header
_MIN_SPLIT_SHARE = 0.8  # the share of lines in which a separator must occur
_MAX_DOUBTFUL_TITLE_ROWS = 3
_MAX_TITLE_ROWS_WITHOUT_HEADER = 9

# Rows of cells, each with its line number.
NumberedRows = Sequence[tuple[int, Sequence[str]]]


class _HeaderCandidate(NamedTuple):
    roles: int  # how many of its headings are known
    separator: str
    at: int  # its position among the rows


def usual_width(rows: Sequence[Sequence[str]]) -> int:
    """Return the most common number of cells in a row; the larger one in a tie."""
    counts = Counter(map(len, rows))
    return max(counts, key=lambda width: (counts[width], width), default=0)


def find_header(splits: Mapping[str, NumberedRows], vocabulary: Vocabulary) -> tuple[str, int] | None:
    """Return the separator and the position of the first row that names columns.

    `splits` has the first rows of the file, as split by each possible separator.
    """
    candidates = _header_candidates(splits, vocabulary)

    def strength(line: int, row: Sequence[str]) -> tuple[int, int]:
        return candidates[line].roles if line in candidates else 0, len(_filled(row))

    for line in sorted(candidates):
        _, separator, at = candidates[line]
        rows = splits[separator]
        # A title may use known words too, but the header below it has more of them, or as many and more cells.
        is_title = at + 1 < len(rows) and strength(*rows[at + 1]) > strength(*rows[at])
        if not is_title:
            return separator, at
    return None


def _header_candidates(splits: Mapping[str, NumberedRows], vocabulary: Vocabulary) -> dict[int, _HeaderCandidate]:
    """Return the lines that could be the header, each with the separator that gives the most known headings."""
    candidates: dict[int, _HeaderCandidate] = {}
    for separator, rows in splits.items():
        for at, (line, row) in enumerate(rows[:TITLE_ROWS]):
            below = [cells for _, cells in rows[at + 1 : at + 1 + _ROWS_BELOW]]
            if _is_trec_line(row, below) or _is_record(row, below):
                break
            if not is_header(row, vocabulary) or _follows_data(row, [cells for _, cells in rows[:at]], below):
                continue
            if below and not _fits_rows_below(row, below, separator, splits, line):
                continue
            roles = len(match(row, vocabulary))
            if roles > (candidates[line].roles if line in candidates else 0):
                candidates[line] = _HeaderCandidate(roles, separator, at)
    return candidates


def _fits_rows_below(
    row: Sequence[str], below: list[Sequence[str]], separator: str, splits: Mapping[str, NumberedRows], line: int
) -> bool:
    """Return whether a possible header has a width that suits the rows below it."""
    if separator == " ":
        has_other_separator = any(cell[:1] in ",;" for cell in row)  # as in "Title ,Year ,DOI"
        return row[0] != "#" and not has_other_separator and len(row) > 1 and len(row) == usual_width(below)
    if len(_filled(row)) > 1:
        return True
    # One name heads a list of ids, but not a wider table: there it is a title.
    wider = (
        usual_width([_filled(cells) for n, cells in rows if n > line][:_ROWS_BELOW]) > 1
        for mark, rows in splits.items()
        if mark != " "
    )
    return not any(wider)


def _follows_data(row: Sequence[str], above: list[Sequence[str]], below: list[Sequence[str]]) -> bool:
    """Return whether the rows above look like ids. Then a row such as `item` is an id too, and not a header."""
    same_width = [_filled(cells) for cells in above if len(_filled(cells)) == len(_filled(row)) and cells[0][:1] != "#"]
    id_rows = sum(not any(" " in cell.strip() or cell.endswith(":") for cell in cells) for cells in same_width)
    # One word above may be a title, if the ids below have digits.
    allowed_titles = 1 if any(has_digit("".join(cells)) for cells in below) else 0
    return id_rows > allowed_titles


def _is_trec_line(row: Sequence[str], below: list[Sequence[str]]) -> bool:
    """Return whether a row is a line of a TREC run, or of TREC qrels, that the separator did not split."""
    is_qrels = len(below) == _ROWS_BELOW and all(" 0 " in cells[0] for cells in (row, *below))
    return len(row) == 1 and (is_qrels or " Q0 " in row[0])


def _is_record(row: Sequence[str], below: list[Sequence[str]]) -> bool:
    """Return whether a row has numbers in the same columns as a row below. No header can follow it."""
    numbers = [is_number(cell) for cell in row] if len(_filled(row)) > 2 else []
    return any(numbers) and any(numbers == list(map(is_number, r)) for r in below)


def separator_without_header(splits: Mapping[str, NumberedRows]) -> str:
    """Return " " for white space, as in TREC's files, unless the rows make sense only with another separator."""

    def records(separator: str) -> list[Sequence[str]]:
        return [row for _, row in splits.get(separator, []) if not row[0].startswith("#")]

    by_space = records(" ")
    by_tab = records("\t")
    width = usual_width(by_space)
    typical = next((row for row in by_space if len(row) == width), [""])
    tab_widths = {len(row) for row in by_tab}
    has_regular_tabs = len(tab_widths) == 1 and min(tab_widths) > 1
    is_trec_with_tabs = has_regular_tabs and min(tab_widths) > 3 and all(row[1] in _TREC_ITERATION for row in by_tab)
    if is_trec_with_tabs and any(" " in row[0].strip() for row in by_tab):
        return "\t"  # query texts serve as topic ids
    if len(typical) >= 3 and typical[1] in _TREC_ITERATION:
        return " "
    if has_regular_tabs and _spaces_are_inside_cells(by_space, by_tab):
        return "\t"
    has_other_separator = typical[0].endswith(delimited.SEPARATORS) or typical[1:2] in ([","], [";"], ["|"])
    if any(map(is_number, typical[2:5])) and not has_other_separator:
        return " "
    usable = [mark for mark in delimited.SEPARATORS if mark != "\t" and _mostly_split(records(mark), len(by_space))]
    # Ids may contain one of these characters. The real separator puts the numbers in cells of their own.
    return max(usable, key=lambda mark: any(map(is_number, records(mark)[0][2:])), default=" ")


def _spaces_are_inside_cells(by_space: list[Sequence[str]], by_tab: list[Sequence[str]]) -> bool:
    """Return whether only tabs separate the cells: a spreadsheet quoted them, or query texts serve as ids."""
    if all(row[0].startswith('"') for row in by_space):
        return True
    has_phrases = any(" " in cell.strip() and not all(map(is_number, cell.split())) for row in by_tab for cell in row)
    only_in_first_column = not any(" " in cell.strip() for row in by_tab for cell in row[1:])
    ends_in_number = is_number(by_tab[0][-1])
    return has_phrases and (ends_in_number or only_in_first_column) and not _are_uniform_id_rows(by_space)


def _mostly_split(rows: list[Sequence[str]], lines: int) -> bool:
    """Return whether most lines have several cells, or all but the last, which may be cut short."""
    split = list(map(_is_split, rows))
    return sum(split) > _MIN_SPLIT_SHARE * lines or (len(rows) == lines > 2 and all(split[:-1]))


def _is_split(row: Sequence[str]) -> bool:
    """Return whether a row has several cells that are not just the pieces of one URL or DOI."""
    if len(row) > 1 and (link := re.search(_LINK, row[0])):
        return link.start() == 0 and (is_number(row[-1]) or any(re.match(_LINK, cell) for cell in row[1:]))
    return len(row) > 1


def _are_uniform_id_rows(rows: list[Sequence[str]]) -> bool:
    """Return whether the rows are equally wide, and start with an id such as `q1`, not a word."""
    return len(set(map(len, rows))) == 1 and all(has_digit(row[0]) for row in rows)


def title_rows(rows: NumberedRows, origin: Origin) -> int:
    """Return the number of title rows above a table that has no header and has numbers in its rows."""
    if all(any(map(is_number, _filled(row)[1:])) for _, row in rows[: _MAX_DOUBTFUL_TITLE_ROWS + 1]):
        return 0  # the usual case, which needs no look at the other rows
    filled = [_filled(row) for _, row in rows]
    if _starts_with_doubtful_title(filled):
        raise origin.error(
            msg(
                '{text} may be a title or an id. If it is a title, remove it. If it is an id, put the heading "id" '
                "above it.",
                text=quote(" ".join(filled[0])),
            ),
            rows[0][0],
        )
    width = usual_width(filled)
    first_record = next((at for at, row in enumerate(filled) if len(row) == width and any(map(is_number, row[1:]))), 0)
    if first_record > _MAX_TITLE_ROWS_WITHOUT_HEADER:
        return 0
    ids = {cell for row in filled[first_record:] for cell in row[:2]}

    def is_title(row: list[str]) -> bool:
        if len(row) == width or any(map(is_number, row)) or not ids.isdisjoint(row[:2]) or row[0].startswith("#"):
            return False
        # A row that lacks only its number may be a record, if its ids are like the others.
        may_be_record = 1 < len(row) == width - 1 and has_digit("".join(row)) == has_digit("".join(ids))
        return not may_be_record

    return first_record if all(map(is_title, filled[:first_record])) else 0


def _starts_with_doubtful_title(rows: list[list[str]]) -> bool:
    """Return whether a few rows of several words stand above a list of one-word ids."""
    is_phrase = [" " in " ".join(row).strip() for row in rows]
    phrases = sum(is_phrase)
    if not 0 < phrases <= _MAX_DOUBTFUL_TITLE_ROWS or phrases >= len(rows) / 2:
        return False
    return all(is_phrase[:phrases]) and not rows[0][0].startswith("#")


def mixes_blanks(names: list[str], sample: list[list[str]]) -> bool:
    """Return whether the header is separated by tabs, but the rows use spaces as well."""
    ragged = any(len(row) != len(names) for row in sample)
    return ragged and all(len(spaced.split(" ".join(row))) == len(names) for row in [names, *sample])


def _filled(row: Sequence[str]) -> list[str]:
    return [cell for cell in row if cell.strip()]


def without_empty_tail(rows: list[list[str]]) -> list[list[str]]:
    """Return the rows without the empty columns at their right end."""
    width = max((at + 1 for row in rows for at, cell in enumerate(row) if cell), default=0)
    return [row[:width] for row in rows]


def check_last_line(
    origin: Origin, line: int, row: Sequence[str], sample: Sequence[Sequence[str]], columns: Mapping[str, int]
) -> None:
    """Reject a last line that has no line break and looks cut short beside the first rows.

    A missing cell in `columns` is reported elsewhere.
    """
    above = sample[:-1]  # a short file's sample ends with this line
    if len(above) < 2 or len(row) <= max(columns.values()):
        return
    if all(any(other[len(row) :]) for other in above):
        cause = plural(
            "the last row has {count} cell, fewer than the others.",
            "the last row has {count} cells, fewer than the others.",
            len(row),
        )
    elif columns.get("score") == len(row) - 1 and _lost_decimals(row[-1].strip(), [other[-1] for other in above]):
        cause = msg("the last score, {score}, has fewer decimals than the others.", score=quote(row[-1]))
    else:
        return
    origin.reject([(line, sentences(cause, _CUT_SHORT_ADVICE))])


def _lost_decimals(last: str, others: list[str]) -> bool:
    """Return whether the last number has fewer decimals than the others, which have a fixed count.

    A trailing zero in one of the others shows that the count is fixed.
    """
    decimals = [len(found[1] or "") if (found := re.fullmatch(_DECIMAL, text)) else -1 for text in [last, *others]]
    fixed = len(set(decimals[1:])) == 1 and decimals[1] >= 2 and any(text.endswith("0") for text in others)
    return fixed and 0 <= decimals[0] < decimals[1]
