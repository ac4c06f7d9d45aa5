"""The tasks of mppostgres.pattern_task, on one sensor's patterns. SQL applies or returns their rows."""

from collections.abc import Callable, Iterator
from dataclasses import asdict

import numpy as np

from mppostgres_kernel.arrays import Ints
from mppostgres_kernel.errors import DataError
from mppostgres_kernel.groups import purity, refinement
from mppostgres_kernel.groups.cycles import find_cycles
from mppostgres_kernel.groups.shapes import members
from mppostgres_kernel.series.runs import run_mask

from ..outcome import Outcome
from ..placed_patterns import as_rows, fits, given_patterns, place, recorded, spans
from ..request import Json, Request
from ..series import Series


def _codes(labels: np.ndarray) -> Ints:
    return np.unique(labels, return_inverse=True)[1]


def _locate(series: Series, inputs: Json) -> list[Json]:
    placed = place(series, inputs)
    return as_rows(placed.columns | {"idx": series.idx(np.where(placed.present, placed.starts, -1))})


def _split(series: Series, inputs: Json) -> list[Json]:
    """Patterns whose rows are gone join the largest part."""
    placed, labels = place(series, inputs), np.array(inputs["labels"])
    living, parts = placed.living(), np.zeros(len(placed.starts), dtype=np.int64)
    length = refinement.usual_length(living.columns["length"])
    parts[placed.present] = refinement.split(series.values, living.starts, length, len(labels))
    return as_rows(placed.columns | {inputs["field"]: labels[parts]})


def _move(series: Series, inputs: Json) -> list[Json]:
    """Shift or resize. Patterns whose rows are gone move by the series' step."""
    placed, shift, step = place(series, inputs), inputs.get("shift", 0), series.points.step
    columns, present = placed.columns, placed.present
    lengths = np.broadcast_to(inputs.get("new_length", columns["length"]), present.shape)
    starts = placed.living().starts + shift
    outside = columns["pattern_id"][present][~fits(series, starts, lengths[present])]
    if len(outside):
        raise DataError(
            f"{len(outside)} of {len(present)} patterns would leave the series or cross a gap in it",
            detail=f"Their ids begin with {', '.join(map(str, outside[:10]))}.",
            hint="Pass fewer points, or first drop those patterns with dropPatterns.",
        )
    firsts = columns["first_tick"] + round(shift * step)
    moved = {"first_tick": firsts, "last_tick": firsts + np.rint((lengths - 1) * step).astype(np.int64)}
    exact = spans(series, starts, lengths[present])
    for name, column in moved.items():
        column[present] = exact[name]
    return as_rows(columns | moved | {"length": lengths})


def _realign(series: Series, inputs: Json) -> list[Json]:
    living = place(series, inputs).living()
    lengths = living.columns["length"]
    starts = refinement.realign(series.values, living.starts, refinement.usual_length(lengths))
    starts = np.where(fits(series, starts, lengths), starts, living.starts)
    changed = starts != living.starts
    return as_rows(
        {name: each[changed] for name, each in (living.columns | spans(series, starts, lengths)).items()}
    )


def _label(series: Series, inputs: Json) -> list[Json]:
    living, times = place(series, inputs).living(), series.points.times
    firsts, lasts = np.array(inputs["recorded"], dtype=np.int64).reshape(-1, 2).T
    new = ~run_mask(np.searchsorted(times, firsts), np.searchsorted(times, lasts, "right"), len(times))
    known = living.columns
    kinds = _codes(_codes(known["group_label"]) * len(living.starts) + _codes(known["subgroup_label"]))
    starts, lengths, found = refinement.label_new(series.values, living.starts, known["length"], kinds, new)
    like = np.unique(kinds, return_index=True)[1][found]
    labels = {name: known[name][like] for name in ("group_label", "subgroup_label")}
    ids = {"pattern_id": inputs["last_id"] + 1 + np.arange(len(starts))}
    return [
        {"patterns": as_rows(ids | labels | spans(series, starts, lengths)), "recorded": recorded(series)}
    ]


