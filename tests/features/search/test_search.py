import json
import pickle
from pathlib import Path

import pytest

import cleverdon
from cleverdon.features.evaluate.inputs import QRELS_OPTIONS
from cleverdon.features.search.builtin.settings import SearchOptions, SearchSettings
from cleverdon.features.search.result import IngestResult
from cleverdon.features.search.searcher import IndexStats

EXAMPLE = Path(cleverdon.__file__).parent / "example"
TEXTS = ["--docs", EXAMPLE / "documents.jsonl", "--topics", EXAMPLE / "topics.jsonl"]
QRELS = EXAMPLE / "qrels.txt"


def test_a_written_run_scores_as_the_one_in_memory(command, tmp_path):
    summary = command.json("search", *TEXTS, "-o", tmp_path / "bm25.run")
    lines = (tmp_path / "bm25.run").read_text().splitlines()
    assert (summary["topics"], summary["results"], summary["ingest"]["documents"]) == (15, len(lines), 80)
    assert (tmp_path / "bm25.timings.csv").read_text().count("\n") == 16
    in_memory = cleverdon.evaluate(QRELS, cleverdon.search(*TEXTS[1::2]), ["AP"])
    assert cleverdon.evaluate(QRELS, tmp_path / "bm25.run", ["AP"]).per_topic == in_memory.per_topic


def test_a_boolean_run_is_a_whole_unranked_set(tmp_path):
    docs = {f"d{at}": "heat" for at in range(1200)}
    cleverdon.search(docs, {"1": {"boolean": "heat"}}, output=tmp_path / "set.run")
    assert cleverdon.evaluate({"1": list(docs)}, tmp_path / "set.run")["SetR"] == 1
    with pytest.raises(cleverdon.Error, match="unranked"):
        cleverdon.evaluate({"1": list(docs)}, tmp_path / "set.run", ["AP"])


def test_feedback_writes_the_judgments_that_it_must_be_scored_by(command, tmp_path):
    options = ["--feedback", "rocchio", "--feedback-docs", 2, "--qrels", QRELS]
    residual = command.json("search", *TEXTS, *options, "-o", tmp_path / "fb.run")["residual"]
    scores = cleverdon.evaluate(tmp_path / "fb.residual.qrels", tmp_path / "fb.run", ["AP"])
    assert scores["AP"] == residual["after"]["AP"] != residual["before"]["AP"]


def test_a_live_engine_keeps_its_own_order():
    searched = cleverdon.search(topics={"1": "heat"}, engine=lambda query, depth: ["a", query, "b"])
    assert cleverdon.evaluate({"1": ["a"]}, searched, ["RR"])["RR"] == 1
    assert searched.results == {"1": ["a", "heat", "b"]}


def test_doubtful_queries_are_reported(tmp_path):
    searched = cleverdon.search({"d": "x"}, {"1": "a OR b AND c"}, model="boolean", output=tmp_path / "none.run")
    assert "a OR (b AND c)" in searched.warnings[0]
    assert "found nothing" in searched.warnings[1]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--engine", "x.toml"], "either --docs"),
        (["--feedback", "rocchio"], "--qrels"),
        (["--model", "boolean", "--depth", 5], "unranked"),
        (["--model", "tfidf", "--k1", 2], "no effect"),
        (["--topic-fields", "narrative"], "no topic has"),
        (["--depth", 0], "depth"),
        (["-o", TEXTS[3]], "is one of the inputs"),
        (["-o", "nowhere/x.run"], "cannot be written"),
    ],
)
def test_a_search_that_cannot_be_meant_is_refused(command, tmp_path, options, cause):
    assert cause in command.refusal("search", *TEXTS, "-o", tmp_path / "x.run", *options)
    assert list(tmp_path.iterdir()) == []


def test_every_setting_is_a_typed_keyword():
    assert set(SearchOptions.__annotations__) == {*SearchSettings.__annotations__, *QRELS_OPTIONS}


def test_the_repr_holds_the_finding():
    summary = cleverdon.search({"a": "heat", "b": "heat wave"}, {"1": "heat", "2": "wave"}).summary
    assert repr(summary).startswith("<SearchResult: 3 results for 2 topics, p95 ")
    assert repr(IngestResult(IndexStats(80, 2.5), [])) == "<IngestResult: 80 documents loaded in 2.50 s>"


def with_feedback():
    return cleverdon.search(*TEXTS[1::2], feedback="rocchio", feedback_docs=2, qrels=QRELS).summary


@pytest.mark.parametrize(("make", "rows"), [(with_feedback, 15), (lambda: IngestResult(IndexStats(80, 2.5), []), 1)])
def test_a_result_can_be_exported_and_pickled(tmp_path, make, rows):
    result = pickle.loads(pickle.dumps(make()))
    assert len(result.to_pandas()) == len(result.to_polars()) == rows
    assert json.loads(result.save(tmp_path / "a.json").read_text()) == result.to_dict()
    assert len(result.save(tmp_path / "a.csv").read_text().splitlines()) == rows + 1
    for text in (result._repr_html_(), *(result.save(tmp_path / name).read_text() for name in ("a.md", "a.html"))):
        assert "80 documents" in text


def test_feedback_from_model_labelled_judgments_says_so():
    qrels = cleverdon.Qrels(QRELS)
    qrels.origin.note_model_labels(5, 10, ["some-model"])
    summary = cleverdon.search(*TEXTS[1::2], feedback="rocchio", feedback_docs=2, qrels=qrels).summary
    assert "model-labelled" in repr(summary)
    assert "some-model" in summary.render()


@pytest.mark.parametrize("inner", ["", "lang=en", "corpus", "corpus.parquet"])
@pytest.mark.parametrize("unfinished", ["_temporary/0/part-00002.parquet", "_temporary/0/_SUCCESS"])
def test_parts_from_spark_are_read_only_once_the_job_has_finished(inner, unfinished, tmp_path, write):
    import pyarrow as pa
    from pyarrow import parquet

    folder = write(f"out/{inner}/_SUCCESS", "").parent
    for at in range(2):
        parquet.write_table(pa.table({"id": [f"d{at}"], "text": ["heat"]}), folder / f"part-0000{at}.parquet")
    found = cleverdon.search(tmp_path / "out", {"1": "heat"})
    assert (found.summary.job.ingest.documents, found.results) == (2, {"1": ["d1", "d0"]})
    write(f"out/{'' if '=' in inner else inner}/{unfinished}", "")
    with pytest.raises(cleverdon.Error, match="has not finished"):
        cleverdon.search(tmp_path / "out", {"1": "heat"})
    with pytest.raises(cleverdon.Error, match="has not finished"):
        cleverdon.search({"d": "heat"}, folder if inner == "corpus.parquet" else tmp_path / "out")
    with pytest.raises(cleverdon.Error, match="has not finished"):
        cleverdon.sources([tmp_path / "out"])
