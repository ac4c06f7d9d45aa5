"""Benchmarks. Each module here is a topic, with a function `run(bench)`."""
