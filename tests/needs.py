import os

import pytest


def missing(reason):
    """Skip a test that lacks something on this machine. CI has everything, so there it fails."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
