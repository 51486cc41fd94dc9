import csv
import json
from itertools import combinations

import numpy as np
import pytest
from scipy import stats

import cleverdon
from cleverdon.features.agreement.api import agreement
from cleverdon.features.study import additions, assigning, judging, settling
from cleverdon.store import assessors, models, setups

pytestmark = pytest.mark.filterwarnings("ignore::cleverdon.core.errors.InputWarning")


def qrels(grades, topics=1):
    found = {}
    for doc, grade in enumerate(grades):
        if grade is not None:
            found.setdefault(f"t{doc * topics // len(grades)}", {})[f"d{doc}"] = float(grade)
    return found


def trec(judgments):
    return "".join(f"{topic} 0 {doc} {grade:g}\n" for topic, docs in judgments.items() for doc, grade in docs.items())


def read(path):
    return {(topic, doc): int(grade) for topic, _, doc, grade in map(str.split, path.read_text().splitlines())}


def noisy(random, people, size=200):
    return np.clip(random.integers(4, size=size) + random.integers(-1, 2, size=(people, size)), 0, 3)


def table_of(a, b):
    return np.histogram2d(a, b, [np.arange(5)] * 2)[0]


@pytest.fixture(scope="module")
def inter_rater():
    return pytest.importorskip("statsmodels.stats.inter_rater")


def test_krippendorffs_worked_example_with_missing_labels():
    """From "Computing Krippendorff's Alpha-Reliability" (2011): four observers and twelve units."""
    rows = ["123321412...", "1233224125.3", ".3332342251.", "12332441251."]
    result = agreement([qrels([None if c == "." else c for c in row]) for row in rows])
    found = [result[f"krippendorff_alpha{kind}"] for kind in ("_nominal", "", "_interval")]
    assert found == pytest.approx([0.743, 0.815, 0.849], abs=5e-4)


def test_kappas_are_statsmodels(inter_rater):
    grades = noisy(np.random.default_rng(1), 4)
    result = agreement(*(qrels(row, 8) for row in grades))
    assert result["fleiss_kappa"] == pytest.approx(inter_rater.fleiss_kappa(inter_rater.aggregate_raters(grades.T)[0]))
    for name, weights in (("", None), ("_linear", "linear"), ("_quadratic", "quadratic")):
        theirs = [inter_rater.cohens_kappa(table_of(*pair), wt=weights).kappa for pair in combinations(grades, 2)]
        assert [pair[f"cohen_kappa{name}"] for pair in result.pairs] == pytest.approx(theirs)
        assert result[f"cohen_kappa{name}"] == pytest.approx(np.mean(theirs))


def test_overlap_and_specific_agreement_follow_the_threshold():
    # At 2: both 3, only a 2, only b 1, neither 4.
    result = agreement(qrels("3223200110"), qrels("2331020101"), rel=2)
    names = ("overlap", "positive_agreement", "negative_agreement", "cohen_kappa_binary")
    assert [result[name] for name in names] == pytest.approx([3 / 6, 6 / 9, 8 / 11, (0.7 - 0.5) / 0.5])


def test_perfect_agreement_is_not_certain_and_one_grade_has_no_kappa():
    value, low, high = agreement(qrels("0101010101"), qrels("0101010101")).overall.coefficients["cohen_kappa"]
    assert (value, high) == pytest.approx((1, 1)) and low < 0.7
    same = json.loads(agreement(qrels("1111"), qrels("1111")).render("json"))
    assert (same["cohen_kappa"], same["krippendorff_alpha"], same["observed_agreement"]) == (None, None, 1)


def test_a_stray_label_is_reported_and_clamped_or_dropped():
    a, b = noisy(np.random.default_rng(2), 2).tolist()
    stray = [qrels(a), qrels([9, *b[1:]])]
    result = agreement(stray)
    assert [(s.assessor, s.grade, s.count, s.counted_as) for s in result.off_scale] == [("assessor 2", 9, 1, 3)]
    assert result.overall == agreement(qrels(a), qrels([3, *b[1:]])).overall
    assert agreement(stray, off_scale="drop").overall == agreement(qrels(a), qrels([None, *b[1:]])).overall
    assert agreement(stray, scale="0-9").off_scale == []


def test_a_grade_that_one_assessor_often_uses_is_kept_with_a_warning():
    result = agreement(qrels("001101"), qrels("003103"))
    assert result.overall.grades == [0, 1, 3] and "no other assessor uses 3" in result.warnings[0]


