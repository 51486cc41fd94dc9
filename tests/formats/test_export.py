import csv
import json
import zipfile

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cleverdon
from cleverdon.formats.export import _csv_lines
from cleverdon.formats.outputs import csv_text

QRELS = {"=1+1": {"007": 2, "-x": 0.5, "{=A1}": 1}, "查询": {"'=b": 1, "a,b": 0}}
RUN = {"=1+1": {"007": 0.1 + 0.2, "{=A1}": 0.3, "-x": 0.3, "7": float("inf")}, "查询": {"a,b": 2.0, "'=b": 1.0}}


@pytest.mark.parametrize("ending", ["txt", "run.gz", "csv", "json", "parquet", "xlsx"])
def test_what_is_written_reads_back_the_same(ending, command, write, tmp_path):
    for kind, data in (("qrels", QRELS), ("run", RUN)):
        result = command("convert", write(kind, json.dumps(data)), "-o", tmp_path / f"{kind}.{ending}")
        assert result.exit_code == 0, result.stderr
    scores = cleverdon.evaluate(tmp_path / f"qrels.{ending}", tmp_path / f"run.{ending}", ["AP", "DCG"])
    assert scores.per_topic == cleverdon.evaluate(QRELS, RUN, ["AP", "DCG"]).per_topic
    assert scores.per_topic["=1+1"]["AP"] == pytest.approx((1 / 2 + 2 / 3) / 2)


def test_formulas_stay_text(command, write, tmp_path):
    for ending in ("csv", "xlsx"):
        command("convert", write("qrels", json.dumps(QRELS)), "-o", tmp_path / f"out.{ending}")
    cells = [cell for row in csv.reader((tmp_path / "out.csv").read_text("utf-8").splitlines()) for cell in row]
    assert "'=1+1" in cells
    assert not any(cell.startswith(("=", "-")) for cell in cells)
    assert b"<f" not in zipfile.ZipFile(tmp_path / "out.xlsx").read("xl/worksheets/sheet1.xml")


TEXTS = st.text("a1я文 \u00a0\x1c,;\"'\t\r\n=+-@.", max_size=4)
NUMBERS = st.floats() | st.builds(lambda digits, power: digits * 10.0**power, st.integers(-99, 99), st.integers(-9, 22))


@given(
    st.lists(st.tuples(st.none() | TEXTS, st.none() | NUMBERS, st.integers(-9, 9)), min_size=1), st.sampled_from(",\t")
)
def test_a_table_has_the_bytes_that_the_csv_module_writes(rows, separator):
    batch = pa.record_batch([pa.array(column) for column in zip(*rows, strict=True)], ["id", "score", "rank"])
    assert _csv_lines(batch, separator).to_pybytes() == csv_text(rows, separator).encode()


def test_distances_are_written_as_falling_scores(command, write, tmp_path):
    command(
        "convert", write("near.csv", "qid,docid,score\nq,a,0.1\nq,b,0.7\n"), "--order", "file", "-o", tmp_path / "out"
    )
    assert (tmp_path / "out").read_text() == "q Q0 a 1 2 near\nq Q0 b 2 1 near\n"


def test_a_refusal_leaves_the_old_file(command, write):
    target = write("out.txt", "old")
    assert "holds a space" in command.refusal(
        "convert", write("qrels", '{"red shoes": {"a": 1}}'), "-o", target, "--force"
    )
    assert sorted(path.name for path in target.parent.iterdir()) == ["out.txt", "qrels"]
    assert target.read_text() == "old"


@pytest.mark.parametrize("ending", ["txt", "csv", "json"])
@pytest.mark.parametrize(
    ("text", "columns", "measure", "expected"),
    [
        ("1 0 a 1 1\n1 0 b 1 0\n1 0 c 2 -1\n1 0 d 2 1\n1 0 e 2 -1\n", "topic,-,doc,stratum,grade", "xinfAP", 1 / 4),
        ("1 x a 1\n1 y a 1\n1 z b 1\n", "topic,subtopic,doc,grade", "StRecall@1", 2 / 3),
    ],
)
def test_strata_and_subtopics_survive(ending, text, columns, measure, expected, write, tmp_path):
    cleverdon.Qrels.read(write("qrels", text), columns=columns).write(tmp_path / f"out.{ending}")
    assert cleverdon.evaluate(tmp_path / f"out.{ending}", {"1": ["a"]}, measure)[measure] == pytest.approx(expected)


def test_a_study_is_never_written_over(command, write, tmp_path):
    cleverdon.Study.create(tmp_path / "study")
    assert "is a study" in command.refusal("convert", write("qrels", "t 0 a 1\n"), "-o", tmp_path / "study")
