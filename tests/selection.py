"""A pytest plugin that selects tests by what they need. pyproject.toml loads it and lists the markers."""

import sys

import pytest

# A test that uses one of these fixtures, directly or through another fixture, gets its marker.
MARKERS_BY_FIXTURE = {
    "shared_directory": "footage",
    "bulletin_description": "models",
    "browser": "browser",
    "firefox": "browser",
    "tab": "browser",
}
IS_CURRENT_PLATFORM_BY_MARKER = {
    "linux": sys.platform == "linux",
    "posix": sys.platform != "win32",
    "windows": sys.platform == "win32",
}


def pytest_addoption(parser):
    parser.addoption("--fail-on-skip", action="store_true", help="report every skipped test or module as a failure")


@pytest.hookimpl(tryfirst=True)  # The markers must exist before `-m` is applied.
def pytest_collection_modifyitems(config, items):
    """Add the markers that fixtures imply, and deselect the tests for other operating systems."""
    selected_items, deselected_items = [], []
    for item in items:
        for fixture_name in MARKERS_BY_FIXTURE.keys() & item.fixturenames:
            item.add_marker(MARKERS_BY_FIXTURE[fixture_name])
        can_run = all(IS_CURRENT_PLATFORM_BY_MARKER.get(marker.name, True) for marker in item.iter_markers())
        (selected_items if can_run else deselected_items).append(item)
    config.hook.pytest_deselected(items=deselected_items)
    items[:] = selected_items


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport(item):
    return convert_skip_to_failure((yield), item.config)


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    return convert_skip_to_failure((yield), collector.config)


def convert_skip_to_failure(report, config):
    # pytest also reports an expected failure as skipped, with the attribute `wasxfail`.
    if config.getoption("fail_on_skip") and report.skipped and not hasattr(report, "wasxfail"):
        path, line_number, reason = report.longrepr
        report.outcome = "failed"
        report.longrepr = f"{path}:{line_number}: {reason} (--fail-on-skip)"
    return report


def pytest_terminal_summary(terminalreporter, config):
    if config.getoption("markexpr").startswith("not ") and terminalreporter.stats.get("deselected"):
        terminalreporter.write_line('Marked tests were deselected. To include them, add -m ""')
