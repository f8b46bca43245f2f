"""The time that simanneal and pygmo add to each call of a plain fitness. `added` times roframe too."""

import random
import time

import numpy as np

BITS = 100


def added(search, dtype, calls, repeats):
    """Microseconds an evaluation that `search(fitness, calls)` takes beyond the fitness, at best.

    The fitness alone is timed on an array of the type that the library hands it.
    """
    count = 0

    def fitness(x):
        nonlocal count
        count += 1
        return float(x.sum())

    def alone(fitness, calls):
        x = np.ones(BITS, dtype)
        for _ in range(calls):
            fitness(x)

    def each(run):
        before, began = count, time.process_time()
        run(fitness, calls)
        return 1e6 * (time.process_time() - began) / (count - before)

    search(fitness, 1000)
    whole, bare = np.min([(each(search), each(alone)) for _ in range(repeats)], axis=0)
    return {"whole": whole, "added": whole - bare}


def simanneal(calls, repeats):
    from simanneal import Annealer

    def search(fitness, calls):
        class OneMax(Annealer):
            # Its quickest settings: no progress lines, the array's own copy, and few accepted moves.
            updates, copy_strategy, steps, Tmax, Tmin = 0, "method", calls, 0.25, 0.1

            def move(self):
                self.state[random.randrange(BITS)] ^= 1

            def energy(self):
                return -fitness(self.state)

        OneMax(np.random.default_rng(0).integers(2, size=BITS)).anneal()

    return added(search, np.int64, calls, repeats)


def pygmo(calls, repeats, population=200):
    import pygmo as pg

    def search(fitness, calls):
        class OneMax:
            def fitness(self, x):
                return [-fitness(x)]

            def get_bounds(self):
                return [0] * BITS, [1] * BITS

            def get_nix(self):
                return BITS

        pg.algorithm(pg.sga(gen=calls // population, seed=0)).evolve(
            pg.population(OneMax(), population, seed=0)
        )

    return added(search, np.float64, calls, repeats)
