"""Rewrite the lock files from pyproject.toml. Python pins that still fit are kept."""

import tomllib

from . import runtime
from .host import CHECKOUT, run

SERVERS = {"15": ["python>=3.12"], "17": ["python=3.12"], "18": []}


def compile_lock(name: str, *sources: str) -> None:
    options = ["--universal", "--python-version=3.12", "--no-header", "--no-annotate"]
    lock = runtime.LOCKS / f"{name}.txt"
    run(runtime.python(), "-m", "uv", "pip", "compile", *options, *sources, "-o", lock, cwd=CHECKOUT)


def main() -> None:
    compile_lock("server", "pyproject.toml")
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())
    like_server = f"--constraints={runtime.LOCKS / 'server.txt'}"
    for group in project["dependency-groups"]:
        compile_lock(group, f"--group={group}", like_server)
    for extra in project["project"]["optional-dependencies"]:
        compile_lock(extra, "pyproject.toml", f"--extra={extra}", like_server)
    for major, constraints in SERVERS.items():
        lock = runtime.LOCKS / f"postgresql-{major}.txt"
        if not lock.exists():
            lock.write_text(runtime.conda("solve", f"postgresql={major}", *constraints))


if __name__ == "__main__":
    main()
