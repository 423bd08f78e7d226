"""Test that the Python API, the command line and the manual each offer every registered search filter."""

import re

import pytest

import mp7gen
from mp7gen.store.search.filters.filter_registry import FILTER_PARAMETER_NAMES, Filters
from tests.conftest import PROJECT_ROOT

OPTION_NAMES = {f"--{name.replace('_', '-')}" for name in FILTER_PARAMETER_NAMES}


def test_typed_keywords_are_the_registered_parameters():
    assert sorted(Filters.__annotations__) == sorted(FILTER_PARAMETER_NAMES)


def test_search_command_has_an_option_for_every_filter(run_cli):
    help_text = run_cli("search", "--help").stdout.decode()
    assert OPTION_NAMES - set(re.findall(r"^\s+(--[\w-]+)", help_text.partition("Options:")[2], re.MULTILINE)) == set()


def test_filter_table_in_the_manual_has_a_row_for_every_filter():
    manual = (PROJECT_ROOT / "docs" / "search.md").read_text(encoding="utf-8")
    section = manual.partition("\n## Filters\n")[2].partition("\n## ")[0]
    first_column = " ".join(re.findall(r"^\|(.*?)\|", section, re.MULTILINE))
    # `--level` and `--sort` have their own sections, and `--color` is an alternative spelling.
    assert set(re.findall(r"`(--[\w-]+)", first_column)) - {"--color"} == OPTION_NAMES - {"--level", "--sort"}


def test_unknown_keyword_is_rejected(tmp_path):
    with pytest.raises(TypeError, match="unknown filter 'moton'"):
        mp7gen.search(tmp_path, moton="pan")
