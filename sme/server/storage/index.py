"""The SQLite database that lists a data folder's files and jobs, and locks the folder."""

import sqlite3
from pathlib import Path

from sme.errors import InputError

VERSION = 2  # of the tables, and of what the files and the JSON columns hold
FILE_NAME = "store.sqlite"

_TABLES = f"""
BEGIN;
CREATE TABLE files (
    name TEXT PRIMARY KEY, bytes INTEGER NOT NULL, kept INTEGER NOT NULL,
    created REAL NOT NULL, used REAL NOT NULL, sha256 TEXT, facts TEXT NOT NULL
);
CREATE INDEX files_by_use ON files (kept, used, bytes);
CREATE INDEX files_by_source ON files (sha256);
CREATE TABLE parts (
    part TEXT REFERENCES files ON DELETE CASCADE, whole TEXT REFERENCES files ON DELETE CASCADE,
    PRIMARY KEY (whole, part)
);
CREATE INDEX parts_by_part ON parts (part);
CREATE TABLE jobs (id TEXT PRIMARY KEY, finished REAL, record TEXT NOT NULL);
CREATE TABLE holds (job TEXT REFERENCES jobs ON DELETE CASCADE, file TEXT, PRIMARY KEY (job, file));
CREATE INDEX holds_by_file ON holds (file);
PRAGMA user_version = {VERSION};
COMMIT;
"""

# From format 1 on. Files are too large to write again: `graphfile.load` converts the old ones.
_MIGRATIONS = [
    """
    BEGIN;
    UPDATE files SET facts = json_set(facts, '$.graph.keeps_arcs', json('false'))
    WHERE name GLOB 'graph-*';
    PRAGMA user_version = 2;
    COMMIT;
    """
]


class InUseError(InputError):
    """Another server has the data folder."""


def connect(folder: Path) -> sqlite3.Connection:
    """Open or create the database. It stays locked until it is closed or the process ends."""
    database = sqlite3.connect(folder / FILE_NAME, timeout=0, check_same_thread=False)
    try:
        for setting in "locking_mode=EXCLUSIVE", "journal_mode=WAL", "synchronous=FULL":
            database.execute(f"PRAGMA {setting}")
        database.execute("PRAGMA foreign_keys=ON")
        (version,) = database.execute("PRAGMA user_version").fetchone()
        if version > VERSION:
            raise InputError(
                f"{folder}: the data has format {version}, and this sme knows format {VERSION}. "
                "Upgrade sme, or give another --data-dir."
            )
        if not version:
            if any(folder.glob("files/*")):
                raise InputError(
                    f"{folder}: there is a folder 'files' with no {FILE_NAME} that lists it. "
                    "Restore that file, or give another --data-dir."
                )
            database.executescript(_TABLES)
        for step in _MIGRATIONS[version - 1 :] if version else ():
            database.executescript(step)
    except Exception as error:
        database.close()
        if "database is locked" in str(error):
            raise InUseError(
                f"{folder}: another server is using this folder. Stop it, or give another "
                "--data-dir."
            ) from None
        raise
    return database
