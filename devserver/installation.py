"""This checkout's own PostgreSQL programs and extension folder, with a copy of its current code."""

import tomllib
from pathlib import Path

from . import kernel_cache, runtime
from .host import CHECKOUT, digest, exclusive, home, run, stamped


def state() -> Path:
    """What outlives a change of the locks: the servers' data."""
    return home() / f"checkout-{digest(bytes(CHECKOUT))}-{runtime.MAJOR}"


def prefix() -> Path:
    """As long as the runtime's prefix, which `_link_programs` overwrites with it."""
    return home() / f"install-{digest(bytes(state()), bytes(runtime.prefix()))}" / "postgresql"


def code() -> Path:
    return prefix() / "code"


def extension_folder() -> Path:
    return prefix() / "share" / "extension"


def environment() -> dict[str, str]:
    """For the server. PL/Python finds its packages by PATH, so nothing of the caller's may be on it."""
    path = f"{runtime.prefix() / 'bin'}:/usr/bin:/bin"
    return {"PATH": path, "PYTHONPATH": str(code()), "PYTHONNOUSERSITE": "1", "LANG": "C.UTF-8"}


def update() -> None:
    """Install the checkout as it is now. With nothing changed, this only compares files."""
    runtime.install()
    with exclusive(state()):
        prefix().mkdir(parents=True, exist_ok=True)
        addons = b"".join(path.read_bytes() for path in sorted(runtime.prefix().parent.glob("*.outcome")))
        with stamped(prefix() / "linked", digest(addons)) as due:
            if due:
                _link_programs()
        files = _wheel_files()
        key = digest(*(bytes(name) + content for name, content in files.items()))
        with stamped(prefix() / "installed", key) as due:
            if due:
                _mirror(files)
                script = (
                    "import sys, pathlib, mppostgres_install.files as f; f.install(pathlib.Path(sys.argv[1]))"
                )
                run(runtime.python(), "-B", "-c", script, extension_folder(), env=environment())
                kernel_cache.refresh(code(), environment())


def _link_programs() -> None:
    """Share the runtime's files, but have an extension folder of our own.

    Its path is compiled into two programs, which are relocated as conda does it.
    """
    shared = runtime.prefix()
    run("cp", "-alf", shared / "bin", shared / "share", prefix())
    run("ln", "-sf", shared / "lib", shared / "include", prefix())
    for name in ("postgres", "pg_config"):
        program = prefix() / "bin" / name
        program.unlink()
        program.write_bytes((shared / "bin" / name).read_bytes().replace(bytes(shared), bytes(prefix())))
        program.chmod(0o755)


def _wheel_files() -> dict[Path, bytes]:
    """What the wheel would hold. Building it takes too long to do after each edit."""
    wheel = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["tool"]["hatch"]["build"]["targets"][
        "wheel"
    ]
    folders = {package: Path(package).name for package in wheel["packages"]} | wheel["force-include"]
    return {
        target / name: (CHECKOUT / source / name).read_bytes()
        for source, target in folders.items()
        for name in _files_under(CHECKOUT / source)
    }


def _files_under(folder: Path) -> list[Path]:
    paths = (path.relative_to(folder) for path in sorted(folder.rglob("*")) if path.is_file())
    return [path for path in paths if "__pycache__" not in path.parts]


def _mirror(files: dict[Path, bytes]) -> None:
    for name in set(_files_under(code())) - set(files):
        (code() / name).unlink()
    written = []
    for name, content in files.items():
        target = code() / name
        if not target.exists() or target.read_bytes() != content:
            target.parent.mkdir(parents=True, exist_ok=True)
            partial = prefix() / "partial"
            partial.write_bytes(content)
            written.append(partial.replace(target))
    if modules := [path for path in written if path.suffix == ".py"]:
        run(runtime.python(), "-I", "-m", "compileall", "-qf", *modules)
