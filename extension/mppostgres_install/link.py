"""Shows the server's Python the environment that this package is installed in.

The link is a .pth file that acts only inside PostgreSQL, so other programs on that Python are unaffected.
"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .target import InstallError, Target

ENVIRONMENT = Path(__file__).resolve().parents[1]
OWN_VERSION = f"{sys.version_info.major}.{sys.version_info.minor}"


def record(target: Target) -> Path:
    """A symbolic link to the .pth file, by which uninstalling finds it without starting the server."""
    return target.extensions / "mppostgres.link"


@contextmanager
def linked(target: Target, python: dict[str, str]) -> Iterator[None]:
    """Make the link, and put things back as they were if the block fails."""
    if python["version"] != OWN_VERSION:
        raise InstallError(
            f"this is Python {OWN_VERSION} and the server's is {python['version']}.\n"
            "They cannot share packages, so nothing was installed.\n"
            f"Make the environment with {python['executable']} -m venv."
        )
    file = Path(python["site_packages"], f"mppostgres-{target.major}.pth")
    before = file.read_text() if file.exists() else None
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(
        f"import sys; 'plpy' in sys.builtin_module_names and sys.path.insert(0, {str(ENVIRONMENT)!a})\n"
    )
    try:
        yield
        record(target).unlink(missing_ok=True)
        record(target).symlink_to(file)
    except BaseException:
        file.unlink()
        if before is not None:
            file.write_text(before)
        raise


def remove(target: Target) -> None:
    if record(target).is_symlink():
        record(target).readlink().unlink(missing_ok=True)
        record(target).unlink()
