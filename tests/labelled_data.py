"""The public data sets with labelled anomalies, as tables `readings` and `labels`."""

import csv
import gzip

from psycopg import sql

from tests.datasets import dataset


def read_csv(name, delimiter=","):
    path = dataset(name)
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", newline="") as file:
        return list(csv.reader(file, delimiter=delimiter))


def _fill(db, table, declared, records):
    db.execute(f"DROP TABLE IF EXISTS {table}")
    db.execute(sql.SQL("CREATE TABLE {} ({})").format(sql.Identifier(table), sql.SQL(declared)))
    with db.cursor().copy(f"COPY {table} FROM STDIN") as copy:
        for record in records:
            copy.write_row([cell or None for cell in record])


def _load(db, header, records, labels, label_type="timestamp"):
    channels = "".join(f', "{name}" float8' for name in header[1:])
    _fill(db, "readings", f"ts timestamp{channels}", records)
    _fill(db, "labels", f"starts_at {label_type}, ends_at {label_type}", labels)


def load_events(db, name):
    """The paper's two cases: "buoy" or "rotor"."""
    header, *records = read_csv({"buoy": "buoy/41046_2012.csv", "rotor": "rotor/aligned.csv.gz"}[name])
    _load(db, header, records, [event[1:] for event in read_csv(f"{name}/events.csv")[1:]], "date")


def load_skab(db, name):
    header, *records = read_csv(f"skab/{name}.csv.gz", ";")
    labels = [(record[0], record[0]) for record in records if record[9:10] == ["1.0"]]
    _load(db, header[:9], (record[:9] for record in records), labels)


def nab_series():
    return sorted({name for name, _, _ in read_csv("nab/windows.csv")[1:]})


def load_nab(db, name):
    header, *records = read_csv(f"nab/{name}")
    _load(db, header, records, [window[1:] for window in read_csv("nab/windows.csv") if window[0] == name])


def load_ucr(db, number):
    _fill(
        db,
        "readings",
        "i integer, value float8",
        ((place, record[0]) for place, record in enumerate(read_csv(f"ucr/{number}.txt.gz"), 1)),
    )
