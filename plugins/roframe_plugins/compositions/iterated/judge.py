"""What iterated local search decides after each climb: whether to stay, and how hard to kick."""

import math
from typing import Any, NamedTuple

import numpy as np

import roframe as ro

_ROUNDING = 1e-12  # scores summed from deltas differ by less where the candidates are the same
_STATE = np.dtype(
    [
        ("base", np.float64),
        ("record", np.float64),
        ("climbs", np.int64),
        ("stalled", np.int64),
        ("strength", np.int64),
    ]
)


@ro.kernel
class Judge(NamedTuple):
    temperature: float
    weakest: int
    strongest: int
    patience: int
    state: ro.Array

    def hear(self, found: float, random: Any) -> tuple[bool, int]:
        """Whether to stay where a climb ended, and the moves of the next kick: none if it is time to stop."""
        state = self.state[0]
        base, record = float(state["base"]), float(state["record"])
        slack = _ROUNDING * abs(found) if math.isfinite(found) else 0.0
        stays = found >= base - slack
        # A kick that the climb undid was too weak, and one that led somewhere worse may have been too strong.
        change = -1 if not stays else 1 if found <= base + slack else 0
        state["strength"] = max(self.weakest, min(state["strength"] + change, self.strongest))
        if not stays and self.temperature > 0:
            stays = base - found <= -self.temperature * math.log(1 - random.uniform())
        state["base"], state["record"] = found if stays else base, max(found, record)
        state["stalled"] = 0 if found > record + slack else state["stalled"] + 1
        state["climbs"] += 1
        return stays, 0 if self.gave_up() else int(state["strength"])

    def gave_up(self) -> bool:
        return bool(self.state[0]["stalled"] >= self.patience)

    def forget(self) -> None:
        self.state[0] = -math.inf, -math.inf, self.state[0]["climbs"], 0, self.weakest


def judge_for(size: int, strength: int | None, temperature: float, patience: int | None) -> Judge:
    weakest, strongest = (strength, strength) if strength else (2, max(size, 2))
    return Judge(temperature, weakest, strongest, patience or 100 + 20 * size, np.zeros(1, _STATE))
