"""The paper's three cases in SQL, beside exporting the rows, mining them with STUMPY, and importing."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np
from psycopg import Connection

from mppostgres_kernel.arrays import Floats
from mppostgres_kernel.cases.on_off import find_on_off_periods
from mppostgres_kernel.cases.swaps import rank_swaps
from tests.datasets import dataset
from tests.vibration import vibration

from .harness import Bench, Table, ratio, seconds, timed

WEEK = 168
Miner = Callable[[Floats], Iterable[Any]]


def run(bench: Bench) -> None:
    import stumpy

    # STUMPY's compile is not counted.
    stumpy.stump(np.sin(np.arange(1000.0) ** 2), WEEK)
    table = Table(
        "From rows in a table to findings in a table", "Case", "Ours", "Export, mine, import", "Gain"
    )
    meter_swap(bench, table)
    for years in bench.size((1, 32), (1,)):
        unusual_weeks(bench, table, years)
    on_and_off(bench, table)


def compare(bench: Bench, table: Table, title: str, query: str, miner: Miner, repeat: bool = False) -> None:
    """Times both routes on the table `readings`, and drops it."""
    theirs = timed(round_trip, bench.db, miner)
    for label in (title, "  the same, asked again")[: 1 + repeat]:
        ours = bench.time_sql(f"CREATE TABLE found AS {query}")
        table.row(label, seconds(ours), seconds(theirs), ratio(theirs, ours))
        bench.db.execute("DROP TABLE found")
    bench.db.execute("SELECT dropProfile('readings'); DROP TABLE readings, imported")


def round_trip(db: Connection, miner: Miner) -> None:
    with db.cursor().copy("COPY (SELECT * FROM readings ORDER BY ts) TO STDOUT") as export:
        channels = np.array([row[1:] for row in export.rows()], float).T.copy()
    findings = list(miner(channels))
    db.execute("CREATE TABLE imported (one integer, other integer, score float8)")
    with db.cursor().copy("COPY imported FROM STDIN") as copy:
        for row in findings:
            copy.write_row(row)


def buildings(name: str, count: int) -> Floats:
    path = dataset(f"bdg/{name}.csv.gz")
    return np.loadtxt(path, delimiter=",", skiprows=1, usecols=range(1, count + 1), ndmin=2).T


def meter_swap(bench: Bench, table: Table) -> None:
    meters, cut = buildings("phoenix_2015", bench.size(20, 3)), 7500
    meters[[0, 2], cut:] = meters[[2, 0], cut:]
    bench.load("readings", {f"meter_{place}": meter for place, meter in enumerate(meters)})
    query = f"SELECT * FROM rankMeterSwaps('readings', timestamptz '2000-01-01Z' + '{cut} s', {WEEK})"
    compare(bench, table, f"Meter swap, {len(meters)} meters", query, partial(stumpy_swaps, cut=cut))


def stumpy_swaps(meters: Floats, cut: int) -> Iterable[tuple[int, int, float]]:
    import stumpy

    closest = [
        [stumpy.stump(head, WEEK, tail, ignore_trivial=False).P_.min() for tail in meters[:, cut:]]
        for head in meters[:, :cut]
    ]
    return [(swap.one, swap.other, swap.forward * swap.backward) for swap in rank_swaps(np.array(closest), 3)]


def unusual_weeks(bench: Bench, table: Table, years: int) -> None:
    # STUMPY takes minutes for one building's 32 years.
    campus = np.tile(buildings("zurich_2013", 3 if years == 1 else 1), years)
    bench.load("readings", {str(place): building for place, building in enumerate(campus)})
    query = (
        f"SELECT found.* FROM generate_series(0, {len(campus) - 1}) building,"
        f" discoverDiscords('readings', {WEEK}, 3, channel => building::text) found"
    )
    title = f"Unusual weeks, {len(campus)} × {campus.shape[1]:,} hours"
    compare(bench, table, title, query, stumpy_discords, repeat=True)


def stumpy_discords(campus: Floats) -> Iterable[tuple[int, int, float]]:
    import stumpy

    for building, values in enumerate(campus):
        distances = stumpy.stump(values, WEEK).P_
        for _ in range(3):
            top = int(distances.argmax())
            yield building, top + 1, float(distances[top])
            distances[max(top - WEEK + 1, 0) : top + WEEK] = -np.inf


def on_and_off(bench: Bench, table: Table) -> None:
    signal, _ = vibration(0, 0.5)
    bench.load("readings", signal)
    query = "SELECT * FROM discoverOnOffPeriods('readings')"
    compare(bench, table, "On and off, our kernel on both sides", query, exported_periods)


def exported_periods(channels: Floats) -> Iterable[tuple[int, int, float]]:
    """No peer has this, so the rival runs our kernel, and the difference is the rows' trip."""
    periods = find_on_off_periods(channels[0])
    return zip(periods.starts.tolist(), periods.stops.tolist(), map(float, periods.on), strict=True)
