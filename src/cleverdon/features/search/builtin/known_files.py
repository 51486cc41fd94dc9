"""Documents whose files the cache knows, so that a ranked search need not parse them again.

The cache keeps what a search asks of the collection, such as its ids and its fingerprint, under a hash of the files'
bytes. The documents themselves are read only if something asks for them.
"""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

from cleverdon.core.documents import Collection, Document
from cleverdon.core.errors import InputError
from cleverdon.core.messages import msg
from cleverdon.core.progress import tracked
from cleverdon.core.readings import Reading, collecting, record
from cleverdon.features.search import cache
from cleverdon.formats.documents import as_paths
from cleverdon.formats.folders import files_below
from cleverdon.formats.studies import is_database

_KEPT = ("ids", "titles", "fields", "has_cites", "characters", "fingerprint")


def open_documents(
    read: Callable[[Any, str | None, str | None], Collection],
    data: object,
    encoding: str | None,
    id_field: str | None,
    on_disk: bool,
) -> Collection:
    """What `read` gives for these arguments, with the same warnings and readings."""
    parse = partial(read, data, encoding, id_field)
    paths = list(map(Path, as_paths(data)))
    is_large = on_disk and paths and cache.is_large(4 * _size(paths))  # the files may be compressed
    if not is_large or not all(path.is_dir() or (path.is_file() and not is_database(path)) for path in paths):
        return parse()
    key = None
    with suppress(OSError, InputError):  # the reader says which file cannot be read
        before = _stamps(paths)
        names = [(str(given), path.absolute()) for given, path in zip(as_paths(data), paths, strict=True)]
        key = cache.digest(names, list(before), list(map(_hash, tracked(msg("Checking"), before))), encoding, id_field)
    if key and (found := cache.load(key)):
        return _restored(json.loads(found.arrays[0].tobytes()), parse)
    with collecting() as readings:
        collection = parse()
    # Warnings and citations' records are not kept, so the files that have them are parsed each time.
    is_plain = not (
        collection.warnings or collection.citations or any(getattr(r.format, "fields", 0) for r in readings)
    )
    with suppress(OSError):
        if key and is_plain and cache.is_large(collection.characters) and _stamps(paths) == before:
            saved = [collection.name, list(map(vars, readings)), {name: getattr(collection, name) for name in _KEPT}]
            cache.save(key, [np.frombuffer(json.dumps(saved).encode(), np.uint8)])
    return collection


def _stamps(paths: Sequence[Path]) -> dict[Path, tuple[int, ...]]:
    """Each file with its size and times. They show only whether it changed between being hashed and being parsed."""
    files = {file: file.stat() for path in paths for file in (files_below(path) if path.is_dir() else [path])}
    return {file: (status.st_size, status.st_mtime_ns, status.st_ctime_ns) for file, status in files.items()}


def _hash(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


def _size(paths: Sequence[Path]) -> int:
    below = [
        Path(folder, name)
        for path in filter(os.path.isdir, paths)
        for folder, _, names in os.walk(path)
        for name in names
    ]
    return sum(map(os.path.getsize, filter(os.path.isfile, [*paths, *below])))


def _restored(saved: list[Any], parse: Callable[[], Collection]) -> Collection:
    name, readings, kept = saved
    for reading in readings:
        record(Reading(reading["source"], msg(reading["format"]), reading["columns"], tuple(reading["ignored"])))
    collection = Collection(name, _UnreadDocuments(parse, len(kept["ids"]), kept["fingerprint"]))
    vars(collection).update(kept, fields=tuple(kept["fields"]))  # the values of its cached properties
    return collection


class _UnreadDocuments(Sequence[Document]):
    def __init__(self, parse: Callable[[], Collection], count: int, fingerprint: str) -> None:
        self._parse = parse
        self._count = count
        self._fingerprint = fingerprint

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, at: Any) -> Any:
        return self._documents[at]

    def __iter__(self) -> Iterator[Document]:
        return iter(self._documents)

    @cached_property
    def _documents(self) -> Sequence[Document]:
        collection = self._parse()
        if collection.fingerprint != self._fingerprint:
            raise InputError(
                msg("the documents changed while they were in use. Run the command again."), collection.name
            )
        return collection.documents
