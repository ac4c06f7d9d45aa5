"""One module for each row of mppostgres.kind. docs/architecture.md has their contract."""
