"""Groups a study's runs: an entry is one setting on one problem, and a contest is entries that compete."""

import functools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from roframe.arrays import Array
from roframe.study.plan import Instance, Key, Plan, Setting, Stage
from roframe.study.ranking import Goal, first_hit, goal_of, places, winner
from roframe.study.records import Record


class Entry(NamedTuple):
    setting: Setting
    runs: dict[int, Record]  # by seed


@dataclass(frozen=True, eq=False)
class Contest:
    """The settings of one grid in tuning, or one setting of each method in the final."""

    instance: Instance
    stage: Stage
    entries: list[Entry]

    def __getstate__(self) -> dict[str, object]:
        return vars(self).copy()  # joblib's thread pickles it while ours may fill the caches below

    @functools.cached_property
    def records(self) -> list[Record]:
        return [record for entry in self.entries for record in entry.runs.values()]

    @functools.cached_property
    def goal(self) -> Goal:
        return goal_of(self.instance, self.records)

    @functools.cached_property
    def places(self) -> list[dict[int, float]]:
        """For each entry and seed, the run's place among all runs of the contest."""
        ranked = iter(places(self.records, self.instance, self.goal.value).tolist())
        return [{seed: next(ranked) for seed in entry.runs} for entry in self.entries]

    @functools.cached_property
    def mean_places(self) -> Array:
        return np.array([sum(own.values()) / len(own) for own in self.places])

    @property
    def trees(self) -> dict[str, str]:
        """By method, the dependency tree of the first run that kept one."""
        runs = ((setting, run) for setting, runs in self.entries for run in reversed(runs.values()))
        return {setting.method: run.tree for setting, run in runs if run.tree}

    def hits(self, entry: Entry) -> list[Array | None]:
        return [first_hit(record, self.instance.sign, self.goal.value) for record in entry.runs.values()]

    def name_of(self, entry: Entry) -> str:
        """What tells an entry from its rivals."""
        return entry.setting.method if self.stage == "final" else entry.setting.choice


def contests_of(plan: Plan, records: Mapping[Key, Record]) -> Iterator[Contest]:
    for instance in plan.instances:
        finalists = [each for method in plan.methods if (each := winner(plan, instance, method, records))]
        rounds: list[tuple[Stage, list[Setting]]] = [("final", finalists)]
        rounds += [("tuning", settings) for settings in plan.grids.values()]
        for stage, settings in rounds:
            entries = []
            for setting in settings:
                tasks = plan.tasks(instance, setting, stage)
                if runs := {task.seed: records[task.key] for task in tasks if task.key in records}:
                    entries.append(Entry(setting, runs))
            if entries:
                yield Contest(instance, stage, entries)
