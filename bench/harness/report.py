"""Results as Markdown tables, printed row by row."""

import re
from pathlib import Path

from llvmlite import binding

FIRST_WIDTH, WIDTH = 38, 10


class Table:
    def __init__(self, title: str, *columns: str) -> None:
        self._widths = [
            max(len(column), WIDTH if place else FIRST_WIDTH) for place, column in enumerate(columns)
        ]
        print(f"\n{title}\n")
        self.row(*columns)
        self.row(*("-" * width for width in self._widths))

    def row(self, *cells: object) -> None:
        padded = (str(cell).ljust(width) for cell, width in zip(cells, self._widths, strict=True))
        print(f"| {' | '.join(padded)} |", flush=True)


def seconds(value: float) -> str:
    return (
        f"{value * 1000:.3g} ms" if value < 0.9995 else f"{value:.1f} s" if value >= 10 else f"{value:.2f} s"
    )


def ratio(theirs: float, ours: float) -> str:
    """How many times as fast we are."""
    return f"{theirs / ours:.2f}x" if theirs < 10 * ours else f"{theirs / ours:.0f}x"


def megabytes(count: int) -> str:
    return f"{count / 2**20:,.0f} MB"


def has_feature(name: str) -> bool:
    return binding.get_host_cpu_features().get(name, False)


def describe_machine() -> str:
    model = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())[:1]
    vectors = [name for name in ("avx2", "avx512f", "neon") if has_feature(name)]
    return ", ".join([*model, binding.get_host_cpu_name(), *vectors])
