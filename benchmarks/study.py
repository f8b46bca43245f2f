"""Studies: against mlrose-ky, on two workers and on Dask, in many tiny runs, and when killed.

python benchmarks/study.py [classic] [workers] [tiny] [dask] [kill]
"""

import contextlib
import functools
import logging
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import harness
import pandas as pd

import roframe as ro

CLASSIC = str(harness.HERE.parent / "examples/classic_study.toml")
TINY = ["one-max", "n=20", "-o", "rhc", "--evaluations", "20"]
SMALL = [CLASSIC, "--seeds", "1", "--evaluations", "3000"]


class Command(NamedTuple):
    """A whole command, its report included."""

    out: Path
    seconds: float
    cpu_seconds: float
    megabytes: float


def start(words, out):
    command = [sys.executable, "-m", "roframe", "compare", *map(str, words), "--out", str(out)]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


@functools.cache
def measured(*words):
    out, began = Path(tempfile.mkdtemp(dir=".")), time.perf_counter()
    _, status, usage = os.wait4(start(words, out).pid, 0)
    if status:
        sys.exit(f"roframe compare {' '.join(map(str, words))} failed")
    return Command(out, time.perf_counter() - began, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def same_table(*folders):
    first, second = (pd.read_csv(folder / "runs.csv").drop(columns="seconds") for folder in folders)
    return "yes" if first.equals(second) else "NO"


def classic_study(arguments, workers):
    measured(*SMALL)  # compiles
    return measured(CLASSIC, "--seeds", arguments.seeds, "--workers", workers)


def classic(arguments):
    """The peer runs one sampled setting of each method on each problem. Its time for an evaluation is
    multiplied by the evaluations that roframe spent, so it is not charged for needing more."""
    out, seconds, cpu_seconds, _ = classic_study(arguments, 1)
    runs = pd.read_csv(out / "runs.csv")
    sampled = runs.query("stage == 'tuning'").groupby(["problem", "method"]).sample(random_state=0)
    asked = [
        {
            "family": row["family"],
            "n": row["size"],
            "edges": edges_of(row["problem"]) if row["family"] == "k-color" else 0,
            "method": row["method"],
            "options": {name.removeprefix("optimizer."): value for name, value in row.dropna().items()},
            "evaluations": 20_000,
        }
        for _, row in sampled.iterrows()
    ]
    sampled["cost"] = harness.peer(arguments, "study.sample", runs=asked, seconds=arguments.peer_seconds)
    runs = runs.merge(sampled[["problem", "method", "cost"]])
    runs["theirs"] = runs["cost"] * runs["evaluations"]
    table = harness.Table(
        "classic study, one process", "runs", "roframe s", "mlrose-ky s, scaled up", "ratio"
    )
    for method, own in runs.groupby("method", sort=False):
        ours, theirs = own["seconds"].sum(), own["theirs"].sum()
        table.row(f"search time of {method}", len(own), ours, theirs, theirs / ours)
    theirs = runs["theirs"].sum()
    table.row("the whole command, with its report", len(runs), seconds, theirs, theirs / seconds)
    table.row("the same, in CPU time", len(runs), cpu_seconds, theirs, theirs / cpu_seconds)


def edges_of(text):
    problem = ro.problem(text)
    return int(problem.evaluate([0] * problem.space.size))


def workers(arguments):
    one, two = (classic_study(arguments, count) for count in (1, 2))
    table = harness.Table("classic study", "1 worker s", "2 workers s", "ratio", "same table")
    ratio, same = one.seconds / two.seconds, same_table(one.out, two.out)
    table.row("the whole command, with its report", one.seconds, two.seconds, ratio, same)
    table.row("CPU time of all its processes", one.cpu_seconds, two.cpu_seconds, "", "")


def tiny(arguments):
    count, problem, optimizer = 1000 * arguments.seeds, ro.problem("one-max", n=20), ro.optimizer("rhc")
    ro.solve(problem, optimizer, evaluations=20)
    began = time.perf_counter()
    for seed in range(count // 5):
        ro.solve(problem, optimizer, evaluations=20, seed=seed)
    bare = (time.perf_counter() - began) / (count // 5) * 1000
    table = harness.Table(
        "tiny runs", "ms a run in all", "of that in solve", "added ms", "peak MB", "report kB"
    )
    for seeds, processes in ((count // 10, 1), (count, 1), (count, 2)):
        out, seconds, _, megabytes = measured(*TINY, "--seeds", seeds, "--workers", processes)
        each = seconds / seeds * 1000
        name, size = f"{seeds:,}, workers={processes}", (out / "report.html").stat().st_size // 1000
        table.row(name, each, bare / processes, each - bare / processes, round(megabytes), size)


def dask(arguments):
    from distributed import LocalCluster

    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": logging.CRITICAL}
    table = harness.Table("study", "1 worker s", "2 Dask workers s", "same table")
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster:
        for name, words in (
            ("classic, small", SMALL),
            ("tiny runs", [*TINY, "--seeds", 1000 * arguments.seeds]),
        ):
            one, alone, *_ = measured(*words, *(["--workers", 1] if words is not SMALL else []))
            out, seconds, *_ = measured(*words, "--dask", cluster.scheduler_address)
            table.row(name, alone, seconds, same_table(one, out))


def kill(arguments):
    whole, out = measured(*SMALL).out, Path(tempfile.mkdtemp(dir="."))
    journal, process = out / "journal.jsonl", start([*SMALL, "--workers", 2], out)
    while process.poll() is None and not (journal.exists() and journal.read_bytes().count(b"\n") >= 60):
        time.sleep(0.01)
    process.kill()
    process.wait()
    saved = len(ro.Study.load(out).runs)
    start(SMALL, out).wait()
    redone = journal.read_bytes().count(b"\n") - len(ro.Study.load(out).runs)
    harness.Table("runs saved at the kill", "saved runs done again", "same table").row(
        saved, redone, same_table(whole, out)
    )


def main():
    sections = {section.__name__: section for section in (classic, workers, tiny, dask, kill)}
    parser = harness.parser(__doc__, seeds=10)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(sections))
    parser.add_argument(
        "--peer-seconds", type=float, default=1.0, help="the longest that a sampled run takes"
    )
    arguments = parser.parse_args()
    arguments.peers = arguments.peers.absolute()
    if unknown := set(arguments.sections) - set(sections):
        parser.error(f"unknown section {unknown.pop()}")
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        for name in arguments.sections or sections:
            sections[name](arguments)


if __name__ == "__main__":
    main()
