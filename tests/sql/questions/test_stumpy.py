"""On clean data and with the same exclusion zone, each function gives STUMPY's answer."""

import os
import pickle
import subprocess
import sys
from functools import cache

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tests.sql.questions import stumpy_answers
from tests.sql.questions.stumpy_answers import QUERY, RADIUS, WALKS, M
from tests.sql.tables import column, floats, load, rows, value


@cache
def answers():
    """Interpreted, STUMPY answers sooner than it would compile."""
    environment = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    return pickle.loads(subprocess.check_output([sys.executable, stumpy_answers.__file__], env=environment))


def assert_profile(db, call, distance, neighbour):
    found = floats(db, f"SELECT ARRAY[nnDist, coalesce(nnIdx, 0) - 1] FROM {call}")
    assert_array_equal(found[:, 1], neighbour)
    assert_allclose(found[:, 0][neighbour >= 0], distance[neighbour >= 0], rtol=1e-6)


def check_profiles(db, expected, plain):
    distance, neighbour, left, right = expected["profile"].T
    assert_profile(db, f"matrixProfile('a', {M}, {plain})", distance, neighbour)
    assert_profile(db, f"approximateProfile('a', {M}, '1 minute', {plain})", distance, neighbour)
    for direction, offsets in (("past", left), ("future", right)):
        call = f"matrixProfile('a', {M}, direction => '{direction}', {plain})"
        assert_array_equal(column(db, f"SELECT coalesce(nnIdx, 0) - 1 FROM {call}"), offsets)
    assert value(db, f"SELECT idx - 1 FROM discoverDiscords('a', {M}, 1, {plain})") == distance.argmax()
    assert value(db, f"SELECT left_idx - 1 FROM discoverMotifs('a', {M}, 1, {plain})") == distance.argmin()
    pan = f"panMatrixProfile('a', {M}, 16, 4, {plain})"
    assert_profile(db, f"{pan} WHERE m = 16", *expected["longer"].T[:2])
    for m, distances in expected["pan"].items():
        assert_allclose(floats(db, f"SELECT nnDist FROM {pan} WHERE m = {m}"), distances, rtol=1e-6)


def check_occurrences(db, expected, plain, radius):
    call = f"findMatches('a', %s, max_distance => 'Infinity', {plain})"
    assert_allclose(
        rows(db, f"SELECT distance, idx - 1 AS at FROM {call}", QUERY.tolist()), expected["matches"]
    )
    found = rows(db, f"SELECT distance, idx - 1 AS at FROM discoverMotifSets('a', {M}, 1, {radius}, {plain})")
    assert len(found) > 2
    assert_allclose(found, np.vstack(expected["motifs"]).T, atol=1e-5)
    assert_array_equal(
        column(db, f"SELECT idx - 1 FROM discoverChains('a', {M}, 1, {plain})"), expected["chain"]
    )
    for part, (_, offsets, _, shares, _, regimes) in expected["snippets"].items():
        found = rows(db, f"SELECT * FROM discoverSnippets('a', 16, 3, {part}, {plain})")
        assert_array_equal([each.idx - 1 for each in found], offsets)
        assert_allclose([each.share for each in found], shares)
        ranges = [(each.rank, span.lower, span.upper) for each in found for span in each.applies_idx]
        assert_array_equal(ranges, regimes + 1)


def check_channels(db, expected, plain):
    for name, farthest in (("multi", False), ("farthest", True)):
        for d, profile in enumerate(zip(*expected[name], strict=True), 1):
            assert_profile(
                db, f"multiMatrixProfile('wide', {M}, {farthest}, {plain}) WHERE dimensions = {d}", *profile
            )
    named = column(db, f"SELECT channels FROM multiMatrixProfile('wide', {M}, {plain}) WHERE dimensions = 2")
    agree = [
        ours == sorted("abc"[place] for place in theirs)
        for ours, theirs in zip(named, expected["subspaces"], strict=True)
    ]
    assert np.mean(agree) > 0.95  # STUMPY rounds the values to 8 bits first
    motif = value(db, f"SELECT idx - 1 FROM discoverMultiMotifs('wide', {M}, 1, 2, {plain})")
    assert motif == expected["multi"][0][1].round(6).argmin()
    discord = value(db, f"SELECT idx - 1 FROM discoverMultiDiscords('wide', {M}, 1, 2, {plain})")
    assert discord == expected["farthest"][0][1].argmax()
    assert value(db, f"SELECT distance FROM compareSensors('a', {M}, 'b', {plain})") == pytest.approx(
        expected["mpdist"]
    )
    (found,) = rows(db, f"SELECT * FROM discoverConsensus('wide', {M}, {plain}) WHERE is_consensus")
    assert (found.radius, "abc".index(found.channel), found.idx - 1) == pytest.approx(expected["consensus"])


@pytest.mark.parametrize("normalize", [True, False])
def test_answers_equal_stumpys(db, normalize):
    for name, values in zip("abc", WALKS, strict=True):
        load(db, name, values)
    db.execute(
        "CREATE TABLE wide AS SELECT ts, a.value a, b.value b, c.value c"
        " FROM a JOIN b USING (ts) JOIN c USING (ts)"
    )
    expected, plain = answers()[normalize], f"normalized => {normalize}"
    check_profiles(db, expected, plain)
    check_occurrences(db, expected, plain, RADIUS if normalize else 3 * RADIUS)
    check_channels(db, expected, plain)
