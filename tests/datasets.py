"""The public data sets beside the checkout. Tests that need them skip without them, except in CI."""

import os
from pathlib import Path

import pytest

DATA = Path(__file__).absolute().parents[2] / "shared" / "data"


def dataset(name):
    path = DATA / name
    if not path.exists():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{path} is missing")
    return path
