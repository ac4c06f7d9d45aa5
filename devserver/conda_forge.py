"""A script: `solve CONSTRAINT...` prints a lock; `install LOCK PREFIX` installs one."""

import asyncio
import os
import sys
from pathlib import Path

import rattler

PACKAGES = ["postgresql", "postgresql-plpython", "python", "pip"]


async def solve(versions: list[str]) -> list[rattler.RepoDataRecord]:
    # Versions are constraints, not requests, so that one lock serves every processor type.
    machine = rattler.VirtualPackage.detect()
    return await rattler.solve(["conda-forge"], PACKAGES, constraints=versions, virtual_packages=machine)


async def main(action: str, *arguments: str) -> None:
    if action == "solve":
        records = await solve(list(arguments))
        print(*sorted(f"{record.name.normalized}=={record.version}" for record in records), sep="\n")
    else:
        lock, prefix = arguments
        await rattler.install(await solve(Path(lock).read_text().split()), prefix, show_progress=False)


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
    # rattler's threads can abort an interpreter that is shutting down.
    sys.stdout.flush()
    os._exit(0)
