"""Online learning in the mistake-bound model (Littlestone, 1988), over finite hypothesis classes."""

from roframe.online.classes import intervals, k_positives, thresholds
from roframe.online.dimensions import littlestone_dimension, vc_dimension
from roframe.online.game import Adversary, play
from roframe.online.learners import Halving, StandardOptimal

__all__ = [
    "Adversary",
    "Halving",
    "StandardOptimal",
    "intervals",
    "k_positives",
    "littlestone_dimension",
    "play",
    "thresholds",
    "vc_dimension",
]
