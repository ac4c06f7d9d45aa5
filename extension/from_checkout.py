"""`make install` and `make uninstall`: the wheel's command, in an environment of the server's own Python."""

import argparse
import os
import shutil
import subprocess
import sys
from pathlib import Path

from mppostgres_install.target import InstallError, Target, add_options, describe_python, plain_errors, run

CHECKOUT = Path(__file__).resolve().parents[1]


def fill(environment: Path, target: Target) -> None:
    target.check_server()
    with target.python() as ask:
        python = describe_python(ask)["executable"]
    environment.mkdir(exist_ok=True)
    print(f"Installing the Python packages into {environment}", flush=True)
    run(python, "-I", "-m", "venv", environment)
    run(environment / "bin" / "python", "-I", "-m", "pip", "install", CHECKOUT)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["install", "uninstall"])
    add_options(parser)
    arguments = parser.parse_args()
    os.umask(0o022)
    with plain_errors():
        target = Target(arguments.pg_config, arguments.user)
        environment = target.libraries / "mppostgres-python"
        command = [str(environment / "bin" / "mppostgres"), *sys.argv[1:]]
        if arguments.action == "install":
            fill(environment, target)
            sys.exit(subprocess.call([*command, "--link"]))
        if not environment.exists():
            raise InstallError(f"make install has put nothing in {target.name}.\nSee `mppostgres uninstall`.")
        print(run(*command), end="")
        shutil.rmtree(environment)


main()
