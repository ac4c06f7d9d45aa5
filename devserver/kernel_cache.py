"""Keeps numba's cache true to the installed kernel, and compiles no version of a file twice.

numba checks only the file that defines a function, although the code of what it calls is compiled in.
So here a file's fingerprint covers all that it imports from the kernel.
"""

import ast
import contextlib
import json
import shutil
import tempfile
from pathlib import Path

from . import runtime
from .host import digest, give_to_server, run, say, server_account

PACKAGE = "mppostgres_kernel"


def fingerprints(code: Path) -> dict[str, str]:
    imports = {path: _imported_files(path, code) for path in (code / PACKAGE).rglob("*.py")}
    contents = {path: bytes(path.relative_to(code)) + path.read_bytes() for path in imports}
    found = {}
    for path in imports:
        reached, new = set(), {path}
        while new:
            reached |= new
            new = {other for each in new for other in imports[each]} - reached
        found[str(path.relative_to(code))] = digest(
            contents[path], *sorted(map(contents.__getitem__, reached))
        )
    return found


def _imported_files(path: Path, code: Path) -> set[Path]:
    wanted = []
    for node in ast.walk(ast.parse(path.read_bytes(), path)):
        if isinstance(node, ast.Import):
            wanted += [[code.joinpath(*alias.name.split("."))] for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            root = path.parents[node.level - 1] if node.level else code
            module = root.joinpath(*(node.module or "").split("."))
            wanted += [[module / alias.name, module] for alias in node.names]
    files = set()
    for choices in wanted:
        spellings = (file for each in choices for file in (each.with_suffix(".py"), each / "__init__.py"))
        if file := next((file for file in spellings if file.is_file()), None):
            files.add(file)
    return {file for file in files if file.is_relative_to(code / PACKAGE)}


def refresh(code: Path, environment: dict[str, str]) -> None:
    """Compile the families that a change can have touched."""
    record = code.parent / "fingerprints.json"
    before, now = json.loads(record.read_text()) if record.exists() else {}, fingerprints(code)
    store = runtime.prefix().parent / "compiled"
    changed = {code / name: store / key for name, key in now.items() if before.get(name) != key}
    # If the compile is interrupted, the cache of these files belongs to neither version.
    record.write_text(json.dumps({name: key for name, key in now.items() if code / name not in changed}))
    for source, kept in changed.items():
        cache = give_to_server(source.parent / "__pycache__")
        for stale in _compiled_files(source):
            stale.unlink()
        for file in kept.glob("*"):
            shutil.copy(file, cache)
    if families := sorted(source.parent.name for source in changed if source.name == "warm_up.py"):
        say(f"Compiling kernels: {', '.join(families)}")
        script = "\n".join(f"from {PACKAGE}.{name}.warm_up import warm_up; warm_up()" for name in families)
        run("nice", runtime.python(), "-c", script, env=environment, **server_account())
    for source, kept in changed.items():
        _keep(_compiled_files(source), kept)
    record.write_text(json.dumps(now))


def _compiled_files(source: Path) -> list[Path]:
    return list((source.parent / "__pycache__").glob(f"{source.stem}.*.nb[ic]"))


def _keep(files: list[Path], kept: Path) -> None:
    """Another checkout may be doing the same: the first whole folder wins."""
    if files and not kept.exists():
        kept.parent.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=kept.parent) as partial:
            for file in files:
                shutil.copy(file, partial)
            with contextlib.suppress(OSError):
                Path(partial).rename(kept)
