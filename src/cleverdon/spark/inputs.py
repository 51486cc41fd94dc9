"""What the user passed, as Spark DataFrames whose columns are named for their roles."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from cleverdon.core.errors import ClusterError, InputError, UsageError, quote, shorten
from cleverdon.core.extras import require
from cleverdon.core.origin import Origin
from cleverdon.core.run import RowOrder
from cleverdon.formats.folders import require_finished
from cleverdon.formats.header import DATASETS, SYSTEMS, is_named
from cleverdon.formats.kinds import RUN, InputKind
from cleverdon.formats.layout import read_columns
from cleverdon.formats.opening import is_path
from cleverdon.formats.table import InputTable
from cleverdon.spark.tables import without_order_advice


def session_of(*given: Any) -> Any:
    """The session of the first DataFrame; or else the active one, or a new one."""
    sql = require("pyspark.sql", "spark")
    for data in given:
        if not (is_path(data) or isinstance(data, sql.DataFrame)):
            raise UsageError(
                f"cleverdon.spark takes Spark DataFrames and Parquet paths, not a {type(data).__name__} from "
                f"{type(data).__module__.partition('.')[0]}. Use spark.createDataFrame, or cleverdon.evaluate."
            )
    frames = [data for data in given if not is_path(data)]
    return frames[0].sparkSession if frames else sql.SparkSession.builder.getOrCreate()


def by_role(session: Any, data: Any, name: str, kind: InputKind, spec: str | None, expects: Sequence[str] = ()) -> Any:
    """Only the columns that `evaluate` would read, so that Spark reads no others."""
    from pyspark.errors import AnalysisException
    from pyspark.sql.functions import col

    if is_path(data):
        require_finished(Path(data))
    try:
        frame = session.read.parquet(os.fspath(data)) if is_path(data) else data
        names = frame.columns
    except AnalysisException as error:
        raise InputError(f"it cannot be read as Parquet: {_short_message(error)}", os.fspath(data)) from None
    table = _Headings(Origin(name), names, [], lambda columns: [], is_file=False)
    try:
        roles = read_columns(table, kind, spec, expects)[1]
    except InputError:
        _require_plain(table.origin, frame.dtypes if spec is None else [])
        raise
    _require_plain(table.origin, [frame.dtypes[at] for at in roles.values()])
    if "topic" not in roles:
        raise kind.unclear_error(
            table, "it has no topic column, by which Spark shares out the work.", f"topic,doc,{kind.value}"
        )
    # By position, since Spark takes a dot in a name for a field.
    numbered = frame.toDF(*(f"column{at}" for at in range(len(names))))
    for at, heading in enumerate(names):
        if at not in roles.values() and is_named(heading, SYSTEMS if kind is RUN else DATASETS):
            _require_one_value(table.origin, numbered, [roles[r] for r in ("topic", "rank") if r in roles], at, heading)
    return numbered.select(*(col(f"column{at}").alias(role) for role, at in roles.items()))


class _Headings(InputTable):
    """A table whose rows are on the cluster, so that no column is taken to be empty or a copy of another."""

    def differ(self, first: int, second: int) -> bool:
        return True

    def is_empty(self, at: int) -> bool:
        return False


def _require_one_value(origin: Origin, frame: Any, keys: list[int], at: int, heading: str) -> None:
    from pyspark.sql.functions import count_distinct

    counts = frame.groupBy(*(f"column{key}" for key in keys)).agg(count_distinct(f"column{at}").alias("values"))
    if not counts.where("values > 1").isEmpty():
        raise origin.error(
            f"the column {quote(heading)} splits a topic into several parts. Filter it to one value at a time. "
            "If it only describes the documents, drop it."
        )


def _require_plain(origin: Origin, columns: Iterable[tuple[str, str]]) -> None:
    for name, kind in columns:
        for start, function in (("array<struct<", "inline"), ("map<", "explode")):
            if kind.startswith(start):
                raise origin.error(
                    f"its column {quote(name)} is of the type {shorten(kind, 80)}. "
                    f"Spread it to one row a document with Spark's {function}() first."
                )


def sequence_of(run: Any) -> RowOrder:
    """Without scores or ranks, only a list of documents within one row has an order."""
    if {"score", "rank"} & set(run.columns):
        return "rows"
    return "ranks" if run.schema["doc"].dataType.typeName() == "array" else "set"


@contextmanager
def spark_failures() -> Iterator[None]:
    """Failures in words that hold on Spark, and its own as one line. The whole trace is in Spark's log."""
    errors = require("pyspark.errors", "spark").PySparkException, require("py4j.protocol", "spark").Py4JError
    try:
        with without_order_advice():
            yield
    except errors as error:
        gist = _short_message(error)
        hint = ""
        if "No module named" in gist or "PYTHON_VERSION_MISMATCH" in gist:
            hint = " Install the same packages on every executor, and name their Python in PYSPARK_PYTHON."
        raise ClusterError(f"Spark failed: {gist}{hint}") from None


def _short_message(error: Exception) -> str:
    """A Python traceback ends with its cause, and Java's begins with it."""
    lines = [line for line in str(error).splitlines() if line.strip() and not line.startswith(("\t", "An error occ"))]
    causes = [line for line in lines if line.partition(":")[0].endswith("Error") and " " not in line.partition(":")[0]]
    return shorten((causes[-1:] or lines or [type(error).__name__])[0].strip(" :."), 500) + "."
