"""The genetic algorithm (Holland, 1975)."""

from typing import Annotated

import numpy as np

import roframe as ro
from roframe_plugins.optimizers.populations import PopulationSize, Stall, first_rows, fitting_size

_PATIENCE = 25  # generations


class Genetic:
    """A genetic algorithm: select parents, cross them, mutate the children, and keep an elite.

    A population that has stopped improving is replaced by a new one while budget remains.

    Args:
        population: Candidates in a generation. By default 200, or fewer on a small budget.
        selection: How parents are chosen.
        crossover: How two parents make a child.
        mutation: The neighborhood whose moves mutate a child.
        mutation_rate: The mean number of moves made on a child.
        elite: The best candidates, which live on unchanged. By default a twentieth of the population.
    """

    def __init__(
        self,
        run: ro.Run,
        *,
        population: PopulationSize | None = None,
        selection: ro.SelectionOption = None,
        crossover: ro.CrossoverOption = None,
        mutation: ro.NeighborhoodOption = None,
        mutation_rate: Annotated[float, ro.Range(0, 1e6)] = 0.7,
        elite: Annotated[int, ro.Range(0)] | None = None,
    ) -> None:
        self.run, self.mutation_rate = run, mutation_rate
        self.size = fitting_size(run, population, 200)
        self.elite = max(1, self.size // 20) if elite is None else elite
        if self.elite >= self.size:
            raise ro.RoframeError(f"ga: elite must be below the population of {self.size}, got {self.elite}.")
        self.select: ro.Selection = run.part("selection", selection)
        self.cross: ro.Crossover = run.part("crossover", crossover)
        self.mutate = ro.Mutation(run, mutation)
        self.restart()

    def restart(self) -> None:
        self.rows, self.scores = self.run.starts
        self.stall = Stall(_PATIENCE)

    def ask(self) -> ro.Array:
        if not self.stall.generations:
            return first_rows(self.run, self.size - len(self.rows))
        rng, count = self.run.rng, self.size - self.elite
        parents = self.rows.take(self.select(self.scores, 2 * count, rng), axis=0)
        children = self.run.space.adopt(self.cross(parents[:count], parents[count:], rng), "A child")
        self.mutate(children, rng.poisson(self.mutation_rate, len(children)))
        return children

    def tell(self, rows: ro.Array, scores: ro.Array) -> None:
        self._admit(rows, scores, self.elite if self.stall.generations else len(self.rows))
        if self.stall.after(self.scores):
            if self.run.single:
                self.run.finish()
            self.rows, self.scores = self.rows[:0], self.scores[:0]
            self.stall = Stall(_PATIENCE)

    def _admit(self, rows: ro.Array, scores: ro.Array, survivors: int) -> None:
        # Newcomers stand first and so win ties, which lets the elite drift along a plateau.
        kept = (-self.scores).argsort(kind="stable")[:survivors]
        self.rows = np.concatenate([rows, self.rows.take(kept, axis=0)])
        self.scores = np.concatenate([scores, self.scores[kept]])

    def receive(self, migrants: ro.Population) -> None:
        self._admit(*migrants, max(self.size - len(migrants.rows), 1))
