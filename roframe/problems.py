"""A problem: a fitness over a space, with a direction."""

import math
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from roframe.arrays import Array, fresh
from roframe.compiled.marks import is_kernel, jit
from roframe.errors import RoframeError, hint
from roframe.landscapes import compiled_landscape, measure_landscape
from roframe.moves import OTHER, OWN
from roframe.options import Count, checked, whole
from roframe.rng import Rng
from roframe.scores import VIOLATION_ROUNDING
from roframe.spaces import Mixed, Space

SUGGESTIONS = (
    "optimizer",
    "neighborhood",
    "scan",
    "mutation",
    "kick",
    "selection",
    "crossover",
    "distribution_model",
    "options",
)
_METHODS_NEEDED = ("delta", "moves"), ("violation_delta", "violation"), ("violation_delta", "delta")
_PRICEABLE = [kind for kind in range(1, 63) if kind != OTHER]

Sampler = Callable[[int, Rng], Array]


class Problem:
    """A fitness over a space.

    Args:
        fitness: A function of one candidate, or an object that meets `protocols.Landscape`.
        space: Where candidates come from.
        maximize: Whether greater values are better.
        optimum: The best possible value, if known. It only ends a run.
        constraints: Functions of a candidate, at most 0 where they hold.
        batch: The fitness takes many candidates, one to a row. Constraints still take one.
        compile: numba compiles the fitness and the constraints. Globals they read are frozen.
        bound: A value that none exceeds, though perhaps none reaches. Reaching it proves the optimum.
        batch_size: The most rows for one call of a batch fitness. By default a whole generation.
        wider: A space around `space` on which the fitness is defined too. An optimizer that builds a
            candidate piece by piece may price its rows. They count, and never become the result.
        cache: A run remembers values and does not call the fitness twice for one candidate.
        suggest: Default parts by role, such as `{"optimizer": "sa", "crossover": "uniform"}`.
            The optimizer may be a function of the run that returns one. Neighborhoods have the roles
            "neighborhood", "scan" (for steepest ascent and tabu search), "mutation" and "kick".
            "options" holds other defaults, by optimizer: `{"ga": {"population": 50}}`.
        sample: `sample(count, rng)` gives rows to start from, in place of uniform ones.
        budget: Evaluations to spend when a run is given no limit.
        probes: Moves whose delta is checked against a full evaluation before a walk starts.
        draw: `draw(x, axes)` draws a candidate with matplotlib.
    """

    def __init__(
        self,
        fitness: Any,
        space: Space,
        maximize: bool = True,
        optimum: float | None = None,
        constraints: Iterable[Callable[[Any], Any]] = (),
        batch: bool = False,
        compile: bool = False,
        *,
        bound: float | None = None,
        batch_size: int | None = None,
        wider: Space | None = None,
        cache: bool = False,
        suggest: Mapping[str, Any] | None = None,
        sample: Sampler | None = None,
        budget: int | None = None,
        probes: int = 16,
        draw: Callable[[Any, Any], Any] | None = None,
    ) -> None:
        self.fitness, self.space = fitness, space
        self.maximize: bool = checked("maximize", maximize, bool)
        self.optimum: float | None = checked("optimum", optimum, float | None)
        self._bound: float | None = checked("bound", bound, float | None)
        self.constraints = (constraints,) if callable(constraints) else tuple(constraints)
        self.batch, self.cache = batch, cache
        self.batch_size: int | None = checked("batch_size", batch_size, Count | None)
        self.wider = wider
        self.suggest = dict(suggest or {})
        self.sampler, self.draw = sample, draw
        self.budget: int | None = checked("budget", budget, Count | None)
        self.probes = whole("probes", probes, 0)
        self.name: str = getattr(fitness, "__name__", type(fitness).__qualname__)
        self.landscape: Any = fitness if _is_landscape(fitness) else None
        self._check(compile)
        if compile and self.landscape is None:
            self._compile()

    def _check(self, compile: bool) -> None:
        if not isinstance(self.space, Space):
            raise RoframeError(f"space must be a space such as Bits(20), got {self.space!r}.")
        if isinstance(self.fitness, type) and self.landscape is not None:
            raise RoframeError(f"Pass an instance of {self.fitness.__qualname__}, not the class.")
        if self.landscape is None and not callable(self.fitness):
            raise RoframeError(
                f"fitness must be a function or have an evaluate method, got {self.fitness!r}."
            )
        if not all(map(callable, self.constraints)):
            raise RoframeError("Each constraint must be a function that is at most 0 where it holds.")
        for role in self.suggest.keys() - SUGGESTIONS:
            raise RoframeError(f"A problem cannot suggest {role!r}. {hint(role, SUGGESTIONS)}")
        self._check_methods()
        if self.landscape is not None and self.batch:
            raise RoframeError("batch=True needs a function, not an object with an evaluate method.")
        if compile and self.landscape is not None and not is_kernel(self.landscape):
            raise RoframeError(f"To compile {self.name}, make it a NamedTuple marked @roframe.kernel.")
        if compile and isinstance(self.space, Mixed):
            raise RoframeError(
                "numba cannot compile a function of a dict. Drop compile=True on a Mixed space."
            )
        if (is_kernel(self.landscape) or hasattr(self.landscape, "delta")) and not self.space.plain:
            raise RoframeError(f"{self.name} needs a space of plain arrays, which {self.space} is not.")

    def _check_methods(self) -> None:
        landscape = self.landscape
        for method, needed in _METHODS_NEEDED:
            if hasattr(landscape, method) and not callable(getattr(landscape, needed, None)):
                raise RoframeError(
                    f"{self.name} has the method {method}, so it needs the method {needed} too."
                )
        kinds = landscape.moves() if hasattr(landscape, "delta") else ()
        if not (isinstance(kinds, tuple | list | set) and all(kind in _PRICEABLE for kind in kinds)):
            raise RoframeError(
                f"moves() of {self.name} must return kinds such as (roframe.SET,), got {kinds!r}."
            )
        if any(kind >= OWN for kind in kinds) and not hasattr(landscape, "apply"):
            raise RoframeError(
                f"{self.name} has moves of its own kind, so it needs the method apply to make them."
            )

    def _compile(self) -> None:
        if self.space.plain and not self.batch:
            self.landscape = compiled_landscape(self.fitness, self.constraints, self.space)
            self.constraints = ()
        else:
            self.fitness = jit(boundscheck=True)(getattr(self.fitness, "py_func", self.fitness))

    def __repr__(self) -> str:
        return f"<Problem: {'maximize' if self.maximize else 'minimize'} {self.name} over {self.space}>"

    @property
    def sign(self) -> float:
        return 1.0 if self.maximize else -1.0

    @property
    def bound(self) -> float | None:
        """The value at which a run has nothing left to find."""
        return self._bound if self.optimum is None else self.optimum

    @property
    def compiled(self) -> bool:
        """Whether a candidate is priced without a call into Python."""
        return is_kernel(self.landscape) and not self.constraints

    @property
    def constrained(self) -> bool:
        return bool(self.constraints) or hasattr(self.landscape, "violation")

    @property
    def delta_kinds(self) -> frozenset[int]:
        """The kinds of move priced by a delta. Constraints without a delta of their own leave none."""
        blind = self.constraints or (self.constrained and not hasattr(self.landscape, "violation_delta"))
        return frozenset(self.landscape.moves() if hasattr(self.landscape, "delta") and not blind else ())

    def require(self, part: str, *spaces: type[Space]) -> None:
        """For an operator's factory: refuse a problem whose space is none of these."""
        if not isinstance(self.space, spaces):
            names = ", ".join(space.__name__ for space in spaces)
            raise RoframeError(f"{part} does not fit {self.space}: it works on {names}.")

    def default_budget(self, *, walks_only: bool = False) -> int:
        """1,000 evaluations a position, from 10,000 to 10 million.

        With a compiled delta it is at least a million, and 100 times as many if only walks spend it.
        """
        usual = min(max(1000 * self.space.size, 10_000), 10_000_000)
        if self.compiled and self.delta_kinds:
            usual = 100 * usual if walks_only else max(usual, 1_000_000)
        return self.budget or usual

    def sample(self, count: int, rng: Rng, sampler: Sampler | None = None) -> Array:
        """Rows to start a search from: by the given sampler, or the problem's own, or uniform."""
        sampler = sampler or self.sampler
        if sampler is None:
            return self.space.sample(count, rng)
        rows = self.space.adopt(sampler(count, rng), "A row from a sample function")
        if not len(rows):
            raise RoframeError(f"A sample function was asked for {count} rows, and gave none.")
        return rows

    def evaluate(self, x: Any) -> float:
        """The fitness of one candidate."""
        return self.measure(self.space.encode(x))[0]

    def violation(self, x: Any) -> float:
        """By how much a candidate breaks the constraints, in total. It is feasible at 0."""
        return self.measure(self.space.encode(x))[1]

    def measure(self, row: Array) -> tuple[float, float]:
        """The value and the violation of a valid row."""
        decode, violation = self.space.decode, 0.0
        if is_kernel(self.landscape):
            value, violation = measure_landscape(fresh(self.landscape), row.astype(self.space.dtype))
        elif self.landscape is not None:
            value = as_number(self.landscape.evaluate(decode(row)))
            if hasattr(self.landscape, "violation"):
                violation = self.landscape.violation(decode(row))
        elif self.batch:
            value = self._batch_values(row[None])[0]
        else:
            value = as_number(self.fitness(decode(row)))
        if hasattr(self.landscape, "violation_delta"):
            violation = self._as_deltas_see(as_number(violation, "violation"))
        return value, (_excess(violation) if self.landscape is not None else 0.0) + self._violation(row)

    def _as_deltas_see(self, violation: float) -> float:
        if violation < -VIOLATION_ROUNDING:
            raise RoframeError(
                f"violation of {self.name} returned {violation}. With a violation_delta it must be 0 "
                "where feasible: write max(0, ...)."
            )
        return 0.0 if violation < VIOLATION_ROUNDING else violation

    def measure_many(self, rows: Array) -> list[tuple[float, float]]:
        if self.batch:
            return list(zip(self._batch_values(rows), map(self._violation, rows), strict=True))
        return [self.measure(row) for row in rows]

    def _violation(self, row: Array) -> float:
        total = 0.0
        for constraint in self.constraints:
            total += _excess(constraint(self.space.decode(row)))
        return total

    def _batch_values(self, rows: Array) -> list[float]:
        values = np.asarray(self.fitness(self.space.decode_many(rows)))
        if values.shape not in ((len(rows),), (len(rows), 1)) or values.dtype.kind not in "biuf":
            raise RoframeError(
                f"With batch=True the fitness must return one number for each of its {len(rows)} rows, "
                f"got shape {values.shape} of {values.dtype}."
            )
        return list(values.astype(float).ravel().tolist())


def _is_landscape(fitness: Any) -> bool:
    """An object that can be called is a function, unless it has more of a landscape than `evaluate`."""
    more = isinstance(fitness, type) or any(
        hasattr(fitness, name) for name in ("moves", "delta", "violation")
    )
    return hasattr(fitness, "evaluate") and (more or not callable(fitness))


def as_number(value: Any, source: str = "The fitness") -> float:
    try:
        return float(value.__float__())
    except (AttributeError, TypeError, OverflowError):
        raise RoframeError(f"{source} must return one number, got {value!r:.80}.") from None


def _excess(value: Any) -> float:
    """What a constraint's value, or array of values, adds to the violation."""
    if isinstance(value, bool | np.bool_):
        raise RoframeError(
            f"A constraint returned {value}. Return a number that is at most 0 where it holds: "
            "`total - limit` in place of `total <= limit`."
        )
    if isinstance(value, np.ndarray | list | tuple):
        return sum(map(_excess, np.ravel(value).tolist()))
    if not hasattr(value, "__float__"):
        raise RoframeError(f"A constraint must return a number, got {value!r:.80}.")
    return math.inf if math.isnan(value) else max(float(value), 0.0)
