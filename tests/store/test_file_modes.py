import shutil
import stat

import pytest

import mp7gen
from mp7gen.store.store_paths import save_superseded_copy

pytestmark = pytest.mark.posix


@pytest.mark.parametrize(
    ("file_mode", "directory_mode", "expected_mode"),
    [(0o600, 0o755, 0o600), (0o664, 0o755, 0o664), (0o644, 0o750, 0o640), (0o644, 0o700, 0o600)],
)
def test_a_backup_is_as_private_as_its_description(tmp_path, file_mode, directory_mode, expected_mode):
    (tmp_path / "closed").mkdir()
    (tmp_path / "closed/a.xml").write_bytes(b"<a/>")
    (tmp_path / "closed/a.xml").chmod(file_mode)
    (tmp_path / "closed").chmod(directory_mode)
    assert stat.S_IMODE(save_superseded_copy(tmp_path, "closed/a.xml", b"<a/>").stat().st_mode) == expected_mode


@pytest.mark.parametrize(
    ("file_mode", "cache_mode", "expected_mode"), [(0o644, 0o755, 0o755), (0o600, 0o755, 0o700), (0o600, 0o775, 0o770)]
)
def test_the_catalog_is_closed_to_readers_who_cannot_read_a_description(
    tmp_path, samples_directory, file_mode, cache_mode, expected_mode
):
    (tmp_path / ".mp7gen").mkdir()
    (tmp_path / ".mp7gen").chmod(cache_mode)
    shutil.copyfile(samples_directory / "tour.mp4.xml", tmp_path / "a.xml").chmod(file_mode)
    assert list(mp7gen.search(tmp_path))
    assert stat.S_IMODE((tmp_path / ".mp7gen").stat().st_mode) == expected_mode
