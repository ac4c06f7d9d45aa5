"""The examples of docs/python.md run in order, and print what the page says."""

import doctest

from devserver.host import CHECKOUT


def test_the_examples_print_what_the_page_says():
    page = CHECKOUT / "docs" / "python.md"
    failed, attempted = doctest.testfile(str(page), module_relative=False, optionflags=doctest.ELLIPSIS)
    assert failed == 0
    assert attempted == page.read_text().count("\n>>> ")
