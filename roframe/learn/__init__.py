"""scikit-learn estimators that search with the engine."""

from roframe.learn.clustering import *  # noqa: F403
from roframe.learn.networks import *  # noqa: F403
from roframe.learn.selection import *  # noqa: F403
