from dataclasses import replace

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from mppostgres_kernel.errors import InputError
from mppostgres_kernel.profiles import ab_join, engine, self_join, update_ab_join, update_self_join
from tests.kernel import dirty

NAMES = list(dirty.all_cases(0, 64))


def edited(values, m, rng):
    """The series after some appends, expiries, late rows, deletes and updates, and its windows' origin."""
    values, source = values.copy(), np.arange(len(values))
    for _ in range(rng.integers(1, 4)):
        at = rng.choice([0, len(values), rng.integers(len(values))])
        dropped, added = rng.integers(0, 20, 2)
        fresh = np.resize(values[rng.integers(len(values)) :], added)
        values = np.concatenate([values[:at], fresh, values[at + dropped :]])
        source = np.concatenate([source[:at], np.full(added, -9), source[at + dropped :]])
    sources = sliding_window_view(source, m)
    return values, np.where((np.diff(sources) == 1).all(axis=1), sources[:, 0], -1)


def assert_same(found, expected):
    np.testing.assert_array_equal(found.neighbour, expected.neighbour)
    np.testing.assert_array_equal(found.distance, expected.distance)


@pytest.mark.parametrize("direction", ["both", "past", "future"])
@pytest.mark.parametrize("name", NAMES)
def test_updates_equal_a_rebuild(name, direction):
    rng = np.random.default_rng([NAMES.index(name), *direction.encode()])
    m, options = int(rng.integers(3, 40)), {"direction": direction, "normalize": bool(rng.random() < 0.7)}
    values = dirty.all_cases(m, 800)[name]
    profile = self_join(values, m, **options)
    for _ in range(4):
        values, origin = edited(values, m, rng)
        profile = update_self_join(values, m, profile, origin, **options)
        assert_same(profile, self_join(values, m, **options))


@pytest.mark.parametrize("name", NAMES)
def test_updated_joins_equal_a_rebuild(name):
    rng = np.random.default_rng(NAMES.index(name))
    values, other = dirty.all_cases(0, 400)[name], dirty.all_cases(1, 500)[name]
    profile = ab_join(values, other, 10)
    for _ in range(3):
        (values, origin), (other, other_origin) = edited(values, 10, rng), edited(other, 10, rng)
        profile = update_ab_join(values, other, 10, profile, origin, other_origin)
        assert_same(profile, ab_join(values, other, 10))


@pytest.mark.parametrize("shift", [1, -1])
def test_windows_that_enter_or_leave_the_trivial_zone(shift):
    # All windows of a ramp are alike, so any increasing origin is true.
    before, origin = np.arange(60.0), np.arange(40)
    origin[6:] += shift
    origin[6] = -1 if shift < 0 else origin[6]
    for direction in "both", "future":
        previous = self_join(before, 10, direction=direction)
        found = update_self_join(before[:49], 10, previous, origin, direction=direction)
        assert_same(found, self_join(before[:49], 10, direction=direction))


def test_an_append_computes_only_the_new_tiles(monkeypatch):
    values = dirty.cases(0, 20_020)["clean"]
    previous, work, run = self_join(values[:-20], 32), [], engine.Join.run
    monkeypatch.setattr(engine.Join, "run", lambda join: (work.append(join.work), run(join)))
    update_self_join(values, 32, previous, np.append(np.arange(len(previous.distance)), [-1] * 20))
    assert 0 < sum(work) < len(values) ** 2 / 50


def test_entries_that_cannot_be_right_are_computed_again():
    values = dirty.cases(0, 2000)["outage"]
    sound = self_join(values, 16)
    distance, neighbour, origin = (
        sound.distance.copy(),
        sound.neighbour.copy(),
        np.arange(len(sound.distance)),
    )
    neighbour[:7] = [-1, -5, len(origin), 2**63 - 1, -(2**63), 6, np.isnan(distance).argmax()]
    distance[7:10] = [np.nan, -1, np.inf]
    assert_same(
        update_self_join(values, 16, replace(sound, distance=distance, neighbour=neighbour), origin), sound
    )
    cut_short = replace(sound, distance=sound.distance[:50], neighbour=sound.neighbour[:50])
    assert_same(update_self_join(values, 16, cut_short, origin), sound)
    origin[-1] = 2**62
    assert_same(update_self_join(values, 16, sound, origin), sound)


def test_a_profile_or_origin_of_something_else_is_refused():
    values = dirty.cases(0, 100)["clean"]
    previous, origin = self_join(values, 10), np.arange(91)
    for m, given, words in (
        (10, origin[1:], "90 entries for 91"),
        (10, origin[::-1], "increase"),
        (11, origin[1:], "m = 10"),
    ):
        with pytest.raises(InputError, match=words):
            update_self_join(values, m, previous, given)
