"""With a scheduler set, the same SQL gives the same answers from Dask's workers."""

import os
import signal
import socket
import time

import psycopg
import pytest
from distributed import Client, Security

from tests.cluster import loopback_cluster
from tests.sql.tables import failure, rows, value
from tests.sql.waiting import in_background, noise_table, wait_for, wait_until_computing

DIGEST = "SELECT count(*), sum(hashtextextended(found::text, 0)) FROM {} found"
PROFILE = DIGEST.format("matrixProfile('noise', 64, store => false)")
DIAGNOSIS = "SELECT value, problem FROM diagnoseInstall() WHERE item = 'Dask'"


@pytest.fixture(scope="module")
def cluster():
    with loopback_cluster() as started:
        yield started


def use(db, address):
    db.execute("UPDATE mppostgres.settings SET scheduler = %s", [address])


def test_profiles_joins_and_fleets_give_the_same_answers(db, cluster):
    noise_table(db, "noise", 100_000)
    db.execute(
        "CREATE TABLE readings AS SELECT id, i, sin(value * id * 99) AS value"
        " FROM noise, generate_series(1, 2) id;"
        " SELECT registerSeries('fleet', 'readings', time_column => 'i', id_column => 'id')"
    )
    for call in (
        "matrixProfile('noise', 64, store => false)",
        "joinMatrixProfile('noise', 'ts_fleet', 64, other_sensor => 2, store => false)",
        "discoverMotifs('ts_fleet', 64, store => false)",
    ):
        use(db, None)
        expected, tasks = rows(db, DIGEST.format(call)), cluster.scheduler.n_tasks
        use(db, cluster.scheduler_address)
        assert rows(db, DIGEST.format(call)) == expected
        assert cluster.scheduler.n_tasks > tasks
    assert rows(db, DIAGNOSIS) == [(f"2 threads at {cluster.scheduler_address}", None)]


def test_progress_shows_and_a_cancel_stops_the_workers(db, connect, cluster):
    noise_table(db, "noise", 1_500_000)
    use(db, cluster.scheduler_address)
    caller = connect()
    call = in_background(caller, PROFILE)
    wait_for(db, "SELECT max(percent_done) > 0 FROM mppostgres.progress")
    caller.cancel_safe()
    with pytest.raises(psycopg.errors.QueryCanceled):
        call.result(timeout=2)
    deadline = time.monotonic() + 10
    while cluster.scheduler.tasks:
        assert time.monotonic() < deadline
        time.sleep(0.05)
    assert value(caller, "SELECT count(*) FROM discoverDiscords('noise', 20, until => 500)") == 3


def test_an_unreachable_scheduler_is_an_error_only_for_work_that_needs_it(db):
    noise_table(db, "noise", 100_000)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        use(db, f"tcp://127.0.0.1:{deaf.getsockname()[1]}")
        error = failure(db, PROFILE)
        assert (error.sqlstate, error.message_primary) == ("38000", "the Dask scheduler cannot be reached")
        assert "cannot be reached" in rows(db, DIAGNOSIS)[0].problem
        assert value(db, "SELECT count(*) FROM discoverDiscords('noise', 20, until => 500)") == 3


@pytest.mark.long
def test_a_scheduler_that_dies_is_an_error(db, connect):
    noise_table(db, "noise", 1_500_000)
    with loopback_cluster(1) as cluster:
        use(db, cluster.scheduler_address)
        caller = connect()
        call = in_background(caller, PROFILE)
        wait_until_computing(db, caller)
        wait_for(db, "SELECT max(percent_done) > 0 FROM mppostgres.progress")
    with pytest.raises(psycopg.Error, match="scheduler was lost"):
        call.result(timeout=20)


@pytest.mark.long
def test_a_killed_worker_costs_only_time(db, connect, cluster):
    noise_table(db, "noise", 600_000)
    expected = rows(db, PROFILE)
    use(db, cluster.scheduler_address)
    with Client(cluster, set_as_default=False) as client:
        victim = min(client.run(os.getpid).values())
    call = in_background(connect(), PROFILE)
    wait_for(db, "SELECT max(percent_done) > 0 FROM mppostgres.progress")
    os.kill(victim, signal.SIGKILL)
    assert call.result(timeout=120) == expected


@pytest.mark.long
def test_tls(server, other_server):
    key, certificate = server.folder / "dask.key", server.folder / "dask.pem"
    request = ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-days", "1", "-subj", "/CN=dask"]
    server.run("openssl", *request, "-keyout", key, "-out", certificate)
    files = {
        f"tls_{role}_{part}": str(path)
        for role in ("client", "scheduler", "worker")
        for part, path in (("key", key), ("cert", certificate))
    }
    security = Security(tls_ca_file=str(certificate), require_encryption=True, **files)
    settings = {"CA_FILE": certificate, "CLIENT__CERT": certificate, "CLIENT__KEY": key}
    _, trusted = other_server(
        {f"DASK_DISTRIBUTED__COMM__TLS__{name}": str(path) for name, path in settings.items()}
    )
    _, stranger = other_server()
    with loopback_cluster(1, security=security, protocol="tls://") as cluster:
        for db in (trusted, stranger):
            noise_table(db, "noise", 100_000)
            use(db, cluster.scheduler_address)
        assert rows(trusted, PROFILE)[0].count == 99_937 and cluster.scheduler.n_tasks
        assert "cannot be reached" in failure(stranger, PROFILE).message_primary
