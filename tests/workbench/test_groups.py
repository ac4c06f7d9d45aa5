"""Motif groups and cycles, in a browser."""

import json

import pytest
from playwright.sync_api import expect

from mppostgres_workbench.edits import EDITS
from mppostgres_workbench.widgets import INK
from tests.processes import process
from tests.sql.tables import column, load, rows, value
from tests.workbench.browsing import click_card, click_cell, drawn, error, press

NAME = "<img src=x>$$a$$"


@pytest.fixture
def page(db, open_page):
    load(db, "press", process(1, cycles=25).signals[0])
    page = open_page()
    page.get_by_label("Series").select_option("press")
    page.get_by_label("m: points or an interval").fill("40")
    open_tab(page, "Groups")
    press(page, "Find groups")
    drawn(page, "Cards", "title")
    return page


def open_tab(page, title):
    page.locator(".bk-tab", has_text=title).click()


def cards_follow(page, db):
    sizes = column(db, "SELECT format('%s (%s)', group_label, patterns) FROM mppostgres.groups")
    groups = "JSON.stringify(values.filter(each => !each.includes(' / ')).sort())"
    drawn(page, "Cards", "title", f"{groups} == JSON.stringify({json.dumps(sorted(sizes))})")


def apply(page, db, edit, cards=(), entries=()):
    """Selects these cards alone, and applies the edit."""
    titles, edges = drawn(page, "Cards", "title"), drawn(page, "Cards", "edge")
    for title in titles[edges == INK]:
        click_card(page, title.rpartition(" (")[0])
    for title in cards:
        click_card(page, title)
    page.get_by_label("Edit", exact=True).select_option(edit)
    if EDITS[edit].target.wanted:
        expect(page.get_by_text(f"Select {EDITS[edit].target.wanted}.")).to_be_visible()
    if "patterns" in edit:
        page.locator(".slick-cell:visible").first.click()
    for field, entry in zip(EDITS[edit].fields, entries, strict=False):
        page.get_by_label(field.title, exact=True).fill(entry)
    press(page, "Apply")
    expect(page.get_by_role("button", name=f"Undo {EDITS[edit].function}")).to_be_visible()
    cards_follow(page, db)


def test_from_groups_to_the_odd_cycle(db, page):
    cards_follow(page, db)
    assert drawn(page, "Histogram", "windows").sum() == value(
        db, "SELECT sum(windows) FROM mppostgres.group_histogram"
    )
    assert len(drawn(page, "Symbols", "start")) == value(db, "SELECT count(*) FROM mppostgres.patterns")

    count = value(db, "SELECT count(*) FROM mppostgres.groups")
    page.get_by_role("slider").press("ArrowRight")
    drawn(page, "Cards", "title", f"values.length == {count + 1}")
    apply(page, db, "Merge groups", ["B", "C"])
    assert value(db, "SELECT count(*) FROM mppostgres.groups") == count
    page.get_by_role("slider").press("ArrowLeft")
    expect(error(page)).to_contain_text("have been edited")
    press(page, "Undo mergeGroups")
    expect(page.get_by_role("button", name="Undo", exact=True)).to_be_disabled()
    page.get_by_role("slider").press("ArrowLeft")
    drawn(page, "Cards", "title", f"values.length == {count}")
    apply(page, db, "Name group", ["A"], [NAME])

    open_tab(page, "Cycles")
    press(page, "Find cycles")
    expect(page.get_by_text("Cycles: 25.")).to_be_visible()
    (odd,) = rows(db, "SELECT * FROM mppostgres.cycles WHERE rank = 1")
    expect(page.get_by_text(odd.symbols, exact=True)).to_be_visible()
    assert NAME in odd.symbols
    click_cell(page, f"Cycle {odd.cycle_id}")
    expect(page.get_by_text(f"Its nearest: Cycle {odd.nn_cycle_id},")).to_be_visible()


@pytest.mark.long
def test_every_edit_can_be_applied_and_undone(db, page):
    patterns = "SELECT * FROM mg_press_40 ORDER BY pattern_id"
    discovered = rows(db, patterns)
    press(page, "Apply")
    expect(error(page)).to_contain_text("select two or more groups")
    steps = [
        ("Split group", ["A"], ["2"]),
        ("Name group", ["A"], ["fill"]),
        ("Make sub-groups", ["B"], ["4"]),
        ("Merge sub-groups", ["B / 1", "B / 2"], []),
        ("Move sub-group", ["B / 3"], ["C"]),
        ("Promote sub-group", ["B / 4"], ["rare"]),
        ("Shift", ["C / 1"], ["-3"]),
        ("Realign", ["C"], []),
        ("Resize", ["fill"], ["90"]),
        ("Merge overlaps", ["fill"], []),
        ("Merge groups", ["B", "rare"], []),
        ("Move patterns", ["C"], ["B", "1"]),
        ("Drop patterns", ["C"], []),
        ("Drop group or sub-group", ["B / 2"], []),
    ]
    for step in steps:
        apply(page, db, *step)
    functions = [EDITS[edit].function for edit, _, _ in steps]
    assert column(db, "SELECT operation FROM editHistory('press')") == functions
    for function in reversed(functions):
        press(page, f"Undo {function}")
    expect(page.get_by_role("button", name="Undo", exact=True)).to_be_disabled()
    assert rows(db, patterns) == discovered

    db.execute("INSERT INTO press SELECT ts + interval '30 days', value FROM press")
    apply(page, db, "Label new rows")
    assert len(rows(db, patterns)) > 1.8 * len(discovered)
    assert {edit for edit, _, _ in steps} | {"Label new rows"} == set(EDITS)
