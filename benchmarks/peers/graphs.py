"""dwave-samplers and gcol. Neither takes a time limit, so pilot runs size their counts of steps."""

import random
import time
from pathlib import Path


def _timed(run, *arguments):
    began = time.process_time()
    outcome = run(*arguments)
    return outcome, time.process_time() - began


def _steps_lasting(seconds, run):
    fixed, steps = min(_timed(run, 10, 0)[1] for _ in range(2)), 200
    while (spent := _timed(run, steps, 0)[1] - fixed) < seconds / 10 and steps < 10**8:
        steps *= 3
    return max(10, int(steps * (seconds - fixed) / max(spent, 1e-3)))


def _rows(file):
    return [line.split() for line in Path(file).read_text().splitlines() if line.strip()]


def dwave(file, seconds, seeds, beta_range=(0.1, 3)):
    """For each seed: the sides, the flips tried and the seconds taken."""
    import dimod
    from dwave.samplers import SimulatedAnnealingSampler

    header, *edges = _rows(file)
    model = dimod.BQM.from_ising({}, {(int(u) - 1, int(v) - 1): int(weight) for u, v, weight in edges})

    def run(sweeps, seed):
        return SimulatedAnnealingSampler().sample(model, beta_range=beta_range, num_sweeps=sweeps, seed=seed)

    sweeps, runs = _steps_lasting(seconds, run), []
    for seed in range(seeds):
        samples, spent = _timed(run, sweeps, seed)
        spins = dict(samples.first.sample)
        sides = [int(spins.get(v, 1) > 0) for v in range(int(header[0]))]
        runs.append({"x": sides, "moves": sweeps * model.num_variables, "seconds": spent})
    return runs


def gcol(file, seconds, method, seed=0):
    """The coloring that tabucol, partialcol or hea ends on, and the seconds taken."""
    import gcol
    import networkx as nx

    rows = _rows(file)
    graph = nx.empty_graph(next(int(row[2]) for row in rows if row[0] == "p"))
    graph.add_edges_from((int(row[1]) - 1, int(row[2]) - 1) for row in rows if row[0] == "e")
    algorithm = {"tabucol": 2, "partialcol": 3, "hea": 4}[method]

    def run(iterations, seed):
        random.seed(seed)
        return gcol.node_coloring(graph, opt_alg=algorithm, it_limit=iterations)

    colors, spent = _timed(run, _steps_lasting(seconds, run), seed)
    return {"x": [colors[v] for v in range(len(graph))], "seconds": spent}
