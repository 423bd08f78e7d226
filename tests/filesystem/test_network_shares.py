"""These tests only convert strings, as they would be converted on Windows. No share is opened."""

import pytest

from mp7gen.errors import ModelError
from mp7gen.filesystem import network_shares, uris
from mp7gen.filesystem.network_shares import is_allowed_path, record_named_share
from mp7gen.recognition import model_files


@pytest.fixture(autouse=True)
def simulate_windows(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.delenv("MP7GEN_SHARES", raising=False)
    monkeypatch.setattr(network_shares, "IS_WINDOWS", True)
    monkeypatch.setattr(uris, "IS_WINDOWS", True)
    monkeypatch.setattr("os.path.realpath", lambda path, **_: str(path).replace("Z:", r"\\nas\films"))


@pytest.mark.parametrize(
    "uri",
    [
        "file://nas/films/a.mp4",
        "//nas/films/a.mp4",
        "file:////nas/films/a.mp4",
        "%5C%5Cnas%5Cfilms%5Ca.mp4",
        "/%5Cnas/films/a.mp4",
        r"\\NAS\Films\a.mp4",
        r"\\?\UNC\nas\films\a.mp4",
    ],
)
def test_a_share_is_followed_only_after_the_user_names_it(uri):
    assert uris.resolve_media_uri(uri, description=r"C:\store\a.xml") is None
    record_named_share(r"Z:\masters")
    assert uris.resolve_media_uri(uri, description=r"C:\store\a.xml") is not None


@pytest.mark.parametrize(
    "path",
    [
        r"\\nas\other\a",
        r"\\nas@80\films\a",
        r"\??\UNC\nas\other\a",
        r"\\.\UNC\nas\other\a",
        r"\\?\GLOBALROOT\Device\Mup\x",
    ],
)
def test_naming_one_share_allows_no_other(path):
    record_named_share(r"\\nas\films")
    assert not is_allowed_path(path, r"\\nas\films\a.xml")


def test_drives_the_share_of_the_description_and_listed_shares_are_allowed(monkeypatch):
    assert all(is_allowed_path(path, None) for path in (r"D:\a.mp4", r"\\?\D:\a.mp4", r"..\a.mp4"))
    assert is_allowed_path(r"\\nas\films\a.mp4", r"Z:\store\a.xml")
    monkeypatch.setenv("MP7GEN_SHARES", r"\\tape\lto;\\nas\films\masters")
    assert is_allowed_path(r"\\nas\films\a.mp4", None)


def test_stored_model_is_opened_only_on_a_named_share(monkeypatch):
    def stop_before_opening():
        raise InterruptedError

    monkeypatch.setattr(model_files, "require_recognition_libraries", stop_before_opening)
    name = r"\\nas\models\siglip"
    with pytest.raises(ModelError, match="share that you have not named"):
        model_files.resolve_model_files(name, (), download=False)
    for download in True, False:  # The first call is for a model that the user named.
        with pytest.raises(InterruptedError):
            model_files.resolve_model_files(name, (), download=download)
