"""Optimizers that learn a model of good candidates."""

import roframe as ro
from roframe_plugins.optimizers.distribution.linkage import Linkage
from roframe_plugins.optimizers.distribution.mimic import Mimic

FACTORIES: ro.Factories = {"linkage": Linkage, "mimic": Mimic}
