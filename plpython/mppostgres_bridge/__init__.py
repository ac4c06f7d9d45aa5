"""The bridge between PostgreSQL and the kernel: rows to arrays, and arrays to rows."""
