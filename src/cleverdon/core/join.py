"""Order a run and join it to the qrels. The result is the `Ranking` that every measure reads."""

from __future__ import annotations

from dataclasses import field, replace
from functools import partial, reduce
from operator import add

import numpy as np

from cleverdon.core.arrange import ORDERS, check_order, is_unranked, order_rule, place_by_rule, ranked_block
from cleverdon.core.classes import light_dataclass
from cleverdon.core.errors import InputError, require_choice
from cleverdon.core.lookup import look_up
from cleverdon.core.messages import about, msg, plural
from cleverdon.core.order import ScoreTrend, in_precision, trend_of
from cleverdon.core.qrels import DUPLICATES, BaseQrels
from cleverdon.core.ranking import ALL, JoinedBlock, Ranking, ResultLists
from cleverdon.core.rows import UNNAMED, Rows
from cleverdon.core.run import BaseRun
from cleverdon.core.segments import Flags, Ints, bounds_of, is_all, labels_of, ranges, sizes_of, stable_order
from cleverdon.core.strings import NO_STRINGS, Strings

_FEW_TOPICS = 4  # one in this many


@light_dataclass
class Joined:
    """A ranking, and facts about the run that the join found."""

    ranking: Ranking
    present: Flags  # per topic of the ranking: the run mentions it
    unjudged_topics: Strings
    order: str  # the rule that was applied
    unranked: bool
    warnings: list[str]
    trend: ScoreTrend = field(default_factory=ScoreTrend)
    rolled_up: bool = False  # the run has chunks, and their documents were ranked
    lists: ResultLists | None = None

    @classmethod
    def of_nothing(cls, qrels: BaseQrels, unranked: bool = False) -> Joined:
        """For a run that has no topic."""
        return cls(Ranking.of_nothing(qrels), np.zeros(len(qrels.topics), bool), NO_STRINGS, "", unranked, [])


def join(
    qrels: BaseQrels,
    run: BaseRun,
    order: str | None = None,
    duplicates: str = "refuse",
    whole: bool = True,
    keep: float = 0,
    *,
    sparse: bool = False,
    precision: type = np.float64,
) -> Joined:
    """Order the run and find its judged documents. Without `order`, `order_rule` chooses how to order it.

    `whole=False` means that this is only part of a run. The caller must then add up the trends and check the order.
    `keep` is the depth down to which `lists` holds all results. With `sparse`, the ranking of a run that has few of the
    judged topics has only those. Scores are compared in the given `precision`.
    """
    require_choice("order", order, (None, *ORDERS))
    require_choice("duplicates", duplicates, DUPLICATES)
    blocks = None
    has_scores = run.sequence == "keys"
    if run.groups and not keep and order in (None, "score" if has_scores else "file") and qrels.first_topic != UNNAMED:
        blocks = look_up(qrels, run.groups, has_scores, precision)
    blocks = blocks or run.map_topics(partial(_join_block, qrels, run, order, duplicates, keep, precision))
    if not blocks:
        raise no_results(run)

    block = _merged(blocks)
    warnings = check_order(run, block.trend, block.order, chosen=order is not None) if whole else []
    if dropped := block.dropped:
        warnings.append(
            plural(
                "{count} repeated document dropped, keeping the first.",
                "{count} repeated documents dropped, keeping the first.",
                dropped,
            )
        )
    ranking, present = _ranking(qrels, block, sparse)
    unjudged = block.unjudged_topics
    return Joined(
        ranking,
        present,
        unjudged[unjudged.argsort()] if len(unjudged) else unjudged,
        block.order,
        whole and is_unranked(run, block.trend, block.order, chosen=order is not None),
        [*run.origin.warnings, *map(partial(about, run.origin.name), warnings)],
        block.trend,
        lists=_by_topic([block.lists for block in blocks if block.lists]) if keep else None,
    )


