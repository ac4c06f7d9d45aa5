"""Channels together, and signals compared with each other."""

import numpy as np
import pytest

from tests.sql.tables import column, failure, rows, value, wave

ODD = 'flow, "m³/h" \\ {x}'


def wide(db, table, **channels):
    names = ", ".join('"' + name.replace('"', '""') + '"' for name in channels)
    db.execute(
        f"CREATE TABLE {table} AS SELECT * FROM unnest({', '.join(['%s::float8[]'] * len(channels))})"
        f" WITH ORDINALITY AS _ ({names}, i)",
        [values.tolist() for values in channels.values()],
    )


def test_the_channels_that_share_a_motif_are_named(db):
    rng = np.random.default_rng(0)
    steps = rng.normal(size=(5, 1500))
    steps[[0, 2], 1100:1160] = steps[[0, 2], 300:360] + 0.1 * rng.normal(size=(2, 60))
    walks = steps.cumsum(axis=1)
    wide(db, "a", **{ODD: walks[0]}, b=walks[1], c=walks[2], d=walks[3], noise=steps[4], stuck=np.ones(1500))
    found = rows(db, "SELECT * FROM discoverMultiMotifs('a', 60)")
    assert (found[0].idx, found[0].nn_idx - found[0].idx) == (pytest.approx(300, abs=10), 800)
    assert sorted(found[0].channels) == ["c", ODD] and len(found) == 3
    assert found[0].distance == pytest.approx(np.mean(found[0].channel_distances))
    assert '"stuck" is left out' in db.notices[-1]
    profile = rows(
        db, "SELECT * FROM multiMatrixProfile('a', 60) WHERE idx = %s ORDER BY dimensions", found[0].idx
    )
    assert (profile[1].channels, profile[1].nnidx) == ([ODD, "c"], found[0].nn_idx)
    assert (profile[5].nndist, profile[5].channels) == (None, None)
    assert value(db, "SELECT count(*) FROM mmp_a_60") == 6 * 1441
    assert (
        len(value(db, "SELECT channels FROM discoverMultiMotifs('a', 60, 1, 3, channels => '{b,c,d}')")) == 3
    )
    assert (
        "only 5 channels" in failure(db, "SELECT * FROM discoverMultiMotifs('a', 60, 1, 6)").message_primary
    )


def test_the_channel_that_causes_a_discord_is_named(db):
    valve = np.where(np.arange(2000) < 300, wave(2000, 3), 0.0)
    noise = np.random.default_rng(4).normal(size=2000)
    wide(db, "a", a=wave(2000, 1), b=wave(2000, 2, fault=1200), c=wave(2000, 5), noise=noise)
    wide(db, "b", a=wave(2000, 1), b=wave(2000, 2, fault=1200), valve=valve)
    for table in "ab":
        (found,) = rows(db, f"SELECT * FROM discoverMultiDiscords('{table}', 50, 1)")
        assert (found.start_key, found.channels) == (pytest.approx(1190, abs=30), ["b"])


def test_sensors_that_behave_alike_and_what_all_share(db):
    shape, signals = 5 * np.sin(np.linspace(0, 4, 50) ** 2), {}
    for place, name in enumerate("abcd"):
        signals[name] = wave(1000, place) ** (1 if name in "ac" else 2 * place)
        signals[name][200 * place + 50 :][:50] = shape + 0.01 * wave(50, place)
    wide(db, "w", **signals, stuck=np.ones(1000))
    db.execute(
        "CREATE TABLE f AS SELECT i, key AS id, value::float8 FROM w, jsonb_each_text(to_jsonb(w) - 'i')"
        " UNION ALL SELECT i, 'short', a FROM w WHERE i < 20;"
        " SELECT registerSeries('fleet', 'f', id_column => 'id')"
    )
    pairs = rows(db, "SELECT * FROM compareSensors('ts_fleet', 50)")
    assert len(pairs) == 6 and (pairs[0].sensor, pairs[0].other_sensor) == ("a", "c")
    assert '"short" is left out' in db.notices[-1] and '"stuck" is left out' in db.notices[-1]
    assert column(db, "SELECT distance FROM compareSensors('w', 50)") == [each.distance for each in pairs]
    shared = rows(db, "SELECT * FROM discoverConsensus('ts_fleet', 50)")
    assert sorted((each.sensor, each.idx) for each in shared) == [
        ("a", 51),
        ("b", 251),
        ("c", 451),
        ("d", 651),
    ]
    assert shared[0].is_consensus and shared[-1].distance == shared[0].radius < 0.1
    assert (
        "needs 2 signals"
        in failure(db, "SELECT * FROM compareSensors('w', 50, channels => '{a}')").message_primary
    )
