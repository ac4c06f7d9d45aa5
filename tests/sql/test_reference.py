"""Known discords of public data: MIT-BIH (Moody and Mark) and Building Data Genome (Miller and Meggers)."""

import gzip

import numpy as np
import pytest

from tests.datasets import dataset
from tests.sql.tables import column, rows

ECG = {
    106: [(632818, 14.69813), (69016, 14.37015), (263111, 14.24337)],
    119: [(552584, 15.25510), (563925, 11.99874), (571311, 11.80490)],
}
ZURICH = {
    "Office_Travis": [(8583, 12.2498), (5879, 10.3963), (4955, 9.5475)],
    "UnivClass_Teri": [(8469, 8.3801), (9, 8.2903), (3278, 7.8557)],
    "UnivLab_Tracy": [(8569, 11.5900), (3079, 9.7964), (8, 9.3292)],
}


def copy(db, target, name):
    with db.cursor().copy(f"COPY {target} FROM STDIN (FORMAT csv, HEADER)") as stream:
        stream.write(gzip.decompress(dataset(name).read_bytes()))


def assert_discords(db, call, expected):
    np.testing.assert_allclose(rows(db, f"SELECT idx, distance FROM {call}"), expected, rtol=0, atol=1e-4)


@pytest.mark.parametrize("record", ECG)
def test_ecg(db, record):
    db.execute("CREATE TABLE ecg (sample int, mlii int, v1 int)")
    copy(db, "ecg", f"mitbih/{record}.csv.gz")
    assert_discords(db, "discoverDiscords('ecg', 192, 3, channel => 'mlii')", ECG[record])
    assert "pruned" in db.notices[-1]
    assert column(db, "SELECT kind FROM mppostgres.mpd") == ["discords"]


def test_ecg_as_a_hypertable_from_its_full_profile(db, timescale):
    db.execute("CREATE TABLE raw (sample int, mlii int, v1 int)")
    copy(db, "raw", "mitbih/106.csv.gz")
    db.execute("CREATE TABLE ecg (ts timestamptz NOT NULL, mlii int)")
    db.execute("SELECT create_hypertable('ecg', by_range('ts', interval '5 minutes'))")
    db.execute(
        "INSERT INTO ecg SELECT timestamptz '2024-01-01' + sample / 360.0 * interval '1 s', mlii FROM raw"
    )
    assert_discords(db, "discoverDiscords('ecg', 192, 3, store => true)", ECG[106])
    assert column(db, "SELECT count(*) FROM mp_ecg_192") == [650_000 - 191]


def test_zurich_in_file_order(db):
    db.execute(f"CREATE TABLE zurich (line serial, at timestamp, {' float8, '.join(ZURICH)} float8)")
    copy(db, f"zurich (at, {', '.join(ZURICH)})", "bdg/zurich_2013.csv.gz")
    db.execute("SELECT registerSeries('campus', 'zurich', time_column => 'line')")
    for building, expected in ZURICH.items():
        assert_discords(db, f"discoverDiscords('ts_campus', 168, 3, channel => '{building}')", expected)