def test_minus_one_is_no_judgment_unless_the_scale_has_it():
    both = qrels([-1, 0, 1, 1]), qrels([0, 0, 1, 0])
    assert (agreement(*both).overall.documents, agreement(*both, scale=(-1, 1)).overall.documents) == (3, 4)


def test_files_a_long_table_and_quepids_exports_agree(command, write):
    grades = dict(zip(("ann", "bo"), ([0, 1, 2, 2, None, 0], [0, 2, 2, 1, 1, 0]), strict=True))
    files = [write(f"{name}.qrels", trec(qrels(row))) for name, row in grades.items()]
    given = [(name, f"d{doc}", g) for name, row in grades.items() for doc, g in enumerate(row) if g is not None]
    long = "Judge;Query;Doc ID;Grade\n" + "".join(f"{name};t0;{doc};{g}\n" for name, doc, g in given)
    cells = enumerate(zip(*grades.values(), strict=True))
    wide = "query,docid,ann,bo\n" + "".join(f"t0,d{doc},{a},{b}\n" for doc, (a, b) in cells).replace("None", "")
    pairs = [{"query_text": "t0", "doc_id": d, "judgements": [{"user_email": n, "rating": g}]} for n, d, g in given]
    expected = command.json("agreement", *files)
    assert expected["cohen_kappa"] == pytest.approx((3 / 5 - 9 / 25) / (1 - 9 / 25))
    for name, text in (("l.csv", long), ("w.csv", wide), ("b.json", json.dumps({"query_doc_pairs": pairs}))):
        assert command.json("agreement", write(name, text)) == expected


def test_a_large_wide_table_with_blank_cells_and_rows_agrees_with_a_long_one(write):
    judges = [f"judge{at}" for at in range(200)]
    grades = [{judges[doc % 3]: doc % 4, judges[doc % 2 + 198]: doc % 5 % 4} for doc in range(1500)]
    long = [f"{name},{doc % 9},d{doc},{row[name]}" for name in judges for doc, row in enumerate(grades) if name in row]
    wide = [
        f"{doc % 9},d{doc}," + ",".join(str(row.get(name, "")) for name in judges) for doc, row in enumerate(grades)
    ]
    expected = agreement(write("long.csv", "\n".join(["judge,topic,doc,grade", *long, ""]))).pairs
    for blank in ([], ["," * 201]):
        assert (
            agreement(write("wide.csv", "\n".join([",".join(["topic", "doc", *judges]), *wide, *blank, ""]))).pairs
            == expected
        )


def test_a_screening_sheet_has_a_column_for_each_reviewer(command, write):
    rows = ["Year,Ann,PMID,Bo,Final,Remarks", "2001,yes,11,Yes,yes,", "2002,no,12,yes,no,late", "2003,no,13,no,no,"]
    found = command.json("agreement", write("screening.csv", "\n".join(rows)))
    assert [one["name"] for one in found["assessors"]] == ["Ann", "Bo"]
    assert found["cohen_kappa"] == pytest.approx((2 / 3 - 4 / 9) / (1 - 4 / 9))


def test_signed_files_are_compared_file_against_file(command, write):
    first = write("may.csv", "topic,doc,grade,assessor\n1,a,1,x\n1,b,0,y\n1,c,1,y\n")
    second = write("june.csv", "topic,doc,grade,assessor\n1,a,1,x\n1,b,0,x\n1,c,0,y\n")
    assert [(p["a"], p["b"], p["documents"]) for p in command.json("agreement", first, second)["pairs"]] == [
        ("may", "june", 3)
    ]


def test_what_cannot_be_measured_is_refused(command, write):
    a, b = write("a", "1 0 x 1\n1 0 y 0\n"), write("b", "1 0 X 1\n1 0 Y 0\n")
    assert "needs two" in command.refusal("agreement", a)
    assert 'document "X"' in command.refusal("agreement", a, b)
    assert "as in 0-3" in command.refusal("agreement", a, a, "--scale", "3")
    assert "--runs" in command.refusal("agreement", a, a, "-m", "AP")


