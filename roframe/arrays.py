"""Arrays, and the rule that tells a part's fixed data from its working state."""

import copy
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

Array: TypeAlias = NDArray[Any]
T = TypeVar("T")


def frozen(values: ArrayLike, dtype: DTypeLike | None = None) -> Array:
    """Mark an array as fixed data: runs share it, where they copy and save every writable array."""
    view = np.ascontiguousarray(values, dtype=dtype).view()
    view.flags.writeable = False
    return view


def fresh(part: T) -> T:
    """A copy of a part with working state of its own."""
    copied: Any
    if isinstance(part, np.ndarray):
        copied = part.copy() if part.flags.writeable else part
    elif isinstance(part, tuple):
        copied = tuple.__new__(type(part), map(fresh, part))
    else:
        copied = copy.deepcopy(part)
    return copied  # type: ignore[no-any-return]
