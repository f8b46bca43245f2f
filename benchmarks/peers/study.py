"""Runs of the classic study in mlrose-ky, with its fast MIMIC."""

import contextlib
import itertools
import time

import mlrose_ky as ml
import numpy as np

FOREVER = 10**9


class Spent(Exception):
    pass


def problem_of(family, n, edges):
    """Generated like roframe's instance, and of its size."""
    rng = np.random.default_rng(0)
    if family == "four-peaks":
        return ml.DiscreteOpt(n, ml.FourPeaks(0.1))
    if family == "knapsack":
        weights, values = rng.integers(1, 1000, (2, n)).tolist()
        return ml.KnapsackOpt(length=n, weights=weights, values=values, max_weight_pct=0.35)
    pairs = [(a, b) for a, b in itertools.combinations(range(n), 2) if a % 3 != b % 3]
    return ml.MaxKColorOpt([pairs[i] for i in rng.permutation(len(pairs))[:edges]], length=n, max_colors=3)


def search(problem, method, options):
    if method == "rhc":
        ml.random_hill_climb(problem, max_attempts=int(options["patience"]), restarts=FOREVER)
    elif method == "sa":
        schedule = ml.GeomDecay(options["schedule.start"], options["schedule.rate"])
        ml.simulated_annealing(problem, schedule, max_attempts=FOREVER)
    elif method == "ga":
        size, rate = int(options["population"]), options["mutation_rate"]
        ml.genetic_alg(problem, pop_size=size, mutation_prob=rate, max_attempts=FOREVER)
    else:
        problem.set_mimic_fast_mode(True)
        ml.mimic(problem, pop_size=int(options["population"]), keep_pct=options["keep"], max_attempts=FOREVER)


def seconds_per_evaluation(family, n, edges, method, options, evaluations, seconds):
    problem, spent = problem_of(family, n, edges), 0
    evaluate = problem.fitness_fn.evaluate

    def counted(state):
        nonlocal spent
        spent += 1
        if spent >= evaluations or (spent % 100 == 1 and time.process_time() - began > seconds):
            raise Spent
        return evaluate(state)

    problem.fitness_fn.evaluate = counted
    np.random.seed(1)  # noqa: NPY002 - mlrose-ky draws from the global generator
    began = time.process_time()
    with contextlib.suppress(Spent):
        search(problem, method, options)
    return (time.process_time() - began) / spent


def sample(runs, seconds):
    return [seconds_per_evaluation(**run, seconds=seconds) for run in runs]
