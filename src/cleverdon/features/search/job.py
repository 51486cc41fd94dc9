"""Running an engine on all topics: results, timings, resuming after a failure, and the files beside the run."""

from __future__ import annotations

import hashlib
import json
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from cleverdon.core.documents import Topic
from cleverdon.core.errors import ServiceError, UsageError, quote
from cleverdon.core.messages import Message, msg, plural, sentences, system_reason
from cleverdon.core.origin import Origin
from cleverdon.core.progress import tracked
from cleverdon.core.rows import Rows
from cleverdon.core.run import BaseRun, Blocks
from cleverdon.core.segments import blocks_of, bounds_of
from cleverdon.core.strings import Strings
from cleverdon.core.types import PathLike
from cleverdon.features.search.capacity import Capacity, LoadLimits, measure_capacity
from cleverdon.features.search.live.http import UNREACHABLE
from cleverdon.features.search.searcher import DEPTH, IndexStats, Searcher, SearchResponse, query_of, timed_search
from cleverdon.formats.attributes import read_figures, read_systems
from cleverdon.formats.output_kinds import TIMINGS
from cleverdon.formats.outputs import OutputKind, csv_text, is_of_kind, is_stream, write_text
from cleverdon.formats.reading import FIGURES_ENDING, TIMINGS_ENDING, run_name, sidecar_path

WARMUP = 3
_FAILURES_IN_A_ROW = 3


@dataclass(frozen=True, repr=False)
class SearchJob:
    topics: Sequence[Topic]
    results: Sequence[SearchResponse]
    errors: int  # requests that failed and were retried, also before the job was resumed
    resumed: int  # topics taken from the journal of an interrupted job
    warmup: int
    capacity: Capacity | None
    ingest: IndexStats | None

    @property
    def empty(self) -> list[str]:
        return [topic.id for topic, result in zip(self.topics, self.results, strict=True) if not len(result.ids)]

    @property
    def client_seconds(self) -> dict[str, float] | None:
        return _latency_summary([result.seconds for result in self.results])

    @property
    def engine_seconds(self) -> dict[str, float] | None:
        return _latency_summary([result.engine_seconds for result in self.results])

    @property
    def notes(self) -> list[str]:
        """Warnings about the engine's replies, with the number of topics for each."""
        notes = Counter(note for result in self.results for note in result.notes)
        return [
            plural("in {count} topic, {note}.", "in {count} topics, {note}.", count, note=note)
            for note, count in notes.items()
        ]

    @property
    def warnings(self) -> list[str]:
        found = self.notes
        if self.resumed:
            found.append(
                plural(
                    "{count} topic came from an interrupted job; --fresh searches all again.",
                    "{count} topics came from an interrupted job; --fresh searches all again.",
                    self.resumed,
                )
            )
        if self.empty:
            found.append(
                plural(
                    "{count} topic found nothing, such as {id}.",
                    "{count} topics found nothing, such as {id}.",
                    len(self.empty),
                    id=quote(self.empty[0]),
                )
            )
        if self.capacity and not self.capacity.steps:
            found.append(msg("the capacity test's time was too short for even one rate. Allow it more seconds."))
        return found

    def run(self, name: str, ranked: bool = True) -> BaseRun:
        found = self.results
        bounds = bounds_of(np.array([len(result.ids) for result in found]))
        topics = Strings.of([topic.id for topic in self.topics])
        scored = all(result.scores is not None or not len(result.ids) for result in found)
        blocks = []
        for cut in blocks_of(bounds):
            own = bounds[cut.start : cut.stop + 1]
            docs = Strings.of(list(chain.from_iterable(result.ids for result in found[cut])))
            values = {}
            if scored:
                values["score"] = np.concatenate([np.array(result.scores or (), float) for result in found[cut]])
            blocks.append(Rows(topics[cut].compact(), own - own[0], docs, np.arange(own[0], own[-1]), values))
        run = BaseRun(
            name, Origin(name, unit=""), Blocks(blocks), ("scores" if scored else "ranks") if ranked else "set"
        )
        for result in found:
            run.origin.passages.update(result.passages)
        return run

    def figures(self) -> dict[str, float | None]:
        """One system's attributes, as comparisons, the gate and the report take them."""
        figures: dict[str, float | None] = {"errors": self.errors, "empty_results": len(self.empty)}
        if self.capacity and self.capacity.steps:
            figures["capacity_qps"] = round(self.capacity.rate or 0, 2)
        return figures | (self.ingest.figures() if self.ingest else {})

    def timings(self) -> Iterator[Sequence[Any]]:
        """A table of each topic's times, header first."""
        yield ("topic", "seconds", "engine_seconds", "results")
        for topic, found in zip(self.topics, self.results, strict=True):
            yield (topic.id, found.seconds, found.engine_seconds, len(found.ids))

    def to_dict(self) -> dict[str, Any]:
        capacity = self.capacity
        return {
            "topics": len(self.topics),
            "seconds": self.client_seconds,
            "engine_seconds": self.engine_seconds,
            "errors": self.errors,
            "empty": self.empty,
            "resumed": self.resumed,
            "warmup": self.warmup,
            "capacity": capacity and {"rate": capacity.rate, "at_least": capacity.at_least, **asdict(capacity)},
            "ingest": self.ingest and self.ingest.to_dict(),
        }

    def save_beside(self, output: PathLike, force: bool = False) -> None:
        """Write the timings and figures beside the run, and delete the journal. Call it once the run is written."""
        if (path := _as_file(output)) is None:
            return
        write_text(sidecar_path(path, TIMINGS_ENDING), csv_text(self.timings()), TIMINGS, force)
        save_search_figures(path, self.figures(), force)
        Journal.beside(path).unlink(missing_ok=True)


