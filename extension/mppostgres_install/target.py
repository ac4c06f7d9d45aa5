"""The PostgreSQL installation that a pg_config names, and the Python inside it."""

import argparse
import json
import os
import pwd
import re
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from . import probe

OLDEST_POSTGRES = 15
OLDEST_PYTHON = (3, 11)

Ask = Callable[[Callable[[str], None]], dict[str, str]]


class InstallError(Exception):
    """A fact and its remedy, shown without a traceback."""


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--pg-config", default=os.environ.get("PG_CONFIG", "pg_config"), help="the server's pg_config program"
    )
    parser.add_argument("--user", default="postgres", help="the account that runs the server; used when root")


@contextmanager
def plain_errors() -> Iterator[None]:
    try:
        yield
    except InstallError as error:
        raise SystemExit(f"mppostgres: {error}") from None
    except PermissionError as error:
        raise SystemExit(f"mppostgres: may not write {error.filename}.\nRun this with sudo.") from None


def run(*command: str | Path, **options: Any) -> str:
    done = subprocess.run(command, capture_output=True, text=True, **options)
    if done.returncode:
        raise InstallError(f"{Path(command[0]).name} failed:\n{done.stdout[-2000:]}{done.stderr[-4000:]}")
    return done.stdout


class Target:
    def __init__(self, pg_config: str, user: str) -> None:
        if not shutil.which(pg_config):
            raise InstallError(
                f"there is no program {pg_config}.\nName the server's with --pg-config or PG_CONFIG."
            )
        name, *folders = run(pg_config, "--version", "--bindir", "--pkglibdir", "--sharedir").splitlines()
        self.bin, self.libraries, shared = map(Path, folders)
        self.name, self.extensions, self._user = name, shared / "extension", user
        self.major = int(re.findall(r"\d+", name)[0])

    def check_server(self) -> None:
        if self.major < OLDEST_POSTGRES:
            raise InstallError(f"{self.name} is too old.\nUse PostgreSQL {OLDEST_POSTGRES} or later.")
        if not (self.extensions / "plpython3u.control").exists():
            raise InstallError(
                f"{self.name} in {self.bin} has no PL/Python, which the extension runs on.\n"
                f"Install it: on Debian and Ubuntu, apt install postgresql-plpython3-{self.major}"
            )

    @contextmanager
    def python(self) -> Iterator[Ask]:
        """Yield a way to run a function of `probe` in this server's PL/Python.

        A scratch cluster in single-user mode does it, so no running server, password or socket is needed.
        """
        account = self._account()
        switch = (
            {"user": account.pw_uid, "group": account.pw_gid, "extra_groups": []} if os.geteuid() == 0 else {}
        )
        # As under a service manager: the caller's PATH or PYTHONPATH would change what Python finds.
        environment = {"PATH": f"{self.bin}:/usr/bin:/bin", "HOME": account.pw_dir}
        options: dict[str, Any] = {"cwd": "/", "env": environment, **switch}
        with tempfile.TemporaryDirectory(prefix="mppostgres-") as folder:
            data, report = Path(folder, "data"), Path(folder, "report")
            os.chown(folder, account.pw_uid, -1)

            def execute(statement: str) -> None:
                single: list[str | Path] = [
                    self.bin / "postgres",
                    "--single",
                    "-F",
                    "-D",
                    data,
                    "-cexit_on_error=on",
                    "postgres",
                ]
                run(*single, input=statement + "\n", **options)

            def ask(function: Callable[[str], None]) -> dict[str, str]:
                source = Path(probe.__file__).read_text("utf-8") + f"{function.__name__}({str(report)!r})"
                execute(f"DO LANGUAGE plpython3u $probe$exec({source!r}, {{}})$probe$")
                return json.loads(report.read_text())

            try:
                run(self.bin / "initdb", "--no-sync", "--no-locale", "-E", "UTF8", data, **options)
            except PermissionError:
                raise InstallError(
                    f"{account.pw_name} may not run the programs in {self.bin}.\n"
                    "Name the account that runs the server with --user."
                ) from None
            execute("CREATE EXTENSION plpython3u")
            yield ask

    def _account(self) -> pwd.struct_passwd:
        try:
            return pwd.getpwnam(self._user) if os.geteuid() == 0 else pwd.getpwuid(os.geteuid())
        except KeyError:
            raise InstallError(
                f"there is no account {self._user}.\nName the one that runs the server with --user."
            ) from None


def describe_python(ask: Ask) -> dict[str, str]:
    python = ask(probe.describe_python)
    if tuple(map(int, python["version"].split("."))) < OLDEST_PYTHON:
        raise InstallError(
            f"the server's Python is {python['version']}, which is too old.\n"
            f"Use a PL/Python built for Python {OLDEST_PYTHON[0]}.{OLDEST_PYTHON[1]} or later."
        )
    return python
