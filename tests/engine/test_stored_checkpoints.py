"""Checkpoints written by a release must open in every later one. Never write these files anew."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import roframe as ro

FOLDER = Path(__file__).with_name("checkpoints")
STORED_AT = 3000
MEMBERS = (
    "rhc, sa, ga, mimic, linkage, tabu, hill-climb, random, iterated(rhc), memetic, islands(ga), restarts(sa)"
)
RUNS = {
    "bits": (ro.Bits(60), f"portfolio({MEMBERS})"),
    "reals": (ro.Reals(-1, 1, n=6), "islands(cma, de, sa, ga, mimic)"),
    "auto": (ro.Bits(60), "auto"),
}


def fitness(x):
    return float(x @ np.cos(np.arange(len(x))) - (x[1:] * x[:-1]).sum())


@pytest.mark.parametrize("name", RUNS)
def test_format_1_opens_whole_and_goes_on(name, tmp_path):
    run = {"checkpoint": shutil.copy(FOLDER / f"{name}-1.npz", tmp_path)}
    calls = []
    stored = ro.maximize(lambda x: calls.append(1) or fitness(x), *RUNS[name], evaluations=STORED_AT, **run)
    assert (stored.seed, stored.evaluations, len(calls)) == (7, STORED_AT, 2)
    assert stored.value == stored.history.value[-1] == pytest.approx(fitness(stored.x))
    further = ro.maximize(fitness, *RUNS[name], evaluations=2 * STORED_AT, **run)
    assert further.evaluations == 2 * STORED_AT
    assert further.value >= stored.value > stored.history.value[0]
