"""Run benchmarks/xquery_scale.py on one sample. No time is checked."""

import shutil

import pytest

pytestmark = [pytest.mark.slow, pytest.mark.xquery, pytest.mark.posix]


def test_xquery_scale(run_script, samples_directory, tmp_path):
    shutil.copy(samples_directory / "tour.mp4.xml", tmp_path)
    constants = {"QUERIES": {"documents": "count(collection())"}}
    assert "| mp7gen: documents |" in run_script("benchmarks/xquery_scale.py", tmp_path, constants=constants)
