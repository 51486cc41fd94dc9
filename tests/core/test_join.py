import itertools
import random

import numpy as np
import pytest

import cleverdon
from cleverdon.core.strings import Strings

QRELS = {"t1": {"a": 2, "b": 0, "c": 1}, "t2": {"d": 1}}


def trec(*lines):
    return "".join(f"{topic} Q0 {doc} {rank} {score} sys\n" for topic, doc, rank, score in lines)


def test_results_do_not_rest_on_the_hash(monkeypatch, tiny_blocks, write):
    lines = [(f"t{t}", f"d{d}", d + 1, 9 - d) for d in range(6) for t in range(5)]
    qrels = {f"t{t}": {f"d{t}": 1} for t in range(5)}
    monkeypatch.setattr(Strings, "hash", lambda self: np.zeros(len(self), np.uint64))
    scores = cleverdon.evaluate(qrels, write("run", trec(*lines)), "RR")
    assert scores.arrays["RR"].tolist() == [1 / rank for rank in range(1, 6)]


@pytest.mark.parametrize(("order", "expected"), [("score", 1 / 3), ("rank", 1 / 2), ("file", 1)])
def test_each_order(order, expected, write):
    run = write("run", trec(("t2", "d", 2, 0.1), ("t2", "x", 1, 0.2), ("t2", "y", 3, 0.3)))
    assert cleverdon.evaluate(QRELS, run, "RR", order=order, missing="skip")["RR"] == expected


def test_a_repeat_far_from_its_first_is_found(tiny_blocks, write):
    lines = [(f"t{t}", f"d{d}", d + 1, 50 - d) for t in range(1, 4) for d in range(20)]
    run = write("run", trec(*lines, ("t1", "d0", 21, 99)))
    with pytest.raises(cleverdon.Error, match=r'line 61: topic "t1" lists document "d0" twice \(first at line 1\)'):
        cleverdon.evaluate({"t1": {"d1": 1}}, run)
    assert cleverdon.evaluate({"t1": {"d1": 1}}, run, "RR", duplicates="first")["RR"] == 0.5


def test_an_unranked_set_takes_only_set_measures(write):
    run = write("run", trec(("t1", "a", 0, 0), ("t1", "x", 0, 0)))
    for measure in ("AP", "SetP@1"):
        with pytest.raises(cleverdon.Error, match="unranked set"):
            cleverdon.evaluate(QRELS, run, measure)
    assert cleverdon.evaluate(QRELS, run, missing="skip")["SetP"] == 0.5
    assert cleverdon.evaluate(QRELS, run, "RR", order="file", missing="skip")["RR"] == 1


def test_a_dict_in_rising_order_needs_its_order_named():
    qrels, run = {"t": {"a": 1}}, {"t": {"a": 0.1, "b": 0.2, "c": 0.3}}
    with pytest.raises(cleverdon.Error, match="distances"):
        cleverdon.evaluate(qrels, run, "RR")
    assert [cleverdon.evaluate(qrels, run, "RR", order=order)["RR"] for order in ("score", "file")] == [1 / 3, 1]


@pytest.mark.parametrize("seed", range(6))
def test_the_tie_range_spans_every_order_of_the_ties(seed):
    rng = random.Random(seed)
    scores = {doc: rng.randrange(2) for doc in "abcdef"}
    qrels = {"t": {"a": 3, **{doc: rng.randrange(3) for doc in "bcez"}}}
    measures = ["AP", "nDCG@3", "P@2", "RR", "Bpref", "Judged@2"]
    groups = [[doc for doc in scores if scores[doc] == level] for level in (1, 0)]
    evaluator = cleverdon.Evaluator(qrels, measures)
    orders = [evaluator({"t": [*top, *rest]}) for top, rest in itertools.product(*map(itertools.permutations, groups))]
    result = evaluator({"t": scores})
    for name in measures:
        values = [order[name] for order in orders]
        assert result.tie_range.get(name, (result[name],) * 2) == pytest.approx((min(values), max(values)))


@pytest.mark.parametrize("form", ["doc_{}", "{}.0", "00{}", "{}#p3", "D{}"])
def test_ids_that_differ_only_in_form_are_refused(form):
    with pytest.raises(cleverdon.Error, match="differ only in form") as refusal:
        cleverdon.evaluate({"t": {"71": 1}}, {"t": [form.format(n) for n in (5, 71)]})
    assert form.format(71) in str(refusal.value)


def test_an_untrained_model_scores_zero_with_a_warning():
    with pytest.warns(cleverdon.InputWarning, match="no retrieved document is judged"):
        assert cleverdon.evaluate({"t": {"d1": 1}}, {"t": ["d11", "d2", "x1"]}, "AP")["AP"] == 0


def test_judgments_are_found_in_topics_of_very_uneven_size(write):
    sizes = {"a": 1, "b": 3000, "c": 2, "d": 40, "e": 1}
    qrels = write("qrels", "".join(f"{topic} 0 d{n} 1\n" for topic, size in sizes.items() for n in range(size)))
    lines = (f"{topic} Q0 d{n} {n + 1} {-n} x\n" for topic in [*sizes, "unjudged"] for n in range(100))
    with pytest.warns(cleverdon.InputWarning):
        scores = cleverdon.evaluate(qrels, write("run", "".join(lines)), "NumRelRet")
    assert scores["NumRelRet"] == sum(min(size, 100) for size in sizes.values())
