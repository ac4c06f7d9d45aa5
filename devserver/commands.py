"""What the Makefile's targets do."""

import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn

from . import installation, main_server, runtime
from .host import CHECKOUT, SetupError


def _become(*command: str | Path, **environment: str) -> NoReturn:
    os.execve(command[0], command, os.environ | environment)


def dsn() -> None:
    print(main_server.start().dsn())


def psql(*arguments: str) -> None:
    server = main_server.start()
    _become(server.bin / "psql", "--dbname", server.dsn(), "--set=SHOW_CONTEXT=never", *arguments)


def python(*arguments: str) -> None:
    """The server's Python, on the installed copy of the code and its compiled kernels."""
    installation.update()
    _become(
        runtime.python(), *arguments, PYTHONPATH=f"{installation.code()}:{CHECKOUT}", PYTHONNOUSERSITE="1"
    )


def tool(*arguments: str) -> None:
    """A module of the server's Python that needs no installed code."""
    _become(runtime.python(), "-E", "-s", "-m", *arguments)


if __name__ == "__main__":
    commands: dict[str, Callable[..., None]] = {
        command.__name__: command
        for command in (dsn, psql, python, tool, main_server.stop, main_server.destroy)
    }
    try:
        commands[sys.argv[1]](*sys.argv[2:])
    except SetupError as error:
        sys.exit(str(error))
