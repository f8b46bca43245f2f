"""Time limits, interruptions, errors in users' code, and the cache of values."""

import itertools
import signal
import traceback

import pytest

import roframe as ro
from roframe import clock

OPTIMIZERS = ["rhc", "sa", "ga", "hill-climb", "chain(ga, sa)"]


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
@pytest.mark.parametrize("quick_calls", [0, 30])
def test_a_time_limit_holds_in_mid_generation(optimizer, quick_calls, monkeypatch):
    """On a clock that only the fitness moves: by nothing at first, then by a second a call."""
    calls = []
    monkeypatch.setattr(clock, "perf_counter", lambda: float(max(len(calls) - quick_calls, 0)))
    result = ro.maximize(lambda x: calls.append(sum(x)) or calls[-1], ro.Bits(50), optimizer, seconds=7.5)
    assert (result.stop_reason, result.evaluations, result.value) == ("seconds", quick_calls + 8, max(calls))


def test_a_generous_time_limit_leaves_a_counted_run_unchanged():
    problem = ro.problem("flip-flop", n=400)
    counted, both = (ro.solve(problem, "sa", evaluations=50_000, seconds=s, seed=0) for s in (None, 1e4))
    assert counted.x.tolist() == both.x.tolist()


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs a timer signal")
@pytest.mark.parametrize("optimizer", ["sa", "ga"])
def test_ctrl_c_in_compiled_code_returns_the_best_so_far(optimizer):
    problem = ro.problem("flip-flop", n=20_000)
    ro.solve(problem, optimizer, evaluations=2000)
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)

    def arm(so_far):
        if not signal.getitimer(signal.ITIMER_REAL)[0]:
            signal.setitimer(signal.ITIMER_REAL, 0.1)

    try:
        result = ro.solve(problem, optimizer, evaluations=10**13, callback=arm)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)
    assert (result.stop_reason, result.value) == ("interrupted", problem.evaluate(result.x))


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
def test_an_error_keeps_its_traceback_and_carries_the_best(optimizer):
    values = []

    def fragile(x):
        if len(values) == 45:
            raise ZeroDivisionError("mine")
        values.append(sum(x))
        return values[-1]

    with pytest.raises(ZeroDivisionError, match="mine") as caught:
        ro.maximize(fragile, ro.Bits(50), optimizer, seed=0)
    assert traceback.extract_tb(caught.value.__traceback__)[-1].name == "fragile"
    best = caught.value.roframe_result
    assert (best.evaluations, best.value, sum(best.x)) == (45, max(values), max(values))


@pytest.mark.parametrize("optimizer", ["sa", "ga"])
@pytest.mark.parametrize("batch", [False, True])
def test_the_cache_prices_no_candidate_twice(optimizer, batch):
    seen = []

    def fitness(x):
        seen.extend(map(tuple, x.reshape(-1, 6).tolist()))
        return x.sum(axis=-1)

    result = ro.maximize(fitness, ro.Bits(6), optimizer, evaluations=2000, cache=True, batch=batch, seed=0)
    assert len(seen) == len(set(seen)) <= 64
    assert (result.evaluations, result.value) == (2000, 6)


def test_history_stays_small_when_every_call_gains():
    calls = itertools.count()
    history = ro.maximize(lambda x: next(calls), ro.Bits(10), "rhc", evaluations=100_000).history
    assert len(history) < 1000
    assert (history.value == history.evaluations - 1).all()


def test_a_drawn_seed_repeats_the_run():
    first = ro.maximize(sum, ro.Bits(200), "ga", evaluations=500)
    assert (
        ro.maximize(sum, ro.Bits(200), "ga", evaluations=500, seed=first.seed).x.tolist() == first.x.tolist()
    )


def test_the_known_optimum_ends_a_run_and_changes_nothing_before():
    problem = ro.problem("four-peaks", n=30)
    solved = ro.solve(problem, "rhc", seed=0)
    problem.optimum = None
    blind = ro.solve(problem, "rhc", seed=0, evaluations=solved.evaluations)
    assert (solved.stop_reason, solved.x.tolist()) == ("optimum", blind.x.tolist())
