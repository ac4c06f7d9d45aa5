"""This checkout's own PostgreSQL programs and extension folder, with a copy of its current code."""

import tomllib
from pathlib import Path

from . import kernel_cache, runtime
from .host import CHECKOUT, digest, exclusive, home, run, stamped


def prefix() -> Path:
    """As long as the runtime's prefix, which `link_programs` overwrites with it."""
    return home() / f"install-{digest(bytes(runtime.state()), bytes(runtime.prefix()))}" / "postgresql"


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
    with exclusive(runtime.state()):
        prefix().mkdir(parents=True, exist_ok=True)
        addons = b"".join(path.read_bytes() for path in sorted(runtime.prefix().parent.glob("*.outcome")))
        with stamped(prefix() / "linked", digest(addons)) as due:
            if due:
                link_programs(prefix())
        files = _wheel_files()
        key = digest(*(bytes(name) + content for name, content in files.items()))
        with stamped(prefix() / "installed", key) as due:
            if due:
                _mirror(files)
                script = (
                    "import sys, pathlib, mppostgres_install.files as f; f.install(pathlib.Path(sys.argv[1]))"
                )
                run(runtime.python(), "-B", "-c", script, extension_folder(), env=environment())
        kernel = (content for name, content in files.items() if name.parts[0] == "mppostgres_kernel")
        with stamped(prefix() / "compiled", digest(*kernel)) as due:
            if due:
                kernel_cache.refresh(code(), environment())


def link_programs(target: Path) -> None:
    """Make `target` a PostgreSQL that shares the runtime's files, but has an extension folder of its own.

    Its path is compiled into two programs, which are relocated as conda does it.
    """
    shared = runtime.prefix()
    assert len(bytes(target)) == len(bytes(shared))
    run("cp", "-alf", shared / "bin", shared / "share", target)
    run("ln", "-sf", shared / "lib", shared / "include", target)
    for name in ("postgres", "pg_config"):
        program = target / "bin" / name
        program.unlink()
        program.write_bytes((shared / "bin" / name).read_bytes().replace(bytes(shared), bytes(target)))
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
        for name in files_under(CHECKOUT / source)
    }


def files_under(folder: Path) -> list[Path]:
    paths = (path.relative_to(folder) for path in sorted(folder.rglob("*")) if path.is_file())
    return [path for path in paths if "__pycache__" not in path.parts]


def _mirror(files: dict[Path, bytes]) -> None:
    for name in set(files_under(code())) - set(files):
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
