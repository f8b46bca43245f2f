"""A plugin of plain Python parts whose behavior the tests control."""

import os
import signal
import time
from pathlib import Path

import numpy as np

import roframe as ro


def ramp(n: int = 12):
    """Its suggestion is a name that a new process does not know."""
    return ro.Problem(lambda x: x @ np.arange(n), ro.Bits(n), suggest={"crossover": "mothers"})


def weighed(file: str):
    weights = np.loadtxt(file)
    return ro.Problem(lambda x: x @ weights, ro.Bits(len(weights)))


weighed.files = ["*.weights"]


class Guess:
    """Random bits, of which a share are ones. Each run leaves its process id in the file $TOY_LOG.

    Whichever run finds `fuse` lines there kills $TOY_VICTIM, or else its own process.
    """

    def __init__(self, run, *, ones: float = 0.5, batch: int = 5, pause: float = 0.0, fuse: int = 0):
        self.run, self.ones, self.batch = run, ones, batch
        if log := os.environ.get("TOY_LOG"):
            with Path(log).open("a") as file:
                print(os.getpid(), file=file)
            if fuse and len(Path(log).read_text().split()) >= fuse and first_to_claim(f"{log}.blown"):
                os.kill(int(os.environ.get("TOY_VICTIM", os.getpid())), signal.SIGKILL)
        time.sleep(pause)

    def ask(self):
        return self.run.rng.random((self.batch, self.run.space.size)) < self.ones

    def tell(self, rows, scores):
        pass


def first_to_claim(path):
    try:
        Path(path).touch(exist_ok=False)
    except FileExistsError:
        return False
    return True


def faulty(run):
    if not os.environ.get("TOY_MENDED"):
        raise ZeroDivisionError("=1/0 <b>")
    return Guess(run)


def fatal(run):
    os._exit(1)


@ro.hookimpl
def roframe_problem():
    return {"ramp": ramp, "weighed": weighed}


@ro.hookimpl
def roframe_optimizer():
    return {"guess": Guess, "faulty": faulty, "fatal": fatal}


@ro.hookimpl
def roframe_crossover():
    return {"mothers": lambda problem: lambda mothers, fathers, rng: mothers.copy()}