def test_the_order_of_runs_is_compared_on_what_both_judged():
    random = np.random.default_rng(3)
    a, b = (row.tolist() for row in noisy(random, 2, 120))
    runs = {f"r{n}": {t: list(map(str, random.permutation(list(d)))) for t, d in qrels(a, 6).items()} for n in range(8)}
    b[::4] = [None] * 30
    order = agreement({"a": qrels(a, 6), "b": qrels(b, 6)}, runs=runs, measures="AP").order[1]
    a[::4] = [None] * 30
    scores = [[cleverdon.evaluate(qrels(side, 6), run, "AP")["AP"] for run in runs.values()] for side in (a, b)]
    assert order.kendall_tau == pytest.approx(stats.kendalltau(*scores).statistic)
    assert order.kendall_tau_low <= order.kendall_tau <= order.kendall_tau_high
    assert (order.best_a, order.best_b) == tuple(f"r{np.argmax(side)}" for side in scores)


def test_a_study_is_broken_down_by_how_it_was_judged(command, tmp_path):
    path, pairs = tmp_path / "a.study", [("t", f"d{doc}") for doc in range(6)]
    with additions.new_study(path) as store:

        def judge(name, grades, again=False, beside=(), **setup):
            asked = setups.study_setup(store, **setup)
            if again:
                assigning.assign_again(store, name, 1, asked)
            else:
                assigning.assign(store, [name, *beside], pairs, overlap=len(beside), setup=asked)
            for item in judging.queue(store, name, 6):
                judging.judge(store, name, item.id, 3)
                judging.judge(store, name, item.id, int(grades[int(item.document.id[1:])]))

        assessors.add_assessor(store, "ann", "user", "expert")
        assessors.add_assessor(store, "bo", "person", "novice")
        judge("ann", "000333", shown="title")
        judge("ann", "003333", beside=["bo"])
        judge("ann", "003330", again=True)
        judge("bo", "000330")
        judge("bo", "111111", criterion="pertinence")
        settling.settle(store, "t", "d2", 1)
        model = assessors.model_assessor(store, "m", "p")
        for pair, grade in zip(pairs, (0, 0, 1, 1, 1, 0), strict=True):
            models.record_label(store, model, *pair, grade, setup=setups.study_setup(store, scale="binary"))
    found = command.json("agreement", path)
    shares = {(x["a"], x["b"]): x["observed_agreement"] for by in found["by"].values() for x in by}
    assert [(x["assessor"], x["observed_agreement"]) for x in found["again"]] == [("ann", pytest.approx(5 / 6))]
    assert shares["expert", "novice"] == shares["person", "user"] == pytest.approx(5 / 6)
    assert shares["model", "user"] == 1
    assert shares["0,1", "0,1,2,3"] == pytest.approx(11 / 12)
    assert shares["full-text", "title"] == pytest.approx(13 / 18)
    assert len(found["assessors"]) == 3 and found["conventions"]["binary"]
    assert command.json("agreement", f"{path}#bo", f"{path}#people")["observed_agreement"] == pytest.approx(5 / 6)
    assert command("study", "export", path, "--what", "judgments", "-o", tmp_path / "j.csv").exit_code == 0
    assert "the study itself" in command.refusal("agreement", tmp_path / "j.csv")
    assert "По квалификации" in command("agreement", path, "--lang", "ru").stdout


def test_llmjudges_published_figures(shared):
    data = shared / "data/llmjudge"
    published = list(csv.DictReader((data / "published.tsv").read_text().splitlines(), delimiter="\t"))
    assert len(published) == 33
    for row in published:
        result = agreement(data / "human.qrels", data / f"models/{row['submission']}.txt")
        for name in ("cohen_kappa", "krippendorff_alpha"):
            assert f"{result[name]:.4f}" == row[name], row
        assert bool(result.off_scale) == (row["submission"] in ("RMITIR-llama70B", "h2oloo-zeroshot2"))


@pytest.mark.parametrize("part", ["main", "agreement-round"])
def test_trec_2019_reassessed(shared, inter_rater, part):
    folder = shared / "data/dl19-reassessed" / part
    labels, result = {path.stem: read(path) for path in folder.iterdir()}, agreement(folder)
    for pair in (pair for pair in result.pairs if pair.documents > 1):
        both = [(grade, labels[pair.b][key]) for key, grade in labels[pair.a].items() if key in labels[pair.b]]
        theirs = inter_rater.cohens_kappa(table_of(*np.transpose(both))).kappa
        assert (pair.documents, pair["cohen_kappa"]) == (len(both), pytest.approx(theirs))
    assert sum(pair.documents > 1 for pair in result.pairs) == {"main": 4, "agreement-round": 28}[part]