def _merged(blocks: list[JoinedBlock]) -> JoinedBlock:
    """Blocks finish in any order. As one block, the topics are in the order of the qrels."""
    topic = blocks[0].topic
    if len(blocks) == 1 and (len(topic) < 2 or is_all(topic[1:] > topic[:-1])):
        return blocks[0]

    def whole(parts: list[Ints]) -> Ints:
        return np.concatenate(parts) if len(parts) > 1 else parts[0]

    topic = whole([block.topic for block in blocks])
    listed = whole([block.listed for block in blocks])
    by_topic = stable_order(topic)
    docs = ranges(bounds_of(listed)[by_topic], listed[by_topic])
    return JoinedBlock(
        topic[by_topic],
        whole([block.length for block in blocks])[by_topic],
        listed[by_topic],
        {name: whole([block.docs[name] for block in blocks])[docs] for name in blocks[0].docs},
        Strings.concat([block.unjudged_topics for block in blocks]),
        blocks[0].order,
        reduce(add, [block.trend for block in blocks]),
        sum(block.dropped for block in blocks),
    )


def _ranking(qrels: BaseQrels, block: JoinedBlock, sparse: bool) -> tuple[Ranking, Flags]:
    """The ranking, and which of its topics the run has."""
    count = len(block.topic)
    topics = block.topic if sparse and count * _FEW_TOPICS <= len(qrels.topics) else ALL
    if topics is not ALL or count == len(qrels.topics):
        topic = np.arange(count)
        length = block.length
    else:
        topic = block.topic
        length = np.zeros(len(qrels.topics), np.int64)
        length[topic] = block.length
    present = np.zeros(len(length), bool)
    present[topic] = True
    return Ranking.of(qrels, length, topics, topic=topic.repeat(block.listed), **block.docs), present


def _by_topic(parts: list[ResultLists]) -> ResultLists:
    topic = np.concatenate([part.topic for part in parts])
    order = stable_order(topic)
    rank = np.concatenate([part.rank for part in parts])
    return ResultLists(parts[0].name, topic[order], rank[order], Strings.concat([part.docs for part in parts])[order])


def _top(run: BaseRun, rows: Rows, order: str, topic: Ints, depth: float) -> ResultLists:
    segment = labels_of(rows.bounds)
    rank = place_by_rule(rows, order, np.arange(len(rows)))[0] - rows.bounds[segment] + 1
    kept = np.flatnonzero((rank <= depth) & (topic[segment] >= 0))
    return ResultLists(run.name, topic[segment[kept]], rank[kept], rows.docs[kept].compact())


def no_results(run: BaseRun) -> InputError:
    return run.origin.error(msg("there are no results: it is empty. Check that the job that wrote it finished."))


def _join_block(
    qrels: BaseQrels, run: BaseRun, order: str | None, duplicates: str, keep: float, precision: type, rows: Rows
) -> JoinedBlock:
    rows = with_sole_topic(qrels, run, rows)
    order = order_rule(run, rows, order)
    if precision is not np.float64:
        rows = replace(rows, values={"score": in_precision(rows.values["score"], precision)})
    count = len(rows)
    topic = qrels.topic_index.positions(rows.topics)
    rows, keys = ranked_block(run, rows, order, duplicates)
    found, qrels_row = qrels.find(rows, keys, topic)
    position, tie_start, tie_size = place_by_rule(rows, order, found)

    listed = sizes_of(found.searchsorted(rows.bounds))
    above = (rows.bounds[:-1] - 1).repeat(listed)
    if position is not found:
        by_rank = stable_order(position)
        qrels_row, position = qrels_row[by_rank], position[by_rank]
        tie_start, tie_size = tie_start[by_rank], tie_size[by_rank]
    judged = topic >= 0
    return JoinedBlock(
        topic[judged],
        rows.sizes[judged],
        listed[judged],
        JoinedBlock.columns(qrels_row, above, position, tie_start, tie_size),
        NO_STRINGS if is_all(judged) else rows.topics[~judged].compact(),
        order,
        trend_of(rows, run.ranks_guessed and count == len(rows)),
        count - len(rows),
        _top(run, rows, order, topic, keep) if keep else None,
    )


def with_sole_topic(qrels: BaseQrels, run: BaseRun, rows: Rows) -> Rows:
    """A plain list of ids has no topic id, so it is matched with the only topic of the other input."""
    if UNNAMED not in (qrels.first_topic, rows.topics.text(0)):
        return rows
    if len(qrels.topics) > 1 or len(rows.topics) > 1:
        many, plain = (qrels.origin, run.origin) if len(qrels.topics) > 1 else (run.origin, qrels.origin)
        raise plain.error(
            msg(
                "it is a plain list of ids, but {name} has several topics. Add a topic column to the list.",
                name=many.name,
            )
        )
    return replace(rows, topics=qrels.topics)
