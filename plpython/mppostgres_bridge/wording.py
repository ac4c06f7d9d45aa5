"""Words for what was done to a series' rows, as the NOTICE says it."""

from collections import Counter

from .series import Series

TREATMENTS = {
    "no_time": "rows with no time left out",
    "stray": "stray rows left out",
    "out_of_range": "values out of range left out",
    "repeated": "repeated rows merged",
    "resampled": "rows resampled to a step of {step}",
    "bridged": "missing points bridged",
    "gap": "gaps left out",
}


def treatment(*each: Series) -> Counter[str]:
    counts: Counter[str] = Counter()
    for series in each:
        for issue, spans in series.points.issues.items():
            times = len(spans.count) if issue == "gap" else int(spans.count.sum())
            counts[TREATMENTS[issue].format(step=series.step_text())] += times
    return counts
