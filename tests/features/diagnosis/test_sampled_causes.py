import csv
from pathlib import Path
from types import SimpleNamespace

import pytest
from scipy.stats import hypergeom

import cleverdon
from cleverdon.features.diagnosis import sampling

EXAMPLE = Path(cleverdon.__file__).parent / "example"


def failures(count):
    return [SimpleNamespace(topic="1", document=str(at), kind="noise", tagged=()) for at in range(count)]


def test_the_interval_inverts_the_hypergeometric_test_and_a_skip_widens_it():
    every = failures(200)
    sample = sampling.draw(every, 30, 3)
    for at, failure in enumerate(sample):
        failure.tagged = ("indexing",) if at % 3 == 0 else ("strategy",)
    found = sampling.estimate(every, 3)["noise"].causes["indexing"]
    kept = [k for k in range(201) if min(hypergeom.cdf(10, 200, k, 30), hypergeom.sf(9, 200, k, 30)) > 0.025]
    assert (found.share, found.low, found.high) == (1 / 3, kept[0] / 200, kept[-1] / 200)
    sample[1].tagged = ()
    assert sampling.estimate(every, 3)["noise"].causes["indexing"].high > found.high


def test_failures_that_a_person_chose_give_no_estimate():
    every = failures(200)
    for failure in every[:30]:
        failure.tagged = ("indexing",)
    assert sampling.estimate(every, 0) == {}


@pytest.mark.parametrize("lang", ["zh", "ru"])
def test_a_sorted_sheet_is_read_back_with_its_seed(tmp_path, lang):
    texts = {"docs": EXAMPLE / "documents.jsonl", "topics": EXAMPLE / "topics.jsonl", "model": "boolean"}
    sheet = tmp_path / "sample.csv"
    drawn = cleverdon.diagnose(EXAMPLE / "qrels.txt", complete=True, sample=6, seed=7, sheet=sheet, lang=lang, **texts)
    header, *rows = csv.reader(sheet.read_text("utf-8-sig").splitlines(keepends=True))
    answer = {"zh": "标引", "ru": "Индексирование"}[lang]
    with sheet.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header, *sorted([*row[:3], answer, *row[4:]] for row in rows)])
    noise = cleverdon.diagnose(EXAMPLE / "qrels.txt", complete=True, causes=sheet, **texts).estimated["noise"]
    assert (noise.sampled, noise.causes["indexing"].share) == (6, 1)
    with pytest.raises(cleverdon.UsageError, match="exists"):
        cleverdon.diagnose(EXAMPLE / "qrels.txt", sheet=sheet, **texts)
    assert drawn.undetermined["noise"] + sum(one["noise"] for one in drawn.detected.values()) == noise.failures


def test_whole_numbers_in_a_sheet_may_be_saved_with_a_point_or_in_full_width(write):
    found = cleverdon.diagnose({"3": {"7": 1, "8": 1}}, {"3": {"9": 1.0}})
    sheet = write("causes.csv", "topic,document,cause,seed\n3.0,7.0,indexing,0.0\n３,8,strategy,0\n")
    tagged = {failure.document: failure.tagged for failure in found.with_causes(sheet).topics[0].failures}
    assert (tagged["7"], tagged["8"]) == (("indexing",), ("strategy",))
