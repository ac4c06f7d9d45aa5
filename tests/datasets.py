"""The public data sets beside the checkout. Tests that need them skip without them, except in CI."""

from pathlib import Path

from tests.needs import missing

DATA = Path(__file__).absolute().parents[2] / "shared" / "data"


def dataset(name):
    path = DATA / name
    if not path.exists():
        missing(f"{path} is missing")
    return path
