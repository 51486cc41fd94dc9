"""Folders that hold a corpus, queries and qrels side by side, as BEIR's and Hugging Face's do."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from cleverdon.core.errors import InputError, quote
from cleverdon.core.messages import msg
from cleverdon.core.types import PathLike
from cleverdon.formats.folders import entries_in, files_below, is_note, parts_of
from cleverdon.formats.source import Source, without_fragments

TABLES = re.compile(r"\.(jsonl?|ndjson|csv|tsv|parquet|arrow|xlsx?|ods)(\.\w{2,3})?$", re.I)

QRELS_NAME = re.compile(r"qrels?(\b|_).*|qrels.*|.*[._-]qrels?(\..*)?|.*\.rel|cranqrel", re.I)
DEFAULT_SPLIT = "test"  # the one that BEIR reports

# The words in a file's path that tell its part, in order of precedence.
_PARTS = {
    "qrels": {"qrels", "qrel", "relevance"},
    "queries": {"queries", "query", "topics", "questions", "question"},
    "corpus": {"corpus", "documents", "docs", "passages", "collection"},
}
# Beside a named corpus, MTEB and NanoBEIR keep judgments and candidate lists under these names.
_OTHER_PARTS = re.compile(r"(data|default)/(train|dev|validation|test)\b|.*\b(top_ranked|bm25|instructions?)\b", re.I)
_TREC_FILES = re.compile(r"(qrels|topics|queries)\b[\w.-]*\.(txt|trec|xml)|.*\.qrels|qrels", re.I)
_METADATA = {"dataset_info.json", "dataset_infos.json", "dataset_dict.json", "state.json"}
_SHARD = re.compile(r"-\d{5}-of-(\d{5}).*")
_CARD = re.compile(rb"---\r?\n(.*\n)*?(configs|dataset_info|task_categories):")
_PROSE = (".txt", ".text", ".md", ".rst", ".html", ".htm", ".pdf", ".doc", ".docx")


def folder_and_split(path: PathLike) -> tuple[Path, str | None]:
    """Take apart `folder#split=dev` or `folder#dev`."""
    folder, fragments = without_fragments(os.fspath(path))
    return folder, "#".join(fragments).removeprefix("split=") or None


def qrels_files(folder: Path | None) -> list[Path]:
    """Return the files in a folder, and in its subfolder `qrels`, that are named as judgments."""
    if folder is None or not folder.is_dir():
        return []
    named = [path for path in entries_in(folder) if QRELS_NAME.fullmatch(path.name)]
    return [file for path in named for file in (entries_in(path) if path.is_dir() and not parts_of(path) else [path])]


def of_split(files: Sequence[Path], split: str | None) -> list[Path]:
    """Return the files that are named for a split, or the only file if no split is asked for."""
    if len(files) == 1 and split is None:
        return list(files)
    word = re.compile(rf"(?<![^._ -]){re.escape(split or DEFAULT_SPLIT)}(?![^._ -])", re.I)
    return [file for file in files if word.search(file.name)]


def qrels_in(path: PathLike, encoding: str | None) -> Source | None:
    """Open the judgments of one split of a data set's folder. Return None for any other folder."""
    folder, split = folder_and_split(path)
    if parts_of(folder) or not (files := qrels_files(folder)):
        return None
    names = ", ".join(file.name for file in files)
    if len(chosen := of_split(files, split)) != 1:
        raise InputError(
            msg(
                "the split {split} does not name just one of its qrels, {names}. Name the file itself, or its split "
                'as in "{folder}#split={example}".',
                split=quote(split or DEFAULT_SPLIT),
                names=names,
                folder=folder,
                example=files[0].name.partition(".")[0],
            ),
            str(folder),
        )
    source = Source(chosen[0], encoding)
    if split is None and len(files) > 1:
        source.origin.warn(
            msg(
                'this is the default split, of {names}. To choose one, write "{folder}#split=test".',
                names=names,
                folder=folder,
            )
        )
    return source


def files_of(folder: Path, part: str) -> list[Path]:
    """Return the files of a data set's "corpus" or "queries". For any other folder, return every file in it."""
    if (named := sorted(folder.glob(f"{part}.jsonl*"))) or (named := sorted(folder.glob(f"{part}.parquet"))):
        return parts_of(named[0]) or named[:1]
    files = _without_bookkeeping(folder, [file.relative_to(folder) for file in files_below(folder)])
    data = [file for file in files if not is_note(file) and file.name not in _METADATA]
    if _is_data_set(folder, files, data):
        files = _choose(folder, data, part)
    elif data and all(TABLES.search(file.name) for file in data):
        files = [file for file in files if not is_note(file)]  # beside tables, a README only describes them
    return [folder / file for file in files]


