import pytest

from mp7gen.recognition.model_files import ModelFiles, get_converted_model_directory


@pytest.mark.parametrize(
    "damage_file",
    [lambda path: path.write_bytes(b"weig"), lambda path: path.write_bytes(bytes(7)), lambda path: path.unlink()],
    ids=["truncated", "zeroed", "deleted"],
)
def test_a_damaged_conversion_is_made_again(tmp_path, monkeypatch, damage_file):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    conversions = []

    def get_weights_path():
        def convert(directory):
            conversions.append((directory / "model.bin").write_bytes(b"weights"))

        return get_converted_model_directory(ModelFiles("model", tmp_path), "test-1", convert) / "model.bin"

    get_weights_path()
    damage_file(get_weights_path())
    assert len(conversions) == 1
    assert get_weights_path().read_bytes() == b"weights"
    assert len(conversions) == 2
