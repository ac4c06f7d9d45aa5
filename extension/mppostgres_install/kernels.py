"""Compiles the kernels ahead of the first query."""

from collections.abc import Iterable
from importlib import import_module
from pathlib import Path

import mppostgres_kernel

FAMILIES = sorted(path.parent.name for path in Path(mppostgres_kernel.__file__).parent.glob("*/warm_up.py"))


def compile_families(families: Iterable[str] = FAMILIES) -> None:
    for family in families:
        import_module(f"mppostgres_kernel.{family}.warm_up").warm_up()