def run_job(
    searcher: Searcher,
    topics: Sequence[Topic],
    depth: int = DEPTH,
    *,
    output: PathLike | None = None,
    warmup: int = WARMUP,
    fresh: bool = False,
    load: LoadLimits | None = None,
    ingest: IndexStats | None = None,
    on_topic: Callable[[int], object] | None = None,
) -> SearchJob:
    """Search each topic in turn. If any fails, this raises: a run with a missing topic would score too low.

    With `output`, the path that the run will have, a live engine's progress is kept beside it.
    """
    if depth < 1 or warmup < 0 or not topics:
        raise UsageError(msg("a job needs topics, a depth of at least 1 and a warm-up of at least 0."))
    if fields := getattr(searcher, "topic_fields", None):
        for topic in topics:
            query_of(topic, fields)  # an empty query is refused before anything is sent
    journal = None
    if (path := _as_file(output)) and (fingerprint := getattr(searcher, "fingerprint", None)) is not None:
        if fresh:
            Journal.beside(path).unlink(missing_ok=True)
        journal = Journal(Journal.beside(path), fingerprint, depth)
    done = [journal.result(topic) if journal else None for topic in topics]
    earlier_errors = journal.failures(topics) if journal else 0
    waiting = [at for at, result in enumerate(done) if result is None]
    warmed = _warm_up(searcher, [topics[at] for at in waiting[::-1][:warmup]], depth)
    failures: list[tuple[Topic, ServiceError]] = []
    in_a_row = 0
    for at in tracked(msg("Searching"), waiting):
        try:
            done[at] = timed_search(searcher, topics[at], depth)
            in_a_row = 0
        except ServiceError as error:
            failures.append((topics[at], error))
            in_a_row += _FAILURES_IN_A_ROW if _is_fatal(error) else 1
        if journal:
            journal.add(topics[at], done[at])
        if in_a_row >= _FAILURES_IN_A_ROW:
            break
        if on_topic:
            on_topic(1)
    results = [result for result in done if result is not None]
    if failures:
        kept = msg("They are kept: run the same command to go on.") if journal and results else ""
        tally = plural(
            "{count} topic failed, so there is no run. {done:,} of {total:,} were searched.",
            "{count} topics failed, so there is no run. {done:,} of {total:,} were searched.",
            len(failures),
            done=len(results),
            total=len(topics),
        )
        topic, first = failures[0]
        raise ServiceError(
            msg("topic {id}: {cause}\n{tally}", id=quote(topic.id), cause=first, tally=sentences(tally, kept))
        ) from first.__cause__
    errors = earlier_errors + sum(result.retries for result in results)
    job = SearchJob(topics, results, errors, len(topics) - len(waiting), warmed, None, ingest)
    if load is None:
        return job
    typical = float(np.mean([result.seconds or 0 for result in results]))
    return replace(job, capacity=measure_capacity(searcher, topics, depth, load, typical))


def _is_fatal(error: ServiceError) -> bool:
    """Whether the next topic would fail too: the server is down, the key is wrong, or a rate limit applies."""
    return error.status in (UNREACHABLE, 401, 403, 429) or error.wait is not None


def _as_file(output: PathLike | None) -> Path | None:
    """None for standard output, a pipe or a device, since no file can be put beside those."""
    return None if output is None or str(output) == "-" or is_stream(output) else Path(output)


