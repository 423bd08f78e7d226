"""Browser fixtures for the report tests."""

import pytest

from tests.report.browsers import browser, chromium_tab, firefox, tab  # noqa: F401 - fixtures


@pytest.fixture
def open_report(browser):  # noqa: F811
    """Return a function that opens an HTML file. Console messages, script errors and network requests fail the test."""
    errors, pages = [], []

    def open_page(path, **options):
        page = browser.new_page(**options)
        page.set_default_timeout(20_000)
        page.on("console", lambda message: errors.append(message.text))
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.on(
            "request", lambda request: request.url.startswith(("file:", "data:", "blob:")) or errors.append(request.url)
        )
        page.goto(path.as_uri())
        pages.append(page)
        return page

    yield open_page
    for page in pages:
        page.close()
    assert errors == []
