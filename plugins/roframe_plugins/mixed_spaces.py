"""What operators on mixed spaces share."""

from collections.abc import Iterator

import roframe as ro


def leaves(space: ro.Space, start: int = 0) -> Iterator[tuple[slice, ro.Space]]:
    """The simple spaces inside a space, however nested, each with its columns of a row."""
    if isinstance(space, ro.Mixed):
        for name, member in space.members.items():
            yield from leaves(member, start + space.columns[name].start)
    else:
        yield slice(start, start + space.size), space


def require_leaves(problem: ro.Problem, part: str, *spaces: type[ro.Space]) -> None:
    """Refuse a problem unless its space, or each member of its mixed space, is one of these."""
    if not (
        isinstance(problem.space, ro.Mixed) and all(isinstance(s, spaces) for _, s in leaves(problem.space))
    ):
        try:
            problem.require(part, *spaces)
        except ro.RoframeError as error:
            raise ro.RoframeError(f"{str(error).rstrip('.')}, and mixes of them.") from None
