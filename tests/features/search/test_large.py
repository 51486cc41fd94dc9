"""What only large collections need: working in blocks, clustering in batches, and progress."""

import gc

import numpy as np
import pytest

import cleverdon
from cleverdon.core.progress import Watcher, watching
from cleverdon.features.diagnosis.explainers import BooleanExplainer
from cleverdon.features.search.builtin import tokens
from cleverdon.features.search.builtin.engine import IndexCache
from cleverdon.features.search.builtin.settings import SearchSettings
from cleverdon.formats.documents import read_documents


def collection(count, topical=0.3):
    """Words by Zipf's law. A share of each document's words is from one of ten themes."""
    rng = np.random.default_rng(0)
    words = np.minimum(rng.zipf(1.2, (count, 30)), 3000)
    themed = 5000 + np.arange(count)[:, None] % 10 * 40 + rng.integers(0, 40, words.shape)
    words = np.where(rng.random(words.shape) < topical, themed, words)
    texts = ([f"w{word}" for word in row[: 3 + at % 28]] for at, row in enumerate(words))
    docs = {f"d{at}": {"title": " ".join(text[:3]), "text": " ".join(text[3:])} for at, text in enumerate(texts)}
    return docs | {"empty": {"title": "?"}, "long": {"text": "w2 " * 300}}


@pytest.mark.parametrize("options", [{}, {"weighting": "atc.ltc"}, {"weighting": "Lpu.ntn"}, {"feedback": "pseudo"}])
def test_blocks_do_not_change_a_search(options, monkeypatch):
    docs = collection(200)
    topics = {
        "1": {"title": "w1 w2 w2 w5003", "boolean": '"w1 w2" OR w3 NEAR/2 w50*'},
        "2": {"title": "w1", "boolean": "w1*"},
    }

    def results():
        return [cleverdon.search(docs, topics, **given).to_dict() for given in (options, {"model": "boolean"})]

    whole = results()
    monkeypatch.setattr("cleverdon.core.segments.BLOCK_ENTRIES", 100)
    monkeypatch.setattr("cleverdon.features.search.builtin.tokens._BLOCK_CHARACTERS", 900)
    monkeypatch.setattr("cleverdon.features.search.builtin.weights._FEW_ENTRIES", 0)
    assert results() == whole


def test_a_boolean_diagnosis_splits_the_text_once_and_frees_each_topic_without_the_collector(monkeypatch):
    splits = []
    tokenised = tokens._tokenised
    monkeypatch.setattr(tokens, "_tokenised", lambda *given: splits.append(1) or tokenised(*given))
    topics = {"1": "w1* AND w50*", "2": '"w1* w2*" OR w3*'}
    gc.collect()
    gc.disable()
    try:
        cleverdon.diagnose(
            {id: {"d1": 1, "d2": 0} for id in topics}, docs=collection(50), topics=topics, model="boolean"
        )
        assert not [item for item in gc.get_objects() if type(item) is BooleanExplainer]
    finally:
        gc.enable()
    assert splits == [1]


def test_words_are_numbered_as_they_first_occur_and_each_place_has_its_passage(monkeypatch):
    monkeypatch.setattr("cleverdon.features.search.builtin.tokens._BLOCK_CHARACTERS", 500)
    rng = np.random.default_rng(0)
    words = [letter * size + end for letter in "aя" for size in (1, 8, 70) for end in ("", "b", "c")]
    texts = [rng.choice(words, size).tolist() for size in rng.integers(0, 9, 300)]
    split = tokens.Tokens(("text",), len(texts), [(at, 0, ", ".join(text)) for at, text in enumerate(texts)], False)
    expected = [word for text in texts for word in text]
    assert split.words == list(dict.fromkeys(expected))
    assert [split.words[word] for word in split.stream] == expected
    assert split.passage_at(np.arange(len(expected))).tolist() == [at for at, text in enumerate(texts) for _ in text]


@pytest.mark.parametrize("model", ["bm25", "coordination"])
def test_a_shallow_search_is_the_top_of_a_deep_one(model):
    topics = ["w1 w2", "w5003", "w9 w5050 w4"]
    deep, shallow = (cleverdon.search(collection(400), topics, model=model, depth=depth).results for depth in (500, 7))
    assert shallow == {topic: ids[:7] for topic, ids in deep.items()}


@pytest.mark.parametrize(("topical", "count"), [(0.3, 10), (0.3, 60), (0, 20)])
def test_clusters_are_as_good_as_those_of_lloyds_method(topical, count):
    engine = IndexCache(read_documents(collection(600, topical))).engine(SearchSettings(clusters=count))
    vectors = engine.index.matrix(engine.index.df > 0).toarray()

    def sums(member):
        return np.eye(count)[member].T @ vectors

    centres = vectors[np.random.default_rng(0).choice(len(vectors), count, replace=False)]
    for _ in range(10):
        centres = sums((vectors @ centres.T / np.maximum(np.linalg.norm(centres, axis=1), 1)).argmax(axis=1))
    lengths = np.linalg.norm(sums(engine.ranker.clusters.member), axis=1)
    assert lengths.sum() > np.linalg.norm(centres, axis=1).sum()
    assert engine.ranker.clusters._lengths == pytest.approx(np.maximum(lengths, 1), rel=1e-2)


def test_each_long_stage_reports_its_progress():
    shares = {}

    def note(watcher):
        for label, done, total in watcher.unfinished():
            shares.setdefault(label, set()).add(done / total)

    topics = {str(at): f"w{5000 + at} w1" for at in range(20)}
    with pytest.MonkeyPatch.context() as patch, watching(Watcher(note)):
        patch.setattr("cleverdon.core.segments.BLOCK_ENTRIES", 400)
        patch.setattr("cleverdon.features.search.builtin.tokens._BLOCK_CHARACTERS", 1500)
        cleverdon.diagnose({id: {f"d{id}": 1} for id in topics}, docs=collection(300), topics=topics, clusters=10)
    for label in ("Splitting the text into words", "Building the index", "Clustering", "Searching", "Diagnosing"):
        assert np.diff([0, *sorted(shares[label]), 1]).max() < 0.15
