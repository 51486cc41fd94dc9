"""Choose the rule that orders a run, apply it to a block, and check that it is the order that was meant."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

import numpy as np

from cleverdon.core.classes import light_dataclass
from cleverdon.core.errors import quote, require_choice
from cleverdon.core.index import has_repeats
from cleverdon.core.messages import msg, plural
from cleverdon.core.order import ScoreTrend, in_rank_order, place, trend_of
from cleverdon.core.qrels import natural_order
from cleverdon.core.rows import Rows
from cleverdon.core.run import BaseRun
from cleverdon.core.segments import Ints, Keys, ranges, stable_order

T = TypeVar("T")

ORDERS = ("score", "rank", "file")


@light_dataclass
class Numbering:
    """How sorted rows get their ranks and scores. It depends on the whole run."""

    is_unranked: bool
    keeps_scores: bool
    depth: int  # of the longest ranking

    def applied(self, rows: Rows) -> Rows:
        if self.is_unranked:
            return replace(rows, values={"rank": np.ones(len(rows)), "score": np.ones(len(rows))})
        rank = ranges(np.ones(len(rows.topics), np.int64), rows.sizes).astype(np.float64)
        score = rows.values["score"] if self.keeps_scores else self.depth + 1 - rank
        return replace(rows, values={"rank": rank, "score": score})


def in_order(run: BaseRun, order: str | None = None, duplicates: str = "refuse") -> Rows:
    """The whole run, best first within each topic, with ranks and with scores that give that same order."""
    blocks, numbering = sorted_blocks(run, order, duplicates, Rows.compact)
    rows = Rows.concat(blocks)
    del blocks  # let their memory be freed
    return numbering.applied(in_natural_order(rows))


def sorted_blocks(
    run: BaseRun, order: str | None, duplicates: str, keep: Callable[[Rows], T]
) -> tuple[list[T], Numbering]:
    """Check the run, and give each block of whole topics to `keep`, best first within each topic."""
    require_choice("order", order, (None, *ORDERS))

    def sort(rows: Rows) -> tuple[T, str, ScoreTrend, int, bool] | None:
        rule = order_rule(run, rows, order)
        rows = ranked_block(run, rows, rule, duplicates)[0]
        if not len(rows):
            return None
        position = place_by_rule(rows, rule, np.arange(len(rows)))[0]
        trend = trend_of(rows, run.ranks_guessed and duplicates == "refuse")
        rows = replace(rows, values={role: column for role, column in rows.values.items() if role != "rank"})
        kept = keep(rows.arranged(rows.topics, rows.bounds, stable_order(position)))
        return kept, rule, trend, int(rows.sizes.max()), "score" in rows.values

    if not (found := list(filter(None, run.map_topics(sort)))):
        raise run.origin.error(msg("there are no results: it is empty."))
    blocks, (rule, *_), trends, depths, (has_scores, *_) = zip(*found, strict=True)
    trend = sum(trends, ScoreTrend())
    for warning in check_order(run, trend, rule, chosen=order is not None):
        run.origin.warn(warning)
    strictly_falling = has_scores and rule == "file" and trend.falls == trend.pairs
    unranked = is_unranked(run, trend, rule, chosen=order is not None)
    return list(blocks), Numbering(unranked, rule == "score" or strictly_falling, max(depths))


def in_natural_order(rows: Rows) -> Rows:
    """The topics that have rows, in natural order."""
    filled = np.flatnonzero(rows.sizes)
    segments = filled[natural_order(rows.topics[filled])]
    return rows if np.array_equal(segments, np.arange(len(rows.topics))) else rows.reordered(segments)


def is_ranking(rows: Rows) -> bool:
    """Whether what `in_order` gave is a ranking, and not a set."""
    return bool(rows.values["rank"].max() > 1 or len(rows) == len(rows.topics))


def place_by_rule(rows: Rows, order: str, wanted: Ints) -> tuple[Ints, Ints, Ints]:
    """As `place`, under the given rule."""
    if order == "file":
        return wanted, wanted, np.ones(len(wanted), np.int64)
    key = rows.values["score"] if order == "score" else -rows.values["rank"]
    return place(key, rows.docs, rows.bounds, wanted)


def order_rule(run: BaseRun, rows: Rows, order: str | None) -> str:
    """One of `ORDERS`: the one that was asked for, or else the best that the run's columns allow."""
    if order is None:
        order = "file" if run.sequence == "ranks" else "score" if "score" in rows.values else "rank"
    if order == "score" and "score" not in rows.values:
        raise run.origin.error(msg("it has no scores to order by. Leave out --order, or use --order rank."))
    return "file" if order == "rank" and "rank" not in rows.values else order


def ranked_block(run: BaseRun, rows: Rows, order: str, duplicates: str) -> tuple[Rows, Keys]:
    """The rows in rank order, without repeated documents, and their hash keys."""
    ordered = rows if order == "file" else in_rank_order(rows)
    keys = ordered.keys()
    if has_repeats(keys) and len(later := _repeated(run, rows, duplicates)):
        return ranked_block(run, rows.without(later), order, duplicates)
    return ordered, keys


def _repeated(run: BaseRun, rows: Rows, duplicates: str) -> Ints:
    later, first = rows.repeats()
    if len(later):
        run.check_split(True)
    if duplicates == "refuse":
        run.origin.reject(
            (
                rows.line[row],
                msg(
                    "topic {topic} lists document {doc} twice{also_at}. Remove one, or keep the first with "
                    "--duplicates first.",
                    topic=quote(rows.topic_at(row)),
                    doc=quote(rows.docs.text(row)),
                    also_at=run.origin.also_at(rows.line[earlier]),
                ),
            )
            for row, earlier in zip(later, first, strict=True)
        )
    return later


def check_order(run: BaseRun, trend: ScoreTrend, order: str, chosen: bool) -> list[str]:
    """Refuse a run whose intended order is unknown; return warnings about one that is doubtful."""
    if trend.may_restart:
        run.check_split(chosen)
    if trend.miscounted and not chosen:
        raise run.origin.error(
            msg(
                "the third column counts up in some topics but not in all, so it may be a rank or a score. Say which "
                "with --run-columns topic,doc,rank or --run-columns topic,doc,score."
            )
        )
    if order == "score" and trend.is_flat and not chosen and run.sequence == "scores":
        return [msg("each topic has one score throughout, so document ids decide the order.")]
    if order != "score" or not trend.rises:
        return []
    if not trend.falls and not chosen:
        if trend.rises == 1 and not trend.rank_steps:  # one pair of documents shows no trend
            return [msg("the second of two documents has the higher score, and was ranked first.")]
        raise run.origin.error(
            msg(
                "the scores rise with rank and never fall, as distances do, so the intended order is unknown. Use "
                "--order {order} if the lowest score is best, or --order score if the highest is.",
                order="rank" if trend.rank_steps else "file",
            )
        )
    if trend.rank_steps and not chosen:
        return [
            plural(
                "the rank column disagrees with the scores in {count} place. The scores were used; --order rank uses "
                "the ranks.",
                "the rank column disagrees with the scores in {count} places. The scores were used; --order rank uses "
                "the ranks.",
                trend.rises,
            )
        ]
    return []


def is_unranked(run: BaseRun, trend: ScoreTrend, order: str, chosen: bool) -> bool:
    """Whether the run is a set: one score and one rank throughout each topic."""
    if run.sequence == "set":
        return True
    if order == "file" or (chosen and order == "score"):
        return False
    return trend.is_flat and run.sequence != "scores"
