"""`auto` on TSPLIB, beside LKH. A run ends as soon as it is within its goal of the optimum."""

import json
import math
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import harness
import numpy as np
from instances import Instance, checked_run, instances, main, race, verdict, wanted
from tsp_files import TspFile

import roframe as ro

HELD_OUT = {"gr17", "bayg29", "att48", "gr120", "a280", "gr666", "rat783", "rl5915", "ry48p"}


def above(instance, length):
    return f"{100 * (length / instance.best - 1):.2f}% above"


def lkh(arguments, instance, file):
    """The seconds of one run, and its outcome in words."""
    planar = file.rule == "EUC_2D"
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder) / "instance.npy"
        np.save(table, file.table if planar else file.matrix())
        outcome = harness.peer(arguments, "lkh.solve", file=table, planar=planar)
    seconds = outcome["seconds"]
    return seconds, f"LKH: {above(instance, file.length(outcome['tour']))} in {seconds:.3f} s"


def instance_rows(arguments, instance):
    problem, file = ro.problem("tsp", file=instance.file), TspFile(instance.file)

    def row(percent, seconds, peer="", allowed=None):
        """Runs of `seconds`, which should come within `percent` of the optimum by the time `allowed`."""
        target = math.floor(instance.best * (1 + percent / 100))
        results = race(problem, file.length, arguments.seeds, target=target, seconds=seconds)
        ours, met = verdict(problem, results, target, allowed or seconds)
        goal = f"within {percent}%" if percent else "optimal"
        time = "half of LKH's time" if allowed else f"{seconds} s"
        return instance.row(f"{goal} ({target:,}) in {time}", ours, peer, met)

    if instance.size > 1002:
        yield row(2, 30)
        result = checked_run(problem, file.length, seconds=5, seed=0)
        yield instance.row("one run of 5 s", above(instance, result.value), "", None)
        return
    seconds, peer = lkh(arguments, instance, file)
    if instance.file.suffix == ".atsp":
        yield row(1, 2, peer)
    elif instance.size < 200:
        yield row(0, 1, peer)
    else:
        yield row(1, 30, peer, allowed=seconds / 2)
        yield row(0.1, 30, peer)


def memory_row():
    words = ["solve", "tsp", "n=100000", "--seconds=10", "--seed=0", "--json"]
    with subprocess.Popen([sys.executable, "-m", "roframe", *words], stdout=subprocess.PIPE) as child:
        result = json.load(child.stdout)
        megabytes = os.wait4(child.pid, 0)[2].ru_maxrss / 1024
    ours = f"{megabytes:.0f} MB; {result['value']:.1f} in {result['seconds']:.0f} s"
    return Instance("tsp-100000", None, 100_000, 0, True).row("under 1 GB", ours, "", megabytes < 1000)


def rows(arguments):
    for instance in instances(arguments, "tsp", HELD_OUT):
        yield from instance_rows(arguments, instance)
    if wanted(arguments, "tsp", "tsp-100000"):
        yield memory_row()


if __name__ == "__main__":
    main(__doc__, rows)
