"""pygmo's algorithms on its own C++ Rosenbrock function."""

import time

import pygmo


def rate(name, population, seconds, seed):
    algorithm = {
        "ga": lambda: pygmo.sga(gen=50, seed=seed),
        "de": lambda: pygmo.de(gen=50, ftol=0, xtol=0, seed=seed),
        "sa": lambda: pygmo.simulated_annealing(Tf=1e-6, n_T_adj=20, seed=seed),
    }[name]()
    solver, members = (
        pygmo.algorithm(algorithm),
        pygmo.population(pygmo.rosenbrock(10), population, seed=seed),
    )
    began = time.perf_counter()
    while time.perf_counter() - began < seconds:
        members = solver.evolve(members)
    return (members.problem.get_fevals() - population) / (time.perf_counter() - began)
