import pytest

import cleverdon

pytestmark = pytest.mark.filterwarnings("ignore::cleverdon.InputWarning")

FILES = {
    "docs": "id,title\na,first\nb,second\nc,third\nd,cats\n",
    "indexing": "document,UDC,Uniterm\na,621.31,cats\nb,621.4,dogs\nc,63,dogs; birds\nd,7,\n",
    "topics": "id,title,UDC\n1,cats,621\n2,dogs,63\n",
    "qrels": "1 0 a 1\n1 0 b 1\n1 0 d 1\n2 0 c 1\n",
    "searches": "topic,document,minutes\n1,a,30\n1,c,\n2,,10\n",
}


@pytest.fixture
def run(tmp_path):
    def run(recipe, *names, **changed):
        for name in (*names, "topics", "qrels"):
            (tmp_path / f"{name}.csv").write_text(changed.get(name, FILES[name]), "utf-8")
        files = {name: tmp_path / f"{name}.csv" for name in (*names, "topics", "qrels")}
        return {one.cell.name: one.scores for one in cleverdon.experiment(recipe, cache=False, **files).outcomes}

    return run


def test_each_language_is_searched_on_the_documents_indexed_in_all(run):
    cells = run("western-reserve", "indexing", "searches")
    recall = {name: scores["SetR"] for name, scores in cells.items()}
    # 621 finds both narrower numbers. Document d has no Uniterm entry, so it does not count.
    assert recall == {"UDC": 1, "Uniterm": 0.75, "manual": 0.25}


def test_recorded_minutes_replace_the_placeholders(run):
    (scores,) = run("manual-online", "searches").values()
    assert scores["Cost"] == pytest.approx((30 + 10) / 60 * 30)
    assert scores["SetR"] == pytest.approx(1 / 6)


def test_searchers_of_one_topic_are_not_pooled(run):
    cells = run("cranfield-1", "searches", searches="topic,searcher,document\n1,x,c\n1,x,a\n1,y,b\n")
    assert {name: scores["RR"] for name, scores in cells.items()} == {"manual (x)": 0.5, "manual (y)": 1}


def test_class_numbers_need_the_topics_in_the_same_language(run):
    with pytest.raises(cleverdon.InputError, match='topics headed "UDC"'):
        run("cranfield-1", "indexing", topics="id,title\n1,cats\n2,dogs\n")


def test_a_topics_class_number_with_a_comma_is_refused(run):
    with pytest.raises(cleverdon.InputError, match='topic "1" has the class number "621,3"'):
        run("cranfield-1", "indexing", topics="id;title;UDC\n1;cats;621,3\n2;dogs;63\n")


def test_specificity_needs_the_size_of_the_collection(run):
    with pytest.raises(cleverdon.Error, match="number of documents"):
        run("western-reserve", "searches")


def test_own_terms_do_not_leak_into_the_automatic_levels(run):
    cells = run("cranfield-1", "docs", "indexing")
    assert (cells["Uniterm"]["Success@10"], cells["single terms"]["Success@10"]) == (1, 0)


@pytest.mark.parametrize(
    "text",
    [
        "课题,检索方式,检出文献,用时（分钟）\n1,手工检索,a，c,30\n2,手工检索,,10\n",
        "Тема;Способ поиска;Найденные документы;Время, мин\n1;ручной;a, c;30\n2;ручной;;10\n",
        "topic,document,minutes\n1,a c,30\n2,,10\n",
    ],
)
def test_searches_as_students_record_them(run, text):
    scores = run("manual-online", "searches", searches=text)["manual"]
    assert (scores["SetR"], scores["UserEffort"]) == pytest.approx((1 / 6, 40))


def test_hours_are_not_taken_for_minutes(run):
    with pytest.raises(cleverdon.InputError, match="not minutes"):
        run("manual-online", "searches", searches="topic,document,用时（小时）\n1,a,1.5\n")
