"""How the package compiles: without the GIL, with IEEE division, and cached on disk."""

from numba import njit

kernel = njit(nogil=True, cache=True, error_model="numpy")
# For inner loops that allocate nothing: no reference counting.
leaf = njit(nogil=True, cache=True, error_model="numpy", _nrt=False)