def _without_bookkeeping(folder: Path, files: Sequence[Path]) -> list[Path]:
    """Leave out what Spark, Dask or Arrow write beside the parts of a table, such as `_SUCCESS`."""
    has_parts = cache(lambda inner: bool(parts_of(folder.joinpath(*inner))))
    return [
        file
        for file in files
        if file.suffix.lower() in _PROSE
        or not any(name.startswith("_") and has_parts(file.parts[:at]) for at, name in enumerate(file.parts))
    ]


def _is_data_set(folder: Path, files: Sequence[Path], data: Sequence[Path]) -> bool:
    """Return whether a folder is a data set. A word such as "questions" in one file name is not enough."""
    tables = [file for file in data if TABLES.search(file.name)]
    named = [file for file in data if _part_of(file)]
    if any(file.name.startswith("dataset_") and file.name in _METADATA for file in files):
        return True
    if any(_SHARD.search(file.name) for file in tables) or (tables and _has_card(folder)):
        return True
    if any(file.parts[0].lower().partition(".")[0] == "qrels" for file in named):
        return True
    if any(file.parts[0].lower().partition(".")[0] == "queries" for file in tables):
        return True
    return len(set(map(_part_of, named))) > 1 and any(_words(file) & {"queries", "qrels"} for file in named)


def _has_card(folder: Path) -> bool:
    """Return whether the folder's README is a Hugging Face dataset card."""
    try:
        with (folder / "README.md").open("rb") as file:
            return bool(_CARD.match(file.read(1 << 16)))
    except OSError:
        return False


def _choose(folder: Path, data: Sequence[Path], part: str) -> list[Path]:
    """Return the files that hold one part of a data set, and refuse a folder in which that is unclear."""
    parts = {file: _part_of(file) for file in data}
    if any("queries" in _words(file) for file in data if parts[file]):
        # Beside a file named for the queries, one named for questions or topics may hold documents.
        parts |= {file: None for file in data if parts[file] == "queries" and "queries" not in _words(file)}
    has_corpus = "corpus" in parts.values()
    own = [file for file in data if parts[file] == part]
    unnamed = [file for file in data if not parts[file]]
    tables = [file for file in unnamed if TABLES.search(file.name)]
    prose = [file for file in unnamed if file.suffix.lower() in _PROSE]
    if not own:
        if part == "queries" and has_corpus:
            raise InputError(
                msg("this data set has no file named for its queries. Name that file itself."), str(folder)
            )
        own = tables if tables and not prose else [file for file in unnamed if file.suffix != ".py"]
    elif part == "corpus" or not has_corpus:
        unknown = [file for file in tables + prose if not _OTHER_PARTS.match(file.as_posix())]
        _refuse_ambiguous(folder, part, [own[0], *unknown])
    if not own:
        raise InputError(msg("this data set has no {part}. Check that it is the right folder.", part=part), str(folder))
    if parts[own[0]] or all(_SHARD.search(file.name) for file in own):
        _require_one_whole_split(folder, part, own)
    return own


def _require_one_whole_split(folder: Path, part: str, files: Sequence[Path]) -> None:
    """Refuse files from several splits, or a split that lacks some of its shards."""
    splits: dict[Path, list[Path]] = {}
    for file in files:
        split = file.with_name(_SHARD.sub("", file.name) + "-") if _SHARD.search(file.name) else file.parent
        splits.setdefault(split, []).append(file)
    _refuse_ambiguous(folder, part, [shards[0] for shards in splits.values()])
    if (shard := _SHARD.search(files[0].name)) and len(files) < int(shard[1]):
        cause = msg(
            "it has {number} of the {total} files of its {part}. Download the rest, or name each file.",
            number=len(files),
            total=int(shard[1]),
            part=part,
        )
        raise InputError(cause, str(folder))


def _refuse_ambiguous(folder: Path, part: str, files: Sequence[Path]) -> None:
    if len(files) > 1:
        raise InputError(
            msg(
                "{first} and {second} could each hold the {part}. Name the files or subfolders that you mean, in "
                "place of this folder.",
                first=files[0].as_posix(),
                second=files[1].as_posix(),
                part=part,
            ),
            str(folder),
        )


def _part_of(file: Path) -> str | None:
    if not TABLES.search(file.name) and not _TREC_FILES.fullmatch(file.name):
        return None
    words = _words(file)
    return next((part for part, names in _PARTS.items() if words & names), None)


def _words(file: Path) -> set[str]:
    return set(re.findall(r"[a-z]+", file.as_posix().lower()))
