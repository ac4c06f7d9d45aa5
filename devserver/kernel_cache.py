"""Compiles the kernel families that an edit has touched, and no version of a file twice."""

import contextlib
import json
import shutil
import tempfile
from pathlib import Path

from . import runtime
from .host import digest, give_to_server, run, say, server_account

PRINT_STAMPS = """
import json, mppostgres_kernel.jit_cache as cache, pathlib
sources = pathlib.Path(cache.__file__).parent.rglob("*.py")
print(json.dumps({str(source): cache._source_stamp(source).hex() for source in sources}))
"""
COMPILE = "import sys, mppostgres_install.kernels as kernels; kernels.compile_families(sys.argv[1:])"


def refresh(code: Path, environment: dict[str, str]) -> None:
    """A file's stamp covers all that it imports, so a family's is that of its warm_up.py."""
    record, store = code.parent / "stamps.json", runtime.prefix().parent / "compiled"
    before = json.loads(record.read_text()) if record.exists() else {}
    now = json.loads(run(runtime.python(), "-c", PRINT_STAMPS, env=environment))
    changed = {
        Path(name): store / digest(bytes(Path(name).relative_to(code)), stamp.encode())
        for name, stamp in now.items()
        if before.get(name) != stamp
    }
    for source, kept in changed.items():
        cache = give_to_server(source.parent / "__pycache__")
        for file in kept.glob("*"):
            shutil.copy(file, cache)
    if families := sorted(source.parent.name for source in changed if source.name == "warm_up.py"):
        say(f"Compiling kernels: {', '.join(families)}")
        run("nice", runtime.python(), "-c", COMPILE, *families, env=environment, **server_account())
    for source, kept in changed.items():
        _keep(list(source.parent.glob(f"__pycache__/{source.stem}.*.nbc")), kept)
    record.write_text(json.dumps(now))


def _keep(files: list[Path], kept: Path) -> None:
    """For other checkouts and branches. If two keep the same at once, the first whole folder wins."""
    if files and not kept.exists():
        kept.parent.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=kept.parent) as partial:
            for file in files:
                shutil.copy(file, partial)
            with contextlib.suppress(OSError):
                Path(partial).rename(kept)
