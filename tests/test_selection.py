"""Test the pytest plugin that selects tests, and that CI runs the tests which plain `pytest` deselects."""

import subprocess
import sys

import pytest

from tests.conftest import PROJECT_ROOT

EXAMPLE_TESTS = """
import pytest

@pytest.fixture
def shared_directory():
    pytest.skip("no footage")

def test_plain(): pass
def test_footage(shared_directory): pass

@pytest.mark.xfail(strict=True)
def test_known_bug(): assert False

@pytest.mark.windows
@pytest.mark.posix
def test_for_no_operating_system(): assert False
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "expected_summary"),
    [
        (["--fail-on-skip"], "1 passed, 2 deselected, 1 xfailed"),
        (["-m", "footage"], "1 skipped, 3 deselected"),
        (["-m", "footage", "--fail-on-skip"], "3 deselected, 1 error"),
    ],
)
def test_tests_are_selected_by_fixture_and_operating_system(tmp_path, options, expected_summary):
    (path := tmp_path / "test_example.py").write_text(EXAMPLE_TESTS)
    command = [sys.executable, "-m", "pytest", "-q", "-c", PROJECT_ROOT / "pyproject.toml", "-p", "no:cacheprovider"]
    result = subprocess.run([*command, "--confcutdir", tmp_path, *options, path], capture_output=True, encoding="utf-8")
    assert result.stdout.splitlines()[-1].startswith(f"{expected_summary} in "), result.stdout


def test_ci_selects_exactly_what_plain_pytest_deselects(pytestconfig):
    default_options = pytestconfig.getini("addopts")
    default_expression = default_options[default_options.index("-m") + 1]
    assert (
        f'-m "{default_expression.removeprefix("not (").removesuffix(")")}"' in (PROJECT_ROOT / ".ci/run").read_text()
    )
