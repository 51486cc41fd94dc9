"""A call on dicts or lists, or on few of the judged topics, takes short cuts. They must change no result."""

import copy
import itertools
import pickle
import random
import tracemalloc

import numpy as np
import pytest

import cleverdon
from cleverdon.core import lookup
from cleverdon.features.evaluate import scoring
from cleverdon.measures.registry import all_measures

pytestmark = pytest.mark.filterwarnings("ignore::cleverdon.InputWarning")

FEW = ["AP", "nDCG@3", "RR", "Judged@5", "NumRet", "P(judged_only=true)@2"]
SETTINGS = {"RelativeRecall": "(wanted=2)", "RecallEffort": "(wanted=1)", "ESL": "(wanted=1)"}
AT = {"required": "@3", "level": "@0.5"}


def every_measure():
    """All the built-in measures that need only a run, and qrels with subtopics."""
    usable = (m for m in all_measures() if m.built_in and m.reads in ("hits", "table") and not (m.needs or m.pools))
    variants = ["nDCG(gain={1:3,2:1})@4", "Q(gain={1:3,2:1})", "nDCG(ties=average)@3", "AP(judged_only=true,rel=2)"]
    return [m.name + SETTINGS.get(m.name, "") + AT.get(m.cutoff, "") for m in usable] + variants


def random_run(rng, topics, docs):
    """With ties, scores that differ only in their last bits, infinities and empty topics."""
    close = [0.0, -0.0, -1.5, 1 + 2**-50, 1.0]
    levels = rng.choice([[1.0, 2.0], close, [*close, np.inf, -np.inf], [*close, 1e20, 1e20 + 2**14], range(1000)])
    run = {}
    for topic in topics:
        scores = [rng.choice(levels) for _ in range(rng.randrange(len(docs)))]
        run[topic] = dict(zip(rng.sample(docs, len(scores)), scores, strict=True))
    if rng.random() < 0.5:
        return {topic: dict(sorted(found.items(), key=lambda item: -item[1])) for topic, found in run.items()}
    return run


def outcome(score):
    try:
        return score().to_dict()
    except cleverdon.InputError as error:
        return str(error)


@pytest.mark.parametrize("form", [str, int, np.int64, "д{}\0".format, "\ud800{}".format])
def test_looking_up_the_judged_ids_gives_what_reading_all_ids_gives(form, monkeypatch):
    rng = random.Random(1)
    docs = [form(number) for number in range(-2, 12)]
    for trial in range(24):
        monkeypatch.setattr(lookup, "_KEPT_IDS", 0 if trial % 2 else 1000)
        monkeypatch.setattr(lookup, "_READ_IDS", 0 if trial % 4 < 2 else 1000)
        qrels = {topic: {doc: rng.randrange(-1, 3) for doc in rng.sample(docs, 6)} for topic in range(5)}
        run = random_run(rng, rng.sample(range(7), rng.randrange(1, 6)), docs)
        run = run if trial % 3 else {str(topic): list(found) for topic, found in run.items()}
        evaluator = cleverdon.Evaluator(qrels, FEW, missing=rng.choice(["zero", "skip"]))
        assert outcome(lambda: evaluator(run)) == outcome(lambda: evaluator(cleverdon.Run(run)))  # noqa: B023


@pytest.mark.parametrize("judged", list(itertools.permutations("abcd", 3)))
def test_two_ties_that_differ_in_the_last_bit_are_each_broken_by_id(judged):
    run = {"1": {"c": 0.1 + 0.2, "d": 0.1 + 0.2, "a": 0.3, "b": 0.3}, "2": {"a": 1.0, "b": 0.5}}
    ranks = sorted("dcba".index(doc) + 1 for doc in judged)
    scores = cleverdon.evaluate({"1": dict.fromkeys(judged, 1), "2": {"a": 1}}, run, "AP")
    assert scores.per_topic["1"]["AP"] == pytest.approx(np.mean([found / rank for found, rank in enumerate(ranks, 1)]))


def test_a_dict_of_equal_scores_is_refused_and_the_remedy_ranks_it_by_id():
    qrels, run = {"1": {"a": 1}}, {"1": {"a": 0.0, "z": 0.0, "y": 0.0}}
    with pytest.raises(cleverdon.InputError, match='order="score" breaks the ties'):
        cleverdon.Evaluator(qrels, "RR")(run)
    assert cleverdon.Evaluator(qrels, "RR", order="score")(run)["RR"] == 1 / 3


@pytest.mark.parametrize("missing", [None, "", np.nan])
@pytest.mark.parametrize("form", [str, int])
def test_a_missing_id_is_refused_in_a_deep_run(missing, form):
    results = {form(number): 1 / number for number in range(1, 9000)} | {missing: 2.0}
    with pytest.raises(cleverdon.InputError, match="the document id is empty"):
        cleverdon.evaluate({"1": {form(1): 1}}, {"1": results}, "AP")


