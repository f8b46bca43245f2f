"""Entropy, mutual information and KL divergence, in bits. Every distinct value is a symbol of its own."""

from roframe.information.columns import Columns, columns_of
from roframe.information.divergence import kl_divergence
from roframe.information.measures import (
    column_entropies,
    conditional_entropy,
    entropy,
    joint_entropy,
    mutual_information,
    mutual_information_with,
    pairwise_mutual_information,
)

__all__ = [
    "Columns",
    "column_entropies",
    "columns_of",
    "conditional_entropy",
    "entropy",
    "joint_entropy",
    "kl_divergence",
    "mutual_information",
    "mutual_information_with",
    "pairwise_mutual_information",
]
