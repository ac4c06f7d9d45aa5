"""Installs the extension's files into a PostgreSQL server."""
