"""A study as one HTML page that needs no other file, and runs no script."""

import importlib.resources
import itertools
import math
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from html import escape
from typing import TYPE_CHECKING

import pandas as pd

from roframe.study import charts
from roframe.study.contests import Contest
from roframe.study.curves import AXES
from roframe.study.findings import by_problem, counted, figure, overall
from roframe.study.heat_maps import heat_map
from roframe.study.panels import Panels, drawn
from roframe.study.summaries import LEVEL

if TYPE_CHECKING:
    from roframe.study.study import Study

MAX_DETAILED = 12  # problems with plots of their own
MAX_GRIDS = 4  # heat maps for each
MAX_ROWS = 50

_MEASURES: tuple[charts.Measure, ...] = ("value", "gap", "success_rate", "evaluations", "seconds")
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"

_TERMS = {
    "Bands": "A line is the median over seeds, and its band spans the quartiles. A run that has ended keeps "
    "its value, and a mark ends the longest.",
    "Goal": "The target, else the known optimum, else the best value that any final run found.",
    "Expected evaluations": "All evaluations spent short of the goal, by the runs that missed it too, "
    "divided by the number of runs that reached it.",
    "Rank": "By the mean place of a method's runs. Runs that reached the goal lead, the quickest first, and "
    "the rest follow by value. Infeasible and failed runs come last, in the quartiles too.",
    "p": "Wilcoxon's signed-rank test against the leader, paired by seed, with Holm's correction. “Clearly” "
    f"means p below {LEVEL}, which takes at least 6 seeds, and more for more methods.",
    "Grids": "The winning setting, framed in its heat map, is chosen on tuning seeds. Everything else comes "
    "from runs on other seeds.",
}


def page(study: "Study", workers: int = 1, meanwhile: Callable[[], None] = lambda: None) -> str:
    plan = study.plan
    style = importlib.resources.files("roframe.study").joinpath("report.css").read_text(encoding="utf-8")
    counts = (len(plan.instances), "problem"), (len(plan.methods), "method"), (len(plan.seeds), "seed")
    scope = ", ".join(counted(*each) for each in counts)
    parts: list[str | Panels] = [
        '<!doctype html><html lang="en"><head><meta charset="utf-8">',
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>{escape(plan.title)}</title><style>{style}</style></head><body><main>",
        f'<h1>{escape(plan.title)}</h1><p class="note">{scope}: {counted(len(study.runs), "run")}.</p>',
        "<h2>Findings</h2>",
        _findings(study),
        _overview(study),
        *_details(study),
        _failures(study.failures),
        "<h2>How to read this</h2><dl>",
        *(f"<dt>{term}</dt><dd>{meaning}</dd>" for term, meaning in _TERMS.items()),
        "</dl>",
        f"<h2>To reproduce it</h2><pre>{escape(plan.command)}</pre>",
        f'<p class="note">{escape(", ".join(" ".join(pair) for pair in plan.versions.items()))}</p>',
        "</main></body></html>\n",
    ]
    return "\n".join(drawn(parts, workers, meanwhile))


def brief(study: "Study") -> str:
    """For a notebook, which brings its own style."""
    table = _summary(study.summary, problems=True)
    return f"<div><h3>{escape(study.plan.title)}</h3>{_findings(study)}{table}</div>"


def _findings(study: "Study") -> str:
    each = by_problem(study.summary)
    caveats = "".join(f'<p class="caveat">{escape(caveat)}</p>' for caveat in study.caveats)
    lead = f'<p class="lead">{escape(verdict)}</p>' if (verdict := overall(study.ranks)) else ""
    items = "".join(f"<li><b>{escape(problem)}</b>: {escape(text)}</li>" for problem, text in each.items())
    return f"{caveats}{lead}<ul>{items}</ul>{_more(len(study.finals) - len(each), 'problem', 'summary')}"


def _overview(study: "Study") -> str:
    if len(study.finals) < 2:
        return ""
    rows = [
        (row.method, f"{row.mean_rank:.2f}", f"{row.leads} of {row.problems}", f"{row.success_rate:.0%}")
        for row in study.ranks.head(MAX_ROWS).itertuples()
    ]
    return _table(["method", "mean rank", "ranked first on", "runs at the goal"], rows, 1)


