"""Run benchmarks/oai_harvest.py on a small store."""

import pytest

pytestmark = [pytest.mark.slow, pytest.mark.posix]


def test_sickle_harvests_valid_records_and_then_only_the_changes(run_script, shared_directory, tmp_path):
    output = run_script("benchmarks/oai_harvest.py", tmp_path, "--schemas", shared_directory, "--videos", 6)
    assert output.count("6 valid records") == output.count("only the 5 changes") == 4
    assert output.count("hits in both stores") == 6
