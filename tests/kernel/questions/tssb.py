"""The Time Series Segmentation Benchmark, and its covering score."""

import csv

import numpy as np

from tests.datasets import dataset


def labelled_series():
    """Each series with its change points. Only those at even places were used for tuning."""
    with dataset("tssb/labels.csv").open() as labels:
        return [
            (
                np.loadtxt(dataset(f"tssb/{row['name']}.txt.gz")),
                [int(at) for at in row["change_points"].split()],
            )
            for row in csv.DictReader(labels)
        ]


def covering(true_changes, found_changes, size):
    """Each true segment's best Jaccard overlap with a found one, weighted by its length."""
    true, found = (np.array([0, *changes, size]) for changes in (true_changes, found_changes))
    shared = np.maximum(np.minimum(true[1:, None], found[1:]) - np.maximum(true[:-1, None], found[:-1]), 0)
    overlap = shared / (np.diff(true)[:, None] + np.diff(found) - shared)
    return float(np.diff(true) @ overlap.max(axis=1) / size)
