import csv
import gzip
import io
import re
from types import SimpleNamespace

import pytest

from cleverdon.core.errors import InputError
from cleverdon.features.sources.library import write_library
from cleverdon.formats.citations import looks_like_citations, read_citations, registry
from cleverdon.formats.citations.export import TagFormat, from_entries
from cleverdon.formats.source import Source

TITLE = "Cool roofs lower heat"
ONE = {
    "ris": "TY  - JOUR\nT1  - Cool roofs lower\n heat\nAU  - Al, A.\nAU  - Be, B.\nY1  - 2021/06//\n"
    "KW  - roofs\nheat\nL3  - https://doi.org/10.5555/AB\nER  - \n",
    "medline": "PMID- 7\nDP  - 2021 Jun\nTI  - Cool roofs lower\n      heat\nFAU - Al, A.\nAU  - Al A\n"
    "FAU - Be, B.\nLID - S1 [pii]\nLID - 10.5555/ab [doi]\nMH  - roofs\nOT  - heat\n\n",
    "wos": "FN Export\nVR 1.0\nPT J\nAU Al, A.\n   Be, B.\nTI Cool roofs lower\n   heat\nDE roofs;\n"
    "   heat\nPY 2021\nDI 10.5555/ab\nER\n\nEF\n",
    "refworks": f"RT Journal Article\nA1 Al, A.;Be, B.\nT1 {TITLE}\nYR 2021\nvo \nK1 roofs;heat\nDO 10.5555/ab\n\n",
    "enw": f"%0 Journal Article\n%A Al, A.\n%A Be, B.\n%T {TITLE}\n%D 2021\n%K roofs;heat\n%R 10.5555/ab\n\n",
    "noteexpress": "{Reference Type}: Journal Article\n{Title}: " + TITLE + "\n{Author}: Al, A.\n{Author}: Be, B.\n"
    "{Year}: 2021\n{Keywords}: roofs\n{Keywords}:  heat\n{DOI}: 10.5555／ab\n\n",
    "cnki": f"DataType: 1\nTitle-题名: {TITLE}\nAuthor-作者: Al, A.;Be, B.;\nPubTime-出版时间: 2021-01-15 16:54\n"
    "Keyword-关键词: roofs;heat\nDOI-DOI: 10.5555/ab\n",
    "bibtex": "@ARTICLE{same,\nauthor={Al, A. and {B}e, B.},\ntitle={{Cool} roofs lower \\emph{heat}},\n"
    'year=2021,\nnote={a},\nnote={b},\nfunding_text 1={50% of it},\nkeywords="roofs, heat",\ndoi={10.5555/ab},\n}\n',
}
XML = (
    "<xml><records><record><contributors><authors><author>Al, A.</author><author>Be, B.</author></authors>"
    "</contributors><titles><title><style>Cool roofs </style><style>lower heat</style></title></titles>"
    "<dates><year>2021</year></dates><keywords><keyword>roofs</keyword><keyword>heat</keyword></keywords>"
    "<electronic-resource-num>10.5555/ab</electronic-resource-num></record></records></xml>"
)
TABLES = [
    "<html><table><tr><td>Title-题名<td>Author-作者<td>Year-年<td>Keyword-关键词<td>DOI-DOI</tr>"
    f"<tr><td>{TITLE}</td><td>Al, A.;Be, B.;</td><td>2021</td><td>roofs;;heat</td><td>10.5555/ab</td></tr></table>",
    f'Authors,Title,Year,DOI,Author Keywords,Index Keywords\n"Al, A., Be, B.",{TITLE},2021,10.5555/ab,roofs,heat\n',
    f'Авторы;Название;Год;DOI;Ключевые слова\n"Al, A.; Be, B.";{TITLE};2021;10.5555/ab;"roofs; heat"\n',
    f'PT\tAU\tTI\tDE\tAB\tPY\tDI\nJ\tAl, A.; Be, B.\t{TITLE}\troofs; heat\t"An open quote\t2021\t10.5555/ab\n',
]
EXPECTED = (TITLE, ["Al, A.", "Be, B."], 2021, ["heat", "roofs"], "10.5555/ab")


