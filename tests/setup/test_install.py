"""The wheel and its command, on a PostgreSQL whose Python has never seen the package."""

import os
import pwd
import secrets
import shutil
import subprocess
import tempfile
import zipfile
from pathlib import Path

import pytest

from devserver import installation, runtime
from devserver.host import CHECKOUT, IS_ROOT, give_to_server, home, run, server_account
from mppostgres_kernel import __version__
from tests.setup.checkouts import Checkout

DEBIAN = Path("/usr/lib/postgresql/15/bin")
MINE = """
CREATE EXTENSION mppostgres CASCADE;
CREATE TABLE t AS SELECT i, sin(i / 5.0) + (i = 700)::int AS value FROM generate_series(1, 1000) i;
COPY (SELECT 'found ' || (700 - idx BETWEEN 0 AND 31) FROM discoverDiscords('t', 32, 1)) TO PROGRAM 'cat';
"""


def finds_the_discord(programs, folder, **account):
    """Single-user mode: the real server, with no socket."""
    options = {"env": {"PATH": f"{programs}:/usr/bin:/bin"} | account.pop("env", {}), **account}
    run(programs / "initdb", "-N", "--no-locale", "-E", "UTF8", folder / "data", **options)
    single = [programs / "postgres", "--single", "-D", folder / "data", "-cexit_on_error=on", "postgres"]
    return "found true" in run(*single, stdin=None, input=MINE.lstrip(), **options)


def environment_over_runtime(folder):
    """It has the dependencies already, so that nothing is downloaded."""
    run(runtime.python(), "-I", "-m", "venv", "--system-site-packages", "--without-pip", folder)
    return folder / "bin" / "python"


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    runtime.install("dev")
    folder = tmp_path_factory.mktemp("wheel")
    run(runtime.python(), "-I", "-m", "hatchling", "build", "-t", "wheel", "-d", folder, cwd=CHECKOUT)
    return next(folder.glob("*.whl"))


class Bare:
    """A PostgreSQL without the extension, and a separate Python environment to install the package in."""

    def __init__(self, folder):
        self.folder, self.prefix, self.environment = folder, folder / "postgresql", folder / "environment"
        self.extensions = self.prefix / "share" / "extension"
        self.prefix.mkdir(parents=True)
        installation.link_programs(self.prefix)
        # Its own site-packages, so that a link made there stays out of the shared runtime.
        for shared in ("lib", "include"):
            (self.prefix / shared).unlink()
        for python in self.prefix.glob("bin/python*"):
            python.unlink()
        environment_over_runtime(self.prefix)
        for library in (runtime.prefix() / "lib").glob("*.so*"):
            (self.prefix / "lib" / library.name).symlink_to(library)

    def pip_install(self, source):
        options = ["--no-deps", "--no-build-isolation", "--no-index"]
        run(environment_over_runtime(self.environment), "-I", "-m", "pip", "install", *options, source)
        # The kernels that set-up compiled from the same files: compiling again would only take time.
        (packages,) = self.environment.glob("lib/python3.*/site-packages")
        for compiled in installation.code().rglob("*.nbc"):
            shutil.copy(compiled, packages / compiled.relative_to(installation.code()))
        for folder, _, _ in os.walk(self.folder):
            give_to_server(Path(folder))

    def command(self, *arguments):
        command = [
            self.environment / "bin/mppostgres",
            *arguments,
            "--pg-config",
            self.prefix / "bin/pg_config",
        ]
        return subprocess.run(command, capture_output=True, text=True, cwd="/", env={}, **server_account())

    def installed(self):
        return sorted(
            path.name for path in [*self.extensions.glob("mppostgres*"), *self.prefix.rglob("*.pth")]
        )


@pytest.fixture
def bare():
    installation.update()
    folder = home() / f"testing-{secrets.token_hex(6)}"
    umask = os.umask(0o022)
    try:
        yield Bare(folder)
    finally:
        os.umask(umask)
        shutil.rmtree(folder)


def test_the_private_server_runs_what_the_wheel_holds(wheel):
    installation.update()
    with zipfile.ZipFile(wheel) as archive:
        held = {name for name in archive.namelist() if ".dist-info/" not in name}
    assert held == set(map(str, installation.files_under(installation.code())))


def test_the_wheel_installs_after_saying_what_the_server_lacks_and_uninstalls(bare, wheel):
    bare.pip_install(wheel)
    refused = bare.command("install")
    assert refused.returncode == 1
    assert "cannot import mppostgres: No module named" in refused.stderr
    assert "--link" in refused.stderr
    assert "Traceback" not in refused.stderr
    assert bare.installed() == []

    linked = bare.command("install", "--link")
    assert linked.returncode == 0, linked.stderr
    assert finds_the_discord(bare.prefix / "bin", bare.folder, **server_account())
    outside = "import importlib.util; print(importlib.util.find_spec('mppostgres_kernel'))"
    assert run(bare.prefix / "bin/python", "-I", "-c", outside) == "None\n"

    assert bare.command("uninstall").returncode == 0
    assert bare.installed() == []


def test_a_git_url_gives_the_command(bare, tmp_path):
    source = Checkout(tmp_path / "source").path
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
    for step in (["init"], ["add", "."], [*identity, "commit", "-m", "All"]):
        run("git", *step, cwd=source)
    bare.pip_install(f"git+{source.as_uri()}")
    assert bare.command("install", "--files-only").returncode == 0
    assert {"mppostgres.control", f"mppostgres--{__version__}.sql"} <= set(bare.installed())

    (bare.extensions / "plpython3u.control").unlink()
    assert "has no PL/Python" in bare.command("install").stderr


@pytest.mark.long
def test_make_install_on_debians_postgresql_15(tmp_path):
    """Installs into the machine's own PostgreSQL 15, and uninstalls. No cluster there is touched."""
    extensions = Path("/usr/share/postgresql/15/extension")
    if not IS_ROOT or not (extensions / "plpython3u.control").exists():
        pytest.skip("needs root, and Debian's postgresql-plpython3-15 and python3-venv")
    if (extensions / "mppostgres.control").exists():
        pytest.skip("mppostgres is installed there already, and would be lost")
    checkout, user = Checkout(tmp_path / "my checkout"), pwd.getpwnam("postgres")
    try:
        assert "Installed mppostgres" in checkout.make("install", f"PG_CONFIG={DEBIAN}/pg_config")
        with tempfile.TemporaryDirectory() as folder:
            shutil.chown(folder, "postgres")
            assert finds_the_discord(DEBIAN, Path(folder), user="postgres", env={"HOME": user.pw_dir})
    finally:
        checkout.make("uninstall", f"PG_CONFIG={DEBIAN}/pg_config")
    assert [*extensions.glob("mppostgres*"), *DEBIAN.parent.glob("lib/mppostgres*")] == []
