"""Clustering beside scikit-learn, bkmeans, FasterPAM and fastcluster: one thread, default settings.

python benchmarks/clustering.py --data DATA --peers PEERS [SECTION...]
"""

import os
import subprocess
import sys
import tempfile

import harness  # isort: split

from peers.clustering import load, peak_bytes, timed

from roframe.learn import Agglomerative, GaussianMixture, KMeans, KMedoids

FIRST_FIT = """
import time, numpy
from roframe.learn import KMeans
began = time.process_time()
KMeans(15).fit(numpy.random.default_rng(0).random((5000, 2)))
print(time.process_time() - began)
"""


def fit_means(points, k, seed):
    return KMeans(k, random_state=seed).fit(points).inertia_


def compare(arguments, fit, cases, peers, value, seeds=None):
    seeds = seeds or arguments.seeds
    table = harness.Table("data", "k", "peer", "seconds", "peer's", "ratio", value, "peer's", "difference")
    for name, k in cases:
        seconds, ours = timed(fit, load(arguments.data, name), k, seeds)
        options = {"folder": arguments.data, "name": name, "k": k, "seeds": seeds, "peers": peers}
        for peer, (took, theirs) in harness.peer(arguments, "clustering.run", **options).items():
            gap = f"{round(ours / abs(theirs) - theirs / abs(theirs), 12):+.5%}"
            table.row(name, k, peer, seconds, took, seconds / took, f"{ours:.8g}", f"{theirs:.8g}", gap)


def means(arguments):
    cases = [("s1", 15), ("a3", 50), ("birch1", 100), ("digits", 10), ("digits", 100)]
    compare(arguments, fit_means, cases, ["sklearn x10", "bkmeans"], "error")


def others(arguments):
    cases = [("s3", 15), ("unbalance", 8), ("musk", 20), ("madelon", 32), ("noise-5000-8", 50)]
    compare(arguments, fit_means, cases, ["sklearn x10"], "error")


def million(arguments):
    """One seed. The clusters of the first set are clear, and the second has none."""
    names = ["blobs-1000000-10-100", "noise-1000000-10"]
    compare(arguments, fit_means, [(name, 100) for name in names], ["sklearn"], "error", seeds=1)
    points = load(arguments.data, names[0])
    peak = peak_bytes(lambda: fit_means(points, 100, 0))
    table = harness.Table("data, MB", "peak of the fit, MB", "both, over the data")
    table.row(points.nbytes / 1e6, peak / 1e6, 1 + peak / points.nbytes)


def medoids(arguments):
    def fit(points, k, seed):
        return KMedoids(k, random_state=seed).fit(points).inertia_

    compare(arguments, fit, [("digits", 10), ("digits", 100)], ["FasterPAM"], "loss")


def mixture(arguments):
    def fit(points, k, seed):
        return GaussianMixture(k, random_state=seed).fit(points).score(points)

    compare(arguments, fit, [("a3", 50), ("s3", 15)], ["sklearn mixture x10"], "log-likelihood")


def linkage(arguments):
    def fit(points, k, seed):
        return Agglomerative(k).fit(points).linkage_matrix_[:, 2].sum()

    compare(arguments, fit, [("blobs-100000-2-20", 20)], ["fastcluster"], "sum of heights", seeds=1)


def compiling(arguments):
    with tempfile.TemporaryDirectory() as cache:
        table = harness.Table("first KMeans.fit of a process", "seconds")
        for state in "empty cache", "filled cache":
            environment = {**os.environ, "NUMBA_CACHE_DIR": cache}
            table.row(
                state, float(subprocess.check_output([sys.executable, "-c", FIRST_FIT], env=environment))
            )


SECTIONS = {
    section.__name__: section for section in (means, others, million, medoids, mixture, linkage, compiling)
}

if __name__ == "__main__":
    parser = harness.parser(__doc__, data=True, seeds=5)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=f"any of {', '.join(SECTIONS)}")
    arguments = parser.parse_args()
    for unknown in set(arguments.sections) - set(SECTIONS):
        parser.error(f"there is no section {unknown!r}")
    for section in arguments.sections or SECTIONS:
        SECTIONS[section](arguments)
