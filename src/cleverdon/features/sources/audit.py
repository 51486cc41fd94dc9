"""Measure each source: its overlap with the others, its relevant items, its cost and the quality of its records."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence, Set
from functools import lru_cache
from itertools import accumulate, chain, combinations, product
from operator import attrgetter
from statistics import fmean

import numpy as np

from cleverdon.core.errors import UsageError, quote
from cleverdon.core.messages import commas, msg, plural
from cleverdon.core.progress import stage
from cleverdon.features.sources.flow import fates_of, passed_by_stage, prisma_flow, stage_yields, stages_in
from cleverdon.features.sources.inputs import SourceInputs
from cleverdon.features.sources.library import update_of
from cleverdon.features.sources.result import (
    CheapestSources,
    IndexingConsistency,
    MalformedValue,
    MissedItem,
    RecordQuality,
    SourceAudit,
    SourceRecall,
    SourcesResult,
    SourceYield,
)
from cleverdon.features.sources.review import PairDecision, decided_items, decisions_by_pair, require_consistent
from cleverdon.features.sources.searches import Search
from cleverdon.formats.citations import Record
from cleverdon.formats.costs import Costs
from cleverdon.formats.indexing import HEADINGS, KEYWORDS, heading_key
from cleverdon.formats.library import keys
from cleverdon.formats.library.ids import content_key
from cleverdon.formats.library.items import RelevantItem, find_items
from cleverdon.formats.library.merging import merge
from cleverdon.formats.library.work import Work
from cleverdon.stats.agreement import hooper, rolling
from cleverdon.stats.proportions import binomial_interval

_FIELDS = ("title", "authors", "year", "abstract", "journal", "pages", "doi", "keywords")
_ATTRIBUTES = {field: "terms" if field == "keywords" else field for field in _FIELDS}
_RANGE = re.compile(r"(\d{1,9})-(\d{1,9})")


def audit(
    inputs: SourceInputs,
    searches: list[Search],
    costs: Mapping[str, Costs] | None = None,
    decisions: Sequence[PairDecision] = (),
) -> SourcesResult:
    """Merge the records of all sources, and compute every figure. Sources and works are referred to by position."""
    exports = inputs.exports
    included = inputs.included
    names = list(exports)
    records = [record for export in exports.values() for record in export]
    source_of = [at for at, export in enumerate(exports.values()) for _ in export]
    total = len(records)
    lists = {
        "included": included,
        "known": inputs.known,
        "screening": [row.record for row in inputs.screened],
        "previous": inputs.previous,
    }
    citations = [*records, *chain.from_iterable(lists.values())]
    _, first_known, first_screened, first_previous, end = accumulate(map(len, lists.values()), initial=total)
    warnings: list[str] = []
    decided = decisions_by_pair(decisions, citations, warnings)
    among_records = [(pair, decision.same) for pair, decision in decided.items() if pair[1] < total]
    with stage(msg("Merging duplicates")):
        merged = merge(records, [p for p, same in among_records if same], [p for p, same in among_records if not same])
    works = merged.works
    require_consistent(works, decided)
    sources_of_work = _sources_of_works(works, source_of)
    works_of_source = [{at for at, found in enumerate(sources_of_work) if s in found} for s in range(len(names))]
    unique = {at for at, found in enumerate(sources_of_work) if len(found) == 1}

    def found_in(start: int, stop: int, ids: Sequence[Sequence[str]] | None = None) -> list[RelevantItem]:
        same, different = decided_items(decided, citations, total, range(start, stop))
        return find_items(citations[start:stop], merged, start, same, different, ids) if stop > start else []

    earlier = found_in(first_previous, end)
    update = update_of(earlier, works, citations) if inputs.previous else None
    ids = update.ids if update else None
    items = found_in(total, first_screened, ids)
    known_items = [item for item in items if max(item.members) >= first_known]
    screened = found_in(first_screened, first_previous, ids)
    rows = [
        (item.work, [inputs.screened[at - first_screened] for at in item.members])
        for item in screened
        if not item.doubts
    ]
    fates, unlisted = fates_of(rows, len(works), update.seen if update else set(), warnings)
    passed = passed_by_stage(stages_in(inputs.screened), fates)

    def yield_of(found: Set[int], cost: float | None) -> SourceYield | None:
        return _yield(found, unique, items, known_items, cost, screened=bool(included)) if items else None

    prices = _prices(exports, costs)
    total_cost = sum(prices) if prices else None
    audits = []
    for at, (name, found) in enumerate(zip(names, works_of_source, strict=True)):
        cost = prices[at] if prices else None
        audits.append(
            SourceAudit(
                name=name,
                records=len(exports[name]),
                distinct=len(found),
                unique=len(found & unique),
                cost=cost,
                relevant=yield_of(found, cost),
                quality=_quality(exports[name]),
                stages=stage_yields(passed, found, unique),
                new=len(found - update.seen) if update else None,
            )
        )
    wanted = {sources_of_work[item.work] for item in items if item.work is not None} if items else set(sources_of_work)
    chosen = cheapest(wanted, prices or [1] * len(names), [source.records for source in audits])
    # A study that is in several lists is asked about once.
    unsure = (doubt for item in (*items, *screened, *earlier) for doubt in item.doubts)
    doubts = [*merged.doubts, *{(doubt.a, content_key(citations[doubt.b])): doubt for doubt in unsure}.values()]
    counts = sorted(Counter(sources_of_work).items(), key=lambda entry: (-entry[1], len(entry[0]), sorted(entry[0])))
    by_name = dict(zip(names, works_of_source, strict=True))
    known_members = {item.members[0] for item in known_items}
    return SourcesResult(
        sources=audits,
        total=total,
        distinct=len(works),
        cost=total_cost,
        relevant=yield_of(set(range(len(works))), total_cost),
        screened=bool(included),
        combinations={tuple(names[at] for at in sorted(sources)): count for sources, count in counts},
        overlap={a: {b: len(by_name[a] & by_name[b]) for b in names} for a in names},
        cheapest=CheapestSources(
            sources=[names[at] for at in chosen],
            finds="relevant" if items else "records",
            distinct=len(set().union(*(works_of_source[at] for at in chosen))),
            cost=sum(prices[at] for at in chosen) if prices else None,
        ),
        missed=[
            MissedItem(item.record, known=item.members[0] in known_members, possible_match=bool(item.doubts))
            for item in items
            if item.work is None
        ],
        consistency=_consistency(works, source_of, names),
        doubts=doubts,
        decided=len(decided),
        warnings=[*warnings, *_input_warnings(exports, items, len(doubts))],
        works=works,
        citations=citations,
        owners=[names[at] for at in source_of] + [name for name, listed in lists.items() for _ in listed],
        decisions=list(decisions),
        searches=searches,
        stages=stage_yields(passed, set(range(len(works))), unique),
        flow=prisma_flow(searches, sources_of_work, fates, unlisted),
        update=update,
    )


def _sources_of_works(works: Sequence[Work], source_of: Sequence[int]) -> list[frozenset[int]]:
    shared: dict[frozenset[int], frozenset[int]] = {}  # equal sets are stored once, to save memory
    sets = (frozenset(map(source_of.__getitem__, work.members)) for work in works)
    return [shared.setdefault(sources, sources) for sources in sets]


def _prices(exports: Mapping[str, Sequence[Record]], costs: Mapping[str, Costs] | None) -> list[float]:
    if costs is None:
        return []
    by_name = {keys.fold(name): charges for name, charges in costs.items()}
    prices = []
    for name, records in exports.items():
        if (charges := costs.get(name) or by_name.get(keys.fold(name)) or costs.get("")) is None:
            raise UsageError(
                msg(
                    "the costs have no row for {name}, only for {others}. Add one, with 0 if the source is free.",
                    name=quote(name),
                    others=commas(map(quote, costs)),
                )
            )
        prices.append(float(charges.total(1, len(records))))
    return prices


def _input_warnings(exports: Mapping[str, Sequence[Record]], items: Sequence[RelevantItem], doubts: int) -> list[str]:
    warnings: list[str] = []
    for name, records in exports.items():
        if blank := sum(not (record.title or record.doi or record.pmid) for record in records):
            warnings.append(
                plural(
                    "{name}: {count} record with no title, DOI or PMID could not be compared.",
                    "{name}: {count} records with no title, DOI or PMID could not be compared.",
                    blank,
                    name=name,
                )
            )
        untitled = (item.record for item in items if not item.record.title)
        needed = {"pmid" if record.pmid and not record.doi else "doi" for record in untitled}
        for kind in sorted(needed):
            if lacking := sum(not getattr(record, kind) for record in records):
                warnings.append(
                    plural(
                        "{name}: {count} record with no {kind} may hide items that are listed by {kind} alone. List "
                        "the items with their titles.",
                        "{name}: {count} records with no {kind} may hide items that are listed by {kind} alone. List "
                        "the items with their titles.",
                        lacking,
                        name=name,
                        kind=kind.upper(),
                    )
                )
    if doubts:
        warnings.append(
            plural(
                "{count} pair of records may be duplicates. They stay separate until you decide each pair in the "
                "sheet that --review FILE.xlsx writes, and pass the sheet back with --decisions.",
                "{count} pairs of records may be duplicates. They stay separate until you decide each pair in the "
                "sheet that --review FILE.xlsx writes, and pass the sheet back with --decisions.",
                doubts,
            )
        )
    return warnings


def _yield(
    works: Set[int],
    unique: Set[int],
    items: Sequence[RelevantItem],
    known: Sequence[RelevantItem],
    cost: float | None,
    *,
    screened: bool,
) -> SourceYield:
    """The relevant items among these works. `screened` is whether included items were given."""
    found = sum(item.work in works for item in items)
    known_found = sum(item.work in works for item in known)
    return SourceYield(
        recall=_recall(found, len(items)),
        known_recall=_recall(known_found, len(known)) if known else None,
        unique_relevant=sum(item.work in works and item.work in unique for item in items),
        precision=_ratio(found, len(works)),
        nnr=_ratio(len(works), found),
        novelty=_ratio(found - known_found, found) if known and screened else None,
        cost_per_relevant=None if cost is None else _ratio(cost, found),
    )


def _recall(found: int, total: int) -> SourceRecall:
    return SourceRecall(found, total, found / total, *binomial_interval(found, total))


def _ratio(numerator: float, denominator: int) -> float | None:
    return numerator / denominator if denominator else None


def cheapest(wanted: Collection[frozenset[int]], prices: Sequence[float], records: Sequence[int]) -> list[int]:
    """The cheapest set of sources that has every wanted work: an exact weighted set cover.

    Each work is given as the set of sources that have it. If costs are equal, the set with fewer records is chosen.
    """
    needed = {source for holders in wanted if len(holders) == 1 for source in holders}
    if not (rest := sorted({tuple(sorted(holders)) for holders in wanted if needed.isdisjoint(holders)})):
        return sorted(needed)
    from scipy.optimize import Bounds, LinearConstraint, milp

    holds = np.array([[source in holders for source in range(len(prices))] for holders in rest], float)
    price = np.array(prices, float) / (max(prices) or 1)
    constraints = [LinearConstraint(holds, lb=1)]
    settings = {"integrality": np.ones(len(price)), "bounds": Bounds(0, 1), "options": {"mip_rel_gap": 0}}
    # Scaled up so that the solver's tolerances are far below a cent.
    least = milp(1e6 * price, constraints=constraints, **settings).x.round() @ price
    constraints.append(LinearConstraint(1e6 * price, ub=1e6 * least + 1e-4))
    chosen = milp(np.array(records) + 1.0, constraints=constraints, **settings).x.round()
    return sorted(needed | set(np.flatnonzero(chosen).tolist()))


def _quality(records: Sequence[Record]) -> RecordQuality:
    filled = {field: sum(map(bool, map(attrgetter(name), records))) for field, name in _ATTRIBUTES.items()}
    return RecordQuality(
        {field: count / len(records) if records else None for field, count in filled.items()},
        [MalformedValue(record.number, *fault) for record in records for fault in _malformed_values(record)],
        *(_depth(records, kind) for kind in ("terms", HEADINGS, KEYWORDS)),
    )


def _consistency(works: Sequence[Work], source_of: Sequence[int], names: Sequence[str]) -> list[IndexingConsistency]:
    scores: dict[tuple[int, int, str], list[tuple[float, float]]] = defaultdict(list)
    for work, kind in product(works, (HEADINGS, KEYWORDS)):
        if len(work.members) > 1:
            terms: dict[int, set[str]] = {}
            for member, record in zip(work.members, work.records, strict=True):
                if given := getattr(record, kind):
                    terms.setdefault(source_of[member], set()).update(map(heading_key, given))
            for a, b in combinations(sorted(terms), 2):
                counts = len(terms[a] & terms[b]), len(terms[a]) + len(terms[b])
                scores[a, b, kind].append((hooper(*counts), rolling(*counts)))
    return [
        IndexingConsistency(names[a], names[b], kind, len(found), *map(fmean, zip(*found, strict=True)))
        for (a, b, kind), found in sorted(scores.items())
    ]


def _depth(records: Sequence[Record], kind: str) -> float | None:
    counts = [len(set(map(heading_key, terms))) for terms in map(attrgetter(kind), records) if terms]
    return fmean(counts) if counts else None


def _malformed_values(record: Record) -> Iterator[tuple[str, str]]:
    yield from record.malformed
    if "\ufffd" in record.title:
        yield "title", record.title
    if record.pages and _is_damaged(record.pages):
        yield "pages", record.pages
    if record.issn and not _has_valid_check_digits(record.issn):
        yield "issn", record.issn


def _is_damaged(pages: str) -> bool:
    """Whether the page range runs backwards, or a spreadsheet changed it to a date."""
    if found := _RANGE.fullmatch(pages):
        return len(found[1]) == len(found[2]) and found[1] > found[2]
    return keys.is_date(pages)


@lru_cache(1 << 16)
def _has_valid_check_digits(issns: str) -> bool:
    digits = ("".join(found).upper() for found in keys.ISSN.findall(issns))
    return all(sum((8 - at) * "0123456789X".find(d) for at, d in enumerate(issn)) % 11 == 0 for issn in digits)
