"""findMatches and discoverMotifSets."""

import numpy as np
import pytest

from tests.kernel.questions import twins
from tests.sql.tables import MINUTE, START, column, failure, load, rows, value, wave

PATTERN = 6 * np.sin(np.linspace(0, 3, 40) ** 2)
PLACES = [100, 420, 777, 1300]


def planted(seed=0, places=PLACES):
    values = np.random.default_rng(seed).normal(size=1500) * 0.4
    for at in places:
        values[at : at + 40] += PATTERN
    return values


def minutes(first, count=40):
    return START + first * MINUTE, START + (first + count) * MINUTE


def test_search_by_array_and_by_range(db):
    values = load(db, "a", planted())
    offsets, distances = twins.matches(PATTERN, values)
    found = rows(db, "SELECT * FROM findMatches('a', %s)", PATTERN.tolist())
    assert [(each.rank, each.idx - 1) for each in found] == list(enumerate(offsets[:3], 1))
    assert [each.distance for each in found] == pytest.approx(distances[:3])
    assert (found[0].starts_at, found[0].ends_at + MINUTE) == minutes(int(offsets[0]))
    assert found[0].subsequence == values[offsets[0] : offsets[0] + 40].tolist()
    within = "SELECT idx - 1 FROM findMatches('a', %s, %s::integer, 2) ORDER BY 1"
    assert column(db, within, PATTERN.tolist(), None) == PLACES
    assert column(db, within, PATTERN.tolist(), 2) == sorted(offsets[:2])

    ranged = (
        "SELECT idx - 1 FROM findMatches('a', max_distance => 2,"
        " query_since => %s, query_until => %s{}) ORDER BY 1"
    )
    assert column(db, ranged.format(""), *minutes(420)) == [100, 777, 1300]
    assert column(db, ranged.format(", since => '2024-01-01 10:00Z'"), *minutes(420)) == [177, 700]
    db.execute("DELETE FROM a WHERE ts >= %s AND ts < %s", minutes(790, 10))
    assert column(db, ranged.format(""), *minutes(420)) == [100, 1290]
    assert "holds a gap" in failure(db, ranged.format(""), *minutes(777)).message_primary


def test_search_of_a_fleet_whose_steps_differ(db):
    for name, values in {
        "a": planted(1, [100]),
        "b": planted(2, [420]),
        "c": planted(3, [600]),
        "d": wave(10),
    }.items():
        load(db, name, values)
    db.execute(
        "CREATE TABLE f AS SELECT 1 AS id, * FROM a UNION ALL SELECT 2, * FROM b UNION ALL SELECT 4, * FROM d"
        " UNION ALL SELECT 3, * FROM c WHERE extract(minute FROM ts) % 2 = 0;"
        " SELECT registerSeries('fleet', 'f', id_column => 'id')"
    )
    call = "SELECT * FROM findMatches('ts_fleet', k => 2, query_since => %s, query_until => %s{})"
    found = rows(db, call.format(", query_sensor => 1"), *minutes(100))
    assert [each.rank for each in found] == [1, 2] and found[0].distance < found[1].distance
    assert sorted((each.sensor, each.starts_at, each.m) for each in found) == [
        ("2", minutes(420)[0], 40),
        ("3", minutes(600)[0], 20),
    ]
    assert "sensors skipped: 4" in db.notices[-1]
    assert "query_sensor => '1'" in failure(db, call.format(""), *minutes(100)).message_hint


def test_bad_searches(db):
    load(db, "a", wave(100))
    for arguments, message in {
        "": "either an array or a time range",
        ", '{1,2,4}', query_since => '2024-01-01'": "either an array or a time range",
        ", query_since => '2024-01-02', query_until => '2024-01-01'": "either an array or a time range",
        ", query_since => '2020-01-01', query_until => '2020-01-02'": "has 0 points",
        ", '{}'": "has 0 points",
        ", '{1,2}'": "has 2 points",
        ", '{{1,2,3},{4,5,6}}'": "2 dimensions",
        ", '{1,1,1}'": "is flat",
        ", '{1,NULL,3}'": "holds a gap",
        ", '{1,NaN,Infinity}'": "holds a gap",
        ", ARRAY(SELECT random() FROM generate_series(1, 101))": "has only 100",
        ", '{1,2,4}', 0": "k is 0",
        ", '{1,2,4}', max_distance => 'NaN'": "must be 0 or more",
    }.items():
        assert message in failure(db, f"SELECT * FROM findMatches('a'{arguments})").message_primary
    assert value(db, "SELECT count(*) FROM findMatches('a', '{1,1,1}', normalized => false)") == 3
    assert value(db, "SELECT count(*) FROM findMatches('a', '{1e300,-1e300,1e-300}')") == 3


def test_motif_sets_hold_every_occurrence_and_nothing_else(db):
    values, others = planted(), [250, 600, 1000]
    for at in others:
        values[at : at + 40] += 4 * np.sign(np.sin(np.arange(40) / 3 + 0.1))
    load(db, "a", values)
    found = rows(db, "SELECT * FROM discoverMotifSets('a', 50, 2)")
    sets = sorted(sorted(each.idx - 1 for each in found if each.rank == rank) for rank in (1, 2))
    for offsets, places in zip(sets, (PLACES, others), strict=True):
        shifts = set(np.subtract(places, offsets))
        assert len(shifts) == 1 and abs(shifts.pop()) < 25
    assert (found[0].occurrence, found[0].distance) == (1, 0)
    assert rows(db, "SELECT * FROM discoverMotifSets('a', 50, max_distance => 0.01)") == []
    assert value(db, "SELECT count(*) FROM mp_a_50") == 1451
