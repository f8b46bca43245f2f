"""`auto` on TSPLIB, beside LKH. A run ends as soon as it is within its goal of the optimum."""

import csv
import json
import math
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

import harness
import numpy as np
from tsp_files import TspFile

import roframe as ro

HEADINGS = "Instance", "Held out", "Goal", "Measured", "Seeds that meet it", "LKH", "Met"
SECTIONS = "small", "medium", "large", "asymmetric", "memory"
HELD_OUT = {"gr17", "bayg29", "att48", "gr120", "a280", "gr666", "rat783", "rl5915", "ry48p"}
"""No setting was tuned on these."""


def section_of(entry):
    size = int(entry["size"])
    if entry["file"].endswith(".atsp"):
        return "asymmetric"
    return "small" if size < 200 else "medium" if size <= 1002 else "large"


class Instance:
    def __init__(self, arguments, entry):
        self.arguments, self.name, self.optimum = arguments, entry["name"], int(entry["best"])
        path = arguments.data / entry["file"]
        self.problem, self.file = ro.problem("tsp", file=path), TspFile(path)

    def gap(self, tour):
        return 100 * (self.file.length(tour) / self.optimum - 1)

    def row(self, percent, seconds, *, allowed=None, goal=None, peer=""):
        """Runs of `seconds`, which should come within `percent` of the optimum by the time `allowed`."""
        target, allowed = math.floor(self.optimum * (1 + percent / 100)), allowed or seconds
        gaps, times = [], []
        for seed in range(self.arguments.seeds):
            result = ro.solve(self.problem, seconds=seconds, target=target, seed=seed)
            assert result.value == self.file.length(result.x) >= self.optimum
            gaps.append(self.gap(result.x))
            times.append(result.seconds if result.value <= target else math.inf)
        goal = goal or f"{f'{percent}%' if percent else 'optimal'} in {seconds} s"
        time, met = median(times), sum(time <= allowed for time in times)
        measured = f"{median(gaps):.2f}% in {min(time, seconds):.3f} s"
        held_out, verdict = ("yes" if fact else "no" for fact in (self.name in HELD_OUT, time <= allowed))
        return self.name, held_out, goal, measured, f"{met} of {len(times)}", peer, verdict

    def lkh(self):
        planar = self.file.rule == "EUC_2D"
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder) / "instance.npy"
            np.save(file, self.file.table if planar else self.file.matrix())
            outcome = harness.peer(self.arguments, "lkh.solve", file=file, planar=planar)
        return outcome["seconds"], f"{self.gap(outcome['tour']):.2f}% in {outcome['seconds']:.3f} s"

    def rows(self, section):
        if section == "large":
            yield self.row(2, 30)
            return
        seconds, peer = self.lkh()
        if section == "medium":
            yield self.row(1, 30, allowed=seconds / 2, goal="1% in half of LKH's time", peer=peer)
            yield self.row(0.1, 30, peer=peer)
        else:
            yield self.row(0, 1, peer=peer) if section == "small" else self.row(1, 2, peer=peer)


def memory_row():
    command = [
        sys.executable,
        "-m",
        "roframe",
        "solve",
        "tsp",
        "n=100000",
        "--seconds=10",
        "--seed=0",
        "--json",
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as child:
        result = json.load(child.stdout)
        megabytes = os.wait4(child.pid, 0)[2].ru_maxrss / 1024
    measured = f"{megabytes:.0f} MB; length {result['value']:.1f} in {result['seconds']:.0f} s"
    return "100,000 generated", "no", "under 1 GB", measured, "", "", "yes" if megabytes < 1000 else "no"


def rows(arguments, sections=SECTIONS):
    with (arguments.data / "index.csv").open() as index:
        entries = [entry for entry in csv.DictReader(index) if entry["family"] == "tsp"]
    if "memory" in sections:
        yield memory_row()
    for entry in sorted(entries, key=lambda entry: entry["name"] in HELD_OUT):
        if section_of(entry) in sections:
            yield from Instance(arguments, entry).rows(section_of(entry))


if __name__ == "__main__":
    options = harness.parser(__doc__, data=True, seeds=5)
    options.add_argument("--sections", nargs="+", choices=SECTIONS, default=SECTIONS)
    arguments = options.parse_args()
    table = harness.Table(*HEADINGS)
    for row in rows(arguments, arguments.sections):
        table.row(*row)
