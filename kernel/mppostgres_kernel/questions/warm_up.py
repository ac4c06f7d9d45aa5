"""Compiles this family."""

import numpy as np

from ..profiles import describe
from .mpdist_profile import mpdist_profile
from .multi_profile import multi_profile


def warm_up() -> None:
    windows = describe(np.sin(np.arange(64.0)), 8)
    multi_profile([windows, windows])
    mpdist_profile(windows, 0, 16)
