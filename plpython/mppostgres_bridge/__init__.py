"""The bridge between PostgreSQL and the kernel: rows to arrays, and arrays to rows."""

import os

# Library pools in several backends starve each other, and the kernel has threads of its own.
# The environment also reaches the libraries that are imported late.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")
