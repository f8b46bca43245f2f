"""Evaluations a second on 10-d Rosenbrock, beside pygmo with its C++ problem and the same population."""

from statistics import median

import harness

import roframe as ro

RUNS = [
    ("sa", 1, "sa"),
    ("ga", 500, "ga"),
    ("ga", 100, "ga(population=100)"),
    ("de", 200, "de"),
    ("de", 100, "de(population=100)"),
]


def show(arguments):
    table = harness.Table("Optimizer", "Population", "Evaluations/s", "pygmo's", "Ratio")
    problem = ro.problem("rosenbrock", n=10)
    problem.optimum = None
    for name, population, optimizer in RUNS:
        ro.solve(problem, optimizer, evaluations=2000)
        ours, theirs = [], []
        for seed in range(arguments.seeds):
            result = ro.solve(problem, optimizer, seconds=0.5, seed=seed)
            ours.append(result.evaluations / result.seconds)
            job = {"name": name, "population": population, "seconds": 0.5, "seed": seed}
            theirs.append(harness.peer(arguments, "pygmo_rosenbrock.rate", **job))
        ratio = f"{median(ours) / median(theirs):.2f}x"
        table.row(optimizer, population, median(ours), median(theirs), ratio)


if __name__ == "__main__":
    show(harness.parser(__doc__, seeds=5).parse_args())
