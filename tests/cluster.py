"""A real Dask scheduler, and worker processes, on loopback."""

import os
import sys
import tempfile
from contextlib import contextmanager

from distributed import LocalCluster


@contextmanager
def loopback_cluster(workers=2, **options):
    with (
        tempfile.TemporaryDirectory() as folder,
        LocalCluster(
            n_workers=workers,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "dashboard": False},
            local_directory=folder,
            env={"PYTHONPATH": os.pathsep.join(sys.path)},
            **options,
        ) as cluster,
    ):
        yield cluster