def _details(study: "Study") -> Iterable[str | Panels]:
    """Room goes first to the largest problem of each family."""
    families = dict(itertools.islice(study.families.items(), MAX_DETAILED))
    by_size = [sorted(own, key=lambda each: -each.instance.size) for own in families.values()]
    detailed = [each for turn in itertools.zip_longest(*by_size) for each in turn if each][:MAX_DETAILED]
    for family, own in families.items():
        yield f"<h2>{escape(family)}</h2>"
        if len(own) > 1:
            yield {f"{each} against size": partial(charts.scaling, own, each) for each in _MEASURES}
        shown = [contest for contest in own if contest in detailed]
        smallest = min(shown, key=lambda contest: contest.instance.size)
        for contest in shown:
            yield _problem(study, contest)
            yield _plots(study, contest, with_tree=contest is smallest)
    yield _more(len(study.finals) - len(detailed), "problem", "summary")


def _plots(study: "Study", contest: Contest, with_tree: bool) -> Panels:
    plots: Panels = {}
    if any(record.feasible for record in contest.records):
        plots |= {
            f"best value against {axis}": partial(charts.convergence, contest, axis, True) for axis in AXES
        }
        plots["time to the goal"] = partial(charts.time_to_target, contest, "evaluations")
    for method, tuning in itertools.islice(study.grids_of(contest).items(), MAX_GRIDS):
        plots[f"settings of {method}"] = partial(heat_map, tuning, None, None)
    for method in list(contest.trees)[: int(with_tree)]:
        plots[f"dependency tree of {method}"] = partial(charts.dependency_tree, contest, method)
    return plots


def _problem(study: "Study", contest: Contest) -> str:
    instance, label = contest.instance, contest.instance.label
    limits = ", ".join(f"{name} = {figure(value)}" for name, value in instance.limits.items())
    direction = "Maximized" if instance.maximize else "Minimized"
    about = f"{direction}. Goal: {figure(contest.goal.value)} ({contest.goal.source})."
    return (
        f'<h3>{escape(label)}</h3><p class="note">{escape(about)} Limits of a run: {escape(limits)}.</p>'
        + _summary(study.summary[study.summary["problem"] == label])
    )


def _summary(summary: pd.DataFrame, problems: bool = False) -> str:
    headings = [
        "problem",
        "optimizer",
        "rank",
        "p",
        "median",
        "quartiles",
        "best",
        "at the goal",
        "expected evaluations",
        "seconds",
        "failed",
    ]
    rows = [
        (
            row.problem,
            row.optimizer
            if row.optimizer.startswith(row.method.partition("(")[0])
            else f"{row.method}: {row.optimizer}",
            str(row.rank),
            "" if math.isnan(row.p_value) else f"{row.p_value:.3f}" if row.p_value >= 0.001 else "< 0.001",
            figure(row.median),
            f"{figure(row.q1)} to {figure(row.q3)}",
            figure(row.best),
            f"{round(row.success_rate * row.runs):,} of {row.runs:,}",
            f"{row.expected_evaluations:,.0f}" if row.success_rate else "none",
            figure(row.median_seconds, 2),
            str(row.failed),
        )
        for row in summary.head(MAX_ROWS).itertuples()
    ]
    kept = slice(0 if problems else 1, None if summary["failed"].any() else -1)
    table = _table(headings[kept], [row[kept] for row in rows], 1 + problems)
    return table + _more(len(summary) - len(rows), "row", "summary")


def _failures(failures: pd.DataFrame) -> str:
    if not len(failures):
        return ""
    kinds = failures.groupby(["problem", "optimizer", "error"], sort=False).size()
    rows = [(*kind, f"{count:,}") for kind, count in kinds.head(MAX_ROWS).items()]
    table = _table(["problem", "optimizer", "error", "runs"], rows, 3)
    return f"<h2>Failed runs</h2>{table}{_more(len(kinds) - len(rows), 'kind', 'runs')}"


def _more(count: int, noun: str, table: str) -> str:
    return f'<p class="note">The {table} table has {counted(count, f"more {noun}")}.</p>' if count else ""


def _table(headings: list[str], rows: Sequence[Sequence[str]], texts: int) -> str:
    """The first `texts` columns hold text, and the others numbers."""

    def line(cells: Iterable[str], tag: str) -> str:
        kinds = ["text"] * texts + ["number"] * len(headings)
        marked = (
            f'<{tag} class="{kind}">{escape(cell)}</{tag}>' for kind, cell in zip(kinds, cells, strict=False)
        )
        return f"<tr>{''.join(marked)}</tr>"

    body = "".join(line(row, "td") for row in rows)
    return (
        f'<div class="scroll"><table><thead>{line(headings, "th")}</thead><tbody>{body}</tbody></table></div>'
    )
