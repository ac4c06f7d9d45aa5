"""The server behind `make psql` and `make dsn`, whose database lasts."""

import shutil
import time

from . import installation, runtime
from .host import SetupError, digest, exclusive, say, stamped
from .server import DATABASE, Server, remove_abandoned_servers


def _server() -> Server:
    return Server(runtime.state() / "main")


def start() -> Server:
    installation.update()
    server = _server()
    with exclusive(runtime.state()):
        server.start()
        scripts = sorted(installation.extension_folder().glob("mppostgres*"))
        with stamped(server.folder / "scripts", digest(*(path.read_bytes() for path in scripts))) as due:
            if due and _has_database(server):
                _reload_database(server)
        if not _has_database(server):
            server.psql(f"CREATE DATABASE {DATABASE}")
        server.psql("CREATE EXTENSION IF NOT EXISTS mppostgres CASCADE", database=DATABASE)
    return server


def stop() -> None:
    with exclusive(runtime.state()):
        _server().stop()
        remove_abandoned_servers()


def destroy() -> None:
    stop()
    for folder in (installation.prefix().parent, runtime.state()):
        shutil.rmtree(folder, ignore_errors=True)


def _has_database(server: Server) -> bool:
    return bool(server.psql(f"SELECT 1 FROM pg_database WHERE datname = '{DATABASE}'"))


def _reload_database(server: Server) -> None:
    """The SQL changed, but its version did not, so there is no upgrade script: dump and restore.

    Unlike dropping the extension, this keeps its directories and the user's views on its functions.
    """
    say("The extension's SQL changed: reloading the database")
    old, dump = f"{DATABASE}_before_{time.time_ns() // 10**6}", server.folder / "reload.dump"
    # Broken SQL should fail here, while the database is still in its place.
    server.psql("BEGIN", "CREATE EXTENSION IF NOT EXISTS mppostgres CASCADE", "ROLLBACK")
    server.psql(
        f"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = '{DATABASE}'",
        f"ALTER DATABASE {DATABASE} RENAME TO {old}",
        f"CREATE DATABASE {DATABASE}",
    )
    try:
        server.run("pg_dump", "--format=custom", "--compress=0", "--file", dump, server.dsn(old))
        server.run("pg_restore", "--dbname", f"{server.dsn()} options=-ctimescaledb.restoring=on", dump)
        server.psql(f"DROP DATABASE {old} WITH (FORCE)")
    except SetupError as error:
        say(f"{error}\nNot everything fits the new SQL. The database as it was is kept as {old}.")
    dump.unlink(missing_ok=True)
