"""The four optimizers with their defaults beside mlrose-ky's, which get ten times as long."""

from statistics import median

import harness
import networkx as nx
import numpy as np

import roframe as ro

CASES = {
    "four-peaks": {"n": 100},
    "flip-flop": {"n": 500},
    "k-color": {"edges": list(nx.gnp_random_graph(250, 0.1, seed=0).edges), "k": 8},
    "tsp": {"coordinates": np.random.default_rng(0).random((200, 2)).tolist()},
}


def compare(arguments, case, name, seconds):
    """Median evaluations a second and best value, ours and theirs."""
    problem = ro.problem(case, **CASES[case])
    # With nothing to stop at, a run lasts its time, as the peer's does.
    problem = ro.Problem(problem.fitness, problem.space, problem.maximize, suggest=problem.suggest)
    ro.solve(problem, name, evaluations=2000)
    ours = [ro.solve(problem, name, seconds=seconds / 10, seed=seed) for seed in range(arguments.seeds)]
    # MIMIC's fast mode is quicker and better with a little noise, so it is met at its best.
    job = {"case": case, "instance": CASES[case], "seconds": seconds, "seeds": arguments.seeds}
    theirs = harness.peer(
        arguments, "mlrose_search.runs", name=name.replace("mimic", "mimic with noise"), **job
    )
    return (
        median(run.evaluations / run.seconds for run in ours),
        median(run["rate"] for run in theirs),
        median(run.value for run in ours),
        median(run["value"] for run in theirs),
    )


def show(arguments, optimizers, seconds=5.0):
    table = harness.Table(
        "Case", "Optimizer", "Evaluations/s", "mlrose-ky's", "Ratio", "Value", "mlrose-ky's"
    )
    for name in optimizers:
        for case in list(CASES)[: 2 if name == "mimic" else None]:
            rate, their_rate, value, their_value = compare(arguments, case, name, seconds)
            table.row(case, name, rate, their_rate, f"{rate / their_rate:,.0f}x", value, their_value)


if __name__ == "__main__":
    parser = harness.parser(__doc__)
    parser.add_argument("--seconds", type=float, default=5.0, help="for each run of mlrose-ky")
    parser.add_argument("optimizers", nargs="*", default=["rhc", "sa", "ga", "mimic"])
    parsed = parser.parse_args()
    show(parsed, parsed.optimizers, parsed.seconds)
