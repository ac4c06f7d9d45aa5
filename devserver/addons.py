"""TimescaleDB and pg_cron, which conda-forge lacks, built from Debian's source packages where possible."""

from __future__ import annotations

import os
import tempfile
from pathlib import Path

from .host import SetupError, run, say

SUITE = "trixie"
KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"
JOBS = f"-j{os.cpu_count()}"
TIMESCALE_OFF = [
    "USE_TELEMETRY",
    "SEND_TELEMETRY_DEFAULT",
    "USE_OPENSSL",
    "REGRESS_CHECKS",
    "TAP_CHECKS",
    "WARNINGS_AS_ERRORS",
]


def _build_timescaledb(source: Path, pg_config: Path) -> None:
    options = ["-DCMAKE_BUILD_TYPE=Release", "-DAPACHE_ONLY=1", *(f"-D{name}=OFF" for name in TIMESCALE_OFF)]
    run("cmake", "-S", source, "-B", source / "build", f"-DPG_CONFIG={pg_config}", *options)
    run("make", "-C", source / "build", JOBS, "install")


def _build_pg_cron(source: Path, pg_config: Path) -> None:
    # pg_config names the compiler that conda-forge used, which is not here.
    run("make", "-C", source, JOBS, "install", f"PG_CONFIG={pg_config}", "CC=cc", "with_llvm=no")


BUILDERS = {"timescaledb": _build_timescaledb, "pg_cron": _build_pg_cron}


def build_missing(prefix: Path) -> None:
    """Try each once, and keep the outcome: an empty file, or the reason for failure."""
    for name, build in BUILDERS.items():
        outcome = _outcome(prefix, name)
        if outcome.exists():
            continue
        say(f"Building {name}")
        try:
            with tempfile.TemporaryDirectory(dir=prefix.parent) as folder:
                source = _fetch_source(name.replace("_", "-"), Path(folder))
                build(source, prefix / "bin" / "pg_config")
            outcome.write_text("")
        except SetupError as error:
            outcome.write_text(f"{error}\nDelete {outcome} to try again.")
            say(f"Going on without {name}. The reason is in {outcome}.")


def why_missing(prefix: Path, name: str) -> str:
    """Empty if the add-on is there."""
    return _outcome(prefix, name).read_text()


def _outcome(prefix: Path, name: str) -> Path:
    return prefix.parent / f"{name}.outcome"


def _fetch_source(package: str, folder: Path) -> Path:
    """apt works in `folder` alone, so this needs no rights and changes nothing on the machine."""
    (folder / "lists" / "partial").mkdir(parents=True)
    (folder / "sources.list").write_text(f"deb-src [signed-by={KEYRING}] {debian_mirror()} {SUITE} main\n")
    options = [
        f"-oDir::Etc::SourceList={folder}/sources.list",
        "-oDir::Etc::SourceParts=/dev/null",
        f"-oDir::State::Lists={folder}/lists",
        f"-oDir::Cache={folder}",
    ]
    run("apt-get", *options, "update")
    run("apt-get", *options, "source", package, cwd=folder)
    return next(path for path in folder.glob(f"{package}-*") if path.is_dir())


def debian_mirror() -> str:
    mirrors = run("apt-get", "indextargets", "--no-release-info", "--format", "$(REPO_URI)").split()
    for mirror in mirrors:
        if mirror.endswith("/debian/"):
            return mirror
    raise SetupError("apt knows no Debian mirror on this machine.")
