"""Selection rules, by name."""

import roframe as ro
from roframe_plugins.selection.rank import rank
from roframe_plugins.selection.roulette import roulette, stochastic_universal
from roframe_plugins.selection.shuffle import shuffle
from roframe_plugins.selection.tournament import tournament
from roframe_plugins.selection.truncation import truncation

FACTORIES: ro.Factories = {
    "auto": tournament,
    "rank": rank,
    "roulette": roulette,
    "shuffle": shuffle,
    "stochastic-universal": stochastic_universal,
    "tournament": tournament,
    "truncation": truncation,
}
