"""What the first version stored is still there, and in use, after ALTER EXTENSION UPDATE."""

import shutil
import subprocess

import psycopg

from devserver.host import CHECKOUT, run
from mppostgres_kernel import __version__
from tests.setup.checkouts import Checkout

FIRST = "0.1.0"
VERSION_FILE = "kernel/mppostgres_kernel/__init__.py"
STORE = """
CREATE TABLE readings AS SELECT i, sin(i * i) AS x, cos(i * i) AS y FROM generate_series(1, 600) i;
SELECT registerSeries('pump', 'readings', value_columns => '{x}');
CREATE VIEW odd AS SELECT rank, idx FROM discoverDiscords('ts_pump', 16);
TABLE odd;
UPDATE mppostgres.settings SET threads = 1;
"""
STORED = [
    "SELECT name, length FROM mppostgres.tsd",
    "SELECT kind, m, result_table::text FROM mppostgres.mpd",
    "SELECT threads FROM mppostgres.settings",
    "SELECT idx, nnIdx FROM mp_pump_16 ORDER BY idx",
    "SELECT rank, idx FROM mppostgres.discords ORDER BY rank",
    "TABLE odd",
]
NEXT_SCRIPT = """
CREATE OR REPLACE FUNCTION mppostgres.version() RETURNS text LANGUAGE sql IMMUTABLE RETURN '@version@';
-- include 200_series.sql
-- include 240_directories.sql
"""


def go_back_to_first_version(path):
    """To the tree just before the version was first raised."""
    raised = run("git", "log", "-1", "--format=%H", f'-S"{FIRST}"', "--", VERSION_FILE, cwd=CHECKOUT).strip()
    tree = subprocess.check_output(
        ["git", "archive", f"{raised}^", "sql", "kernel", "plpython"], cwd=CHECKOUT
    )
    for folder in ("sql", "kernel", "plpython"):
        shutil.rmtree(path / folder)
    subprocess.run(["tar", "-x", "-C", path], input=tree, check=True)


def go_one_version_past_current(path):
    """So that there is a step to take even while the first version is the current one."""
    shutil.rmtree(path)
    checkout = Checkout(path)
    (path / VERSION_FILE).write_text((path / VERSION_FILE).read_text().replace(f'"{__version__}"', '"99.0"'))
    (path / f"extension/mppostgres_install/upgrades/{__version__}--99.0.sql").write_text(NEXT_SCRIPT)
    # Installs the files, and unlike `make dsn` leaves the database as it is.
    checkout.make("test", "ARGS=--version")


def stored(db):
    return [db.execute(query).fetchall() for query in STORED]


def test_stored_data_survives_an_upgrade(tmp_path):
    checkout = Checkout(tmp_path / "checkout")
    if __version__ != FIRST:
        go_back_to_first_version(checkout.path)
    try:
        dsn = checkout.make("dsn").strip()
        with psycopg.connect(dsn, autocommit=True) as db:
            db.execute(STORE)
            before = stored(db)
        assert all(before)
        go_one_version_past_current(checkout.path)
        with psycopg.connect(dsn, autocommit=True) as db:
            db.execute("ALTER EXTENSION mppostgres UPDATE")
            assert db.execute("SELECT mppostgres.version()").fetchone() == ("99.0",)
            assert stored(db) == before
            db.execute("INSERT INTO readings VALUES (601, 0.5, 0.5)")
            db.execute("CALL refreshProfiles()")
            assert db.execute("SELECT count(*) FROM mp_pump_16").fetchone() == (601 - 15,)
    finally:
        checkout.make("destroy")
