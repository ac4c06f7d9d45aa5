"""Fixtures for tests on a real server. Each pytest worker has its own, started on first use."""

import itertools
from contextlib import ExitStack

import psycopg
import pytest

from devserver.server import temporary_server
from tests.needs import need_addon

TEMPLATE = "with_extension"
serial = itertools.count(1)


class Notice(str):
    """A notice's message, with its other fields as attributes."""

    def __new__(cls, diagnostic):
        notice = super().__new__(cls, diagnostic.message_primary)
        notice.severity, notice.sqlstate = diagnostic.severity_nonlocalized, diagnostic.sqlstate
        notice.detail, notice.hint = diagnostic.message_detail, diagnostic.message_hint
        return notice


def open_connection(dsn, **options):
    connection = psycopg.connect(dsn, **{"autocommit": True} | options)
    connection.notices = []
    connection.add_notice_handler(lambda diagnostic: connection.notices.append(Notice(diagnostic)))
    return connection


def pytest_addoption(parser):
    parser.addoption("--image", help="run the SQL tests against a container of this Docker image")


def start_server(image):
    if image:
        from tests.container import container_server

        return container_server(image)
    return temporary_server(fsync="off")


@pytest.fixture(scope="session")
def server(pytestconfig):
    with start_server(pytestconfig.getoption("image")) as server:
        server.psql(f"CREATE DATABASE {TEMPLATE}")
        server.psql("CREATE EXTENSION mppostgres CASCADE", database=TEMPLATE)
        yield server


@pytest.fixture
def database(server):
    """The name of a fresh database with the extension. Roles made during the test go with it."""
    name = f"test_{next(serial)}"
    with open_connection(server.dsn("postgres")) as admin:
        admin.execute(f"CREATE DATABASE {name} TEMPLATE {TEMPLATE} STRATEGY file_copy")
    yield name
    if not server.is_running():
        server.start()
    with open_connection(server.dsn("postgres")) as admin:
        others = "SELECT oid::regrole::text FROM pg_roles WHERE oid >= 16384"
        extra = "SELECT quote_ident(datname) FROM pg_database WHERE oid >= 16384 AND datname <> %s"
        for (each,) in admin.execute(extra, [TEMPLATE]).fetchall():
            admin.execute(f"DROP DATABASE {each} WITH (FORCE)")
        for (each,) in admin.execute(others).fetchall():
            admin.execute(f"DROP OWNED BY {each}; DROP ROLE {each}")


@pytest.fixture
def connect(server, database):
    """connect(user=None, **options) opens another autocommit connection to the test's database."""
    connections = []

    def connect(user=None, **options):
        connections.append(open_connection(server.dsn(database), user=user, **options))
        return connections[-1]

    yield connect
    for connection in connections:
        connection.close()


@pytest.fixture
def db(connect):
    return connect()


@pytest.fixture
def role(db):
    """role() makes a login role with no grants, and returns its name."""

    def role():
        name = f"role_{next(serial)}"
        db.execute(f"CREATE ROLE {name} LOGIN")
        return name

    return role


@pytest.fixture
def timescale(db):
    need_addon("timescaledb")
    db.execute("CREATE EXTENSION timescaledb")
    db.notices.clear()


@pytest.fixture
def cron(connect):
    """A connection to the database that holds pg_cron: use cron.schedule_in_database there."""
    need_addon("pg_cron")
    connection = connect(dbname="postgres")
    connection.execute("CREATE EXTENSION pg_cron")
    yield connection
    connection.execute("DROP EXTENSION pg_cron")


@pytest.fixture
def other_server():
    """other_server(environment, **settings) starts a server for this test alone; returns (server, db)."""
    with ExitStack() as stack:

        def other_server(environment=None, **settings):
            server = stack.enter_context(temporary_server(environment, **settings))
            server.psql("CREATE DATABASE mppostgres")
            db = open_connection(server.dsn())
            stack.callback(db.close)
            db.execute("CREATE EXTENSION mppostgres CASCADE")
            db.notices.clear()
            return server, db

        yield other_server
