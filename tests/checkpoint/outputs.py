"""Reads an output back, whatever its format."""

import gzip
import sqlite3
from contextlib import closing


def rows_of(path):
    """The header and the sorted rows of a file, or the sorted rows of each table in a database."""
    if path.suffix == ".sqlite":
        with closing(sqlite3.connect(path)) as database:
            tables = database.execute("SELECT name, sql FROM sqlite_master WHERE type = 'table'")
            return {name: (sql.partition("(")[2],
                           sorted(map(repr, database.execute(f'SELECT * FROM "{name}"'))))
                    for name, sql in tables.fetchall()}
    data = path.read_bytes()
    lines = (gzip.decompress(data) if path.suffix == ".gz" else data).splitlines(keepends=True)
    header = 0 if ".jsonl" in path.suffixes else 1
    return lines[:header], sorted(lines[header:])
