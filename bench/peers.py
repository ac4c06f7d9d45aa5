"""`matrixProfile`, from a table to a stored table, beside other libraries computing on an array."""

import numpy as np
from psycopg import Connection

from mppostgres_kernel.arrays import Floats

from .harness import Bench, Table, megabytes, peak_memory, peers, ratio, seconds, signals, timed

M = 256


def run(bench: Bench) -> None:
    count = bench.size(262_144, 16_384)
    title, values = next(iter((signals.ecg(count, "106") | {"machine": signals.machine(count)}).items()))
    against_scamp(bench, title, values)
    # The other peers are slow enough to hold up the whole run at the full size.
    against_all(bench, title, values[: count // 4])


def against_scamp(bench: Bench, title: str, values: Floats) -> None:
    bench.load("large", values)
    table = Table(f"{title}, {len(values):,} points, m = {M}", "Call", "Time", "× SCAMP")
    scamp = peers.scamp(values, M, bench.threads)
    table.row("SCAMP, on an array", seconds(scamp), "")
    idle = peak_memory(bench.db)
    calls = {
        "matrixProfile, table to stored table": lambda: bench.time_profile("large", M),
        "matrixProfile, repeated": lambda: bench.time_profile("large", M),
        "discoverDiscords after it": lambda: bench.time_sql(f"SELECT * FROM discoverDiscords('large', {M})"),
    }
    for name, call in calls.items():
        took = call()
        table.row(name, seconds(took), ratio(scamp, took))
    table.row("One scan of the source", seconds(bench.time_sql("SELECT sum(value) FROM large")), "")
    peak = peak_memory(bench.db)
    print(f"\nPeak memory of the backend: {megabytes(peak)}, of which {megabytes(idle)} before the call.")


def against_all(bench: Bench, title: str, values: Floats) -> None:
    bench.load("small", values)
    table = Table(f"{title}, {len(values):,} points, m = {M}", "Contender", "Time", "Ours is")
    ours = bench.time_profile("small", M)
    table.row("matrixProfile, table to stored table", seconds(ours), "")
    rivals = {
        "SCAMP, on an array": lambda: peers.scamp(values, M, bench.threads),
        "quickmp, on an array": lambda: peers.quickmp(values, M),
        "STUMPY, on an array": lambda: peers.stumpy(values, M),
        "Export, STUMPY, import": lambda: timed(round_trip, bench.db, "small"),
    }
    for name, rival in rivals.items():
        took = rival()
        table.row(name, seconds(took), ratio(took, ours))


def round_trip(db: Connection, source: str) -> None:
    """What a user does without the extension, by the fastest ordinary route: COPY out, and COPY in."""
    import stumpy

    with db.cursor().copy(f"COPY (SELECT ts, value FROM {source} ORDER BY ts) TO STDOUT") as export:
        times, values = zip(*export.rows(), strict=True)
    profile = stumpy.stump(np.array(values, float), M)
    db.execute("CREATE TABLE imported (idx integer, ts timestamptz, nndist float8, nnidx integer)")
    with db.cursor().copy("COPY imported FROM STDIN") as copy:
        for offset, (distance, neighbour) in enumerate(profile[:, :2].tolist()):
            copy.write_row((offset + 1, times[offset], distance, neighbour + 1))
    db.execute("CREATE INDEX ON imported (ts)")