def fields(path):
    return [(r.title, list(r.authors), r.year, sorted(r.terms), r.doi) for r in read_citations(path)]


@pytest.mark.parametrize("name", ONE)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gb18030"])
def test_joined_batches_give_every_record(write, name, encoding):
    path = write("export.txt", (ONE[name] * 3).replace("\n", "\r\n").rstrip().encode(encoding))
    assert looks_like_citations(Source(path, encoding))
    assert fields(Source(path, encoding)) == [EXPECTED] * 3


@pytest.mark.parametrize("text", [XML, *TABLES])
def test_xml_and_tables(write, text):
    assert fields(write("export", text)) == [EXPECTED]


@pytest.mark.parametrize(
    "damage",
    [
        lambda one: one.replace("ER  - \n", "") * 2,
        lambda one: one + one.replace("TY  - JOUR\n", ""),
        lambda one: one.rstrip("\n") + "\ufeff" + one,
        lambda one: f"1.\n{one}\nLink to the text: here\n\n2.\n{one}",
        lambda one: one.replace("  - ", " - ") * 2,
        lambda one: one + one.replace("  - ", "\xa0\xa0– "),
        lambda one: one + one.replace("\n", "\r"),
    ],
)
def test_untidy_ris_loses_nothing(write, damage):
    assert fields(write("a.ris", damage(ONE["ris"]))) == [EXPECTED] * 2


def test_a_download_that_was_cut_short_is_flagged(write):
    source = Source(write("a.ris", ONE["ris"] + ONE["ris"][:40]))
    assert len(read_citations(source)) == 2
    assert "cut short" in source.origin.warnings[0]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (ONE["ris"] + ONE["medline"], "line 11: the file starts as RIS, but here it goes on as MEDLINE"),
        pytest.param(ONE["bibtex"] * 900 + ONE["ris"], "goes on as RIS", id="late mixture"),
        ("@article{a,\ntitle={Open,\n" + ONE["bibtex"], "line 1: this BibTeX entry cannot be read"),
        pytest.param(ONE["bibtex"] * 20 + "\0" * 9 + ONE["bibtex"], "line 201: there is a NUL byte", id="NUL"),
        ("@article{a,\ntitle={One}\nyear={2020},\n}\n", "BibTeX entry cannot be read"),
        ("@article{a,\ntitle={One}, stray\nyear={2020},\n}\n", "BibTeX entry cannot be read"),
        ("1. Rural Care. 2020;7:11.\n\nA title.\n\nDOI: 10.5555/a\nPMID: 7\n", 'the format "PubMed"'),
        (XML[:-20], "cut short"),
        ('<!DOCTYPE xml [<!ENTITY a "b">]>' + XML.replace("Cool", "&a;"), "DOCTYPE"),
        ("Some notes on the search.\n", "Export it as RIS"),
        ("10.5555/a\n10.5555/b\n10.55\n", 'line 3: "10.55" is neither'),
        ("", "empty"),
    ],
)
def test_what_cannot_be_read_whole_is_refused(write, text, cause):
    with pytest.raises(InputError, match=cause):
        read_citations(write("export", text))


def test_a_list_of_identifiers(write):
    records = read_citations(write("ids.txt", "https://doi.org/10.5555/A\nPMID: 12\n13\ndoi: 10.5555/b\n"))
    assert [(r.doi, r.pmid) for r in records] == [("10.5555/a", ""), ("", "12"), ("", "13"), ("10.5555/b", "")]


def test_an_accession_number_is_a_pmid_only_in_medline(write):
    text = "".join(f"TY  - JOUR\nAN  - 123456\nDB  - {name}\nER  - \n" for name in ("Embase", "Ovid MEDLINE(R)"))
    assert [record.pmid for record in read_citations(write("a.ris", text))] == ["", "123456"]


