"""MIMIC and linkage with default settings: what they solve, and at what cost.

python benchmarks/models.py [solves] [trap] [generation] [memory]
"""

import harness  # isort: skip

import gc
import subprocess
import sys
import time
from statistics import median

import networkx as nx
from peers.traps import numpy_trap

import roframe as ro

SOLVES = [
    ("mimic", "four-peaks(n=60, t=6)", 500_000),
    ("mimic", "four-peaks(n=80, t=8)", 150_000),
    ("mimic", "four-peaks(n=100, t=10)", 150_000),
    ("mimic", "four-peaks(n=120, t=12)", 150_000),
    ("mimic", "flip-flop(n=80)", 100_000),
    ("mimic", "flip-flop(n=100)", 100_000),
    ("mimic", "flip-flop(n=120)", 100_000),
    ("linkage", "four-peaks(n=100, t=20)", 2_000_000),
    ("linkage", "four-peaks(n=120, t=24)", 2_000_000),
    ("linkage", "trap(n=105, k=7)", 500_000),
    ("linkage", "trap(n=200, k=5)", 500_000),
]
PEAK_MEMORY = """
import resource, sys, roframe as ro
ro.solve(ro.problem("flip-flop", n=int(sys.argv[1])), sys.argv[2], evaluations=int(sys.argv[3]), seed=0)
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))
"""


def cpu_seconds(function, *arguments, **options):
    began = time.process_time()
    return function(*arguments, **options), time.process_time() - began


def runs_of(problem, optimizer, evaluations, seeds):
    """For each seed: whether it reached the optimum, its evaluations and its seconds."""
    ro.solve(problem, optimizer, evaluations=5000, seed=0)  # compiles
    timed = [
        cpu_seconds(ro.solve, problem, optimizer, evaluations=evaluations, seed=seed) for seed in range(seeds)
    ]
    return [(result.stop_reason == "optimum", result.evaluations, seconds) for result, seconds in timed]


def summary(runs):
    reached, evaluations, seconds = zip(*runs, strict=True)
    return f"{sum(reached)} of {len(runs)}", float(median(evaluations)), median(seconds)


def solves(arguments):
    table = harness.Table("optimizer", "problem", "budget", "solved", "median evaluations", "median seconds")
    for optimizer, text, budget in SOLVES:
        table.row(
            optimizer, text, budget, *summary(runs_of(ro.problem(text), optimizer, budget, arguments.seeds))
        )


def trap(arguments):
    columns = "solved", "evaluations", "seconds"
    table = harness.Table(
        "trap",
        "fitness",
        *(f"{who}: {what}" for who in ("linkage", "gomea") for what in columns),
        "time ratio",
    )
    for n, k in (80, 4), (100, 5), (120, 5):
        plain = ro.Problem(numpy_trap(k), ro.Bits(n), optimum=n)
        for kind, problem in ("compiled", ro.problem("trap", n=n, k=k)), ("Python", plain):
            ours = summary(runs_of(problem, "linkage", 500_000, arguments.seeds))
            options = {"n": n, "k": k, "seeds": arguments.seeds, "native": problem is not plain}
            theirs = summary(harness.peer(arguments, "optimal_mixing.trap", **options))
            table.row(f"n={n}, k={k}", kind, *ours, *theirs, ours[2] / theirs[2])


def generation(arguments):
    """networkx is timed on its spanning tree alone, with the complete graph built beforehand."""
    table = harness.Table("bits", "model", "ms a generation of 200", "ms for networkx", "ratio")
    for n in 500, 1000, 1500:
        problem = ro.problem("flip-flop", n=n)
        shared = ro.information.pairwise_mutual_information(problem.space.sample(150, ro.Rng(0)))
        theirs = cpu_seconds(nx.maximum_spanning_tree, nx.from_numpy_array(shared + 1))[1]
        gc.collect()  # or freeing that graph would fall in our time
        for model in "tree", "tree(prune=false)":
            mimic = f"mimic(model={model}, population=200)"
            ours = runs_of(problem, mimic, 6000, 1)[0][2] / 30
            table.row(n, model, 1000 * ours, 1000 * theirs, theirs / ours)


def memory(arguments):
    table = harness.Table("optimizer", "bits", "evaluations", "peak MB of the process")
    for optimizer, n, evaluations in (
        ("mimic", 5000, 10_000),
        ("mimic", 10_000, 1000),
        ("linkage", 5000, 30_000),
    ):
        command = [sys.executable, "-c", PEAK_MEMORY, str(n), optimizer, str(evaluations)]
        table.row(optimizer, n, evaluations, float(round(float(subprocess.check_output(command)))))


# Memory comes first: a child's peak starts from what this process holds.
SECTIONS = {section.__name__: section for section in (memory, solves, trap, generation)}

if __name__ == "__main__":
    parser = harness.parser(__doc__, seeds=10)
    parser.add_argument("sections", nargs="*", help=f"any of {', '.join(SECTIONS)}; by default all")
    arguments = parser.parse_args()
    if unknown := set(arguments.sections) - set(SECTIONS):
        parser.error(f"unknown sections {sorted(unknown)}; there are {', '.join(SECTIONS)}")
    for name, section in SECTIONS.items():
        if name in arguments.sections or not arguments.sections:
            section(arguments)