@pytest.mark.slow
@pytest.mark.parametrize(("topics", "size", "people", "centre"), [(1, 60, 2, 1), (10, 30, 2, 1), (30, 20, 3, -0.5)])
def test_intervals_cover_the_population_value(topics, size, people, centre):
    random = np.random.default_rng(4)

    def draw(count):
        """Topics differ in how much is relevant, how hard they are, and how strict each assessor is."""
        varied = topics > 1
        truth = random.normal(centre, 0.5 * varied, (count, 1)) + random.normal(size=(count, size))
        noise = random.normal(size=(people, count, size)) * (0.6 + varied * random.uniform(-0.3, 0.3, (count, 1)))
        grades = np.clip(np.round(truth + noise + random.normal(0, 0.3 * varied, (people, count, 1))), 0, 3)
        return agreement([qrels(row.ravel().tolist(), count) for row in grades], scale="0-3").overall.coefficients

    truth, samples = draw(6000), [draw(topics) for _ in range(400)]
    coverage = {n: np.mean([s[n].low <= truth[n].value <= s[n].high for s in samples]) for n in truth}
    assert all(0.91 <= share <= 0.99 for share in coverage.values()), coverage


def test_the_repr_holds_kappa_and_names_model_labels():
    # The two agree on 3 of 4 documents, and on 2 by chance, so kappa is 0.5.
    grades = {"ann": [1, 1, 0, 0], "bot": [1, 0, 0, 0]}
    result = agreement(*map(qrels, grades.values()))
    assert repr(result).startswith("<AgreementResult: Cohen's kappa 0.5000, ")
    assert repr(result).endswith("2 assessors, 4 shared documents>")
    rows = [
        {"topic": "1", "doc": f"d{doc}", "assessor": name, "kind": kind, "grade": grade}
        for name, kind in (("ann", "person"), ("bot", "model"))
        for doc, grade in enumerate(grades[name])
    ]
    assert "model-labelled" in repr(agreement(rows))


def test_a_crowd_is_measured_label_by_label(command, write):
    """600 workers judge two test questions and two other documents each. Worker 7 is always wrong."""
    random = np.random.default_rng(0)
    given = [
        (f"w{worker}", doc, 1 - doc % 2 if worker == 7 or (doc > 1 and random.random() < 0.2) else doc % 2)
        for worker in range(600)
        for doc in (0, 1, 2 + worker // 3, 300 + worker % 150)
    ]
    lines = (f"{name},t{doc % 9},d{doc},{grade},{'ab'[int(name[1:]) % 2]}\n" for name, doc, grade in given)
    path = write("crowd.csv", "worker,topic,doc,grade,expertise\n" + "".join(lines))
    found = command.json("agreement", path)

    grades = {doc: [grade for _, own, grade in given if own == doc] for doc in {doc for _, doc, _ in given}}
    same = {(name, doc): (grades[doc].count(grade) - 1) / (len(grades[doc]) - 1) for name, doc, grade in given}
    observed = np.mean(list(same.values()))
    relevant = np.mean([grade for *_, grade in given])
    chance = relevant**2 + (1 - relevant) ** 2
    assert found["observed_agreement"] == pytest.approx(observed)
    assert found["cohen_kappa"] == pytest.approx((observed - chance) / (1 - chance))
    assert np.sum(found["confusion"]["counts"]) == sum(len(own) * (len(own) - 1) // 2 for own in grades.values())
    assert found["conventions"]["crowd"] and found["pairs"] == []
    assert [(each["a"], each["b"]) for each in found["by"]["expertise"]] == [("a", "a"), ("b", "b"), ("a", "b")]
    own = [share for (name, _), share in same.items() if name == "w7"]
    assert found["assessors"][7]["same_grade"] == pytest.approx(np.mean(own))
    text = str(agreement(path))
    assert "\nw7 " in text and len(text.splitlines()) < 60


def test_the_result_exports_and_saves(tmp_path):
    result = agreement(qrels([1, 1, 0, 0]), qrels([1, 0, 0, 0]))
    assert result.to_pandas()["value"][0] == result.to_polars()["value"][0] == 0.5
    for ending in ("json", "csv", "md", "html"):
        assert "0.5" in result.save(tmp_path / f"agreement.{ending}").read_text("utf-8")
