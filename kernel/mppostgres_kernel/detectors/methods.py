"""The methods by name, and the parameters that each accepts."""

import inspect
import math
from collections.abc import Callable, Mapping
from numbers import Integral, Real

from ..errors import InputError
from .auto import auto
from .bitmap import bitmap
from .bootstrap import bootstrap
from .camdats import camdats
from .contract import Scores
from .knn import knn
from .rrcf import rrcf
from .sax_repeat import sax_repeat

METHODS: dict[str, Callable[..., Scores]] = {
    "auto": auto,
    "camdats": camdats,
    "bitmap": bitmap,
    "sax_repeat": sax_repeat,
    "knn": knn,
    "bootstrap": bootstrap,
    "rrcf": rrcf,
}
COMMON_PARAMETERS = ("threshold", "seed")
# Both ends included.
WHOLE_RANGES = {
    "initial_cluster_size": (2, 10**9),
    "bitmap_precision": (2, 1000),
    "lag_window": (1, 10**9),
    "future_window": (1, 10**9),
    "chunk_size": (1, 100),
    "window_size": (1, 10**9),
    "paa_size": (1, 100),
    "alphabet_size": (2, 26),
    "k": (1, 10_000),
    "iterations": (20, 100_000),
    "trees": (1, 10_000),
    "tree_size": (2, 100_000),
    "shingle_size": (1, 1000),
    "seed": (0, 2**31 - 1),
}
# Both ends excluded.
REAL_RANGES = {"clustering_factor": (0, math.inf), "confidence": (0, 1), "threshold": (-math.inf, math.inf)}
PARAMETERS = {*WHOLE_RANGES, *REAL_RANGES, "metric"}


def check_parameters(method: str, parameters: Mapping[str, object]) -> None:
    """Refuse an unknown method, another method's parameter, or a value out of range."""
    if method not in METHODS:
        raise InputError(f'there is no method "{method}"', hint=f"The methods are {', '.join(METHODS)}.")
    valid = [*list(inspect.signature(METHODS[method]).parameters)[1:], *COMMON_PARAMETERS]
    for name, value in parameters.items():
        if name not in valid:
            raise InputError(
                f'method "{method}" has no parameter "{name}"', hint=f"Its parameters are {', '.join(valid)}."
            )
        _check_range(name, value)


def _check_range(name: str, value: object) -> None:
    if name in WHOLE_RANGES:
        least, most = WHOLE_RANGES[name]
        if not (isinstance(value, Integral) and least <= int(value) <= most):
            raise InputError(f"{name} is {value}", hint=f"Give a whole number from {least} to {most}.")
    elif name in REAL_RANGES:
        low, high = REAL_RANGES[name]
        if not (isinstance(value, Real) and low < float(value) < high):
            raise InputError(f"{name} is {value}", hint=f"Give a number above {low} and below {high}.")
