"""The bootstrap beside randomisation, a crowd's agreement, and BibTeX beside RIS. See docs/speed.md.

python benchmarks/slow_cases.py
"""

import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np
from sources import bibtex_row
from timing import once, print_table, program, side_by_side
from workloads import Workload

LABELS = 40  # of each assessor; five are test questions that everyone answers


def compare_rows():
    for topics in (50, 250):
        workload = Workload(f"hundred-{topics}", topics, 100, 50)
        command = [program("cleverdon"), "compare", workload.qrels, *map(workload.run, range(100)), "-m", "nDCG@10"]
        tests = {test: [*command, "--test", test, "--format", "csv"] for test in ("bootstrap", "randomisation")}
        found = side_by_side(tests, rounds=5).values()
        bootstrap, randomisation = (timing.cpu_seconds for timing in found)
        cells = [f"{timing.cpu_seconds:.1f} s, {timing.megabytes:.0f} MB" for timing in found]
        yield [f"100 runs, {topics} topics", *cells, f"{bootstrap / randomisation:.2f}x"]


def crowd(assessors):
    """The assessor, document and grade of each label."""
    random = np.random.default_rng(0)
    documents = 8 * assessors
    truth = random.integers(4, size=documents + 5)
    for worker in range(assessors):
        docs = np.append(random.choice(documents, LABELS - 5, replace=False), documents + np.arange(5))
        grades = np.where(random.random(LABELS) < 0.7, truth[docs], random.integers(4, size=LABELS))
        yield from ((worker, doc, grade) for doc, grade in zip(docs.tolist(), grades.tolist(), strict=True))


def long_table(assessors):
    yield "worker,topic,doc,grade\n"
    yield from (f"w{worker},{doc % 500},d{doc},{grade}\n" for worker, doc, grade in crowd(assessors))


def wide_table(assessors):
    rows = defaultdict(lambda: [""] * assessors)
    for worker, doc, grade in crowd(assessors):
        rows[doc][worker] = str(grade)
    yield "topic,doc," + ",".join(f"w{worker}" for worker in range(assessors)) + "\n"
    yield from (f"{doc % 500},d{doc},{','.join(row)}\n" for doc, row in sorted(rows.items()))


def crowd_rows():
    for assessors, table in ((2000, long_table), (20_000, long_table), (2000, wide_table)):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "crowd.csv").write_text("".join(table(assessors)))
            timing = once([program("cleverdon"), "agreement", Path(folder, "crowd.csv")])
        name = f"{assessors:,} assessors, {LABELS} labels each, {table.__name__.replace('_', ' ')}"
        yield [name, f"{timing.seconds:.1f} s", f"{timing.megabytes:.0f} MB"]


if __name__ == "__main__":
    print_table(["`compare`, CPU time", "Bootstrap", "Randomisation", "Ratio"], compare_rows())
    print_table(["`agreement`", "Time", "Peak memory"], crowd_rows())
    print_table(["`sources`, records", "BibTeX with backslashes", "RIS", "Time over RIS"], [bibtex_row()])
