"""The arithmetic of a Gaussian mixture: the two halves of EM, and the row that holds its parameters."""

import math
from typing import Literal, NamedTuple

import numpy as np

import roframe as ro

Covariance = Literal["full", "tied", "diag", "spherical"]

_CONDITION = 1e-12  # below this share of a component's own variance, an eigenvalue is rounding
_LEAST_WEIGHT = 1e-12


class Mixture(NamedTuple):
    """`spreads` holds a covariance matrix for each component, or a variance for each column of each."""

    weights: ro.Array
    means: ro.Array
    spreads: ro.Array


class Gaussians(NamedTuple):
    """A family of mixtures. `floor` is the least variance of each column; `variance` fixes every one."""

    covariance: Covariance
    floor: ro.Array
    variance: float | None

    @property
    def matrices(self) -> bool:
        return self.covariance in ("full", "tied")

    @property
    def least_points(self) -> int:
        """Distinct points that a component needs before its spread may be estimated."""
        return {"full": len(self.floor) + 2, "tied": 0}.get(self.covariance, 3)

    def whitening(self, spreads: ro.Array) -> ro.Array:
        """Factors whose square is the inverse of each spread, once that is raised to the floor.

        Raising eigenvalues, where it is usual to add to the diagonal, leaves each step of EM a true maximum.
        """
        if not self.matrices:
            return np.asarray(np.maximum(spreads, self.floor) ** -0.5)
        distinct = spreads[:1] if self.covariance == "tied" else spreads
        units = np.maximum(self.floor, _CONDITION * np.abs(distinct.diagonal(axis1=1, axis2=2))) ** -0.5
        values, vectors = np.linalg.eigh(distinct * units[:, :, None] * units[:, None])
        factors = units[:, :, None] * vectors / np.sqrt(np.maximum(values, 1))[:, None]
        return np.broadcast_to(factors, spreads.shape)

    def log_joint(self, columns: ro.Array, mixture: Mixture) -> ro.Array:
        """The log of weight times density: a row for each component, a column for each point."""
        factors = self.whitening(mixture.spreads)
        scales = np.linalg.slogdet(factors)[1] if self.matrices else np.log(factors).sum(axis=1)
        joint = np.empty((len(factors), columns.shape[1]))
        for row, mean, factor in zip(joint, mixture.means, factors, strict=True):
            gaps = columns - mean[:, None]
            white = factor.T @ gaps if self.matrices else np.multiply(gaps, factor[:, None], out=gaps)
            np.einsum("ij,ij->j", white, white, out=row)
        joint *= -0.5
        joint += (np.log(mixture.weights) + scales - len(columns) / 2 * math.log(2 * math.pi))[:, None]
        return joint

    def expect(self, columns: ro.Array, mixture: Mixture) -> tuple[ro.Array, ro.Array]:
        """Each component's share of each point, and each point's log-likelihood."""
        shares = self.log_joint(columns, mixture)
        top = shares.max(axis=0)
        shares -= top
        # Shares too small to count become exactly 0, which lets `maximize` pass over them.
        shares = np.exp(shares, out=np.zeros_like(shares), where=shares > -40)
        total = shares.sum(axis=0)
        shares /= total
        return shares, top + np.log(total)

    def maximize(self, columns: ro.Array, shares: ro.Array, novelty: ro.Array, earlier: Mixture) -> Mixture:
        """The likeliest mixture for these shares. A point's `novelty` is 1 over the number of its copies.

        A component that holds too few distinct points keeps its earlier spread, and so cannot collapse.
        """
        masses, means, spreads = shares.sum(axis=1), earlier.means.copy(), earlier.spreads.copy()
        supported = shares @ novelty >= self.least_points - 0.5
        for c in np.flatnonzero(masses):
            held = np.flatnonzero(shares[c] > 0)
            gaps, parts = columns.take(held, axis=1), shares[c].take(held) / masses[c]
            gaps -= means[c, :, None]
            shift = gaps @ parts
            means[c] += shift
            if supported[c] and self.variance is None:
                gaps -= shift[:, None]
                gaps *= np.sqrt(parts)
                spreads[c] = gaps @ gaps.T if self.matrices else np.einsum("ij,ij->i", gaps, gaps)
        if self.variance is not None:
            return Mixture(earlier.weights, means, spreads)
        if self.covariance == "tied":
            spreads[:] = np.average(spreads, axis=0, weights=masses)
        elif self.covariance == "spherical":
            spreads[:] = spreads.mean(axis=1, keepdims=True)
        return Mixture(np.maximum(masses / masses.sum(), _LEAST_WEIGHT), means, spreads)

    def pack(self, mixture: Mixture) -> ro.Array:
        """The row of a mixture: its means, then its weights and the free numbers of its spreads."""
        weights, means, spreads = mixture
        if self.variance is not None:
            return means.ravel()
        if self.matrices:
            spreads = spreads[:1] if self.covariance == "tied" else spreads
            spreads = spreads[:, np.tri(len(self.floor), dtype=bool)]
        free = spreads[:, 0] if self.covariance == "spherical" else spreads.ravel()
        return np.concatenate([means.ravel(), weights, free])

    def unpack(self, row: ro.Array, k: int) -> Mixture:
        width = len(self.floor)
        means, weights, free = np.split(row, [k * width, k * width + k])
        if self.variance is not None:
            return Mixture(np.full(k, 1 / k), means.reshape(k, width), np.full((k, width), self.variance))
        if self.matrices:
            spreads, lower = np.empty((k, width, width)), np.tri(width, dtype=bool)
            spreads[:, lower] = spreads.swapaxes(1, 2)[:, lower] = free.reshape(-1, lower.sum())
        else:
            spreads = np.broadcast_to(free.reshape(k, -1), (k, width)).copy()
        return Mixture(weights / weights.sum(), means.reshape(k, width), spreads)

    def space(self, k: int, low: ro.Array, high: ro.Array) -> ro.Reals:
        """Every mixture of k components that fits points between these corners."""
        span = np.full(len(low), (high - low).max()) if self.covariance == "spherical" else high - low
        most = np.outer(span, span) if self.matrices else span**2
        least = -most * (1 - np.eye(len(low))) if self.matrices else 0 * most
        corners = (_LEAST_WEIGHT, low, least), (1.0, high, most)
        ends = (Mixture(*(np.repeat([part], k, axis=0) for part in corner)) for corner in corners)
        return ro.Reals(*map(self.pack, ends))  # type: ignore[arg-type]

    def covariances(self, mixture: Mixture) -> ro.Array:
        """The spreads as they are used, with the floor."""
        factors = self.whitening(mixture.spreads)
        if not self.matrices:
            return factors**-2
        roots = np.linalg.inv(factors)
        return np.asarray(roots.swapaxes(1, 2) @ roots)
