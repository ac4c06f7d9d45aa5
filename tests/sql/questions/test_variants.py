"""Arguments that change what a discord or motif is, and the anytime profile."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tests.kernel import naive
from tests.sql.tables import append, column, failure, floats, load, rows, value, wave
from tests.sql.waiting import noise_table


def test_a_fault_that_happened_twice_shows_at_the_second_neighbour(db):
    values = wave(900)
    values[500:550] = values[200:250] = 0.7 * np.sin(np.arange(50) * 1.3)
    values[700:710] += 0.8
    load(db, "a", values)
    for rank in (2, 3):
        distance, neighbour = naive.self_join(values, 50, rank=rank)
        assert_allclose(
            floats(db, f"SELECT nnDist FROM matrixProfile('a', 50, neighbor => {rank})"), distance
        )
        assert_array_equal(
            column(db, f"SELECT nnIdx - 1 FROM matrixProfile('a', 50, neighbor => {rank})"), neighbour
        )
    assert abs(value(db, "SELECT idx FROM discoverDiscords('a', 50, 1)") - 700) < 50
    twice = column(db, "SELECT idx FROM discoverDiscords('a', 50, 2, neighbor => 2) ORDER BY 1")
    assert twice == pytest.approx([200, 500], abs=15)


def test_later_data_changes_no_distance_to_the_past(db):
    values = load(db, "a", wave(1000, fault=600))
    profile = "SELECT idx, nnDist, nnIdx FROM matrixProfile('a', 50, direction => 'past')"
    discord = "SELECT idx, distance FROM discoverDiscords('a', 50, 1, direction => 'past')"
    before, found = rows(db, profile), rows(db, discord)
    assert abs(found[0].idx - 600) < 50  # not one of the first windows, which have hardly any past
    append(db, "a", values, 1000)
    assert rows(db, profile)[: len(before)] == before
    assert rows(db, discord) == found


def test_height_counts_only_in_plain_distance(db):
    values = wave(1500, fault=300)
    values[1000:1100] *= 4
    load(db, "a", values)
    assert abs(value(db, "SELECT idx FROM discoverDiscords('a', 50, 1)") - 300) < 50
    assert abs(value(db, "SELECT idx FROM discoverDiscords('a', 100, 1, normalized => false)") - 1000) < 50


def test_discords_and_motifs_of_unknown_length(db):
    load(db, "a", wave(3000, fault=1800))
    found = rows(db, "SELECT * FROM discoverDiscords('a', 5, 4, max_m => '2 hours')")
    assert found[0].m >= 20 and found[0].idx - 30 < 1800 < found[0].idx + found[0].m
    spans = sorted((each.idx, each.idx + each.m) for each in found)
    assert len(spans) == 4 and (np.diff(np.ravel(spans)) >= 0).all()
    same = "SELECT idx, distance FROM discoverDiscords('a', %s, 1, store => false)"
    assert rows(db, same, found[0].m) == [(found[0].idx, found[0].distance)]
    assert column(db, "SELECT m FROM mppostgres.discords ORDER BY rank") == [each.m for each in found]
    assert (
        abs(value(db, "SELECT idx FROM discoverDiscords('a', k => 1, max_m => 80, neighbor => 2)") - 1800)
        < 80
    )

    rng = np.random.default_rng(1)
    steps = rng.normal(size=3000)
    steps[2000:2150] = steps[500:650] + 0.1 * rng.normal(size=150)
    load(db, "b", steps.cumsum())
    (motif,) = rows(db, "SELECT * FROM discoverMotifs('b', 10, 1, max_m => 400)")
    assert motif.right_idx - motif.left_idx == 1500 and 100 <= motif.m <= 200
    assert "below m" in failure(db, "SELECT * FROM discoverMotifs('b', 50, max_m => 20)").message_primary
    assert (
        "has only 3000" in failure(db, "SELECT * FROM discoverMotifs('b', 50, max_m => 5000)").message_primary
    )
    lengths = column(
        db, "SELECT DISTINCT m FROM panMatrixProfile('a') WHERE score BETWEEN 0 AND 1.5 ORDER BY 1"
    )
    assert lengths[0] < 25 and lengths[-1] == pytest.approx(100, abs=4) and len(lengths) > 8


def test_an_approximate_profile_says_so_and_is_never_stored(db):
    noise_table(db, "a", 20_000)
    db.execute("CREATE TEMP TABLE rough AS SELECT * FROM approximateProfile('a', 30, '1 microsecond')")
    assert "approximate" in db.notices[-1]
    assert value(db, "SELECT count(*) FROM mppostgres.mpd") == 0
    (found,) = rows(
        db,
        "SELECT avg(is_exact::int) AS exact, bool_and(rough.nnDist >= p.nnDist) AS above,"
        " count(rough.nnDist), bool_and(rough.nnIdx = p.nnIdx) FILTER (WHERE is_exact) AS same"
        " FROM rough JOIN matrixProfile('a', 30) p USING (idx)",
    )
    assert 0 < found.exact < 0.1 and found.above and found.same and found.count == 19_971
    assert (
        "positive interval" in failure(db, "SELECT * FROM approximateProfile('a', 30, '0')").message_primary
    )
