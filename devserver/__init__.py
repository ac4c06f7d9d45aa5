"""A private PostgreSQL with this checkout installed, for the demo, the tests and the benchmarks."""
