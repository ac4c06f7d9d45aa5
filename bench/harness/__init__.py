"""What the benchmark topics share."""

from .bench import Bench, peak_memory, timed
from .report import Table, describe_machine, megabytes, ratio, seconds

__all__ = ["Bench", "Table", "describe_machine", "megabytes", "peak_memory", "ratio", "seconds", "timed"]
