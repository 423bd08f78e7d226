"""Test the location of the per-user cache."""

import pytest

from mp7gen.filesystem import cache_directory
from mp7gen.filesystem.cache_directory import get_cache_directory


@pytest.fixture(autouse=True)
def user_directories(tmp_path, monkeypatch):
    for variable, name in (("HOME", "home"), ("USERPROFILE", "home"), ("LOCALAPPDATA", "local")):
        monkeypatch.setenv(variable, str(tmp_path / name))
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)


@pytest.mark.parametrize(("is_windows", "default_root"), [(False, "home/.cache"), (True, "local")])
def test_xdg_cache_home_overrides_the_platform_default(tmp_path, monkeypatch, is_windows, default_root):
    monkeypatch.setattr(cache_directory, "IS_WINDOWS", is_windows)
    assert get_cache_directory("models") == tmp_path / default_root / "mp7gen/models"
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "xdg"))
    assert get_cache_directory("models") == tmp_path / "xdg/mp7gen/models"
