"""The genetic algorithm (Holland, 1975)."""

import contextlib
import math
from typing import Annotated

import numpy as np

import roframe as ro
from roframe_plugins.optimizers.populations import PopulationSize, Stall, fitting_size, is_ample


@ro.jit
def _draw_poisson(mean: float, counts: ro.Array, random: ro.Random) -> None:
    none = math.exp(-mean)
    for i in range(len(counts)):
        count, chance, left = 0, none, random.uniform()
        while left >= chance > 0:
            count += 1
            left, chance = left - chance, chance * mean / count
        counts[i] = count


@ro.jit
def _succeed(
    old: tuple[ro.Array, ro.Array], young: tuple[ro.Array, ro.Array], rows: ro.Array, scores: ro.Array
) -> float:
    """Fill a population with the young, and then with the best of the old. Returns its best score.

    The young stand first and so win ties next time, which lets the elite drift along a plateau.
    """
    (old_rows, old_scores), (young_rows, young_scores) = old, young
    survivors = np.empty(len(scores) - len(young_scores) + 1, np.int64)
    wanted, kept = len(survivors) - 1, 0
    for i in range(len(old_scores)):
        place = kept
        while place > 0 and old_scores[survivors[place - 1]] < old_scores[i]:
            survivors[place] = survivors[place - 1]
            place -= 1
        survivors[place], kept = i, min(kept + 1, wanted)
    ro.copy_into(rows.reshape(-1), young_rows.reshape(-1))
    ro.copy_into(scores, young_scores)
    for place in range(wanted):
        ro.copy_into(rows[len(young_scores) + place], old_rows[survivors[place]])
        scores[len(young_scores) + place] = old_scores[survivors[place]]
    best = -math.inf
    for score in scores:
        best = max(best, score)
    return best


class Genetic:
    """A genetic algorithm: select parents, cross them, mutate the children, and keep an elite.

    A population that has stopped improving is replaced by a new one while budget remains.

    Args:
        population: Candidates in a generation. By default 200; 500 for short rows on a large budget,
            and fewer on a small one.
        selection: How parents are chosen.
        crossover: How two parents make a child.
        mutation: The neighborhood whose moves mutate a child.
        mutation_rate: The mean number of moves made on a child. By default the problem's, or else 0.7.
        elite: The best candidates, which live on unchanged. By default a twentieth of the population.
        patience: The fewest generations without a gain after which a population is replaced.
    """

    def __init__(
        self,
        run: ro.Run,
        *,
        population: PopulationSize | None = None,
        selection: ro.SelectionOption = None,
        crossover: ro.CrossoverOption = None,
        mutation: ro.NeighborhoodOption = None,
        mutation_rate: Annotated[float, ro.Range(0, 500)] | None = None,
        elite: Annotated[int, ro.Range(0)] | None = None,
        patience: ro.Count = 25,
    ) -> None:
        self.run, self.patience = run, patience
        usual_rate = run.problem.suggest.get("mutation_rate", 0.7)
        self.mutation_rate: float = usual_rate if mutation_rate is None else mutation_rate
        # A larger population is more thorough, and quicker too as long as it stays in the processor's cache.
        roomy = is_ample(run) and run.space.low.nbytes <= 200
        self.size = fitting_size(run, population, 500 if roomy else 200)
        self.elite = max(1, self.size // 20) if elite is None else elite
        if self.elite >= self.size:
            raise ro.RoframeError(f"ga: elite must be below the population of {self.size}, got {self.elite}.")
        self.select: ro.Selection = run.part("selection", selection)
        self.cross: ro.Crossover = run.part("crossover", crossover)
        self.sampler = getattr(self.cross, "sample", None)
        self.mutate = ro.Mutation(run, mutation)
        self.restart()

    def restart(self) -> None:
        self.rows, self.scores = self.run.starts
        self.stall = Stall(self.patience)

    def ask(self) -> ro.Array | int:
        if not self.stall.generations:
            return self.size - len(self.rows)
        rng, count = self.run.rng, self.size - self.elite
        parents = self._parents(2 * count)
        children = self.run.space.adopt(self.cross(parents[:count], parents[count:], rng), "A child")
        if len(children) != count:
            raise ro.RoframeError(
                f"A crossover must make one child for each of {count} pairs, got {len(children)}."
            )
        if self.mutation_rate:
            moves = np.empty(len(children), np.int64)
            _draw_poisson(self.mutation_rate, moves, rng.compiled)
            self.mutate(children, moves)
        return children

    def _parents(self, count: int) -> ro.Array:
        chosen = np.asarray(self.select(self.scores, count, self.run.rng))
        if chosen.shape == (count,) and chosen.dtype.kind in "iu":
            with contextlib.suppress(IndexError):
                return self.rows.take(chosen, axis=0)
        raise ro.RoframeError(
            f"A selection must return {count} indices below {len(self.rows)}, got {chosen!r:.80}."
        )

    def tell(self, rows: ro.Array, scores: ro.Array) -> None:
        best = self._admit(rows, scores, self.elite if self.stall.generations else len(self.rows))
        if self.stall.after(best):
            if self.run.single:
                self.run.finish()
            self.rows, self.scores = self.rows[:0], self.scores[:0]
            self.stall = Stall(self.patience)

    def _admit(self, rows: ro.Array, scores: ro.Array, survivors: int) -> float:
        old, size = (self.rows, self.scores), len(rows) + min(survivors, len(self.rows))
        self.rows, self.scores = np.empty((size, rows.shape[1]), rows.dtype), np.empty(size)
        return _succeed(old, (rows, scores), self.rows, self.scores)

    def receive(self, migrants: ro.Population) -> None:
        rows, scores = map(np.ascontiguousarray, migrants)
        self._admit(rows, scores, max(self.size - len(migrants.rows), 1))
