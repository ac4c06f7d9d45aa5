"""What a user does on the page, and what its plots hold."""

import json

import numpy as np

from mppostgres_workbench.cards import CARD_HEIGHT, COLUMNS


def press(page, label):
    page.get_by_role("button", name=label, exact=True).click()


def click_cell(page, text, **options):
    page.locator(".slick-cell:visible").get_by_text(text, exact=True).first.click(**options)


def drag(page, first, last):
    """Along the signal, between two shares of its width."""
    left, width, y = page.evaluate("""() => {
        const view = Bokeh.index.find_one(Bokeh.documents[0].get_model_by_name('Signal plot'))
        const box = view.el.getBoundingClientRect()
        return [box.left + view.frame.bbox.left, view.frame.bbox.width, box.top + box.height / 2]
    }""")
    page.mouse.move(left + first * width, y)
    page.mouse.down()
    page.mouse.move(left + last * width, y + 5, steps=3)
    page.mouse.up()


def drawn(page, source, column, when="values.length > 0"):
    """A column of the named data source, once `when` holds of its values."""
    found = page.wait_for_function(
        f"""([source, column]) => {{
            const values = Array.from(Bokeh.documents[0].get_model_by_name(source)?.data[column] ?? [])
            return ({when}) && values
        }}""",
        arg=[source, column],
        polling=100,
    )
    return np.array(found.json_value())


def sql(page):
    return page.locator(".sql div")


def error(page):
    return page.locator(".error div")


def click_card(page, title):
    """The card whose title is this, and then its size."""
    titles = drawn(
        page, "Cards", "title", f"values.some(each => each.startsWith({json.dumps(title + ' (')}))"
    )
    place = [each.rpartition(" (")[0] for each in titles].index(title)
    before = list(drawn(page, "Cards", "edge"))
    width = page.locator(".cards").bounding_box()["width"]
    position = {"x": (place % COLUMNS + 0.5) * width / COLUMNS, "y": (place // COLUMNS + 0.5) * CARD_HEIGHT}
    page.locator(".cards").click(position=position)
    drawn(page, "Cards", "edge", f"values[{place}] != '{before[place]}'")
