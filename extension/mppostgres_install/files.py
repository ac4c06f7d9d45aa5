"""The files that a server needs, assembled from the package's data."""

import re
from pathlib import Path

from mppostgres_kernel import __version__

PACKAGE = Path(__file__).parent
GUARD = '\\echo Use "CREATE EXTENSION mppostgres CASCADE" to load this file. \\quit\n'


def assemble(package: Path = PACKAGE, version: str = __version__) -> dict[str, str]:
    """The text of each file, by name."""
    sources = {path.name: path.read_text("utf-8") for path in sorted((package / "sql").glob("*.sql"))}
    files = {f"mppostgres--{version}.sql": "\n".join([GUARD, *sources.values()])}
    for path in (package / "upgrades").glob("*--*.sql"):
        files[f"mppostgres--{path.name}"] = _upgrade_script(path.read_text("utf-8"), sources)
    files["mppostgres.control"] = (package / "mppostgres.control").read_text("utf-8")
    return {name: text.replace("@version@", version) for name, text in files.items()}


def _upgrade_script(text: str, sources: dict[str, str]) -> str:
    def included(line: re.Match[str]) -> str:
        return re.sub(
            r"(?m)^CREATE (?=FUNCTION|PROCEDURE|VIEW|TRIGGER)", "CREATE OR REPLACE ", sources[line[1]]
        )

    return "SET LOCAL search_path = pg_catalog, pg_temp;\n" + re.sub(
        r"(?m)^-- include (\S+)$", included, text
    )


def install(folder: Path) -> None:
    for name, text in assemble().items():
        # A running server sees the old file or the new one, never a part.
        partial = folder / f"{name}.partial"
        partial.write_text(text, "utf-8")
        partial.chmod(0o644)
        partial.replace(folder / name)


def uninstall(folder: Path) -> None:
    for path in [*folder.glob("mppostgres.control"), *folder.glob("mppostgres--*.sql")]:
        path.unlink()
