"""The `mppostgres` command."""

import argparse
import os
import subprocess
from pathlib import Path

from . import files


def main() -> None:
    parser = argparse.ArgumentParser(prog="mppostgres")
    parser.add_argument("action", choices=["install", "uninstall"])
    parser.add_argument("--pg-config", default=os.environ.get("PG_CONFIG", "pg_config"))
    arguments = parser.parse_args()
    shared = subprocess.check_output([arguments.pg_config, "--sharedir"], text=True).strip()
    getattr(files, arguments.action)(Path(shared) / "extension")
