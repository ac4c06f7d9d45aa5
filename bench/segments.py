"""discoverSegments on the Time Series Segmentation Benchmark, with neither m nor k given."""

import numpy as np

from tests.kernel.questions.tssb import covering, labelled_series

from .harness import Bench, Table


def run(bench: Bench) -> None:
    scores = []
    for place, (values, changes) in enumerate(labelled_series()[: bench.size(None, 4)]):
        bench.load(f"series_{place}", values)
        found = bench.db.execute("SELECT idx - 1 FROM discoverSegments(%s::regclass)", (f"series_{place}",))
        scores.append(covering(changes, [start for (start,) in found][1:], len(values)))
    table = Table("Mean covering score on shared/data/tssb", "Series", "Count", "Covering")
    for title, part in (("all", scores), ("used for tuning", scores[::2]), ("held out", scores[1::2])):
        table.row(title, len(part), f"{np.mean(part):.3f}")
