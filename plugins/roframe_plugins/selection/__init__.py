"""Selection rules, by name."""

import roframe as ro
from roframe_plugins.selection.rank import rank
from roframe_plugins.selection.roulette import roulette, stochastic_universal
from roframe_plugins.selection.tournament import tournament
from roframe_plugins.selection.truncation import truncation

FACTORIES: ro.Factories = {
    "auto": tournament,
    "rank": rank,
    "roulette": roulette,
    "stochastic-universal": stochastic_universal,
    "tournament": tournament,
    "truncation": truncation,
}
