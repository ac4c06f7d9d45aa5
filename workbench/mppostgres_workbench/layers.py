"""What can be found in a signal, and the call that finds it."""

from collections.abc import Callable
from typing import NamedTuple

from .calls import Row, Signal, end, start
from .comparison import Stretch
from .database import Lane
from .traces import Trace, read_points

MOST_ANOMALIES = 1000
MOST_GAPS = 100_000


class Settings(NamedTuple):
    m: int | str | None
    k: int


class Finding(NamedTuple):
    """The first `marked` stretches are the finding. One more is what to compare it with."""

    label: str
    measure: str
    stretches: list[Stretch]
    marked: int = 1


class Found(NamedTuple):
    findings: list[Finding]
    trace: Trace | None = None


class Layer(NamedTuple):
    find: Callable[[Lane, Signal, Settings], Found]
    color: str = ""
    line: str | None = None  # the timeline's plot for its trace


def _stretch(title: str, row: Row, prefix: str = "") -> Stretch:
    return Stretch(title, start(row, prefix), end(row, prefix))


def _gaps(db: Lane, signal: Signal, settings: Settings) -> Found:
    rows = db.rows(f"{signal.call('qualityReport')} WHERE issue = 'gap' LIMIT {MOST_GAPS}")
    return Found([Finding("", f"{row['points']} points missing", [_stretch("Gap", row)]) for row in rows])


def _discord(row: Row) -> Finding:
    own, other = _stretch(f"Discord {row['rank']}", row), start(row, "nn_")
    nearest = Stretch("Its nearest neighbour", other, other + own.end - own.start)
    return Finding(str(row["rank"]), f"distance {row['distance']:.4g}", [own, nearest])


def _discords(db: Lane, signal: Signal, settings: Settings) -> Found:
    return Found([_discord(row) for row in db.rows(signal.call("discoverDiscords", *settings))])


def _motif(row: Row) -> Finding:
    pair = [_stretch(f"Motif {row['rank']}", row, "left_"), _stretch("Its repeat", row, "right_")]
    return Finding(str(row["rank"]), f"distance {row['distance']:.4g}", pair, marked=2)


def _motifs(db: Lane, signal: Signal, settings: Settings) -> Found:
    return Found([_motif(row) for row in db.rows(signal.call("discoverMotifs", *settings))])


def _profile(db: Lane, signal: Signal, settings: Settings) -> Found:
    return Found([], read_points(db, signal.call("matrixProfile", settings.m), "nnDist"))


def _anomalies(db: Lane, signal: Signal, settings: Settings) -> Found:
    findings = [
        Finding(str(row["rank"]), f"score {row['peak_score']:.4g}", [_stretch(f"Anomaly {row['rank']}", row)])
        for row in db.rows(signal.call("anomalyIntervals", top=MOST_ANOMALIES))
    ]
    return Found(findings, read_points(db, signal.call("detectAnomalies"), "score"))


def _segment(row: Row) -> Finding:
    return Finding(
        str(row["segment"]), f"{row['points']} points", [_stretch(f"Segment {row['segment']}", row)]
    )


def _segments(db: Lane, signal: Signal, settings: Settings) -> Found:
    return Found([_segment(row) for row in db.rows(signal.call("discoverSegments", settings.m))])


def find_matches(db: Lane, signal: Signal, query: Stretch, k: int) -> Found:
    """The k best, beside the query itself."""
    statement = signal.call(
        "findMatches", k=k + 1, query_since=signal.moment(query.start), query_until=signal.after(query.end)
    )
    others = [
        row for row in db.rows(statement) if not query.start <= (start(row) + end(row)) / 2 <= query.end
    ]
    return Found(
        [
            Finding(str(rank), f"distance {row['distance']:.4g}", [_stretch(f"Match {rank}", row), query])
            for rank, row in enumerate(others[:k], 1)
        ]
    )


MATCH_COLOR = "#7a5af8"
# In the order in which they run: those that need no full profile come first.
LAYERS = {
    "Gaps": Layer(_gaps, "#667085"),
    "Discords": Layer(_discords, "#d92d20"),
    "Profile": Layer(_profile, line="Profile"),
    "Motifs": Layer(_motifs, "#079455"),
    "Anomalies": Layer(_anomalies, "#dc6803", line="Score"),
    "Segments": Layer(_segments, "#2f7ed8"),
}