@pytest.mark.parametrize(
    "results",
    [
        {"a": 2, "": 1},
        {"a": 2, None: 1},
        {"a": 2, "x" * 20_000: 1},
        {"a": 2, "b": float("nan")},
        {"a": 2, "b": "high"},
        {7: 2, "7": 1},
        {7: 2, True: 1},
        ["a", "b", "a"],
        [7, "7"],
    ],
)
@pytest.mark.parametrize("topic", ["judged", "other"])
def test_a_fault_is_refused_in_any_topic(results, topic):
    good = {"a": 1} if isinstance(results, dict) else ["a"]
    with pytest.raises(cleverdon.InputError, match=topic):
        cleverdon.Evaluator({"judged": {"a": 1}}, "AP")({"judged": good, topic: results})


@pytest.mark.parametrize("found", [7, "7", 7.0, b"7", np.int16(7)])
def test_an_id_is_found_in_any_form(found):
    assert cleverdon.Evaluator({"q": {"7": 1, "07": 1}}, "AP")({"q": {"x": 2, found: 1}})["AP"] == 0.25


@pytest.mark.parametrize("first", ["x", 99_999])
def test_a_deep_run_may_mix_numbers_and_text(first):
    results = {first: 3, **{f"d{number}": 0 for number in range(10_000)}, 7: 2, "8": 1}
    assert cleverdon.evaluate({"q": {"7": 1, "8": 1}}, {"q": results}, "AP")["AP"] == pytest.approx((1 / 2 + 2 / 3) / 2)


@pytest.mark.parametrize("depth", [1, 5, 6, 100, 682, 683, 5461, 5462, 12_000])
@pytest.mark.parametrize(("first", "found"), [("d", b"7"), ("d", 7), ("d", 7.0), (10, b"7"), (10, "7"), (10, 7.0)])
def test_one_id_of_another_type_is_found_in_a_dict_of_any_size(depth, first, found):
    """The sizes are around those at which a dict grows."""
    ids = [f"d{number}" if first == "d" else first + number for number in range(max(depth, 1100))]
    run = {"other": dict.fromkeys(ids[:1100], 1.0), "q": {**dict.fromkeys(ids[:depth], 1.0), found: 2.0}}
    assert cleverdon.evaluate({"q": {"7": 1}}, run, "RR", order="score")["RR"] == 1


@pytest.mark.parametrize("options", [{}, {"missing": "skip"}, {"average": "micro"}])
def test_scoring_only_the_topics_passed_gives_what_scoring_all_gives(options, monkeypatch):
    monkeypatch.setattr(scoring, "_MANY_TOPICS", 1)
    rng = random.Random(2)
    docs = [f"d{number}" for number in range(10)]
    judgments = [
        {"topic": topic, "subtopic": subtopic, "doc": doc, "grade": rng.randrange(-1, 3)}
        for topic in range(16)
        for subtopic in (1, 2)
        for doc in rng.sample(docs, 3)
    ]
    evaluator = cleverdon.Evaluator(judgments, every_measure(), order="score", **options)
    for _ in range(4):
        run = random_run(rng, rng.sample(range(17), 4), docs)
        found, expected = evaluator(run), evaluator.many({"run": run})[0]
        assert found.summary == pytest.approx(expected.summary, abs=1e-12)
        for name in ("topics", "warnings", "conventions", "tops", "judged_share"):
            assert getattr(found, name) == getattr(expected, name)
        for name in ("arrays", "counted", "ratios", "tie_range"):
            assert list(getattr(found, name)) == list(getattr(expected, name))
            for label, values in getattr(expected, name).items():
                np.testing.assert_allclose(getattr(found, name)[label], values, atol=1e-12, err_msg=label)


@pytest.mark.parametrize(("missing", "topics"), [("zero", 20_000), ("skip", 1)])
def test_a_call_makes_no_array_over_all_the_judged_topics(missing, topics):
    qrels = {topic: {f"d{topic}": 1} for topic in range(20_000)}
    evaluator = cleverdon.Evaluator(qrels, ["RR", "nDCG@10", "Miss", "Bpref", "Q"], missing=missing)
    evaluator({0: ["d0"]})
    tracemalloc.start()
    scores = evaluator({1: ["x", "d1"]})
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 40_000
    assert (scores["RR"], scores["Miss"]) == (0.5 / topics, (topics - 1) / topics)
    assert len(scores.topics) == topics
    assert '19,999 of 20,000 judged topics have no results ("0", "2", "3", …)' in scores.warnings[0]


@pytest.mark.parametrize("copied", [lambda x: x, copy.copy, copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_details_that_are_read_later_are_those_of_the_run_as_it_was(copied):
    run = {"q": {"a": 3, "b": 1, "c": 1}}
    scores = copied(cleverdon.Evaluator({"q": {"b": 1}}, "RR")(run))
    run["q"].clear()
    assert scores.per_topic == {"q": {"RR": 1 / 3}}
    assert scores.tie_range == {"RR": (1 / 3, 1 / 2)}
    assert scores.judged_share == 1 / 3
