"""Where rows came from, so that an error can name the file and line."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from cleverdon.core.errors import InputError, first_few, numbered, quote
from cleverdon.core.messages import about, msg, plural, sentences
from cleverdon.core.readings import Reading, record


def no_excerpt(line: int) -> str:
    return ""


# The ways in which judgments are made without people. A file names them in its column `origin`.
MODEL_LABELLED = "model-labelled"
MODEL_WRITTEN = "model-written"  # a model wrote the question, and quoted the passage that answers it
CLICKS = "clicks"
CLICKS_ASSUMED = "clicks-assumed-bias"  # the log did not separate position from attractiveness
PEOPLE = "people"  # for the rest, in a file that has both
ORIGIN_KINDS = {
    MODEL_LABELLED: "model-labelled judgments",
    MODEL_WRITTEN: "model-written questions",
    CLICKS: "judgments from clicks",
    CLICKS_ASSUMED: "judgments from clicks",
}


def origin_kind(mark: str) -> str:
    """The key of `ORIGIN_KINDS` that a cell such as "model-written: NAME" starts with, or ""."""
    kind = mark.partition(":")[0].strip().lower()
    return kind if kind in ORIGIN_KINDS else ""


@dataclass(frozen=True)
class ModelLabels:
    """How many of the judgments in `source` were made by a language model or a click model, and not by people."""

    source: str
    labelled: int
    total: int
    models: tuple[str, ...]
    kind: str = MODEL_LABELLED

    @property
    def names(self) -> str:
        """The first three models, quoted."""
        return first_few(map(quote, self.models), 3)

    @property
    def warning(self) -> str:
        if self.kind == MODEL_LABELLED:
            text = plural(
                "{labelled:,} of {count} judgment are model-labelled ({names}), not made by people.",
                "{labelled:,} of {count} judgments are model-labelled ({names}), not made by people.",
                self.total,
                labelled=self.labelled,
                names=self.names,
            )
        elif self.kind == MODEL_WRITTEN:
            text = msg("the questions are model-written ({names}), not asked by users.", names=self.names)
        else:
            text = plural(
                "{labelled:,} of {count} judgment come from clicks, and favour the system that made the log.",
                "{labelled:,} of {count} judgments come from clicks, and favour the system that made the log.",
                self.total,
                labelled=self.labelled,
            )
        return about(self.source, text)

    @property
    def mark(self) -> str:
        """How the column `origin` names these judgments."""
        return f"{self.kind}: {', '.join(self.models)}" if self.models else self.kind


@dataclass(frozen=True)
class Ungraded:
    """How many of a study's pooled documents have no grade, and which topics are barely started."""

    source: str
    documents: int
    pooled: int
    barely_started: tuple[str, ...]
    left_out: bool  # whether the barely started topics are left out

    @property
    def names(self) -> str:
        """The barely started topics, quoted: at most 50."""
        return first_few(map(quote, self.barely_started), 50)

    @property
    def warning(self) -> str:
        text = plural(
            "judging is not finished: no grade yet for {documents:,} of {count} pooled document.",
            "judging is not finished: no grade yet for {documents:,} of {count} pooled documents.",
            self.pooled,
            documents=self.documents,
        )
        return about(self.source, sentences(text, self.barely_started_note))

    @property
    def barely_started_note(self) -> str:
        if not self.barely_started:
            return ""
        if self.left_out:
            return msg("Barely started topics are left out: {topics}.", topics=self.names)
        return msg("These topics are barely started, so scores on them mean little: {topics}.", topics=self.names)


def distinct_model_labels(groups: Iterable[Iterable[ModelLabels]]) -> tuple[ModelLabels, ...]:
    """Those of several inputs or results, each once."""
    return tuple(dict.fromkeys(labels for group in groups for labels in group))


