"""The trap as a plain function, for roframe and its peer alike."""

import numpy as np


def numpy_trap(k):
    def trap(x):
        counts = np.reshape(x, (-1, k)).sum(axis=1)
        return float((k - 1 - counts).sum() + (k + 1) * np.count_nonzero(counts == k))

    return trap
