import os

import pytest

from devserver import addons, runtime


def missing(reason):
    """Skip a test that lacks something on this machine. CI has everything, so there it fails."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def need_addon(name):
    if reason := addons.why_missing(runtime.prefix(), name):
        missing(f"{name} could not be built: {reason}")
