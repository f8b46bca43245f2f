"""Selection rules, by name."""

import roframe as ro
from roframe_plugins.selection.roulette import roulette
from roframe_plugins.selection.tournament import tournament
from roframe_plugins.selection.truncation import truncation

FACTORIES: ro.Factories = {
    "auto": tournament,
    "roulette": roulette,
    "tournament": tournament,
    "truncation": truncation,
}
