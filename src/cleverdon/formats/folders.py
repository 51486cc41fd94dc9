"""The files in a folder that a user names."""

from __future__ import annotations

import re
from collections.abc import Iterable
from pathlib import Path

from cleverdon.core.errors import InputError
from cleverdon.core.messages import msg, system_reason

_SYSTEM_FILES = (".", "~$", "thumbs.db", "desktop.ini", "__macosx")
_NOTES = r"(readme|licen[sc]e)(\.\w\w)?(\.md|\.txt|\.rst)?"
_PART = r"^(?:part|data)[-._](?:[mr]-)?\d+|^\d{6}_\d|^[0-9a-f]{32}-\d+\.|-\d{5}-of-\d{5}"
_UNREADABLE = {
    "_temporary": msg(
        "the job that writes it has not finished, so parts may be missing. Wait for it, or run it again."
    ),
    "_delta_log": msg("it is a Delta table, whose files may hold deleted rows. Write it as plain Parquet."),
}


def entries_in(folder: Path) -> list[Path]:
    """Return a folder's sorted files and subfolders, except hidden and system files, README and licence."""
    try:
        require_finished(folder)
        paths = [path for path in _in_order(folder.iterdir()) if not path.name.lower().startswith(_SYSTEM_FILES)]
        return [path for path in paths if not is_note(path)]
    except OSError as error:
        raise InputError(msg("it cannot be read: {cause}.", cause=system_reason(error)), str(folder)) from None


def _in_order(paths: Iterable[Path]) -> list[Path]:
    """The same order on every system. Windows' paths would compare without regard to case."""
    return sorted(paths, key=lambda path: path.parts)


def is_note(path: Path) -> bool:
    """Return whether a file is a README or a licence."""
    return bool(re.fullmatch(_NOTES, path.name, re.I))


def files_below(folder: Path) -> list[Path]:
    """Return the sorted files at any depth in a folder, except hidden and system files."""
    paths = [
        path
        for path in _in_order(folder.rglob("*"))
        if not any(part.lower().startswith(_SYSTEM_FILES) for part in path.relative_to(folder).parts)
    ]
    for path in (folder, *paths):
        if path.name in _UNREADABLE:
            require_finished(path.parent)
    return [path for path in paths if path.is_file()]


def require_finished(folder: Path) -> None:
    """Refuse a table whose files, read together, are not its rows. Every listing of a folder asks here."""
    for mark, cause in _UNREADABLE.items():
        names = [path.name for path in folder.rglob("*")] if (folder / mark).exists() else []
        if any(re.search(_PART, name) or name.endswith(".parquet") for name in names):
            raise InputError(cause, str(folder))


def parts_of(folder: Path) -> list[Path]:
    """Return the files of a table that Spark, Dask or Arrow wrote as a folder, or none for any other path."""
    if not folder.is_dir():
        return []
    entries = [path for path in entries_in(folder) if not path.name.startswith("_")]
    parts = []
    for path in entries:
        inner = parts_of(path) if "=" in path.name else []
        is_part = path.is_file() and (re.search(_PART, path.name) or (folder.suffix == ".parquet" == path.suffix))
        if not (inner or is_part):
            return []
        parts += inner or [path]
    return parts