def _warm_up(searcher: Searcher, topics: Sequence[Topic], depth: int) -> int:
    """The last topics are used, since they are the most likely to be out of the engine's cache when they are timed."""
    for done, topic in enumerate(topics):
        try:
            timed_search(searcher, topic, depth)
        except ServiceError as error:
            if _is_fatal(error):
                raise
            return done
    return len(topics)


def _latency_summary(seconds: Sequence[float | None]) -> dict[str, float] | None:
    if not (known := [value for value in seconds if value is not None]):
        return None
    p50, p95, p99 = np.percentile(known, [50, 95, 99]).tolist()
    return {"mean": float(np.mean(known)), "p50": p50, "p95": p95, "p99": p99, "max": max(known)}


class Journal:
    """The finished topics, on disk, so that an interrupted job can resume.

    There is one JSON line per topic, keyed by the engine's settings, the depth and the topic's text.
    """

    def __init__(self, path: Path, fingerprint: str, depth: int) -> None:
        self.path = path
        self._job = (fingerprint, depth)
        self._done: dict[str, SearchResponse] = {}
        self._failures: list[str] = []
        with self._os_errors(), suppress(FileNotFoundError), path.open("rb") as lines:
            for line in lines:
                with suppress(ValueError, KeyError, TypeError):  # a line that the interruption cut
                    entry = json.loads(line)
                    if entry["result"] is None:
                        self._failures.append(entry["key"])
                    else:
                        notes = [msg(template, **fields) for template, fields in entry.get("notes", ())]
                        result = SearchResponse(**entry["result"])
                        self._done[entry["key"]] = replace(result, notes=notes or result.notes)

    @staticmethod
    def beside(output: Path) -> Path:
        return output.with_name(f".{output.name}.journal")

    def result(self, topic: Topic) -> SearchResponse | None:
        return self._done.get(self._key(topic))

    def failures(self, topics: Sequence[Topic]) -> int:
        keys = set(map(self._key, topics))
        return sum(key in keys for key in self._failures)

    def add(self, topic: Topic, result: SearchResponse | None) -> None:
        """None records a failure."""
        entry: dict[str, object] = {"key": self._key(topic), "result": result and vars(result)}
        if result and (notes := [(note.template, note.fields) for note in result.notes if isinstance(note, Message)]):
            entry["notes"] = notes  # so that they can still be translated
        with self._os_errors(), self.path.open("a") as file:
            file.write("\n" + json.dumps(entry))

    def _key(self, topic: Topic) -> str:
        return hashlib.sha256(repr((self._job, topic)).encode()).hexdigest()[:32]

    @contextmanager
    def _os_errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise UsageError(
                msg("progress cannot be kept in {path}: {cause}.", path=self.path, cause=system_reason(error))
            ) from None


# NAME.system.csv, beside a run, holds its system's errors, capacity and ingest figures.
_INGEST_COLUMNS = ("ingest", "ingest_docs_per_second", "index_bytes")
_SEARCH_COLUMNS = ("errors", "empty_results", "capacity_qps")
# Users may add columns and save it again, so any table with one run's row counts.
FIGURES = OutputKind(msg("a table of one run's figures"), lambda path: bool(read_figures(path, "run").keys))


def save_ingest_figures(run: Path, ingest: IndexStats, force: bool = False) -> None:
    _write_figures(run, _read_figures(run) | {"ingest": "bulk", **ingest.figures()}, force)


def save_search_figures(run: Path, figures: Mapping[str, Any], force: bool = False) -> None:
    """Replace the last search's figures. Those of a bulk load stay, as do columns that a user has added."""
    saved = _read_figures(run)
    bulk = saved.get("ingest") == "bulk" and "index_bytes" not in figures
    outdated = _SEARCH_COLUMNS if bulk else (*_SEARCH_COLUMNS, *_INGEST_COLUMNS)
    _write_figures(run, {**figures, **{name: value for name, value in saved.items() if name not in outdated}}, force)


def _read_figures(run: Path) -> dict[str, Any]:
    if not (path := sidecar_path(run, FIGURES_ENDING)).is_file() or not is_of_kind(path, FIGURES):
        return {}
    table = read_systems(path, [run_name(run)])
    return {column: table.texts(column).get(run_name(run)) for column in table.columns}


def _write_figures(run: Path, figures: Mapping[str, Any], force: bool) -> None:
    text = csv_text([["run", *figures], [run_name(run), *figures.values()]])
    write_text(sidecar_path(run, FIGURES_ENDING), text, FIGURES, force)
