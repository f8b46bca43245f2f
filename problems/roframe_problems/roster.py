"""A set of small integers for compiled code, with its members in a list."""

from typing import NamedTuple

import numpy as np

import roframe as ro


@ro.kernel
class Roster(NamedTuple):
    """Adding, removing and drawing a member each take constant time."""

    members: ro.Array
    place: ro.Array
    length: ro.Array

    def size(self) -> int:
        return int(self.length[0])

    def at(self, index: int) -> int:
        return np.int64(self.members[np.uint64(index)])  # type: ignore[return-value]

    def draw(self, random: ro.Random) -> int:
        return self.at(random.below(self.size()))

    def clear(self) -> None:
        self.length[0] = 0

    def add(self, outsider: int) -> None:
        end = np.uint64(self.length[0])
        self.members[end], self.place[outsider] = outsider, end
        self.length[0] += 1

    def remove(self, member: int) -> None:
        self.length[0] -= 1
        last, place = self.members[np.uint64(self.length[0])], self.place[member]
        self.members[place], self.place[last] = last, place


def empty_roster(size: int) -> Roster:
    """For members from 0 to size - 1."""
    return Roster(np.zeros(size + 1, np.uint32), np.zeros(size + 1, np.uint32), np.zeros(1, np.int64))
