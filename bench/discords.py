"""Exact discords by the pruned search, through SQL, against SCAMP's profile of an array."""

from .harness import Bench, Table, megabytes, peak_memory, peers, ratio, seconds, signals

M = 192


def run(bench: Bench) -> None:
    against_scamp(bench, bench.size(650_000, 20_000))
    on_noise(bench, bench.size(131_072, 16_384))
    at_scale(bench, bench.size(12_000_000, 600_000))


def time_pruned(bench: Bench, table: str) -> float:
    return bench.time_sql(
        "SELECT * FROM discoverDiscords(quote_ident(%s)::regclass, %s, 3, store => false)", (table, M)
    )


def against_scamp(bench: Bench, count: int) -> None:
    inputs = signals.ecg(count, "106", "119") | {"random walk": signals.random_walk(count)}
    first, values = next(iter(inputs.items()))
    title = f"Top 3 of {count:,} points, m = {M}. SCAMP sweeps every pair, so it is timed once, on {first}."
    table = Table(title, "Input", "Ours", "SCAMP", "× SCAMP")
    scamp = peers.scamp(values, M, bench.threads)
    for name, values in inputs.items():
        bench.load(name, values)
        ours = time_pruned(bench, name)
        table.row(name, seconds(ours), seconds(scamp), ratio(scamp, ours))


def on_noise(bench: Bench, count: int) -> None:
    bench.load("noise", signals.noise(count))
    table = Table("Where little can be pruned", "Input", "Pruned", "Our profile", "Cost")
    pruned, profile = time_pruned(bench, "noise"), bench.time_profile("noise", M)
    table.row(f"white noise, {count:,} points", seconds(pruned), seconds(profile), ratio(pruned, profile))


def at_scale(bench: Bench, count: int) -> None:
    bench.load("machine", signals.machine(count))
    table = Table(
        f"A machine-like signal of {count:,} points, default settings", "Call", "Time", "Peak memory"
    )
    for title in ("first, in a new connection", "repeated, in a new connection"):
        db = bench.connect()
        took = bench.time_sql("SELECT * FROM discoverDiscords('machine', %s, 3)", (M,), db)
        table.row(title, seconds(took), megabytes(peak_memory(db)))
