"""The way into numba. Only `backend`, `twins` and `intrinsics` import it, on the first compiled call."""
