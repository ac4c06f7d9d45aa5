"""The paper's three cases: the scripts in examples/, on their own data and on public data."""

import numpy as np
import pytest
from psycopg.rows import namedtuple_row

from devserver.host import CHECKOUT
from tests.sql.public_data import load_csv
from tests.sql.tables import column, failure, load, rows, value
from tests.vibration import vibration


def example(db, name):
    """The rows of the script's last statement."""
    cursor = db.cursor(row_factory=namedtuple_row).execute(
        (CHECKOUT / "examples" / f"{name}.sql").read_text()
    )
    while cursor.nextset():
        pass
    return cursor.fetchall()


def test_meter_swap(db):
    first, second, _ = example(db, "meter_swap")
    assert (first.sensor, first.other_sensor) == ("3", "7")
    assert first.score < second.score / 10

    db.execute("SET timezone = 'UTC'; INSERT INTO meters SELECT ts, 99, kwh FROM meters LIMIT 1000")
    pairs = rows(db, "SELECT * FROM rankMeterSwaps('ts_meters', date '2015-11-09', 168, k => 1000)")
    assert len(pairs) == 28
    assert "99" in db.notices[-1]
    for name, comparison in (("head", "<"), ("tail", ">=")):
        db.execute(f"CREATE VIEW {name} AS SELECT * FROM meters WHERE ts {comparison} '2015-11-09'")
        db.execute(f"SELECT registerSeries('{name}', '{name}', id_column => 'meter')")
    closest = (
        "SELECT min(nnDist)"
        " FROM joinMatrixProfile('ts_head', 'ts_tail', 168, sensor => 3, other_sensor => %s)"
    )
    assert pairs[0].swap_score == pytest.approx(value(db, closest, 7) / value(db, closest, 3))
    assert pairs[0].score == pytest.approx(pairs[0].swap_score * pairs[0].reverse_swap_score)

    for arguments, words in (
        ("'2020-01-01'", "0 of 9 meters"),
        ("NULL", "swapped_at is NULL"),
        ("'x'", "swapped_at"),
    ):
        assert words in failure(db, f"SELECT rankMeterSwaps('ts_meters', {arguments}, 24)").message_primary


def test_a_swap_of_two_phoenix_meters(db, server):
    load_csv(server, db, "phoenix", "bdg/phoenix_2015.csv.gz")
    db.execute(
        'UPDATE phoenix SET "Office_Abbey" = "Office_Ava", "Office_Ava" = "Office_Abbey"'
        " WHERE timestamp >= '2015-11-09 12:00'"
    )
    found = rows(
        db, "SELECT sensor, other_sensor FROM rankMeterSwaps('phoenix', '2015-11-09 12:00', '1 week', 1)"
    )
    assert found == [("Office_Abbey", "Office_Ava")]


def test_unusual_weeks(db, server):
    def first_weeks(found):
        return [(each.starts_at.month, each.ends_at.day >= 24) for each in found if each.rank == 1]

    assert first_weeks(example(db, "unusual_weeks")) == [(12, True)] * 3

    db.execute("DROP TABLE campus")
    load_csv(server, db, "zurich", "bdg/zurich_2013.csv.gz")
    db.execute("CREATE VIEW campus (ts, office, classroom, laboratory) AS TABLE zurich")
    found = example(db, "unusual_weeks")
    assert first_weeks(found) == [(12, True)] * 3
    assert [float(each.distance) for each in found if each.rank == 1] == [12.2498, 8.3801, 11.4923]
    assert "missing points bridged: 1; repeated rows merged: 1" in db.notices[-1]
    office = "SELECT idx FROM discoverDiscords('campus', '1 week', channel => 'office')"
    assert column(db, office) == [8583, 5880, 4956]


def test_on_and_off(db):
    periods = example(db, "on_off")
    assert [each.state for each in periods] == ["off", "on"] * 8 + ["off"]
    assert (float(periods[0].on_share), float(periods[0].ratio)) == pytest.approx((0.4, 2 / 3), abs=0.002)
    assert sum(each.duration.total_seconds() for each in periods) == pytest.approx(180)

    signal, on = vibration(3, 0.5, "rumble")
    load(db, "fan", signal)
    starts = column(db, "SELECT idx FROM discoverOnOffPeriods('fan') WHERE state = 'on'")
    np.testing.assert_allclose(starts, np.flatnonzero(np.diff(on))[::2], atol=200)
    always_off = "SELECT discoverOnOffPeriods('fan', until => '2024-01-02')"
    assert "quiet state" in failure(db, always_off).message_primary


def test_on_and_off_for_the_refit_appliances(db, server):
    load_csv(server, db, "house", "refit/house2_2014-03_05.csv.gz")
    for appliance, minutes in {
        "Kettle": (1, 4),
        "Dishwasher": (100, 130),
        "WashingMachine": (70, 120),
        "Microwave": (1, 5),
    }.items():
        on = rows(
            db, "SELECT * FROM discoverOnOffPeriods('house', channel => %s) WHERE state = 'on'", appliance
        )
        drawing = value(db, f'SELECT avg(("{appliance}" > 20)::int)::float8 FROM house')
        assert on[0].on_share == pytest.approx(drawing, abs=0.02)
        assert minutes[0] <= np.median([each.length for each in on]) <= minutes[1]
