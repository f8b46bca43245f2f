"""The clustering peers, and the data and timing that both sides share. Times are CPU seconds of a fit."""

import time
import tracemalloc
from pathlib import Path

import numpy as np
from sklearn import cluster, datasets, metrics, mixture


def load(folder, name):
    if name == "digits":
        return np.ascontiguousarray(datasets.load_digits().data)
    if name.startswith("blobs"):  # blobs-ROWS-COLUMNS-CENTERS
        rows, columns, centers = map(int, name.split("-")[1:])
        return datasets.make_blobs(rows, columns, centers=centers, random_state=0)[0]
    if name.startswith("noise"):
        return np.random.default_rng(0).normal(size=tuple(map(int, name.split("-")[1:])))
    if (table := Path(folder, "featsel", f"{name}.csv")).exists():
        return np.loadtxt(table, str, delimiter=",", skiprows=1)[:, :-1].astype(float, order="C")
    return np.loadtxt(Path(folder, "clustering", f"{name}.data.gz"))


def timed(fit, points, k, seeds):
    """Mean seconds and mean value of `fit(points, k, seed)`, after a small fit to warm up."""
    fit(points[:: max(len(points) // 300, 1)].copy(), min(k, 5), 0)
    began = time.process_time()
    values = [fit(points, k, seed) for seed in range(seeds)]
    return (time.process_time() - began) / seeds, float(np.mean(values))


def peak_bytes(call):
    """The most that a call holds at once through numpy and Python."""
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def _breathing(points, k, seed):
    from bkmeans import BKMeans

    np.random.seed(seed)  # noqa: NPY002 (it draws from the global generator)
    return BKMeans(n_clusters=k, random_state=seed).fit(points).inertia_


def _fasterpam(points, k, seed):
    import kmedoids

    return kmedoids.fasterpam(metrics.pairwise_distances(points), k, random_state=seed, n_cpu=1).loss


def _fastcluster(points, k, seed):
    import fastcluster

    return fastcluster.linkage_vector(points, "single")[:, 2].sum()


_FITS = {
    "sklearn": lambda points, k, seed: cluster.KMeans(k, n_init=1, random_state=seed).fit(points).inertia_,
    "sklearn x10": lambda points, k, seed: (
        cluster.KMeans(k, n_init=10, random_state=seed).fit(points).inertia_
    ),
    "sklearn mixture x10": lambda points, k, seed: (
        mixture.GaussianMixture(k, n_init=10, random_state=seed).fit(points).score(points)
    ),
    "bkmeans": _breathing,
    "FasterPAM": _fasterpam,
    "fastcluster": _fastcluster,
}


def run(folder, name, k, seeds, peers):
    points = load(folder, name)
    return {peer: timed(_FITS[peer], points, k, seeds) for peer in peers}