@pytest.mark.parametrize("ending", ["ris", "xlsx", "csv"])
def test_a_written_library_reads_back(write, tmp_path, ending):
    (record,) = read_citations(write("a.nbib", ONE["medline"]))
    record.title = "=1+1\nER  - "
    write_library(tmp_path / f"out.{ending}", [(record, ["a"])] * 2)
    assert fields(tmp_path / f"out.{ending}") == [("=1+1 ER -", *EXPECTED[1:])] * 2
    again = read_citations(tmp_path / f"out.{ending}")[0]
    assert (again.pmid, again.headings, again.keywords) == ("7", ["roofs"], ["heat"])


def test_public_exports_have_as_many_records_as_a_plain_count_finds(shared):
    folders = ("formats", "scopus-wos", "gambling", "dedup")
    paths = sorted(path for folder in folders for path in shared.glob(f"data/biblio-{folder}/*"))
    assert paths
    for path in paths:
        text = (gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()).decode("latin-1")
        if ".csv" in path.name:
            expected = len(list(csv.reader(io.StringIO(text)))) - 1
        else:
            expected = len(re.findall(r"^(?:ER\b|PMID-|@|RT |Title-|\{Title)|</record>", text, re.M))
        assert sum(bool(record.title) for record in read_citations(path)) == expected, path.name


@pytest.mark.parametrize("text", [*TABLES[1:3], ONE["ris"], ONE["medline"], ONE["enw"], ONE["bibtex"]])
def test_a_fence_round_pasted_text_is_not_a_record(write, text):
    assert fields(write("export", f"```text\n{text.strip()}\n```\n")) == [EXPECTED]


@pytest.mark.parametrize("tail", ["Total,1\n", "Exported from Scopus on 3 May\n", "```\nAsk if you need more.\n"])
def test_a_footer_is_refused(write, tail):
    with pytest.raises(InputError, match="does not look like a record"):
        read_citations(write("export.csv", TABLES[1] + tail))


def test_titles_that_resemble_footers_are_records(write):
    titles = ["Total knee replacement", "Count data", "Exported malaria in travellers", "1984"]
    text = "Title,Year\n" + "".join(f"{title},\n" for title in titles)
    assert [record.title for record in read_citations(write("known.csv", text))] == titles


def test_a_body_with_and_in_its_name_is_one_author():
    (record,) = read_citations([{"Title": TITLE, "Authors": "Food and Drug Administration; Al, A.; and Be, B."}])
    assert record.authors == ["Food and Drug Administration", "Al, A.", "Be, B."]


def test_a_new_format_needs_only_to_be_listed(command, write, monkeypatch):
    def read(source, options):
        entries = [[("name", line)] for line in source.text().splitlines()[1:]]
        tags = TagFormat("Names", {"name": "title"}, lambda role, text: [text])
        return from_entries(entries, tags, source.origin, options)

    names = SimpleNamespace(looks_like=lambda head: head.startswith("!names"), read=read)
    monkeypatch.setattr(registry, "FORMATS", [*registry.FORMATS, names])
    path = write("a.txt", f"!names\n{TITLE}\nAnother work\n")
    assert [record.title for record in read_citations(path)] == [TITLE, "Another work"]
    assert command.json("sources", path)["records"] == 2


def test_bibtex_joins_texts_and_strings(write):
    strings = '@string{An = "Annals"}\n@string{ans = an # { of Search}}\n'
    entry = '@article{a,\nauthor = {Al, A. AND Be, B.},\ntitle = "C# and " # {F# in } # 2020,\njournal = ANS,\n}\n'
    (record,) = read_citations(write("a.bib", strings + entry))
    assert (record.title, record.journal) == ("C# and F# in 2020", "Annals of Search")
    assert list(record.authors) == ["Al, A.", "Be, B."]


def test_latex_commands_become_text(write):
    title = r"Mart{\'\i}nez on \textit{\v{S}est} caf\'{e}s: 5\% of $\beta$-cells \& Stra\ss e, 1--2"
    path = write("a.bib", f"@article{{a,\n  title = {{{title}}},\n}}\n")
    assert read_citations(path)[0].title == "Martínez on Šest cafés: 5% of β-cells & Straße, 1–2"
