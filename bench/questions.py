"""Each question through SQL, against STUMPY's warmed-up function on arrays; and search against a read."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
import stumpy

from mppostgres_kernel.arrays import Floats

from .harness import Bench, Table, ratio, seconds, signals, timed

M = 200
SENSORS = 10


def run(bench: Bench) -> None:
    stumpy.config.STUMPY_EXCL_ZONE_DENOM = 2
    table = Table(
        f"m = {M}. Nothing is stored or reused.", "Question", "Points", "Ours", "STUMPY", "× STUMPY"
    )

    def compare(title: str, points: int, call: str, theirs: float) -> None:
        ours = bench.time_sql(f"SELECT count(*) FROM {call}")
        table.row(title, f"{points:,}", seconds(ours), seconds(theirs), ratio(theirs, ours))

    on_one_profile(bench, compare, bench.size(100_000, 8_000))
    # STUMPY needs more than a minute for these two on 100,000 points.
    values = signals.machine(bench.size(30_000, 4_000))
    bench.load("short", values)
    theirs = warmed(lambda x: stumpy.snippets(x, M, 3, s=M // 2), values)
    compare("snippets", len(values), f"discoverSnippets('short', {M}, store => false)", theirs)
    channels = np.array([signals.machine(bench.size(20_000, 3_000), 2 * seed) for seed in range(3)])
    bench.load("wide", dict(zip("abc", channels, strict=True)))
    theirs = warmed(lambda x: stumpy.mstump(x, M), channels)
    compare(
        "3 channels (mstump)", channels.shape[1], f"multiMatrixProfile('wide', {M}, store => false)", theirs
    )
    between_signals(bench, compare, bench.size(100_000, 10_000))
    search(bench, bench.size(1_000_000, 100_000))


Compare = Callable[[str, int, str, float], None]


def warmed(function: Callable[[Floats], object], values: Floats) -> float:
    function(np.ascontiguousarray(values[..., : 5 * M]))
    return timed(function, values)


def pan(values: Floats) -> None:
    profiles = stumpy.stimp(values, M, 2 * M, M, percentage=1.0, pre_scrump=False)
    profiles.update()
    profiles.update()


def on_one_profile(bench: Bench, compare: Compare, count: int) -> None:
    """STUMPY answers several of these from one call of stump, which is timed once and counted for each."""
    values, usual = signals.machine(count), f"'machine', {M}, store => false"
    bench.load("machine", values)

    @cache
    def profile(points: int) -> Any:
        return stumpy.stump(values[:points], M)

    stump = warmed(lambda x: profile(len(x)), values)
    after_stump: dict[str, tuple[str, Callable[[Floats], object]]] = {
        "motif sets (stump, motifs)": (
            f"discoverMotifSets({usual})",
            lambda x: stumpy.motifs(x, profile(len(x)).P_, max_matches=None, max_motifs=3),
        ),
        "chains (stump, allc)": (
            f"discoverChains({usual})",
            lambda x: stumpy.allc(profile(len(x)).left_I_, profile(len(x)).right_I_),
        ),
        "segments (stump, fluss)": (
            "discoverSegments('machine', store => false)",
            lambda x: stumpy.fluss(profile(len(x)).I_, M, 2, excl_factor=1),
        ),
    }
    compare("past only (stump)", count, f"matrixProfile({usual}, direction => 'past')", stump)
    compare("anytime, until exact (stump)", count, f"approximateProfile('machine', {M}, '1 hour')", stump)
    for title, (call, rest) in after_stump.items():
        compare(title, count, call, stump + warmed(rest, values))
    others: dict[str, tuple[str, Callable[[Floats], object]]] = {
        "plain distance (aamp)": (
            f"matrixProfile({usual}, normalized => false)",
            lambda x: stumpy.aamp(x, M),
        ),
        "2nd neighbour (stump, k = 2)": (
            f"matrixProfile({usual}, neighbor => 2)",
            lambda x: stumpy.stump(x, M, k=2),
        ),
        "2 lengths (stimp)": (f"panMatrixProfile({usual}, max_m => {2 * M}, m_step => {M})", pan),
    }
    for title, (call, theirs) in others.items():
        compare(title, count, call, warmed(theirs, values))


def between_signals(bench: Bench, compare: Compare, count: int) -> None:
    for title, size, call, theirs in (
        ("MPdist of 2 signals", 2, "compareSensors", lambda x: stumpy.mpdist(x[0], x[1], M)),
        (
            f"consensus of {SENSORS} (ostinato)",
            SENSORS,
            "discoverConsensus",
            lambda x: stumpy.ostinato(list(x), M),
        ),
    ):
        fleet = np.array([signals.random_walk(count // size, seed) for seed in range(size)])
        bench.load(f"fleet_{size}", {f"sensor_{place}": values for place, values in enumerate(fleet)})
        compare(title, count, f"{call}('fleet_{size}', {M})", warmed(theirs, fleet))


def search(bench: Bench, count: int) -> None:
    values = signals.machine(count)
    bench.load("long", values)
    # The fastest way known for times and values to reach Python in the server.
    packed = (
        "SELECT length(string_agg(timestamptz_send(ts), '')),"
        " length(string_agg(float8send(value), '')) FROM long"
    )
    queries = {
        "array": ("SELECT * FROM findMatches('long', %s)", (values[:M].tolist(),)),
        "time range": (
            "SELECT * FROM findMatches('long', query_since => '2000-01-01 00:00Z',"
            " query_until => '2000-01-01 00:03:20Z')",
            None,
        ),
    }
    read = min(bench.time_sql(packed) for _ in range(3))
    match = warmed(lambda x: stumpy.match(x[:M], x, max_matches=3), values)
    table = Table(
        f"Search of {count:,} points, best of 3", "Query", "Ours", "Reading the rows", "Cost", "stumpy.match"
    )
    for title, query in queries.items():
        ours = min(bench.time_sql(*query) for _ in range(3))
        table.row(title, seconds(ours), seconds(read), ratio(ours, read), seconds(match))
