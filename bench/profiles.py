"""`matrixProfile`, from a table to a stored table, against SCAMP on an array, over kinds of input."""

from llvmlite import binding

from mppostgres_kernel.arrays import Floats

from .harness import Bench, Table, peers, ratio, seconds, signals
from .harness.report import has_feature

M = 256
COLUMNS = "Input", "Ours", "SCAMP", "× SCAMP"


def run(bench: Bench) -> None:
    large, small = bench.size((400_000, 65_536), (20_000, 8_192))
    usual_inputs(bench, large)
    awkward_inputs(bench, small)
    threads_and_vectors(bench, bench.size(1_000_000, 20_000))


def report(table: Table, title: str, ours: float, scamp: float) -> None:
    table.row(title, seconds(ours), seconds(scamp), ratio(scamp, ours))


def time_ours(bench: Bench, title: str, values: Floats, m: int = M) -> float:
    bench.load(title, values)
    return bench.time_profile(title, m)


def usual_inputs(bench: Bench, count: int) -> None:
    inputs = signals.ecg(count, "106") | {
        "noise": signals.noise(count),
        "random walk": signals.random_walk(count),
    }
    first, values = next(iter(inputs.items()))
    table = Table(
        f"{count:,} points, m = {M}. SCAMP sweeps every pair, so it is timed once an m, on {first}.", *COLUMNS
    )
    scamp = peers.scamp(values, M, bench.threads)
    for title, each in inputs.items():
        report(table, title, time_ours(bench, title, each), scamp)
    report(
        table,
        f"{first}, m = 4,096",
        bench.time_profile(first, 4096),
        peers.scamp(values, 4096, bench.threads),
    )


def awkward_inputs(bench: Bench, count: int) -> None:
    table = Table(f"Awkward inputs, {count:,} points, m = {M}. SCAMP is timed on each.", *COLUMNS)
    for title, values in signals.awkward(count).items():
        report(table, title, time_ours(bench, title, values), peers.scamp(values, M, bench.threads))
    values = signals.machine(count)
    report(table, "m = 8", time_ours(bench, "machine", values, 8), peers.scamp(values, 8, bench.threads))
    pair = {"short": signals.machine(count // 32, seed=5), "long": signals.machine(count * 16)}
    for name, values in pair.items():
        bench.load(name, values)
    for one, other in (("short", "long"), ("long", "short")):
        ours = bench.time_sql("SELECT count(*) FROM joinMatrixProfile(%s, %s, %s)", (one, other, M))
        scamp = peers.scamp(pair[one], M, bench.threads, pair[other])
        report(table, f"join of {len(pair[one]):,} with {len(pair[other]):,}", ours, scamp)


def threads_and_vectors(bench: Bench, count: int) -> None:
    table = Table(f"Threads and vector width, noise, {count:,} points", "Server", "Time", "× one thread")
    setups: dict[str, tuple[int, dict[str, str]]] = {f"threads = {n}": (n, {}) for n in (1, bench.threads)}
    if has_feature("avx512f"):
        features = binding.get_host_cpu_features()
        features.update({name: False for name in features if name.startswith(("avx512", "avx10", "evex"))})
        setups["one thread, AVX2 alone"] = (
            1,
            {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": features.flatten()},
        )
    times = []
    for title, (threads, environment) in setups.items():
        with Bench(threads, bench.quick, environment) as other:
            times.append(time_ours(other, "noise", signals.noise(count)))
        table.row(title, seconds(times[-1]), ratio(times[0], times[-1]))
