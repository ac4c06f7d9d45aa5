"""Every public series loads with \\copy and is mined with nothing but its column named."""

import math

import pytest

from tests.datasets import dataset
from tests.sql.public_data import load_csv
from tests.sql.tables import rows

FILES = {
    "bdg": "*.gz",
    "buoy": "41046_2012.csv",
    "hydraulic": "*.gz",
    "mitbih": "*.gz",
    "nab": "*/*.gz",
    "refit": "*.gz",
    "rotor": "*.gz",
    "skab": "*/*.gz",
    "tssb": "*.gz",
    "ucr": "*.gz",
}
LABELS = ("anomaly", "changepoint")


def mine_file(server, db, name):
    for channel, kind in load_csv(server, db, "series", name).items():
        if kind == "float8" and channel not in LABELS:
            found = rows(
                db, "SELECT * FROM discoverDiscords('series', channel => %s, store => false)", channel
            )
            assert len(found) == 3, (name, channel, db.notices[-1])
            assert all(math.isfinite(value) for each in found for value in [each.score, *each.subsequence])
    db.execute("DROP TABLE series")


def test_the_dirtiest_files(server, db):
    for name in (
        "nab/realTraffic/TravelTime_387.csv.gz",
        "nab/realKnownCause/rogue_agent_key_hold.csv.gz",
        "nab/realAWSCloudwatch/ec2_disk_write_bytes_1ef3de.csv.gz",
        "skab/valve1/2.csv.gz",
        "buoy/41046_2012.csv",
    ):
        mine_file(server, db, name)


@pytest.mark.long
@pytest.mark.parametrize("folder", FILES)
def test_every_file(server, db, folder):
    paths = sorted(dataset(folder).glob(FILES[folder]))
    assert paths
    for path in paths:
        mine_file(server, db, str(path.relative_to(dataset(""))))
