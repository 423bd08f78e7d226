"""Test the error for an optional dependency that is not installed."""

import sys

import pytest

from mp7gen.errors import OptionError
from mp7gen.parallel.dask_pool import DaskPool


def test_missing_cluster_extra_is_reported_with_its_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(OptionError, match=r'pip install "\.\[cluster\]".*pip install "WHEEL\[cluster\]"'):
        DaskPool("tcp://127.0.0.1:0")
