"""Loads the public data sets as a user would: a table with the file's own columns, and psql's \\copy."""

import csv
import gzip
import subprocess

from psycopg import sql

from tests.datasets import dataset
from tests.sql.tables import psql_dsn


def _type_of(name, cell):
    if name in ("sample", "cycle", "second"):
        return "integer"
    if cell.isalpha():
        return "text"
    return "timestamp" if ":" in cell else "date" if cell[4:8:3] == "--" else "float8"


def load_csv(server, db, table, name):
    """Returns the columns' types by name. A file with no time or order gets a serial key."""
    content = dataset(name).read_bytes()
    content = gzip.decompress(content) if name.endswith(".gz") else content
    first, second = content.decode().splitlines()[:2]
    delimiter, header = ";" if ";" in first else ",", ".csv" in name
    names, cells = csv.reader([first if header else "value", second], delimiter=delimiter)
    types = {name: _type_of(name, cell) for name, cell in zip(names, cells, strict=True)}
    quoted = {name: sql.Identifier(name).as_string(db) for name in names}
    key = "id serial, " if names[0] in ("value", "cycle") else ""
    db.execute(f"CREATE TABLE {table} ({key}{', '.join(f'{quoted[name]} {types[name]}' for name in names)})")
    options = f"FORMAT csv, HEADER {header}, DELIMITER '{delimiter}'"
    copy = f"\\copy {table} ({', '.join(quoted.values())}) FROM pstdin ({options})"
    subprocess.run([server.bin / "psql", "-Xq", "-c", copy, psql_dsn(db)], input=content, check=True)
    return types
