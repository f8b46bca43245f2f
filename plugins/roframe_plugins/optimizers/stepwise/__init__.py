"""Optimizers that grow or shrink a subset one item at a time."""

import roframe as ro
from roframe_plugins.optimizers.stepwise.exchange import Exchange
from roframe_plugins.optimizers.stepwise.sequential import backward, forward

FACTORIES: ro.Factories = {"backward": backward, "exchange": Exchange, "forward": forward}
