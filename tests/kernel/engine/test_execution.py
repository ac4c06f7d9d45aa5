import threading
import time

import numpy as np
import pytest

from mppostgres_kernel import execution
from mppostgres_kernel.mining import find_discords
from mppostgres_kernel.profiles import distance_profile, self_join
from mppostgres_kernel.profiles.warm_up import warm_up


class Cancelled(Exception):
    pass


def noise(n):
    return np.random.default_rng(0).normal(size=n)


def test_results_come_in_order_and_inner_maps_stay_on_their_thread():
    def threads_used(item):
        inner = set(execution.parallel_map(lambda _: threading.get_ident(), range(5)))
        return item, inner == {threading.get_ident()}

    with execution.configure(threads=3):
        assert list(execution.parallel_map(threads_used, range(50))) == [(item, True) for item in range(50)]


def test_progress_rises_through_its_stages(monkeypatch, shrink):
    monkeypatch.setattr(execution, "PULSE_SECONDS", 0.0)
    shrink()
    shares = []
    with execution.configure(threads=1, on_progress=shares.append), execution.stage(0.2, 0.6):
        self_join(noise(3000), 16, rank=2)
    assert shares == sorted(shares)
    assert shares[0] == 0.2
    assert 0.55 < shares[-1] <= 0.6


LONG_CALLS = {
    "many windows": lambda: self_join(noise(2_000_000), 16),
    "long windows": lambda: self_join(noise(1_500_000), 500_000),
    "long windows of huge values": lambda: self_join(noise(1_500_000) * 1e300, 500_000),
    "near ties everywhere": lambda: self_join(np.arange(300_000) + 1e-4 * noise(300_000), 4096),
    "pruned": lambda: find_discords(noise(2_000_000), 100, 3),
    "search": lambda: distance_profile(np.arange(500_000.0), np.arange(3_000_000.0)),
    "fleet": lambda: list(execution.parallel_map(lambda _: self_join(noise(1_000_000), 16), range(4))),
}


@pytest.mark.parametrize("name", LONG_CALLS)
def test_a_cancel_ends_the_work_and_its_threads(name):
    warm_up()
    threads, deadline = threading.active_count(), time.process_time() + 0.5

    def cancel(_):
        if time.process_time() > deadline:
            raise Cancelled

    with pytest.raises(Cancelled), execution.configure(threads=2, on_progress=cancel):
        LONG_CALLS[name]()
    assert time.process_time() - deadline < 2  # of CPU time, on two threads
    assert threading.active_count() == threads
