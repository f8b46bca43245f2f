"""Compiled stand-ins for common estimators. Each returns NaN for a subset that it cannot vouch for."""

from roframe_problems.features.scorers.incremental import Incremental
from roframe_problems.features.scorers.matching import incremental_scorer

__all__ = ["Incremental", "incremental_scorer"]
