"""A row for each entry of a contest: quartiles, success, expected cost, rank and a paired test."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from roframe.arrays import Array
from roframe.study.contests import Contest, Entry
from roframe.study.curves import in_own_sign, quartiles
from roframe.study.ranking import score

if TYPE_CHECKING:  # workers that draw plots import this module, and need no pandas
    import pandas as pd

LEVEL = 0.05
_EXACT_UP_TO = 50

_COLUMNS = [
    *("problem", "method", "optimizer", "rank", "p_value", "median", "q1", "q3", "best"),
    *("goal", "goal_source", "success_rate", "expected_evaluations", "median_evaluations", "median_seconds"),
    *("mean_place", "runs", "failed"),
]


def summary_table(contests: list[Contest]) -> "pd.DataFrame":
    import pandas as pd

    rows = []
    for contest in contests:
        means = contest.mean_places
        ranks = np.sort(means).searchsorted(means) + 1
        p_values = _p_values(contest) if contest.stage == "final" else np.full(len(means), math.nan)
        rows += [
            {
                **describe(contest, contest.entries[i]),
                "rank": ranks[i],
                "p_value": p_values[i],
                "mean_place": means[i],
            }
            for i in means.argsort(kind="stable")
        ]
    return pd.DataFrame(rows, columns=_COLUMNS)


def describe(contest: Contest, entry: Entry) -> dict[str, Any]:
    instance, records = contest.instance, list(entry.runs.values())
    scores = np.array([score(record, instance.sign) for record in records])
    q1, median, q3 = in_own_sign(quartiles(scores), instance.sign)
    hits = contest.hits(entry)
    successes = sum(hit is not None for hit in hits)
    # A crash must not look cheaper than a search that went on to the end.
    lost = instance.limits.get("evaluations", 0)
    spent = sum(
        hit[0] if hit is not None else max(record.evaluations, lost if record.error else 0)
        for hit, record in zip(hits, records, strict=True)
    )
    return {
        "problem": instance.label,
        "method": entry.setting.method,
        "optimizer": entry.setting.label,
        "median": median,
        "q1": q1,
        "q3": q3,
        "best": instance.sign * scores.max() if scores.max() > -math.inf else math.nan,
        "goal": contest.goal.value,
        "goal_source": contest.goal.source,
        "success_rate": successes / len(records),
        "expected_evaluations": spent / successes if successes else math.inf,
        "median_evaluations": median_cost(entry, "evaluations")[1],
        "median_seconds": median_cost(entry, "seconds")[1],
        "runs": len(records),
        "failed": sum(record.error is not None for record in entry.runs.values()),
    }


def median_cost(entry: Entry, measure: str) -> Array:
    """The quartiles of what the runs spent. One that crashed says nothing of the cost."""
    costs = [getattr(record, measure) for record in entry.runs.values() if record.error is None]
    return quartiles(np.array(costs or [math.nan], float))


def _p_values(contest: Contest) -> Array:
    """Each entry against the leader, with Holm's correction for the number of rivals."""
    leader = int(contest.mean_places.argmin())
    rivals = [index for index in range(len(contest.entries)) if index != leader]
    raw = np.array([paired_test(contest.places[leader], contest.places[index]) for index in rivals])
    p_values = np.full(len(contest.entries), math.nan)
    p_values[rivals] = holm(raw)
    return p_values


def paired_test(ours: dict[int, float], theirs: dict[int, float]) -> float:
    """The two-sided p-value of Wilcoxon's signed-rank test on places, paired by seed."""
    gaps = [gap for seed in ours.keys() & theirs.keys() if (gap := ours[seed] - theirs[seed])]
    if len(gaps) < 2:
        return 1.0
    from scipy.stats import wilcoxon

    return float(wilcoxon(gaps, method="exact" if len(gaps) <= _EXACT_UP_TO else "approx").pvalue)


def seeds_needed(methods: int) -> int:
    """The fewest with which the leader can be clearly ahead: winning on all n of them has p = 2 / 2**n."""
    return int(2 * (methods - 1) / LEVEL).bit_length()


def holm(p_values: Array) -> Array:
    order = p_values.argsort()
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1.0)


def rank_table(summary: "pd.DataFrame") -> "pd.DataFrame":
    """A row for each method, over all problems. Tied methods share the mean of their ranks."""
    ranks = summary.groupby("problem", sort=False)["mean_place"].rank()
    table = (
        summary.assign(mean_rank=ranks, leads=summary["rank"] == 1)
        .groupby("method", sort=False, as_index=False)
        .agg(
            mean_rank=("mean_rank", "mean"),
            leads=("leads", "sum"),
            problems=("problem", "size"),
            success_rate=("success_rate", "mean"),
        )
    )
    return table.sort_values("mean_rank", kind="stable", ignore_index=True)
