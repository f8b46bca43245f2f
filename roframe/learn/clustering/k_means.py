"""k-means behind scikit-learn's interface."""

from typing import Any, Self

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.base import ClassNamePrefixFeaturesOutMixin, ClusterMixin, TransformerMixin
from sklearn.utils import check_random_state

from roframe.arrays import Array
from roframe.catalogue import problem
from roframe.distances import as_points, blocks
from roframe.errors import RoframeError
from roframe.learn.clustering.base import Searcher
from roframe.options import whole


def _weights(given: Any, count: int) -> Array:
    weights = np.asarray(given, dtype=float)
    weights = np.full(count, weights) if weights.ndim == 0 else weights
    if weights.shape != (count,):
        raise RoframeError(
            f"sample_weight needs a number for each of {count} rows, got shape {weights.shape}."
        )
    if not (np.isfinite(weights).all() and weights.min() >= 0 and weights.any()):
        raise RoframeError("Each weight in sample_weight must be finite and at least 0, and not all zero.")
    return weights


class KMeans(ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, Searcher):
    """k-means that relocates centers to get unstuck. It stands in for `sklearn.cluster.KMeans`.

    Args:
        init: Centers to start from, or a function `(X, n_clusters, random_state)` that gives them.
            With either of scikit-learn's names the start is k-means++.
        optimizer, evaluations, seconds: As in `roframe.solve`. By default it stops when it stops gaining.
        n_init, max_iter, tol, verbose, copy_x, algorithm: Accepted from scikit-learn's callers, and unused.

    Attributes:
        cluster_centers_: Sorted by their coordinates, unless `init` gave them an order.
        labels_: The nearest center of each row.
        inertia_: The weighted sum of squared distances to those centers.
        result_: The engine's result.
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        init: Any = "k-means++",
        optimizer: Any = "auto",
        evaluations: int | None = None,
        seconds: float | None = None,
        random_state: Any = None,
        n_init: Any = "auto",
        max_iter: int = 300,
        tol: float = 1e-4,
        verbose: int = 0,
        copy_x: bool = True,
        algorithm: str = "lloyd",
    ) -> None:
        self.n_clusters, self.init, self.random_state = n_clusters, init, random_state
        self.optimizer, self.evaluations, self.seconds = optimizer, evaluations, seconds
        self.n_init, self.max_iter, self.tol = n_init, max_iter, tol
        self.verbose, self.copy_x, self.algorithm = verbose, copy_x, algorithm

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        X, k = self._read(X, fitting=True), whole("n_clusters", self.n_clusters, 1)
        points, weights = X, None if sample_weight is None else _weights(sample_weight, len(X))
        if weights is not None and not weights.all():
            points, weights = X[weights > 0], weights[weights > 0]
        posed = problem("k-means", data=points, k=k, weights=weights)
        means, given = posed.landscape.means, self._given_centers(X, k)
        found = self._search(posed, None if given is None else means.around(given)).x
        centers, self.labels_, self.inertia_ = means.model(found, X.dtype, sort=given is None)
        self.cluster_centers_, self._n_features_out = centers.astype(X.dtype), k
        if points is not X:
            self.labels_ = self._nearest(X)[0]
        return self

    def _given_centers(self, X: Array, k: int) -> Array | None:
        if isinstance(self.init, str):
            if self.init not in ("k-means++", "random"):
                raise RoframeError(f"init must be 'k-means++', 'random' or centers, got {self.init!r}.")
            return None
        given = self.init(X, k, check_random_state(self.random_state)) if callable(self.init) else self.init
        if (centers := as_points(given)).shape != (k, X.shape[1]):
            raise RoframeError(
                f"init must hold {k} centers of {X.shape[1]} numbers, got shape {centers.shape}."
            )
        return centers.copy()

    def _nearest(self, X: Array) -> tuple[Array, Array]:
        labels, squares = np.empty(len(X), np.int32), np.empty(len(X))
        for rows in blocks(len(X), max(self.cluster_centers_.shape)):
            table = cdist(X[rows], self.cluster_centers_, "sqeuclidean")
            labels[rows] = table.argmin(axis=1)
            squares[rows] = table[np.arange(len(table)), labels[rows]]
        return labels, squares

    def predict(self, X: Any) -> Array:
        """The nearest center of each row."""
        return self._nearest(self._read(X, fitting=False))[0]

    def transform(self, X: Any) -> Array:
        """The distance from each row to each center."""
        X = self._read(X, fitting=False)
        return np.asarray(cdist(X, self.cluster_centers_), X.dtype)

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """The sum of squared distances to the nearest centers, negated so that greater is better."""
        squares = self._nearest(self._read(X, fitting=False))[1]
        return -float(
            squares.sum() if sample_weight is None else squares @ _weights(sample_weight, len(squares))
        )
