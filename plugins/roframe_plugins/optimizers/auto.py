"""The default optimizer."""

from typing import Any

import roframe as ro


def auto(run: ro.Run) -> Any:
    """The optimizer that the problem suggests, or else a sound one for its space and budget."""
    suggested = run.problem.suggest.get("optimizer", "sa")
    chosen = ro.optimizer(suggested(run) if callable(suggested) else suggested)
    run.label = chosen.text
    return chosen.build(run)
