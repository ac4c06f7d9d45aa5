"""Kernels are compiled at set-up."""

COMPILED_IN_THIS_BACKEND = """DO LANGUAGE plpython3u $$
import gc
from numba.core.dispatcher import Dispatcher
for function in gc.get_objects():
    if isinstance(function, Dispatcher) and function.__module__.startswith("mppostgres"):
        plpy.notice(f"{'compiled' if function.stats.cache_misses else 'loaded'} {function.__name__}")
$$"""


def test_a_new_connection_compiles_nothing(db):
    db.execute("CREATE TABLE t AS SELECT i, sin(i * i) AS value FROM generate_series(1, 3000) i")
    db.execute("SELECT FROM discoverDiscords('t', 32, store => false), discoverMotifs('t', 32)")
    db.notices.clear()
    db.execute(COMPILED_IN_THIS_BACKEND)
    assert db.notices
    assert [notice for notice in db.notices if notice.startswith("compiled")] == []
