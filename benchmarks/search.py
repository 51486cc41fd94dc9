"""The built-in engine, from JSON Lines to a TREC run: against bm25s, and with an empty and a filled cache.

`--against COMMIT` also times that commit of this repository. `--documents N` changes the size.
"""

import json
import os
import sys

import numpy as np

DOCUMENTS, TOPICS, VOCABULARY, DEPTH = 100_000, 1000, 100_000, 1000


def collection(folder, count):
    """Words drawn by Zipf's law, with English endings, the commonest being stop words."""
    docs, topics = folder / f"search-{count}-documents.jsonl", folder / f"search-{count}-topics.tsv"
    if not topics.exists():
        folder.mkdir(exist_ok=True)
        rng = np.random.default_rng(0)
        syllables = [consonant + vowel for consonant in "bcdfghklmnprstvz" for vowel in "aeiou"]
        roots = ["".join(rng.choice(syllables, 3)) for _ in range(VOCABULARY // 4)]
        words = [root + ending for root in roots for ending in ("", "s", "ing", "ed")]
        words = np.array(["the", "of", "and", "to", "in", "is", "for", "that", "with", "on", *words], object)
        shares = np.cumsum(1 / np.arange(2, len(words) + 2))

        def text(least, most):
            return " ".join(words[np.searchsorted(shares, rng.random(rng.integers(least, most)) * shares[-1])])

        with docs.open("w") as file:
            for at in range(count):
                print(
                    json.dumps({"id": f"d{at}", "title": text(4, 12).title(), "text": text(40, 200) + "."}), file=file
                )
        topics.write_text("".join(f"{at}\t{text(3, 12)}\n" for at in range(TOPICS)))
    return docs, topics


def further_inputs(docs, topics, count):
    """The documents four times over under new ids, half of the topics, and 20 relevant documents for each of those."""
    large, half, qrels = (docs.with_name(f"search-{count}-{name}") for name in ("4x.jsonl", "half.tsv", "qrels.txt"))
    if not qrels.exists():
        with large.open("w") as file:
            file.writelines(docs.read_text().replace('{"id": "d', f'{{"id": "{letter}') for letter in "defg")
        half.write_text("".join(topics.read_text().splitlines(True)[: TOPICS // 2]))
        rng = np.random.default_rng(0)
        pairs = ((topic, doc) for topic in range(TOPICS // 2) for doc in rng.choice(count, 20, replace=False))
        qrels.write_text("".join(f"{topic} 0 d{doc} 1\n" for topic, doc in pairs))
    return large, half, qrels


def truncated_queries(topics):
    """A broad Boolean query for each topic, from the first letters of its words."""
    path = topics.with_suffix(".boolean.tsv")
    with path.open("w") as file:
        for topic, text in (line.split("\t") for line in topics.read_text().splitlines()):
            words = [word for word in text.split() if len(word) > 4] + ["kibosa", "tapoba", "cegolo"]
            print(topic, f"({words[0][:2]}* OR {words[1][:3]}*) AND {words[2][:3]}*", sep="\t", file=file)
    return path


def with_bm25s(docs, topics, output):
    import bm25s
    import Stemmer

    with open(docs) as doc_file, open(topics) as topic_file:  # noqa: PTH123
        records, queries = list(map(json.loads, doc_file)), [line.split("\t") for line in topic_file]
    options = {"stopwords": "en", "stemmer": Stemmer.Stemmer("english"), "show_progress": False}
    engine = bm25s.BM25(k1=1.2, b=0.75)
    engine.index(bm25s.tokenize([f"{r['title']} {r['text']}" for r in records], **options), show_progress=False)
    found = engine.retrieve(bm25s.tokenize([text for _, text in queries], **options), k=DEPTH, show_progress=False)
    with open(output, "w") as file:  # noqa: PTH123
        for (topic, _), places, scores in zip(queries, found.documents.tolist(), found.scores.tolist(), strict=True):
            pairs = enumerate(zip(places, scores, strict=True), 1)
            file.writelines(f"{topic} Q0 {records[at]['id']} {rank} {score} b\n" for rank, (at, score) in pairs)


def source_at(commit, folder):
    import subprocess
    from pathlib import Path

    if not (copy := folder / f"commit-{commit}").exists():
        root = Path(__file__).parent.parent
        archive = subprocess.run(["git", "archive", commit, "src"], cwd=root, stdout=subprocess.PIPE, check=True)
        copy.mkdir()
        subprocess.run(["tar", "-x"], cwd=copy, input=archive.stdout, check=True)
    return copy / "src"


def race(count, commit):
    import tempfile

    from timing import once, print_table
    from workloads import DATA

    docs, topics = collection(DATA, count)
    large, half, qrels = further_inputs(docs, topics, count)
    output = DATA / "search.run"
    ours = [sys.executable, "-m", "cleverdon"]
    earlier = commit and ["env", f"PYTHONPATH={source_at(commit, DATA)}", *ours]
    search = ["search", "-o", output, "--topics"]
    diagnose = ["diagnose", qrels, "--docs", docs, "--topics"]
    work = {
        f"{count:,} documents, {TOPICS:,} topics": [*search, topics, "--docs", docs],
        f"{4 * count:,} documents, {TOPICS:,} topics": [*search, topics, "--docs", large],
        f"--clusters 300, {count:,} documents": [*search, half, "--docs", docs, "--clusters", 300],
        f"diagnose, {TOPICS // 2} topics": [*diagnose, half],
        f"diagnose, {TOPICS // 2} broad Boolean queries": [*diagnose, truncated_queries(half), "--model", "boolean"],
    }

    def figures(timing):
        return f"{timing.seconds:.1f} s, {timing.cpu_seconds:.1f} s of CPU, {timing.megabytes:.0f} MB"

    def rows():
        for command in filter(None, [ours, earlier]):  # so that its bytecode is cached
            once([*command, *search, half, "--docs", half])
        for at, (name, arguments) in enumerate(work.items()):
            with tempfile.TemporaryDirectory(dir=DATA) as cache:
                os.environ["CLEVERDON_CACHE"] = cache
                first, again = (once([*ours, *arguments]) for _ in range(2))
            others = {"bm25s": [sys.executable, __file__, "bm25s", docs, topics, output]} if at == 0 else {}
            if commit and "boolean" not in arguments:  # early commits need many minutes for that
                others[commit] = [*earlier, *arguments]
            if not others:
                yield [name, figures(first), figures(again), "", "", ""]
            for other, command in others.items():
                theirs = once(command)
                speeds = ", ".join(f"{theirs.seconds / one.seconds:.1f}x" for one in (first, again))
                cpu = ", ".join(f"{theirs.cpu_seconds / one.cpu_seconds:.1f}x" for one in (first, again))
                yield [name, figures(first), figures(again), f"{other}: {figures(theirs)}", speeds, cpu]

    print_table(["Workload", "Empty cache", "Filled cache", "Other", "Speed-ups", "By CPU time"], rows())


if __name__ == "__main__":
    if sys.argv[1:2] == ["bm25s"]:
        with_bm25s(*sys.argv[2:])
    else:
        import argparse

        parser = argparse.ArgumentParser(description=__doc__)
        parser.add_argument("--documents", type=int, default=DOCUMENTS)
        parser.add_argument("--against", metavar="COMMIT")
        options = parser.parse_args()
        race(options.documents, options.against)
