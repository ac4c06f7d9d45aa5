"""The signal and its findings, in a browser."""

import re

import numpy as np
from playwright.sync_api import expect

from tests.sql.tables import START, column, load, rows, wave
from tests.sql.waiting import noise_table, wait_for
from tests.workbench.browsing import click_cell, drag, drawn, error, press, sql

NAME = '"<img src=x> $$a$$ 100% o\'clock"'


def milliseconds(times):
    return [time.timestamp() * 1000 for time in times]


def test_from_a_series_to_its_findings(db, open_page):
    values = wave(2000, fault=700)
    values[1500] = 9
    load(db, "pump", values)
    db.execute("DELETE FROM pump WHERE ts BETWEEN '2024-01-01 18:00Z' AND '2024-01-01 19:00Z'")
    db.execute(f"ALTER TABLE pump RENAME TO {NAME}")
    db.execute("CREATE TABLE plant AS SELECT i, unit, unit AS x, unit * i AS y FROM generate_series(1, 9) i,"
               " generate_series(1, 2) unit")  # fmt: skip
    db.execute("SELECT registerSeries('plant', 'plant', 'i', id_column => 'unit')")
    noise_table(db, "long", 800_000)
    db.execute("UPDATE mppostgres.settings SET threads = 1")  # so that a call lasts, on any machine
    page = open_page()

    page.get_by_label("Series").select_option(NAME)
    assert np.nanmax(drawn(page, "Signal", "y")) == 9

    page.get_by_label("m: points or an interval").fill("2")
    press(page, "Mine")
    expect(error(page)).to_contain_text("HINT: Pass about the length of one cycle")

    page.get_by_label("m: points or an interval").fill("50 minutes")
    press(page, "Mine")
    assert drawn(page, "Segments", "start")[0] == START.timestamp() * 1000
    expect(error(page)).to_be_hidden()
    shown = sql(page).text_content().splitlines()
    (discords,) = {line for line in shown if "discoverDiscords" in line and "50 minutes" in line}
    assert "<img src=x> $$a$$ 100%" in discords
    assert list(drawn(page, "Discords", "start")) == milliseconds(row.starts_at for row in rows(db, discords))
    assert len(drawn(page, "Motifs", "start")) == 6
    assert len(drawn(page, "Gaps", "start")) == 1
    assert np.nanmax(drawn(page, "Profile", "y")) == rows(db, discords)[0].distance
    anomalies = column(db, "SELECT starts_at FROM mppostgres.anomalies ORDER BY rank")
    assert list(drawn(page, "Anomalies", "start")) == milliseconds(anomalies)

    press(page, "Select")
    drag(page, 0.1, 0.125)
    selected = drawn(page, "Matches", "start") / 60_000 - START.timestamp() / 60 - 200
    assert len(selected) == 3
    assert all(abs(shift) > 40 and abs((shift + 25) % 50 - 25) < 5 for shift in selected)

    click_cell(page, "Discord 1")
    expect(page.get_by_text("Its nearest neighbour, from")).to_be_visible()
    page.get_by_label("Motifs").uncheck()
    drawn(page, "Motifs", "start", "values.length == 0")

    page.get_by_label("Series").select_option("ts_plant")
    page.get_by_label("Channel").select_option("y")
    page.get_by_label("Sensor").select_option("2")
    assert set(drawn(page, "Signal", "y", "values.includes(18)")) == set(range(2, 19, 2))

    page.get_by_label("Series").select_option("long")
    drawn(page, "Signal", "x", "values.at(-1) > 798000 && values.at(-1) <= 800000")
    page.get_by_label("m: points or an interval").fill("100")
    press(page, "Mine")
    expect(page.get_by_text(re.compile(r"Discords: \d+%, \d+ s left"))).to_be_visible()
    press(page, "Cancel")
    wait_for(db, "SELECT NOT EXISTS (SELECT FROM mppostgres.progress)", seconds=10)
    expect(page.get_by_role("button", name="Cancel")).to_be_hidden()
    assert column(db, "SELECT kind FROM mppostgres.mpd WHERE series = 'long'::regclass") == []
