"""A profile on Dask workers on this machine, against the same number of threads in the server."""

from tests.cluster import loopback_cluster

from .harness import Bench, Table, ratio, seconds, signals

M, PROJECTED_POINTS = 256, 100_000_000


def run(bench: Bench) -> None:
    table = Table(f"A machine-like signal, m = {M}", "Points", "In the server", "On Dask", "Cost")
    with loopback_cluster(bench.threads) as cluster:
        bench.load("first", signals.machine(100_000))
        time_on(bench, cluster.scheduler_address, "first")  # the imports, on both sides
        for count in bench.size((100_000, 400_000, 1_600_000), (100_000,)):
            bench.load(f"series_{count}", signals.machine(count))
            here, there = (
                time_on(bench, where, f"series_{count}") for where in (None, cluster.scheduler_address)
            )
            table.row(f"{count:,}", seconds(here), seconds(there), ratio(there, here))
    hours = there * bench.threads * (PROJECTED_POINTS / count) ** 2 / 3600
    print(f"\nProjected from the last row: {PROJECTED_POINTS:,} points would take {hours:.0f} core-hours.")


def time_on(bench: Bench, scheduler: str | None, table: str) -> float:
    bench.db.execute("UPDATE mppostgres.settings SET scheduler = %s", (scheduler,))
    return bench.time_sql("SELECT * FROM discoverMotifs(%s, %s, store => false)", (table, M))
