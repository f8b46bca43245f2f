"""Optimizers made of other optimizers, by name."""

import roframe as ro
from roframe_plugins.compositions import iterated
from roframe_plugins.compositions.chain import Chain

FACTORIES: ro.Factories = {
    "chain": Chain,
    **iterated.FACTORIES,
}
