"""Distribution models, by name."""

import roframe as ro

FACTORIES: ro.Factories = {}
