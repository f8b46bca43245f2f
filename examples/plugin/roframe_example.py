"""A plugin with one part of each kind, in plain Python and numpy.

pip install ./examples/plugin
roframe check example
roframe solve even-split n=40 -o "ga(selection=top-half, crossover=segment, mutation=burst)" --workers 2
"""

import numpy as np

import roframe as ro


def even_split(n: ro.Count = 30, seed: int = 0) -> ro.Problem:
    """Split n random numbers into two heaps whose sums differ least."""
    numbers = np.random.default_rng(seed).integers(1, 10**6, n)

    def difference(x):
        return abs(numbers @ (2 * x - 1))

    return ro.Problem(difference, ro.Bits(n), maximize=False, bound=numbers.sum() % 2)


def burst(problem: ro.Problem, longest: ro.Count = 3):
    """Flip a short run of bits."""
    problem.require("burst", ro.Bits)

    def neighbor(row, rng):
        first = rng.integers(len(row))
        row[first : first + 1 + rng.integers(longest)] ^= 1  # the row is a copy
        return row

    return neighbor


def top_half(problem: ro.Problem):
    """Draw parents evenly from the better half."""

    def select(scores, count, rng):
        better = np.argsort(-scores, kind="stable")[: (len(scores) + 1) // 2]
        return rng.choice(better, count)

    return select


def segment(problem: ro.Problem):
    """Take one stretch from the father, and the rest from the mother."""
    problem.require("segment", ro.Bits, ro.Labels, ro.Integers, ro.Reals)
    positions = np.arange(problem.space.size)

    def cross(mothers, fathers, rng):
        first, last = np.sort(rng.integers(len(positions), size=(2, len(mothers), 1)), axis=0)
        return np.where((first <= positions) & (positions <= last), fathers, mothers)

    return cross


class Fading:
    """A chance for each bit, which moves part of the way toward each selection."""

    def __init__(self, problem: ro.Problem, rate: ro.Share = 0.3):
        problem.require("fading", ro.Bits)
        self.rate = rate
        self.chances = np.full(problem.space.size, 0.5)

    def fit(self, rows, rng):
        self.chances += self.rate * (rows.mean(axis=0) - self.chances)

    def sample(self, count, rng):
        return rng.random((count, len(self.chances))) < self.chances.clip(0.02, 0.98)


class BestOfBrood:
    """Mutate the best candidate several times, and go on from the best outcome."""

    def __init__(self, run: ro.Run, brood: ro.Count = 8, mutation: ro.NeighborhoodOption = None):
        self.run, self.brood = run, brood
        self.mutate = ro.Mutation(run, mutation)

    def ask(self):
        if not len(self.run.best.rows):
            return self.run.sample(self.brood)
        children = self.run.best.rows.repeat(self.brood, axis=0)
        self.mutate(children, self.run.rng.geometric(0.5, self.brood))
        return children

    def tell(self, rows, scores):
        """The run keeps the best, which is all that this optimizer needs."""


@ro.hookimpl
def roframe_problem():
    return {"even-split": even_split}


@ro.hookimpl
def roframe_neighborhood():
    return {"burst": burst}


@ro.hookimpl
def roframe_selection():
    return {"top-half": top_half}


@ro.hookimpl
def roframe_crossover():
    return {"segment": segment}


@ro.hookimpl
def roframe_distribution_model():
    return {"fading": Fading}


@ro.hookimpl
def roframe_optimizer():
    return {"best-of-brood": BestOfBrood}
