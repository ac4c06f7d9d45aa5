"""The private server that the other tests stand on."""

import psycopg
import pytest


def test_python_in_the_server_has_the_checkout_and_its_dependencies(db):
    db.execute(
        "DO LANGUAGE plpython3u $$ import mppostgres_kernel, numpy; plpy.notice(numpy.arange(4).sum()) $$"
    )
    assert db.notices == ["6"]


def test_an_ordinary_role_cannot_run_python(connect, role):
    with pytest.raises(psycopg.errors.InsufficientPrivilege):
        connect(role()).execute("DO LANGUAGE plpython3u 'pass'")


@pytest.mark.usefixtures("timescale")
def test_timescaledb_is_real(db):
    db.execute("CREATE TABLE t (ts timestamptz NOT NULL); SELECT create_hypertable('t', 'ts')")
    db.execute("INSERT INTO t VALUES ('2020-01-01'), ('2021-01-01')")
    assert db.execute("SELECT count(*) FROM show_chunks('t')").fetchone() == (2,)


def test_pg_cron_is_real(cron):
    assert cron.execute("SELECT cron.schedule('0 0 1 1 *', 'SELECT 1')").fetchone() == (1,)


def test_a_killed_server_recovers_committed_rows(other_server):
    server, db = other_server({"NUMBA_CPU_NAME": "generic"})
    db.execute("CREATE TABLE t AS SELECT 7 AS x")
    server.kill()
    assert not server.is_running()
    server.start()
    assert server.psql("TABLE t", database="mppostgres") == "7"
