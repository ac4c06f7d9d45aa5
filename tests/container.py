"""The image in the private server's place, for `make test-docker`."""

import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest
from testcontainers.core.container import DockerContainer
from testcontainers.core.wait_strategies import (
    CompositeWaitStrategy,
    ExecWaitStrategy,
    LogMessageWaitStrategy,
)

from devserver import installation
from devserver.host import run
from devserver.server import Server

# The first start runs a server for its scripts, stops it, and only then starts the real one.
READY = CompositeWaitStrategy(
    LogMessageWaitStrategy("init process complete"), ExecWaitStrategy(["pg_isready"])
)


class ContainerServer(Server):
    """Reached with the private server's client programs, through a socket in a shared folder."""

    def run(self, program, *arguments):
        return run(self.bin / program, *arguments)

    def is_running(self):
        return True

    def pid(self):
        pytest.skip("the server's processes are in a container")

    @property
    def log(self):
        pytest.skip("the server's log is in a container")


@contextmanager
def container_server(image):
    installation.update()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as private:
        sockets = Path(private, "sockets")
        sockets.mkdir()
        container = (
            DockerContainer(image)
            .with_env("POSTGRES_HOST_AUTH_METHOD", "trust")
            # The image's first start would put the extension in postgres, where tests expect nothing.
            .with_env("POSTGRES_DB", "mppostgres")
            .with_command(
                "postgres -c listen_addresses= -c fsync=off -c timescaledb.max_background_workers=0"
            )
            .with_volume_mapping(str(sockets), "/var/run/postgresql", "rw")
            .waiting_for(READY)
        )
        with container:
            yield ContainerServer(sockets)