def _shown(series: Series, inputs: Json, pick: Callable[[Ints, int], Ints]) -> list[Json]:
    """`pick` chooses k from a group's patterns, which it gets in order of their distance from the mean."""
    living, shown = place(series, inputs).living(), []
    for rows in members(_codes(living.columns["group_label"])):
        length = refinement.usual_length(living.columns["length"][rows])
        distances = refinement.deviations(series.values, living.starts[rows], length)
        picked = pick(np.argsort(distances, kind="stable"), min(inputs["k"], len(rows)))
        columns = {name: column[rows[picked]] for name, column in living.columns.items()}
        extra = {
            "rank": np.arange(len(picked)) + 1,
            "distance": distances[picked],
            "start": living.starts[rows[picked]],
        }
        shown += [
            row
            | series.place(row["start"], row["length"])
            | {"subsequence": series.values[row["start"] :][: row["length"]], "sensor": series.sensor or None}
            for row in as_rows(columns | extra)
        ]
    return shown


def _deviating(series: Series, inputs: Json) -> list[Json]:
    return _shown(series, inputs, lambda order, k: order[::-1][:k])


def _sample(series: Series, inputs: Json) -> list[Json]:
    return _shown(series, inputs, lambda order, k: order[np.arange(k) * len(order) // k])


def _cycles(inputs: Json) -> list[Json]:
    given = given_patterns(inputs)
    labels, symbols = np.unique(given["group_label"], return_inverse=True)
    stretches = np.array(inputs["recorded"], dtype=np.int64).reshape(-1, 2)
    found = find_cycles(given["first_tick"], given["last_tick"], symbols, stretches, inputs["min_gap"])
    alone, names = found.neighbour < 0, [*labels.tolist(), "#"]
    columns = {
        "cycle_id": np.arange(len(alone)) + 1,
        "first_tick": found.starts,
        "last_tick": found.ends,
        "occurrences": found.occurrences,
        "edit_distance": np.ma.masked_array(found.distance, alone),
        "nn_cycle_id": np.ma.masked_array(found.neighbour + 1, alone),
        "rank": found.rank + 1,
        "deviates": found.deviates,
        "is_complete": found.complete,
    }
    return [
        row | {"symbols": [names[symbol] for symbol in word]}
        for row, word in zip(as_rows(columns), found.words, strict=True)
    ]


def _score(inputs: Json) -> list[Json]:
    given = given_patterns(inputs)
    middles = given["first_tick"] + (given["last_tick"] - given["first_tick"]) // 2
    lasts = inputs["label_last"] and np.array(inputs["label_last"])
    matched = purity.match_labels(np.array(inputs["label_first"] or []), lasts, middles)
    if not (matched >= 0).any():
        raise DataError(
            f"none of the {len(middles)} patterns has a known label",
            hint="Check the labels' times and sensor.",
        )
    groups, labels = _codes(given["group_label"]), _codes(np.array(inputs["label"]))
    return [asdict(purity.agreement(groups[matched >= 0], labels[matched[matched >= 0]], inputs["trials"]))]


ON_SERIES = {
    "locate": _locate,
    "split": _split,
    "move": _move,
    "realign": _realign,
    "label": _label,
    "deviating": _deviating,
    "sample": _sample,
}
ON_PATTERNS = {"cycles": _cycles, "score": _score}


def mine_all(request: Request, fleet: Iterator[Series]) -> Outcome:
    inputs = request.wanted
    if task := ON_PATTERNS.get(inputs["task"]):
        sensor = {"sensor": request.only and request.only[0] or None}
        return Outcome(findings={"rows": [row | sensor for row in task(inputs)]})
    return Outcome(findings={"rows": ON_SERIES[inputs["task"]](next(fleet), inputs)})