@dataclass(eq=False, repr=False)
class Origin:
    """A named source of rows.

    A bad row raises an error at once, unless `faults` is a list. Then the errors are collected there, and the
    reader drops the bad rows and continues. `check` reads in that way.
    """

    name: str
    unit: str = "line"
    faults: list[InputError] | None = None
    warnings: list[str] = field(default_factory=list)
    guessed_encoding: str | None = None
    excerpt: Callable[[int], str] = no_excerpt
    reading: Reading | None = None
    path: str | None = None  # as the user gave it, if it is a file
    least_relevant: float = 1  # the default threshold, which the tool that wrote the judgments may set lower
    model_labels: tuple[ModelLabels, ...] = ()  # empty if people made all the judgments
    other_marks: dict[tuple[str, str], str] = field(default_factory=dict)  # by topic and document, if not `mark`
    # For a table of spans: "offsets" if it has nothing to show how its offsets count characters, and otherwise "ids".
    spans: str = ""
    passages: dict[str, str] = field(default_factory=dict)  # the text that was given for a span, by the span's id
    ungraded: Ungraded | None = None  # for a study in which judging is not finished

    def __getstate__(self) -> dict[str, object]:
        """A pickled copy does not depend on the file, so its errors give a line's number but not its text."""
        return {**vars(self), "excerpt": no_excerpt}

    @property
    def mark(self) -> str:
        """What a written file says of most judgments in its column `origin`. Empty if it needs no such column."""
        return next((found.mark for found in self.model_labels if found.kind != MODEL_LABELLED), "")

    def error(self, cause: str, line: int | None = None) -> InputError:
        if line is None or not self.unit:
            return InputError(cause, self.name)
        excerpt = self.excerpt(int(line)) if self.faults is None else ""
        return InputError(cause, self.name, int(line), excerpt, self.unit)

    def reject(self, faults: Iterable[tuple[int, str]]) -> None:
        """Report (line, cause) pairs. Pass a generator: only the first is built when it raises."""
        for line, cause in faults:
            if self.faults is None:
                raise self.error(cause, line)
            self.faults.append(self.error(cause, line))

    def warn(self, message: str) -> None:
        message = about(self.name, message)
        if message not in self.warnings:
            self.warnings.append(message)

    def note_model_labels(self, labelled: int, total: int, models: Sequence[str], kind: str = MODEL_LABELLED) -> None:
        """Record that models made some of these judgments, and warn of it."""
        labels = ModelLabels(self.name, labelled, total, tuple(models), kind)
        if labels not in self.model_labels:
            self.model_labels += (labels,)
            self.warnings.append(labels.warning)

    def note_marks(self, counts: Mapping[str, int], total: int) -> None:
        """Record how many judgments have each mark, such as "clicks" or "model-written: NAME". Others are ignored."""
        for kind in ORIGIN_KINDS:
            if found := [
                (mark.partition(":")[2].strip(), n) for mark, n in counts.items() if origin_kind(mark) == kind
            ]:
                models = (
                    [model or msg("a model") for model, _ in found] if kind in (MODEL_LABELLED, MODEL_WRITTEN) else []
                )
                self.note_model_labels(sum(count for _, count in found), total, list(dict.fromkeys(models)), kind)

    def note_ungraded(self, ungraded: Ungraded) -> None:
        self.ungraded = ungraded
        self.warnings.append(ungraded.warning)

    def include(self, other: Origin) -> None:
        """Take over the warnings and model labels of an input that is used together with this one."""
        self.warnings += [warning for warning in other.warnings if warning not in self.warnings]
        self.model_labels = distinct_model_labels([self.model_labels, other.model_labels])

    def record_reading(self, tool: str, columns: Mapping[str, str], ignored: Sequence[str] = ()) -> None:
        """Record which column, key or tag was read for each role, and which tool's format was recognised."""
        self.reading = Reading(self.name, tool, columns, tuple(ignored))
        record(self.reading)

    def repeat_reading(self) -> None:
        """Record the reading again, for data that was read earlier."""
        if self.reading is not None:
            record(self.reading)

    def notes(self) -> list[str]:
        """The warnings for a file of text, including one for a guessed encoding, which could be wrong."""
        if self.guessed_encoding:
            self.warn(
                msg(
                    "it is not Unicode, and was read as {encoding}. If that is wrong, give --encoding.",
                    encoding=self.guessed_encoding,
                )
            )
        return self.warnings

    def also_at(self, line: int) -> str:
        return msg(" (first at {place})", place=numbered(self.unit, line)) if self.unit else ""
