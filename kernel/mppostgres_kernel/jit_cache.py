"""Keeps compiled functions on disk, in place of numba's own cache.

Numba's misses an edit to a callee in another file, fails on a damaged file or where it cannot write,
and runs whatever it finds. Here each of those costs a compile, and nothing more.
"""

import contextlib
import hashlib
import inspect
import os
import pickle
import re
import sys
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.runtime import rtsys
from numba.core.serialize import dumps

_PACKAGE = Path(__file__).parent
_IMPORT = re.compile(r"^ *(?:from (\.*)(\S*) import (\([^)]*\)|.*)|import (\S+))", re.MULTILINE)
_SEAL_BYTES = 32
_VERSIONS_KEPT = 4  # installs of different versions may share a folder
_WRITABLE_BY_OTHERS = 0o022


def cache_folders(source: Path) -> list[Path]:
    """Where this file's compiled code is looked for. It is saved in the first that is safe and writable."""
    chosen = [Path(numba.config.CACHE_DIR)] if numba.config.CACHE_DIR else []
    home = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"))  # noqa: PTH111 (never raises)
    return [*chosen, source.parent / "__pycache__", *([home / "mppostgres"] if home.is_absolute() else [])]


def is_private(status: os.stat_result) -> bool:
    """Whether only this user, root, or the owner of the package can change this file or folder."""
    owners = os.geteuid(), 0, _PACKAGE.stat().st_uid
    return status.st_uid in owners and not status.st_mode & _WRITABLE_BY_OTHERS


class CompiledCache(NullCache):
    """A file for each signature, CPU and version of the source, sealed with a hash of its content."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function, self._source = function, Path(inspect.getfile(function))
        self._stamp = _source_stamp(self._source)  # now, as the file may change under a running process

    def load_overload(self, signature: Any, context: Any) -> CompileResult | None:
        name = self._file_name(signature, context.codegen())
        for folder in cache_folders(self._source):
            with contextlib.suppress(OSError), (folder / name).open("rb") as file:
                if not (is_private(folder.stat()) and is_private(os.fstat(file.fileno()))):
                    continue
                seal, payload = file.read(_SEAL_BYTES), file.read()
                if seal == _seal(name, payload):
                    _prepare_symbols(context, payload)
                    return CompileResult._rebuild(context, *pickle.loads(payload))
        return None

    def save_overload(self, signature: Any, compiled: CompileResult) -> None:
        if compiled.library.has_dynamic_globals:  # it holds addresses of this process
            return
        name, payload = self._file_name(signature, compiled.codegen), dumps(compiled._reduce())
        for folder in cache_folders(self._source):
            with contextlib.suppress(OSError):
                folder.mkdir(0o755, parents=True, exist_ok=True)
                if is_private(folder.stat()):
                    _write_whole(folder / name, _seal(name, payload) + payload)
                    _forget_old_versions(folder / name)
                    return

    def _file_name(self, signature: Any, codegen: Any) -> str:
        function = self._function
        captured = (
            dumps([cell.cell_contents for cell in function.__closure__]) if function.__closure__ else b""
        )
        variant = (
            function.__module__,
            signature,
            captured,
            codegen.magic_tuple(),
            sys.implementation.cache_tag,
        )
        version = self._stamp, numba.__version__, np.__version__
        return f"{self._source.stem}.{function.__name__}-{_label(variant)}-{_label(version)}.nbc"


def _label(thing: object) -> str:
    return hashlib.sha256(repr(thing).encode()).hexdigest()[:16]


def _seal(name: str, payload: bytes) -> bytes:
    return hashlib.sha256(name.encode() + payload).digest()


def _forget_old_versions(newest: Path) -> None:
    versions = newest.parent.glob(newest.name.rpartition("-")[0] + "-*.nbc")
    for old in sorted(versions, key=lambda path: path.stat().st_mtime)[:-_VERSIONS_KEPT]:
        old.unlink()


def _prepare_symbols(context: Any, payload: bytes) -> None:
    """Numba would first import all that it can compile, and scipy too: 0.4 s of a new connection's time.

    Loaded code needs only the memory runtime, and the hash secret if it uses sets or dictionaries.
    """
    rtsys.initialize(context)
    if b"_numba_hashsecret" in payload:
        context.refresh()


def _write_whole(path: Path, content: bytes) -> None:
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        partial = Path(folder, path.name)
        partial.write_bytes(content)
        partial.chmod(0o644)
        partial.replace(path)


@cache
def _source_stamp(source: Path) -> bytes:
    """A hash of the file and of all in its package that it imports, however indirectly."""
    reached, new = set[Path](), {source}
    while new:
        reached |= new
        new = {imported for path in new for imported in _read(path)[1]} - reached
    return hashlib.sha256(b"".join(sorted(_read(path)[0] for path in reached))).digest()


@cache
def _read(source: Path) -> tuple[bytes, set[Path]]:
    """A file's hash, and the files of this package that it imports."""
    content, imported = source.read_bytes(), set()
    for dots, module, names, plain in _IMPORT.findall(content.decode()):
        if dots or (module or plain).startswith(_PACKAGE.name):
            root = source.parents[len(dots) - 1] if dots else _PACKAGE.parent
            base = root.joinpath(*(module or plain).split("."))
            for name in re.findall(r"\w+", names) or ["__init__"]:
                spellings = (
                    base.with_suffix(".py"),
                    base / f"{name}.py",
                    base / name / "__init__.py",
                    base / "__init__.py",
                )
                imported.update([path for path in spellings if path.is_file()][:1])
    return hashlib.sha256(content).digest(), imported
